"""The pages as a real browser builds them."""

import shutil
import subprocess

import pytest

from ax_tui.demo.claude import ClaudeSession
from tests.ax_tui.conftest import Page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
SCRIPT = "<script>document.title='RAN'</script>"
MARKUP = f"\"'></title></pre>{SCRIPT}<img src=x onerror=\"document.title='RAN'\">"


@pytest.fixture
def browse(tmp_path):
    """The document once it has loaded, and what the page's console said."""

    def load(address):
        flags = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path / 'profile'}"]
        command = [CHROMIUM, *flags, *OFFLINE, "--enable-logging=stderr", "--dump-dom", address]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
        return Page(200, done.stdout, {}), [line for line in done.stderr.splitlines() if ":CONSOLE" in line]

    return load


@pytest.fixture
def session(home):
    for day in (2, 3):
        made = ClaudeSession(home, cwd="/shop<img src=x>", at=f"2026-03-0{day}T09:00:00Z", branch=MARKUP)
        made.title(MARKUP).prompt(f"`{MARKUP}`\n```{MARKUP}```").shell(MARKUP, MARKUP, exit_code=1)
        made.edit("a.html", "a", MARKUP).tool(MARKUP, {MARKUP: MARKUP}, MARKUP).reply(MARKUP, model=MARKUP)
        made.subagent(MARKUP).reply(MARKUP)
    return made


def test_markup_in_a_session_stays_text_on_every_kind_of_page(ax, home, serve, browse, session):
    assert (
        ax("share", session.id, "--html", "s.html").status == ax("dashboard", "--out", "d.html").status == 0
    )
    client = serve()
    calls = client.address.replace("/?", "/views/calls?")
    for address in ((home / "s.html").as_uri(), (home / "d.html").as_uri(), client.address, calls):
        page, console = browse(address)
        assert "&lt;script&gt;document.title='RAN'&lt;/script&gt;" in page.text
        assert not page.tags("script") and not page.tags("img") and "<title>RAN" not in page.text
        assert console == []  # a style sheet that the policy refused would be reported here


def test_the_policy_would_stop_a_script_that_got_through(ax, home, browse, session):
    text = ax("share", session.id, "--html", "s.html", "--dry-run").out
    (home / "s.html").write_text(text.replace("</main>", SCRIPT + "</main>"))
    page, console = browse((home / "s.html").as_uri())
    assert page.tags("script") and "<title>RAN" not in page.text
    assert any("Content Security Policy" in line for line in console)


def test_a_browser_without_the_token_sees_nothing(serve, browse, session):
    page, _ = browse(serve().address.partition("?")[0])
    assert "with its token" in page.text and "RAN" not in page.text

import json
import os
import sys

import click
import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.share import document
from ingest.redact import MASK
from tests.ax_tui.planted import KEY

ADDRESS = "https://gist.example.com/abc123"


@pytest.fixture
def session(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-10T12:00:00Z")
    made = ClaudeSession(home, cwd=home / "shop").title("Totals").prompt(f"Fix 合計 with {KEY} \x1b[2J\x9b")
    made.shell("pytest", "1 failed", exit_code=1).edit("cart.py", "a", "b").plan([("Test", "completed")])
    made.subagent("Look around").shell("ls", "cart.py").subagent("Look deeper").reply("Nothing there")
    return made.reply("Fixed.")


@pytest.fixture
def gh(tmp_path, monkeypatch):
    """A stand-in for `gh`, alone on PATH. It notes its arguments and stdin, then runs `script`."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def install(script=f"print({ADDRESS!r})"):
        note = (
            f"json.dump([sys.argv[1:], sys.stdin.buffer.read().decode()], open({str(folder / 'got')!r}, 'w'))"
        )
        (folder / "gh").write_text(f"#!{sys.executable}\nimport json, sys\n{note}\n{script}\n")
        (folder / "gh").chmod(0o755)
        return folder / "got"

    return install


def test_the_dry_run_is_the_whole_session_and_runs_nothing(ax, session, gh):
    got = gh()
    done = ax("share", session.id[:8], "--dry-run")
    data = json.loads(done.out)
    assert not got.exists()
    assert "合計" in done.out and not {"\x1b", "\x9b"} & set(done.out)
    assert (data["schema_version"], data["exported_at"]) == (1, "2026-03-10T12:00:00Z")
    assert (data["session"]["title"], data["session"]["cwd"]) == ("Totals", "~/shop")
    prompt = data["turns"][0]
    assert prompt["text"] == f"Fix 合計 with {MASK} \x1b[2J\x9b"
    assert [(call["tool"], call["exit_code"]) for call in prompt["calls"][:1]] == [("Bash", 1)]
    assert [turn["text"] for turn in data["turns"][1:]] == ["[x] Test", "Fixed."]
    assert data["files"] == [{"path": "~/shop/cart.py", "edits": 1, "added": 1, "removed": 1}]
    child, grandchild = (thread["session"] for thread in data["subagents"])
    assert (child["parent"], child["title"], grandchild["title"]) == (
        session.id,
        "Look around",
        "Look deeper",
    )
    assert data["turns"][1]["calls"][-1]["subagent"] == child["id"]
    assert data["usage"]["total_usd"] == ax.rows("sessions", "list")[0]["total_usd"]
    assert data["redactions"] == {"home": done.out.count("~/shop"), "masked_at_ingest": 1}
    assert "1 secret masked when first read" in done.err


@pytest.mark.parametrize("flags", [[], ["--public"]])
def test_gh_gets_the_dry_run_on_stdin(ax, session, gh, flags):
    got = gh()
    done = ax("share", session.id, "--yes", *flags)
    args, sent = json.loads(got.read_text())
    assert (done.status, done.out) == (0, ADDRESS + "\n")
    assert sent == ax("share", session.id, "--dry-run").out
    assert args[:4] == ["gist", "create", "--filename", "ax-session.json"] and args[6:] == [*flags, "-"]
    assert ("anyone with the link" in done.err) != bool(flags) and "--dry-run" in done.err
    assert "abc123" not in ax("history", "list", "--json").out


def test_nothing_is_published_without_agreement(ax, session, gh, monkeypatch):
    got = gh()
    assert "--yes" in ax("share", session.id).err
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(click, "confirm", lambda *args, **options: False)
    assert ax("share", session.id).status == 1 and not got.exists()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "`gh` is not on PATH"),
        ("sys.exit('Please run: gh auth login')", "gh auth login"),
        ("", "no address"),
    ],
)
def test_a_gh_that_cannot_publish_is_one_message(ax, session, gh, script, message):
    if script is not None:
        gh(script)
    done = ax("share", session.id, "--yes")
    assert (done.status, done.out) == (1, "") and message in done.err.splitlines()[-1]


def test_saving_replaces_only_what_ax_wrote(ax, home, session):
    for flag in ("--html", "--out", "--html"):
        assert ax.json("share", session.id, flag, "~/s")["bytes"] == (home / "s").stat().st_size
    assert (home / "s").stat().st_mode & 0o077 == 0
    (home / "notes").write_text("mine")
    assert ax("share", session.id, "--html", "notes").status == 1 and (home / "notes").read_text() == "mine"
    assert ax("share", session.id, "--html", "notes", "--yes").status == 0
    assert "no folder" in ax("share", session.id, "--out", "gone/s.json").err
    os.mkfifo(home / "pipe")
    assert "not an ordinary file" in ax("share", session.id, "--out", "pipe", "--yes").err
    assert ax("share", session.id, "--html", "a", "--public").status == 2


def test_a_received_file_reads_without_a_store(ax, home, session, tmp_path, monkeypatch):
    sent = json.loads(ax("share", session.id, "--dry-run").out)
    (home / "got.json").write_text(
        json.dumps(sent | {"a_later_key": 1}, indent=2), "utf-8-sig", newline="\r\n"
    )
    monkeypatch.setenv("AX_DATA_DIR", str(tmp_path / "none"))
    shown = ax("sessions", "show", "--file", "got.json").out
    assert "Title    Totals" in shown and "→ Bash pytest (exit 1" in shown and "│ Fixed." in shown
    assert "␛[2J" in shown and "\x1b" not in shown and "Nothing there" not in shown
    assert "Nothing there" in ax("sessions", "show", "--file", "got.json", "--all").out
    assert ax.json("sessions", "show", "--file", "got.json") == sent
    assert not (tmp_path / "none").exists()
    assert ax("sessions", "show").status == ax("sessions", "show", "x", "--file", "got.json").status == 2


# As the first release wrote it, with only the keys that it requires. It must always open.
SMALLEST = {
    "schema_version": 1,
    "exported_at": "2026-03-10T12:00:00Z",
    "ax_version": "0.1.0",
    "session": {"id": "s1", "source": "codex"},
    "counts": dict.fromkeys(("prompts", "turns", "tool_calls", "tool_errors", "compactions", "subagents"), 0),
    "usage": {},
    "turns": [{"kind": "a_later_kind", "text": "Hello", "calls": [{"tool": "exec", "status": "later"}]}],
}


def test_the_first_format_opens(ax, home):
    (home / "got.json").write_text(json.dumps(SMALLEST))
    assert "│ Hello\n  → exec (later)" in ax("sessions", "show", "--file", "got.json").out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Invalid JSON"),
        ("[]", "should be an object"),
        ('{"rows": []}', "schema_version: Field required"),
        ('{"schema_version": 1, "x": ' + "[" * 100_000, "nested too deeply"),
        ({"schema_version": 2, "turns": "changed"}, "newer ax"),
        ({"turns": [{"kind": "prompt", "text": 5}]}, "turns.0.text"),
        ({"usage": {"usd": float("nan")}}, "usage.usd"),
        ({"usage": {"input": 10**400}}, "usage.input"),
        ({"exported_at": "0001-01-01T00:00:00+10:00"}, "exported_at"),
        ({"redactions": {"\x1b]0;x": "y"}}, "redactions.␛"),
        (json.dumps(SMALLEST).encode("utf-16"), "not UTF-8"),
        (document.LARGEST + 1, "larger than 32.0 MB"),
    ],
    ids=lambda value: str(value)[:20].encode("unicode_escape").decode(),
)
def test_a_bad_file_is_one_message(ax, home, content, message):
    if isinstance(content, dict):
        content = json.dumps(SMALLEST | content)
    (home / "bad.json").write_bytes(content.encode() if isinstance(content, str) else bytes(content))
    done = ax("sessions", "show", "--file", "bad.json")
    assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert message in done.err and "bad.json" in done.err

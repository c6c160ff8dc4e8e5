import pytest
from textual.events import Key

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.repository import GitRepository
from models.views import browse
from models.views.scope import Scope
from screens.session_text import sparkline
from tests.screens.histories import HOSTILE, login_session, many_sessions, three_sessions


@pytest.fixture
def history(home, refresh):
    sessions = three_sessions(home)
    refresh()
    return sessions


def selected(user):
    return user.screen.session.title


def line_of(user, text):
    return next(number for number, line in enumerate(user.lines) if text in line[:70])


async def test_the_list_and_its_preview(open_app, history):
    async with open_app() as user:
        assert line_of(user, "Fix login") < line_of(user, "Speed up") < line_of(user, "coupon")
        for shown in ("Sessions 3", "2 prompts · 6 calls · 2 errors", "✗ pytest -q", "src/auth.py", "peak"):
            assert shown in user.sees
        await user.matches_snapshots()
        await user.press("j")
        assert "codex" in user.sees and "src/auth.py" not in user.sees


async def test_the_preview_names_the_commits(open_app, home, refresh):
    sha = GitRepository(home / "shop").commit("Round the totals", {"a.py": "x"}, at="2026-03-02T09:00:03Z")
    session = ClaudeSession(home, cwd=home / "shop").prompt("Commit it")
    session.shell("git commit -m x", f"[main {sha[:7]}] Round the totals").reply("Done.")
    refresh()
    async with open_app() as user:
        assert f"{sha[:7]} Round the totals" in user.sees


async def test_subagents_unfold_below_their_parent(open_app, history):
    async with open_app() as user:
        assert "▸1 Fix login" in user.sees and "every caller" not in user.sees
        await user.press("right", "j")
        assert "└ Find every caller" in user.sees and user.screen.session.parent_id
        await user.press("left")
        assert selected(user) == "Fix login redirect" and "every caller" not in user.sees


async def test_search_shows_snippets_and_opens_at_the_match(open_app, history):
    async with open_app() as user:
        await user.press("/")
        await user.type("kiosk")
        assert "1 of 3" in user.sees and "subagent: The kiosk view" in user.sees
        await user.matches_snapshots(sizes=[(80, 24)], themes=["dark"])
        await user.press("enter", "enter")
        assert user.screen.view.selected.text.startswith("The kiosk view") and "match 1 of 1" in user.sees
        await user.press("escape")
        assert "1 of 3" in user.sees
        await user.press("/")
        await user.type("zz")
        assert "No session mentions “kioskzz”" in user.sees
        await user.press("escape")
        assert "Sessions 3" in user.sees


def test_a_word_is_found_at_every_stage_of_typing_it(history):
    for length in range(3, len("authentication") + 1):
        assert len(browse.listing(Scope(), text="authentication"[:length]).ids) == 1, length


@pytest.mark.parametrize(
    ("text", "found"),
    [("blog", 1), ("11111111-aa", 1), ("COUPON field", 1), ("%", 0), ("_", 0), ('"', 0), ("feed AND (", 0)],
)
def test_search_reads_names_and_takes_signs_as_text(history, text, found):
    assert len(browse.listing(Scope(), text=text).ids) == found


async def test_letters_typed_right_behind_the_slash_are_not_taken_as_keys(open_app, history):
    async with open_app() as user:
        for name, character in (("slash", "/"), ("q", "q"), ("s", "s")):
            user.app.post_message(Key(name, character))
        await user.until(lambda: user.screen.filter == "qs")


async def test_sorting_by_key_and_by_click(open_app, history):
    async with open_app() as user:
        await user.press("S")
        assert selected(user) == "Add a coupon field"
        await user.press("s")
        assert selected(user) == "Speed up the feed" and "Project▲" in user.sees
        await user.resize(80, 24)
        await user.click("   Cost")
        assert selected(user) == "Add a coupon field" and "▼Cost" in user.sees


async def test_new_sessions_are_counted_and_leave_the_cursor_alone(open_app, home, refresh):
    many_sessions(home, 40)
    refresh()
    async with open_app((80, 24)) as user:
        await user.press("j", "j")
        line = line_of(user, "Task 2 ")
        ClaudeSession(home, at="2026-03-09T11:59:00Z").prompt("Just started")
        refresh()
        await user.notice_new_data()
        assert (selected(user), line_of(user, "Task 2 ")) == ("Task 2", line)
        assert "+1 new" in user.sees
        await user.press("g")
        assert "+1 new" not in user.sees and "● now" in user.lines[line_of(user, "Just started")]
        assert user.sees.count("● now") == 1


async def test_a_list_that_is_only_watched_shows_new_sessions(open_app, home, refresh):
    many_sessions(home, 40)
    refresh()
    async with open_app((80, 24)) as user:
        line = line_of(user, "Task 0 ")
        ClaudeSession(home, at="2026-03-09T11:59:00Z").prompt("Just started")
        refresh()
        await user.notice_new_data()
        assert (selected(user), line_of(user, "Just started")) == ("Task 0", line)


async def test_rows_are_fetched_by_the_page(open_app, home, refresh):
    many_sessions(home, 200)
    refresh()
    async with open_app((80, 24)) as user:
        assert len(user.screen._rows) < 100
        await user.press("G")
        assert selected(user) == "Task 199" and "Task 198" in user.sees


async def test_copying_and_marking(open_app, history):
    login = history[0]
    async with open_app() as user:
        await user.press("y")
        assert user.clipboard == login.id
        await user.press("R")
        assert user.clipboard.startswith("cd /home/dev/shop && ")
        assert user.clipboard.endswith(f"claude --resume {login.id}")
        await user.press("space", "space")
        assert "2 marked" in user.sees and user.sees.count("✓") == 2
        await user.press("escape")
        assert user.screen.table.marks == []


async def test_the_first_run_says_where_ax_looked_and_offers_the_demo(open_app):
    async with open_app((80, 24)) as user:
        assert ".claude/projects" in user.sees and ".codex/sessions" in user.sees and "Press d" in user.sees
        await user.press("d")
    assert user.app.return_value == "demo"


async def test_the_demo_key_does_nothing_once_there_are_sessions(open_app, history):
    async with open_app() as user:
        await user.press("d")
        assert user.app.is_running and user.app.return_value is None


async def test_a_running_app_shows_what_is_written(open_app, home):
    async with open_app(live=True) as user:
        await user.until(lambda: "● live" in user.sees and "No transcripts yet" in user.sees)
        session = login_session(home)
        await user.until(lambda: "2 prompts" in user.sees)
        session.prompt("One more thing")
        await user.until(lambda: "3 prompts" in user.sees)


async def test_markup_and_escape_codes_stay_text_everywhere(open_app, home, refresh):
    session = ClaudeSession(home, cwd="/home/dev/[b]shop", branch="[/x]", model="[/x]").prompt(HOSTILE)
    session.reply(HOSTILE).shell(HOSTILE, HOSTILE, exit_code=1).edit("[/x].py", HOSTILE, "[/y]")
    session.tool("[/x]", {"[/x]": HOSTILE}, HOSTILE).subagent(HOSTILE).reply(HOSTILE)
    refresh()
    async with open_app() as user:
        for keys in (
            ["right"],
            ["/", "[", "/", "x"],
            ["enter", "enter", "o"],
            ["escape", "p", "down", "enter"],
        ):
            await user.press(*keys)
            assert "[/x] [b unclosed [$x] [Foo] ␛]0;title␇" in user.sees
            assert "\x1b" not in user.sees
        assert "[b]shop" in user.lines[0]


def test_a_sparkline_keeps_its_peaks_when_squeezed():
    assert sparkline([20, 60, 80], 7, 2) == "  ▄▄██\n▄▄████"
    assert sparkline([10] * 50 + [80] + [10] * 49, 4, 1) == "▁▁█▁"

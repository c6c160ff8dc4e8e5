import pytest

from ax_tui.catalog import all_views
from ax_tui.demo.claude import ClaudeSession
from models.evidence import Call
from models.views.registry import Link
from tests.screens.histories import HOSTILE


@pytest.fixture
def history(home, refresh):
    for day in range(1, 5):
        session = ClaudeSession(home, at=f"2026-03-0{day}T09:00:00Z").prompt(f"Ship release {day}")
        session.shell("deploy --prod", "error: [/x] region is not set", exit_code=1)
        session.shell("deploy --prod", "deployed").edit("app.py", "1", "2").reply("Shipped.")
        session.prompt("No, that's wrong").reply("Sorry.")
    refresh()


async def test_from_a_finding_down_to_the_transcript_and_back(open_app, history):
    async with open_app() as user:
        await user.press("2")
        assert "deploy failed in 4 of 4 sessions" in user.sees and "[/x]" in user.sees
        await user.matches_snapshots()
        await user.press("enter")
        assert "Calls 4" in user.sees
        await user.press("enter")
        assert "Ship release 4" in user.sees and "✓ Bash deploy --prod" in user.sees
        assert user.sees.index("── Failed") < user.sees.index("── Worked") < user.sees.index("│ deployed")
        await user.matches_snapshots("trace")
        await user.press("enter")
        assert "Shipped." in user.sees and "region is not set" in user.sees
        await user.press("escape", "escape", "escape")
        assert "What keeps going wrong" in user.sees


async def test_every_view_opens_from_the_list(open_app, history):
    themed = {name for name, view in all_views().items() if view.theme}
    async with open_app() as user:
        await user.press("2", "tab")
        opened = set()
        for _ in themed:
            opened.add(user.screen.view_name)
            assert "✗" not in user.sees
            await user.press("j")
        assert opened == themed


async def test_a_narrow_screen_swaps_and_escape_returns_to_the_overview(open_app, history):
    async with open_app((80, 24)) as user:
        await user.press("2", "tab", "j", "j", "enter")
        assert "Friction 8" in user.sees and "Feedback loops" not in user.sees
        await user.press("slash")
        await user.type("wrong")
        assert "Friction 4 of 8" in user.sees
        await user.press("escape", "escape")
        assert "What keeps going wrong" in user.sees


async def test_with_nothing_to_report_it_says_what_would_fill_it(open_app, home, refresh):
    async with open_app() as user:
        await user.press("2")
        assert "found no sessions yet" in user.sees
        ClaudeSession(home).prompt("Say hello").reply("Hello.")
        refresh()
        await user.notice_new_data()
        assert "Nothing stands out" in user.sees


async def test_the_list_of_views_uses_the_width_that_it_has(open_app, history):
    async with open_app((80, 24)) as user:
        await user.press("2", "tab")
        assert all_views()["insights friction"].meaning in user.sees


async def test_the_trace_of_a_failure_that_nothing_fixed(open_app, home, refresh):
    session = ClaudeSession(home).prompt(HOSTILE)
    session.shell(f"run {HOSTILE}", f"error: {HOSTILE}", exit_code=1).read("NOTES.md", "Ask first.")
    refresh()
    async with open_app() as user:
        user.app.open_link(Link("trace", {"action_id": Call.get(status="error").uid}))
        await user.settle()
        assert "No later call of its kind worked" in user.sees and "✓" not in user.sees
        assert "✗ Bash run [/x] [b unclosed" in user.sees and "\x1b" not in user.sees
        assert user.sees.index("What came next") < user.sees.index("Read NOTES.md")
        user.app.open_link(Link("trace", {"action_id": "zz"}))
        await user.settle()
        assert "No call has an id" in user.sees


async def test_a_row_that_leads_nowhere_opens_in_full(open_app, history):
    async with open_app() as user:
        await user.press("2", "tab")
        user.screen.menu.select("insights schema")
        await user.press("enter", "j", "j")
        name = user.screen.table.row["name"]
        await user.press("enter")
        assert user.screen.NAME == "view" and user.screen.table.row["name"] == name


async def test_a_list_that_is_not_drawn_is_not_paged(open_app, history):
    async with open_app((80, 24)) as user:
        await user.press("2")
        await user.screen.menu.run_action("page_down")
        assert user.screen.menu.selected == "insights overview"

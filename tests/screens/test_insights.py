import pytest

from ax_tui.catalog import all_views
from ax_tui.demo.claude import ClaudeSession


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
        assert "`deploy` failed in 4 of 4 sessions" in user.sees and "[/x]" in user.sees
        await user.matches_snapshots()
        await user.press("enter")
        assert "Calls 4" in user.sees
        await user.press("enter")
        assert "Ship release 4" in user.sees and "Trace" in user.sees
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


async def test_with_nothing_to_report_it_says_what_would_fill_it(open_app):
    async with open_app() as user:
        await user.press("2")
        assert "Nothing stands out" in user.sees

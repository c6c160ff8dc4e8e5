import pytest

from tests.ax_tui.compare_cases import FULL, OTHER, SHORT, retro, three_tries, worded
from tests.screens.histories import HOSTILE


@pytest.fixture(autouse=True)
def without_the_quality_extra(monkeypatch):
    """It adds rows, and the snapshots must hold whether or not it is installed."""
    monkeypatch.setattr("ax_tui.compare.metrics.have_libraries", lambda: False)


@pytest.fixture
def tries(home, refresh):
    ids = three_tries(home)
    refresh()
    return ids


def labels(user):
    return [side.label[:8] for side in user.screen.comparison.sides]


async def test_marked_sessions_are_compared(open_app, tries):
    retro(tries[1], tried="Fixed the logout redirect.", worked="Running `uv run pytest` first.")
    async with open_app() as user:
        await user.press("j", "space", "space", "c")
        assert labels(user) == ["bbbbbbbb", "aaaaaaaa"]
        await user.matches_snapshots()
        await user.press("y")
        assert "| Noise | <b>0 ★</b> | 4 |" in user.clipboard
        await user.press("escape")
        assert "2 marked" in user.sees


async def test_the_picker_adds_and_drops_columns(open_app, tries):
    async with open_app() as user:
        await user.press("G", "space", "c")
        assert "needs two sessions" in user.sees
        await user.press("c")
        await user.type("signup")
        await user.press("enter")
        assert labels(user) == ["aaaaaaaa", tries[2][:8]]
        await user.press("c")
        await user.matches_snapshots("picker", sizes=[(80, 24)], themes=["dark"])
        await user.type("logout")
        await user.press("enter")
        assert labels(user) == ["aaaaaaaa", "bbbbbbbb", tries[2][:8]] and "by model" in user.sees
        await user.press("b")
        await user.type("repo")
        await user.press("enter")
        assert labels(user) == ["aaaaaaaa", tries[2][:8], "bbbbbbbb"]
        await user.press("P", "down", "enter", "c", "enter")  # the pinned one is dropped
        assert labels(user) == [tries[2][:8], "bbbbbbbb"] and user.screen.pinned is None


async def test_marked_runs_with_a_reference_and_the_word_diff(open_app, monkeypatch):
    monkeypatch.setattr("ax_tui.history.runs._version", lambda: "1.0.0")
    for took, text in enumerate((FULL, OTHER, SHORT), 1):
        worded(text, took=took * 700)
    async with open_app() as user:
        await user.press("4", "left", "space", "space", "space", "c")
        assert labels(user) == ["Run 1", "Run 2", "Run 3"] and "ROUGE-L" not in user.sees
        await user.press("P")
        await user.type("run 1")
        await user.press("enter", "D")
        assert "word diff from Run 1" in user.sees and "Run tests every test" in user.sees
        await user.matches_snapshots()
        await user.press("D", "G")
        assert "Run tests every test" not in user.sees and "ROUGE-L" in user.sees


async def test_text_stays_text(open_app, tries):
    retro(tries[0], tried=HOSTILE)
    async with open_app((200, 50)) as user:
        await user.press("j", "space", "space", "c")
        assert "[/x] [b unclosed [$x] [Foo] ␛]0;title" in user.sees

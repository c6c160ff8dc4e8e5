import pytest

from tests.screens.histories import three_sessions


@pytest.fixture
def history(home, refresh):
    sessions = three_sessions(home)
    refresh()
    return sessions


async def test_the_selected_session_is_saved_only_after_agreement(open_app, home, history, ax):
    id = history[0].id
    async with open_app() as user:
        await user.press("E", "enter")
        assert f"ax share {id} --html" in user.sees and "Redactions" in user.sees
        await user.press("enter")  # it starts on Cancel
        assert not list(home.glob("ax-session-*"))
        await user.press("E", "enter", "tab", "enter")
    (saved,) = home.glob("ax-session-*")
    assert saved.name == f"ax-session-{id}.html"
    assert saved.read_text() == ax("share", id, "--html", "x", "--dry-run").out


async def test_marked_sessions_are_saved_as_json(open_app, home, history, ax):
    async with open_app((80, 24)) as user:
        assert "Share" not in user.lines[-1]
        await user.press("space", "space")
        assert "c Compare  E Share" in user.lines[-1]
        await user.press("E", "down", "enter")
        assert "Share 2 sessions" in user.sees
        await user.press("tab", "enter")
    saved = [ax.json("sessions", "show", "--file", path) for path in home.glob("ax-session-*.json")]
    assert len(saved) == 2 and history[0].id in {document["session"]["id"] for document in saved}

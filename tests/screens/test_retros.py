import json
import os

import pytest

from ax_tui import model_call
from ax_tui.demo.claude import ClaudeSession
from ax_tui.retros import versions
from models.lookup import find_session
from models.retros import Retro
from tests.ax_tui.retro_cases import LESSON, NO_MAKE, quiet, troubled
from tests.screens.histories import HOSTILE


@pytest.fixture
def history(home, settings, refresh):
    """One session awaits its retro, and two have one."""
    pending, done = troubled(home), [quiet(home, day) for day in (6, 7)]
    refresh()
    for session in done:
        versions.save(settings, find_session(session.id), LESSON, "manual")
    refresh()
    return pending


def retro_of(session):
    return Retro.get_or_none(Retro.session_id == find_session(session.id).id)


async def test_pending_and_the_editor_look_right(open_app, history):
    async with open_app() as user:
        await user.press("5")
        assert "Guard gmake" in user.sees
        await user.matches_snapshots("pending")
        await user.press("e")
        await user.matches_snapshots("editor", themes=["dark"])
        await user.press("escape", "right")
        assert "make seed" in user.sees
        await user.matches_snapshots("done", themes=["dark"])


async def test_a_draft_is_edited_saved_and_edited_again(open_app, history):
    async with open_app() as user:
        await user.press("5", "e", "shift+tab", "ctrl+u")
        await user.type("Use q1")  # keys that would quit, or change the screen
        await user.press("ctrl+s")
        assert (retro_of(history).next, retro_of(history).source) == ("Use q1", "manual")
        assert "No session awaits a retro" in user.sees
        await user.press("right", "e", "shift+tab", "0", "ctrl+s")
        assert retro_of(history).next == "Use q10"
        assert "Use q10" in user.sees


@pytest.mark.parametrize("keys", [["a"], ["e", "ctrl+s"]])
async def test_an_unedited_draft_is_still_axs_own(open_app, history, keys):
    async with open_app() as user:
        await user.press("5", *keys)
        assert retro_of(history).source == "heuristic"


async def test_nothing_typed_is_lost(open_app, history):
    async with open_app() as user:
        await user.press("5", "e", "f7", "backspace", "tab", "Z", "escape")
        assert "esc again drops your edits" in user.sees
        await user.press("ctrl+s")
        assert "must say what was tried" in user.sees and "calls.Z" in user.sees
        await user.press("escape", "escape")
        assert "Draft" in user.sees and retro_of(history) is None


async def test_enter_opens_the_transcript_or_the_proposal(open_app, history):
    async with open_app(size=(80, 24)) as user:
        await user.press("5", "enter")
        assert type(user.screen).__name__ == "TranscriptScreen" and "Fix the cart total" in user.sees
        await user.press("escape", "left")
        assert "Retros keep reporting" in user.sees and "Edit" not in user.lines[-1]
        await user.press("enter")
        assert "make seed" in user.sees


async def test_a_brief(open_app, history, home):
    async with open_app() as user:
        await user.press("5", "W")
        path = home / f".ax/tasks/retro/{history.id}.md"
        assert path.exists() and str(path) in user.toasts[0]


async def test_a_model_is_asked_only_after_a_yes(open_app, history, monkeypatch):
    prompts = []

    def claude(settings, prompt, schema, model):
        prompts.append(prompt)
        return model_call._Answer(json.dumps({"tried": "From the model"}), model, 5, 1)

    monkeypatch.setattr(model_call, "_find", lambda settings, program: program)
    monkeypatch.setattr(model_call, "_claude", claude)
    async with open_app() as user:
        await user.press("5", "m")
        assert "Claude Code (haiku)" in user.sees and NO_MAKE in user.sees
        await user.press("enter")
        assert prompts == []
        await user.press("m", "tab", "enter")
        assert len(prompts) == 1 and NO_MAKE in prompts[0]
        assert (retro_of(history).tried, retro_of(history).source) == ("From the model", "agent")


async def test_without_a_model_it_says_so(open_app, history, monkeypatch):
    monkeypatch.setattr(model_call, "_find", lambda settings, program: None)
    async with open_app() as user:
        await user.press("5", "m")
        assert "No model to ask" in user.toasts[0]


async def test_hostile_text_stays_text(open_app, home, settings, refresh):
    session = ClaudeSession(home).prompt(HOSTILE)
    refresh()
    versions.save(settings, find_session(session.id), {"tried": HOSTILE}, "manual")
    async with open_app() as user:
        for keys in (["5", "right"], ["e"]):
            await user.press(*keys)
            assert "[/x] [b unclosed" in user.sees and "\x1b" not in user.sees
        await user.press("ctrl+s")
        assert retro_of(session).tried == HOSTILE


async def test_empty_tabs_say_what_fills_them(open_app):
    async with open_app() as user:
        await user.press("5")
        for notice in ("No session awaits", "No retros yet", "Nothing recurs yet"):
            assert notice in user.sees
            await user.press("e", "a", "m", "W", "enter", "y", "right")
        assert user.toasts == []


@pytest.mark.skipif(os.name != "posix", reason="The stand-in for the model is a shell script.")
async def test_leaving_ends_a_model_call(open_app, history, home, monkeypatch):
    program, started = home / "claude", home / "pid"
    program.write_text(
        f"#!/bin/sh\necho $$ > '{started}.new'\nmv '{started}.new' '{started}'\nexec sleep 60\n"
    )
    program.chmod(0o755)
    monkeypatch.setattr(model_call, "_find", lambda settings, name: str(program))
    async with open_app() as user:
        await user.press("5", "m", "tab")
        asked = user.app.screen_stack[0]._asked
        await user.pilot.press("enter")
        await user.until(started.exists)
        assert asked
    await user.until(lambda: not asked)
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)
    assert retro_of(history) is None


async def test_a_pattern_opens_its_proposal_and_escape_leads_back(open_app, home, settings, refresh):
    sessions = [troubled(home, day) for day in (3, 4, 5, 6)]
    refresh()
    for session in sessions:
        versions.save(settings, find_session(session.id), LESSON, "manual")
    refresh()
    async with open_app() as user:
        await user.press("5", "left")
        table = user.screen.tables["Patterns"]
        name, pattern = next((name, row) for name, row in table.rows.items() if row["proposal"])
        table.select(name)
        await user.press("enter")
        assert user.screen.queue.row["id"] == pattern["proposal"] and "a Accept" in user.lines[-1]
        await user.press("escape")
        assert user.screen.tab == "Patterns"

"""Classifying what people and agents say."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.derive.messages import Classifier, classify_prompt
from models.messages import SIGNALS


@pytest.mark.parametrize(
    ("text", "signal"),
    [
        ("That's the wrong file", "wrong_target"),
        ("dont add a wrapper, call it directly", "stop_doing"),
        ("DON’T use mocks here", "stop_doing"),
        ("please revert that", "stop_doing"),
        ("this is overkill", "simplify_output"),
        ("I meant the staging bucket", "factual_clarification"),
        ("make it a dataclass isntead", "revise_direction"),
        ("hmm, why are you editing the lock file?", "challenge"),
        ("Can't we read it from the settings?", "challenge"),
        ("you frogot the migration", "generic_correction"),
        ("no, the other way round", "generic_correction"),
        ("Thanks.\r\nIt sitll fails on CI", "user_friction"),
        ("その設定は間違っています", "factual_clarification"),
        ("还是不行", "user_friction"),
        ("sigue sin compilar", "user_friction"),
        ("Nein, das geht anders", "generic_correction"),
    ],
)
def test_corrections(text, signal):
    found = classify_prompt(text)
    assert (found.corrects, found.signal) == (True, signal)
    assert not classify_prompt(text, opening=True).corrects


@pytest.mark.parametrize(
    ("text", "signal"),
    [
        ("Looks good, thank you!", "approval"),
        ("はい。お願いします", "approval"),
        ("yes, and add a column", None),
        ("ok?", None),
        ("there is no cart page yet, add one", None),
        ("don't forget the changelog", None),
        ("no problem, carry on", None),
        ("check if it is still running", "needs_verification"),
        ("add the message `that's wrong` to the form", None),
        ("add this:\n```\n# don't use this, it is wrong\n```", None),
        ("> you forgot a test\nreply to this comment", None),
        ("/review that's wrong", None),
        ("what if we cached it?", "exploration"),
        ("I'm confused", "uncertainty"),
        ("fix the login form", "debug_fix"),
        ("write a plan for exports", "planning"),
        ("where is the tax computed?", "query_request"),
        ("give the header a new font", "ui_improvement"),
        ("prefix the ids", None),
        ("", None),
    ],
)
def test_other_prompts(text, signal):
    found = classify_prompt(text)
    assert (found.corrects, found.signal) == (False, signal)


@pytest.mark.parametrize(
    ("text", "situation", "corrects"),
    [
        ("no, leave that for later", "asked", False),
        ("the build fails", "edited", True),
        ("keep the old name", "interrupted", True),
        ("pnpm", "declined", True),
    ],
)
def test_the_situation_decides_a_doubtful_prompt(text, situation, corrects):
    assert classify_prompt(text, **{situation: True}).corrects is corrects
    assert classify_prompt(text).corrects is not corrects


@pytest.mark.parametrize("text", ["continue", "ok now it works", "wow"])
def test_an_interruption_alone_is_no_correction(text):
    assert not classify_prompt(text, interrupted=True).corrects


@pytest.mark.parametrize(
    ("text", "signal"),
    [
        ("I’m unable to reach the database.", "agent_blocked"),
        ("Let me run the suite.", "verification_intent"),
        ("word " * 500 + "All tests pass.", "verification_claim"),
        ("I've added the column.", "implementation_update"),
    ],
)
def test_replies(text, signal):
    assert Classifier().reply(text).signal == signal


def test_a_direction_names_a_tool():
    direction = Classifier().direction
    assert direction("Use `pnpm`.") == "use pnpm"
    assert direction("please don't use npm here") == "avoid npm"
    assert direction("use a dictionary") is None


@given(st.text(max_size=200), st.booleans())
def test_any_text_gets_a_known_signal(text, declined):
    assert classify_prompt(text, declined=declined).signal in (None, *SIGNALS)

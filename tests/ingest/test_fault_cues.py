import pytest

from ingest.derive.messages import classify_prompt


@pytest.mark.parametrize(
    "text",
    [
        "clicking save does nothing",
        "I get a 500 when I submit the form",
        "that test doesn't actually test anything",
        "this comment is a bit misleading",
        "we already have a logger for this",
        "remove those comments",
        "what happened to the retry logic?",
        "is the cast necessary?",
        "why a new file?",
        "it's the staging bucket, not prod",
        "you only changed one of the three call sites",
        "it still prints twice",
        "looks good but the footer is misaligned",
        "close, but the total excludes tax",
        "add back the check you removed",
        "TypeError: x is not a function",
        "build fails on my machine",
        "2 tests failed",
        "no keep the sidebar where it was",
        "the footer still has last year's date",
        "there's a problem with the export dialog",
        "that fixed the table but not the chart",
        "the cache shouldn't outlive the request",
        "is a second queue really the simplest option?",
        "drop the retry wrapper again",
        "I was expecting one row per invoice",
        "it only prints the header",
        "the padding is to big",
        "taht didnt wrok",
        "ボタンが表示されません",
    ],
)
def test_fault_is_found_with_an_edit(text):
    assert classify_prompt(text, edited=True).corrects


@pytest.mark.parametrize(
    "text",
    [
        "add a test that fails when the token is missing",
        "write a migration. don't use an ORM for it",
        "next, the export page doesn't have pagination, add it",
        "make sure it doesn't break on empty input",
        "if the build fails, fix it",
        "are there any tests still failing?",
        "look for unnecessary allocations in the parser",
        "it doesn't crash anymore, thanks",
        "the reviewer says this is wrong, take a look",
        "do we need to restart the server?",
        "return an error when the id is invalid",
        "I restarted docker, try again",
        "not sure what to do next",
        "instead of ids, could the command take names?",
        "rather than a list, could the page offer a calendar?",
        "now the question is how we ship it",
        "cover more cases where the token isn't set",
        "a user reported that the total is wrong",
        "but how would a worker know?",
        "users should be able to export to csv",
    ],
)
def test_these_only_look_like_corrections(text):
    assert not classify_prompt(text, edited=True).corrects


@pytest.mark.parametrize(
    ("text", "situation"),
    [
        ("use the makefile", "interrupted"),
        ("the login page is blank", "has_edited"),
        ("the deploy failed", "has_edited"),
        ("Traceback (most recent call last):\nKeyError: 7", "has_edited"),
    ],
)
def test_the_situation_settles_it(text, situation):
    assert classify_prompt(text, **{situation: True}).corrects
    assert not classify_prompt(text).corrects

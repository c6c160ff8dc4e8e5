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
        "保存すると一覧が更新されなくなった",
        "なんでグローバル変数にしているの？",
        "o filtro nao esta funcionando",
        "ahora no carga la lista",
        "the icon should be a little smaller",
        "[Image #1] the chart overlaps",
        "the menu closes when I hover over it though",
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
        "エラーがなくなりました",
        "make a second, smaller example",
    ],
)
def test_these_only_look_like_corrections(text):
    assert not classify_prompt(text, edited=True).corrects


@pytest.mark.parametrize(
    ("text", "situation"),
    [
        ("use the makefile", "interrupted"),
        ("there must not be a default", "interrupted"),
        ("but the old route is public", "has_edited"),
        ("the login page is blank", "has_edited"),
        ("the deploy failed", "has_edited"),
        ("Traceback (most recent call last):\nKeyError: 7", "has_edited"),
    ],
)
def test_the_situation_settles_it(text, situation):
    assert classify_prompt(text, **{situation: True}).corrects
    assert not classify_prompt(text).corrects


@pytest.mark.parametrize(
    "text",
    [
        "no the worker reads it from the queue",
        "you're editing the generated copy",
        "hmm, the totals don't add up",
        "the sidebar opens now, but it covers the search box",
        "the retry belongs in the client, no?",
        "did we miss the admin route?",
        "is that the right layer for validation?",
        "I was only asking about the cost",
        "the importer is convoluted and the names are vague",
        "new error on startup",
        "I do not see the new column",
        "I am getting a timeout on save",
        "I'd like you to revert the schema change",
    ],
)
def test_fault_is_found_without_a_telling_phrase(text):
    assert classify_prompt(text, edited=True).corrects


@pytest.mark.parametrize(
    "text",
    [
        "actually, bump the version as well",
        "hold on for a minute",
        "how much work would it be to store them in sqlite instead of files?",
        "we really need a changelog",
        "so the old endpoint is still rate limited?",
        "why was the job queued?",
        "should be ready, carry on",
        "no errors this time",
        "you're right, the key was missing on my side",
    ],
)
def test_a_word_that_corrections_often_have_is_not_enough(text):
    assert not classify_prompt(text, edited=True).corrects


@pytest.mark.parametrize(
    ("statement", "other"),
    [
        ("two of the specs are failing", "start with the specs that are failing"),
        ("the licence header is missing", "what else is missing?"),
        ("the upload failed", "can you look into why the upload failed?"),
    ],
)
def test_only_a_statement_reports_a_fault(statement, other):
    assert classify_prompt(statement, edited=True).corrects
    assert not classify_prompt(other, edited=True).corrects


@pytest.mark.parametrize("text", ["try again", "that was my terminal, carry on", "what does the flag do?"])
def test_a_pause_is_not_a_complaint(text):
    assert not classify_prompt(text, interrupted=True, has_edited=True).corrects

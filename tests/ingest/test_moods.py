import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.derive.moods import moods
from ingest.derive.prose import sentences


def test_sentences_are_sorted_by_mood():
    said = moods(sentences("The page is slow. Is it the query? Profile output is attached. Fix it."))
    assert said.statements == "^^the page is slow$\n^profile output is attached$"
    assert said.questions == "^is it the query?$"
    assert said.opener == "^^the page is slow$"


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        ("build the image", True),
        ("ok, can we rename it?", True),
        ("check what is running", True),
        ("build fails", False),
        ("search still shows old rows", False),
        ("close, but the date is off", False),
    ],
)
def test_an_order_is_told_from_a_statement_that_opens_with_the_same_word(text, orders):
    assert moods(sentences(text)).orders is orders


def test_a_wish_is_no_statement():
    assert not moods(sentences("I want a page for failed jobs")).statements


@given(st.lists(st.sampled_from(["if", "add", "any", "a", "where", "it", "\n", "$", "^", ". ", " ", "?"])))
def test_a_supposed_clause_ends_with_its_sentence(pieces):
    said = sentences(" ".join(pieces))
    assert moods(said).whole.count("\n") == said.count("\n")

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from ax_tui.compare import metrics
from models.comparison import Line, bracketed, text_of, word_diff
from widgets.grid import lay_out

needs_libraries = pytest.mark.skipif(not metrics.have_libraries(), reason="needs the `quality` extra")
few_words = st.lists(st.sampled_from(["a", "b", "c", "d"]), max_size=12)


@pytest.mark.parametrize(("count", "fit"), [(0, 0), (2, 0.25), (8, 1), (60, 1), (80, 0.75)])
def test_length_fit(count, fit):
    assert metrics.length_fit("word " * count, 8, 60) == fit


def test_words_are_runs_of_letters_and_digits():
    assert metrics.words("Run `uv_run` Café-2!") == ["run", "uv", "run", "café", "2"]
    assert metrics.type_token_ratio("Run `uv run` now") == 3 / 4


def test_grounding_counts_whole_anchors():
    anchors = ["uv run", "cart.py", "test", "found"]
    assert metrics.grounding("Use UV  run for pytest in `src/cart.py`.", anchors) == 2 / 4
    assert metrics.grounding("Anything", []) is None


@needs_libraries
def test_chrf_by_hand():
    # abcdef against abcdefgh: every n-gram matches, and the reference has two more of each length.
    recall = (6 / 8 + 5 / 7 + 4 / 6 + 3 / 5 + 2 / 4 + 1 / 3) / 6
    assert metrics.chrf("abc def", "abcdefgh") == pytest.approx(5 * recall / (4 + recall))
    assert metrics.chrf("abcdefgh", "abc def") == pytest.approx(5 * recall / (4 * recall + 1))
    # One letter changed at the end spoils one n-gram of each length.
    both = (5 / 6 + 4 / 5 + 3 / 4 + 2 / 3 + 1 / 2 + 0) / 6
    assert metrics.chrf("abcdex", "abcdef") == pytest.approx(both)


@needs_libraries
def test_edit_similarity_by_hand():
    assert metrics.edit_similarity("kitten", "sitting") == pytest.approx(1 - 3 / 7)


@needs_libraries
@pytest.mark.parametrize("score", [metrics.chrf, metrics.edit_similarity, metrics.rouge_l])
def test_the_same_text_scores_1_and_an_empty_one_0(score):
    assert (score("Run it.", "Run it."), score("", "Run it."), score("", "")) == (1, 0, 0)


def test_rouge_l_by_hand():
    assert metrics.rouge_l("Always run the tests first", "run all the unit tests") == 2 * 3 / 10


@given(few_words, few_words)
def test_rouge_l_agrees_with_the_plain_table(one, other):
    row = [0] * (len(other) + 1)
    for word in one:
        above = list(row)
        for at, theirs in enumerate(other):
            row[at + 1] = above[at] + 1 if word == theirs else max(row[at], above[at + 1])
    expected = 2 * row[-1] / (len(one) + len(other)) if one else 0
    assert metrics.rouge_l(" ".join(one), " ".join(other)) == expected


@pytest.mark.parametrize(
    ("values", "unranked", "best"),
    [
        ([3, 1, 2], (), 1),
        ([1, 1, 2], (), None),
        ([0.1 + 0.2, 0.3], (), None),
        ([1, None, 2], (), None),
        ([0, 2, 1], (0,), 2),
        ([0, 2], (0,), None),
    ],
)
def test_a_best_value_needs_every_value_and_no_tie(values, unranked, best):
    assert Line("m", "M", values, better="lower", unranked=unranked).best == best


def test_word_diff():
    diff = word_diff("Run tests with pytest.", "Run all tests\nwith uv.")
    assert text_of(bracketed(diff)) == "Run {+all+} tests with [-pytest.-] {+uv.+}"


@given(few_words, few_words)
def test_a_word_diff_holds_both_texts(old, new):
    diff = word_diff(" ".join(old), " ".join(new))
    assert text_of([span for span in diff if span[1] != "added"]).split() == old
    assert text_of([span for span in diff if span[1] != "removed"]).split() == new


@given(st.lists(st.text("ab/- 語\x1b", max_size=60), min_size=2, max_size=9), st.integers(30, 140))
def test_the_layout_fits_its_width_and_loses_no_letter(texts, width):
    rows = [[[("T", "heading")], *[[("H", "heading")]] * len(texts)], [[("L", "muted")]]]
    rows[1] += [[(text, "plain")] for text in texts]
    lines = ["".join(text for text, _ in line) for line in lay_out([rows], width)]
    assert max(map(cell_len, lines)) <= width
    assert [("".join(lines)).count(letter) for letter in "ab語\x1b"] == [
        *("".join(texts).count(letter) for letter in "ab語"),
        0,
    ]

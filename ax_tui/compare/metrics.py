"""Tier 0: measures of form and overlap, from 0 to 1. A text without a word scores 0."""

import re
from collections.abc import Sequence
from importlib.util import find_spec

_WORD = re.compile(r"[^\W_]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def have_libraries() -> bool:
    """Whether the `quality` extra, which `chrf` and `edit_similarity` need, is installed."""
    return all(map(find_spec, ("sacrebleu", "rapidfuzz")))


def length_fit(text: str, least: int, most: int) -> float:
    count = len(words(text))
    return min(1.0, count / least, most / count) if count else 0.0


def type_token_ratio(text: str) -> float:
    said = words(text)
    return len(set(said)) / len(said) if said else 0.0


def grounding(text: str, anchors: Sequence[str]) -> float | None:
    said = f" {' '.join(words(text))} "
    named = sum(f" {' '.join(words(anchor))} " in said for anchor in anchors)
    return named / len(anchors) if anchors else None


def chrf(text: str, reference: str) -> float:
    from sacrebleu.metrics.chrf import CHRF

    scorer = CHRF(char_order=6, word_order=0, beta=2)
    return float(scorer.sentence_score(text, [reference]).score) / 100 if words(text) else 0.0


def edit_similarity(text: str, reference: str) -> float:
    from rapidfuzz.distance import Levenshtein

    return float(Levenshtein.normalized_similarity(text, reference)) if words(text) else 0.0


def rouge_l(text: str, reference: str) -> float:
    said, meant = words(text), words(reference)
    return 2 * _longest_common(said, meant) / (len(said) + len(meant)) if said else 0.0


def _longest_common(one: list[str], other: list[str]) -> int:
    """Hyyrö's form of the usual table: a row is one integer, with a zero bit wherever it steps up."""
    places: dict[str, int] = {}
    for place, word in enumerate(one):
        places[word] = places.get(word, 0) | 1 << place
    row = full = (1 << len(one)) - 1
    for word in other:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & full
    return len(one) - row.bit_count()

"""The quality table: each metric for each shared item, and its mean for each column."""

from collections.abc import Callable
from statistics import fmean
from typing import get_args

from ax_tui.compare import metrics
from ax_tui.compare.material import Passage, Reference, Step
from models import formats
from models.comparison import Comparison, Line
from models.errors import AxError
from models.settings import Settings

# By metric, then by item: a score for each column.
Scores = dict[str, dict[str, list[float | None]]]

LABELS = {
    "length_fit": "Length fit",
    "type_token_ratio": "Type-token ratio",
    "grounding": "Grounding",
    "chrf": "chrF",
    "rouge_l": "ROUGE-L",
    "edit_similarity": "Edit similarity",
    "agreement": "Agreement",
    "semantic_grounding": "Semantic grounding",
    "judge_win_rate": "Judge win rate",
}
STEPS = {"pinned": "the pinned column", "live": "the live text", "applied": "the last text applied"}


def resolve(comparison: Comparison, passages: list[Passage], pinned: int | None) -> None:
    """Settle each text's reference, count the steps, and label the columns that are a reference."""
    counts = dict.fromkeys([*get_args(Step), "none"], 0)
    for passage in passages:
        if pinned is not None:
            reference = Reference("pinned", passage.texts[pinned])
            passage.contexts = [context._replace(reference=reference) for context in passage.contexts]
        counts[next((c.reference.step for c in passage.contexts if c.reference), "none")] += 1
        for side, text, context in zip(comparison.sides, passage.texts, passage.contexts, strict=True):
            same = context.reference and context.reference.text.split() == text.split()
            side.reference = side.reference or (pinned is None and bool(same))
    comparison.references = counts
    found = [f"{words} for {counts[step]:,}" for step, words in STEPS.items() if counts[step]]
    found += [f"none for {counts['none']:,}"] * bool(found and counts["none"])
    told = (
        f"Reference: {', '.join(found)}."
        if found
        else "There is no reference; pin a column to score overlap."
    )
    shared = f"Quality is the mean over {formats.count(len(passages), 'shared item')}. {told}"
    comparison.notes.append(shared if passages else "No item is in every column, so no text is scored.")


def offline(passages: list[Passage], notes: list[str]) -> Scores:
    overlap: dict[str, Callable[[str, str], float]] = {"rouge_l": metrics.rouge_l}
    if metrics.have_libraries():
        overlap |= {"chrf": metrics.chrf, "edit_similarity": metrics.edit_similarity}
    elif any(context.reference for passage in passages for context in passage.contexts):
        notes.append("chrF and edit similarity need ax's `quality` extra: install ax-tui[quality].")
    scores: Scores = {metric: {} for metric in list(LABELS)[:6]}
    for passage in passages:
        for text, context in zip(passage.texts, passage.contexts, strict=True):
            found = {
                "length_fit": passage.band and metrics.length_fit(text, *passage.band),
                "type_token_ratio": metrics.type_token_ratio(text),
                "grounding": metrics.grounding(text, context.anchors),
            }
            if context.reference:
                found |= {name: score(text, context.reference.text) for name, score in overlap.items()}
            for metric, by_item in scores.items():
                by_item.setdefault(passage.item, []).append(found.get(metric))
    return scores


def semantic(settings: Settings, passages: list[Passage], notes: list[str]) -> Scores:
    from ax_tui.cards.embeddings import embed

    topics = [[" ".join([c.trigger, *c.anchors]).strip() for c in passage.contexts] for passage in passages]
    texts = [text for passage in passages for text in passage.texts] + [t for own in topics for t in own]
    wanted = list(dict.fromkeys(filter(metrics.words, texts)))
    try:
        vectors = dict(zip(wanted, embed(settings, wanted), strict=True))
    except AxError as error:
        notes.append(f"Agreement and semantic grounding were skipped. {error}")
        return {}

    def cosine(one: str, other: str) -> float:
        return sum(a * b for a, b in zip(vectors.get(one, ()), vectors.get(other, ()), strict=False))

    def bounded(value: float) -> float:
        return min(1.0, max(0.0, value))

    scores: Scores = {"agreement": {}, "semantic_grounding": {}}
    for passage, own in zip(passages, topics, strict=True):
        scores["agreement"][passage.item] = [
            bounded(fmean(cosine(text, other) for at, other in enumerate(passage.texts) if at != place))
            for place, text in enumerate(passage.texts)
        ]
        scores["semantic_grounding"][passage.item] = [
            bounded(cosine(text, topic)) if topic in vectors else None
            for text, topic in zip(passage.texts, own, strict=True)
        ]
    return scores


def table_lines(comparison: Comparison, scores: Scores) -> list[Line]:
    """The means, which people see, then each item's own scores."""
    unranked = [place for place, side in enumerate(comparison.sides) if side.reference]
    means, each = [], []
    for metric, by_item in scores.items():
        columns = zip(*by_item.values(), strict=True)
        known = [[score for score in column if score is not None] for column in columns]
        values = [fmean(column) if column else None for column in known] or [None] * len(comparison.sides)
        line = Line(metric, LABELS[metric], values, "float", unranked=unranked)
        # A short text repeats fewer words, which does not make it better.
        line.better = None if metric == "type_token_ratio" else "higher"
        means.append(line)
        each += [Line(metric, line.label, own, "float", item, shown=False) for item, own in by_item.items()]
    return means + each

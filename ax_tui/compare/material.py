"""What `of_runs` and `of_sessions` gather, before it is grouped and scored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from models.comparison import Line, Side

Step = Literal["pinned", "live", "applied"]
RETRO_BAND = (5, 60)


class Reference(NamedTuple):
    step: Step
    text: str


class Context(NamedTuple):
    """What a text is meant to be about."""

    key: str  # of the proposal, or of the session and field
    trigger: str
    anchors: Sequence[str]
    reference: Reference | None  # unless a column is pinned


@dataclass
class Passage:
    """An item that every column has a text for: a proposal's wording, or one field of a retro."""

    item: str
    about: str  # its kind, in words for the judge
    band: tuple[int, int] | None  # the fewest and most words that suit it
    texts: list[str]
    contexts: list[Context]  # one for each column; they differ only between sessions


@dataclass
class Material:
    summary: list[Line]
    settings: list[Line]
    per_item: list[Line]
    aggregate: list[Line]
    passages: list[Passage]
    titles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def lines(facts: Sequence[Mapping[str, Any]], *specs: tuple[Any, ...]) -> list[Line]:
    """A line for each (metric, label, kind, better), from the facts of each column."""
    made = []
    for metric, label, kind, *better in specs:
        values = [column[metric] for column in facts]
        made.append(Line(metric, label, values, kind, better=better[0] if better else None))
    return made


def known_sum(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def with_distinct_labels(sides: list[Side]) -> list[Side]:
    if len({side.label for side in sides}) < len(sides):
        for side in sides:
            side.label = side.id
    return sides

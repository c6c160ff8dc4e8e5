"""Runs or sessions side by side, and how that reads. `ax_tui.compare` builds it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from models import formats
from models.formats import Kind

Subject = Literal["runs", "sessions"]
By = Literal["auto", "model", "source", "repo", "command", "version"]
Tone = Literal["plain", "muted", "heading", "item", "varies", "best", "added", "removed"]
Span = tuple[str, Tone]
Cell = list[Span]

MOST_COLUMNS = 20
BEST = "★"
# Past this many words, an exact diff of a repetitive text takes seconds.
EXACT_DIFF_WORDS = 1500


@dataclass
class Side:
    """One column."""

    key: int  # Run.id or Session.id
    id: str  # as a user types it
    label: str
    traits: dict[str, Any] = field(default_factory=dict)  # what it may be grouped by
    group: str | None = None
    reference: bool = False


@dataclass
class Line:
    """One row, with a value for each column."""

    metric: str
    label: str
    values: list[Any]
    kind: Kind = "text"
    item: str | None = None
    better: Literal["lower", "higher"] | None = None  # None: never ranked
    prose: bool = False  # it gets a word diff
    shown: bool = True  # False: only in JSON and CSV
    unranked: Collection[int] = ()  # the places of columns that take no part in the ranking

    @property
    def varies(self) -> bool:
        return any(value != self.values[0] for value in self.values)

    @property
    def best(self) -> int | None:
        """The winner's place, if every ranked column has a value and one is better than all the others."""
        ranked = {place: value for place, value in enumerate(self.values) if place not in self.unranked}
        if not self.better or len(ranked) < 2 or None in ranked.values():
            return None
        top = (min if self.better == "lower" else max)(ranked.values())
        winners = [place for place, value in ranked.items() if abs(value - top) < 1e-9]
        return winners[0] if len(winners) == 1 else None

    def diff(self, place: int) -> Cell | None:
        """From the leftmost column."""
        first, text = self.values[0], self.values[place]
        return word_diff(first, text) if self.prose and place and first and text else None


@dataclass
class Table:
    key: str  # in JSON and CSV
    title: str
    lines: list[Line]
    sides: list[Side] | None = None  # where its columns are not the comparison's


class Judged(NamedTuple):
    """One pair of columns on one item, from both orders."""

    item: str
    columns: list[str]
    winner: str | None  # None: a tie
    confidence: float | None
    reasoning: str


@dataclass
class Comparison:
    subject: Subject
    sides: list[Side]
    tables: list[Table] = field(default_factory=list)
    by: str | None = None
    titles: dict[str, str] = field(default_factory=dict)  # of the items
    references: dict[str, int] = field(default_factory=dict)  # how many items each step resolved
    judgements: list[Judged] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def grids(self, *, diff: bool) -> Iterator[list[list[Cell]]]:
        """Each table as rows of cells, its headings first. A row of one cell is an item's title."""
        for table in self.tables:
            lines = [line for line in table.lines if line.shown and any(v is not None for v in line.values)]
            if not lines:
                continue
            rows: list[list[Cell]] = [[[(table.title, "heading")], *map(_heading, table.sides or self.sides)]]
            item = None
            for line in lines:
                if line.item != item and line.item in self.titles:
                    rows.append([[(self.titles[line.item], "item")]])
                item = line.item
                # Prose and times always differ, which is no news.
                telling = not line.prose and line.kind not in ("time", "duration")
                marked = telling and line.varies and table.key in ("run_summary", "run_settings")
                cells = [_cell(line, place, diff, marked) for place in range(len(line.values))]
                rows.append([[(line.label, "muted")], *cells])
            yield rows

    def remarks(self) -> list[str]:
        """What goes below the tables."""
        labels = {side.id: side.label for side in self.sides}
        judged = [
            f"Judge on {pair.item}, {' against '.join(labels[id] for id in pair.columns)}: "
            f"{labels[pair.winner] + ' wins' if pair.winner else 'a tie'}. {pair.reasoning}"
            for pair in self.judgements
        ]
        return [*judged, *self.notes]


def word_diff(before: str, after: str) -> Cell:
    old, new = before.split(), after.split()
    matcher = SequenceMatcher(None, old, new, autojunk=len(old) + len(new) > EXACT_DIFF_WORDS)
    parts: Cell = []
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal" and old_end > old_start:
            parts.append((" ".join(old[old_start:old_end]), "removed"))
        if new_end > new_start:
            parts.append((" ".join(new[new_start:new_end]), "plain" if change == "equal" else "added"))
    return parts


def bracketed(cell: Cell) -> Cell:
    """For where there is no colour: the marks of `git diff --word-diff`."""
    forms = {"removed": "[-{}-]", "added": "{{+{}+}}"}
    return [(forms.get(tone, "{}").format(text), tone) for text, tone in cell]


def text_of(cell: Cell) -> str:
    return " ".join(text for text, _ in cell)


def _heading(side: Side) -> Cell:
    notes = [note for note in (side.group, side.reference and "reference") if note]
    below: Cell = [(f"\n{' · '.join(notes)}", "muted")] if notes else []
    return [(side.label, "heading"), *below]


def _cell(line: Line, place: int, diff: bool, marked: bool) -> Cell:
    value = line.values[place]
    if diff and (changes := line.diff(place)):
        return changes
    text = formats.cell(line.kind, value) or "none"
    if line.best == place:
        return [(f"{text} {BEST}", "best")]
    return [(text, "muted" if value is None else "varies" if marked else "plain")]

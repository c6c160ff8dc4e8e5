"""Makes a comparison. What it gives back is redacted, so no export or word diff can undo that."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import get_args

from ax_tui.compare import of_runs, of_sessions, quality
from ax_tui.compare.material import Passage
from ax_tui.compare.run_items import Filters
from ingest.redact import outgoing
from models import formats
from models.comparison import MOST_COLUMNS, By, Comparison, Judged, Line, Side, Subject, Table
from models.errors import UsageError
from models.settings import Settings


def compare(
    settings: Settings,
    subject: Subject,
    keys: list[int],
    *,
    filters: Filters | None = None,
    by: By = "auto",
    pinned: int | None = None,
    level: str = "basic",
    agree: Callable[[str], bool] = lambda cost: False,
) -> Comparison:
    """`keys` and `pinned` are Run.id or Session.id. At the `full` level, `agree` may allow the judge."""
    keys = list(dict.fromkeys(keys))
    if len(keys) > MOST_COLUMNS:
        raise UsageError(f"At most {MOST_COLUMNS} {subject} can be compared at once.")
    comparison = Comparison(subject, (of_runs if subject == "runs" else of_sessions).sides(keys))
    if len(comparison.sides) < 2:
        raise UsageError(f"A comparison needs two different {subject}.")
    _group(comparison, by)
    keys, scored = [side.key for side in comparison.sides], level != "none"
    if pinned is not None and pinned not in keys:
        raise UsageError(f"The reference must be one of the {subject} compared.")
    for side in comparison.sides:
        side.reference = side.key == pinned
    if subject == "runs":
        material = of_runs.gather(settings, keys, filters or Filters(), scored=scored)
    else:
        material = of_sessions.gather(settings, keys, scored=scored)
    comparison.titles, comparison.notes = material.titles, material.notes
    scores = []
    if scored:
        quality.resolve(comparison, material.passages, None if pinned is None else keys.index(pinned))
        scores = _scores(settings, comparison, material.passages, agree if level == "full" else None)
    comparison.tables = [
        Table("run_summary", "Summary", material.summary),
        Table("aggregate_metrics", "Totals", material.aggregate),
        Table("run_settings", "Settings", material.settings),
        Table("per_item", "Items" if subject == "runs" else "Retro", material.per_item),
        Table("quality_metrics", "Text quality", scores),
        _group_means(comparison, [*material.aggregate, *scores]),
    ]
    _redact(comparison, settings.home)
    return comparison


def _scores(
    settings: Settings, comparison: Comparison, passages: list[Passage], agree: Callable[[str], bool] | None
) -> list[Line]:
    scores = quality.offline(passages, comparison.notes)
    if agree and passages:
        from ax_tui.compare.judge import judge

        scores |= quality.semantic(settings, passages, comparison.notes)
        scores |= judge(settings, comparison, passages, agree)
    return quality.table_lines(comparison, scores)


def _group(comparison: Comparison, by: By) -> None:
    """Put each group's columns together. The leftmost stays where it is."""
    sides = comparison.sides
    if by == "auto":
        varying = (name for name in get_args(By) if len({side.traits.get(name) for side in sides}) > 1)
        comparison.by = next(varying, None)
    elif by in sides[0].traits:
        comparison.by = by
    else:
        raise UsageError(f"{comparison.subject.capitalize()} have no {by} to group by.")
    if comparison.by:
        for side in sides:
            side.group = str(side.traits[comparison.by] or f"no {comparison.by}")
        order = [side.group for side in sides]
        sides.sort(key=lambda side: order.index(side.group))


def _group_means(comparison: Comparison, lines: list[Line]) -> Table:
    """Empty unless there are groups to set against each other, and one has several columns."""
    groups: dict[str, list[int]] = {}
    for place, side in enumerate(comparison.sides):
        groups.setdefault(side.group or "", []).append(place)
    table = Table("group_means", f"Mean by {comparison.by}", [])
    if not 1 < len(groups) < len(comparison.sides):
        return table
    noun = comparison.subject.removesuffix("s")
    table.sides = [Side(0, name, name, group=formats.count(len(own), noun)) for name, own in groups.items()]
    for line in lines:
        if line.shown:
            columns = [[line.values[p] for p in own if p not in line.unranked] for own in groups.values()]
            means = [fmean(values) if values and None not in values else None for values in columns]
            kind = "float" if line.kind == "int" else line.kind
            table.lines.append(replace(line, values=means, kind=kind, unranked=()))
    return table


def _redact(comparison: Comparison, home: Path) -> None:
    for table in comparison.tables:
        for side in table.sides or ():
            side.id = side.label = outgoing(side.id, home)
        for line in table.lines:
            line.item, line.values = outgoing([line.item, line.values], home)
    for side in comparison.sides:
        side.id, side.label, side.group = outgoing([side.id, side.label, side.group], home)
    comparison.titles, comparison.notes = outgoing([comparison.titles, comparison.notes], home)
    comparison.judgements = [Judged(*pair) for pair in outgoing(comparison.judgements, home)]

"""From what a user or an agent types to a comparison, and from that to a view's result."""

from typing import Any

from ax_tui.compare import build, exports, run_items
from models import formats
from models.comparison import Comparison, bracketed, text_of
from models.errors import NotFound, UsageError
from models.lookup import find_session
from models.settings import Settings
from models.views.registry import Column, Result


class TooFewRuns(NotFound):
    pass


def runs(
    settings: Settings,
    ids: list[int],
    last: int | None,
    filters: run_items.Filters,
    pinned: int | None,
    **options: Any,
) -> Comparison:
    keys = run_items.chosen(ids, last, filters)
    if len(set(ids)) == 1:
        raise UsageError("Give two different runs, or none for the latest two.")
    if len(set(keys)) < 2:
        raise TooFewRuns("Fewer than two runs match. `ax history list` shows the runs.")
    comparison = build.compare(settings, "runs", keys, filters=filters, pinned=pinned, **options)
    if dropped := [str(id) for id in ids if id not in keys]:
        comparison.notes.append(f"The filters leave out run {', '.join(dropped)}.")
    return comparison


def sessions(settings: Settings, ids: list[str], pinned: str | None, **options: Any) -> Comparison:
    keys, reference = [find_session(id).id for id in ids], None if pinned is None else find_session(pinned).id
    return build.compare(settings, "sessions", keys, pinned=reference, **options)


def as_result(comparison: Comparison, diff: bool) -> Result:
    """The five tables as one, worded as people see them. `values` has a row's exact numbers."""
    columns = [Column(f"column_{n}", title=side.label) for n, side in enumerate(comparison.sides, 1)]
    rows = []
    for table in comparison.tables:
        for line in table.lines:
            if table.sides or not line.shown or all(value is None for value in line.values):
                continue
            row: dict[str, Any] = {"table": table.title, "item": line.item, "metric": line.label}
            for place, column in enumerate(columns):
                changes = diff and line.diff(place)
                worded = formats.cell(line.kind, line.values[place])
                row[column.key] = text_of(bracketed(changes)) if changes else worded
            row["best"] = None if line.best is None else comparison.sides[line.best].label
            rows.append(row | {"values": line.values if line.kind in formats.NUMERIC else None})
    around = [Column("table"), Column("item"), Column("metric"), *columns, Column("best")]
    return Result(rows, extra=exports.about(comparison), notes=comparison.notes, columns=around)

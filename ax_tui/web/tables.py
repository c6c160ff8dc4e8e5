"""A view's result, redacted and worded for a page."""

from dataclasses import dataclass
from pathlib import Path

from ax_tui.web.links import Href, Links
from ingest.redact import outgoing
from models import formats
from models.views.registry import Column, Result, View

LONGEST_CELL = 600
SHORT = 24  # a text column with nothing longer is not wrapped


@dataclass
class Table:
    headings: list[str]
    styles: list[str]  # a CSS class for each column
    rows: list[tuple[list[str], Href | None]]
    lead: int  # the column that carries a row's link


def table(view: View, result: Result, home: Path, links: Links | None) -> Table:
    columns = [column for column in result.columns or () if column.shown]
    values = outgoing([[row.get(column.key) for column in columns] for row in result.rows], home)
    cells = [
        [formats.clip(formats.cell(c.kind, v), LONGEST_CELL) for c, v in zip(columns, row, strict=True)]
        for row in values
    ]
    hrefs = [links.follow(view.opens(row)) if links and view.opens else None for row in result.rows]
    styles = [_style(column, [row[place] for row in cells]) for place, column in enumerate(columns)]
    keys = [column.key for column in columns]
    worded = (place for place, column in enumerate(columns) if column.kind not in formats.NUMERIC)
    lead = keys.index("title") if "title" in keys else next(worded, 0)
    return Table([column.heading for column in columns], styles, list(zip(cells, hrefs, strict=True)), lead)


def _style(column: Column, cells: list[str]) -> str:
    if column.kind in formats.NUMERIC:
        return "number"
    if column.kind in ("id", "time"):
        return column.kind
    if all(len(cell) <= SHORT for cell in cells):
        return "short"
    # Paths and commands fill their lines only if they may break anywhere.
    unbroken = sum(any(len(word) > SHORT for word in cell.split()[:3]) for cell in cells)
    return "long unbroken" if unbroken * 4 > len(cells) else "long"

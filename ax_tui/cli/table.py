"""Lays rows out as a table, within the terminal's width when there is one."""

from collections.abc import Sequence

from models import formats
from models.views.registry import Column, Row
from widgets.columns import GAP, TableColumn, fit
from widgets.text import clean

NARROWEST = 10
MAIN_TEXT = 20
WIDEST = 160
TEXTS = ("text", "list")
# The end of these says more than the start.
PATHS = ("path", "root", "cwd", "file")
# What a row comes to. These stand far to the right, where columns are otherwise the first to go.
OUTCOMES = ("status", "state", "outcome", "verdict", "suggested", "counts", "cache_misses")


def lay_out(columns: Sequence[Column], rows: Sequence[Row], room: int | None) -> tuple[list[str], list[str]]:
    """The lines, the heading first; and the headings of the columns that there was no room for."""
    cells = [[column.heading, *_cells(column, rows)] for column in columns]
    widths = _widths(columns, cells, room)
    if len(widths) < len(columns):  # the time of day goes before a whole column does
        for column, texts in zip(columns, cells, strict=True):
            if column.kind == "time":
                texts[1:] = [text.partition(" ")[0] for text in texts[1:]]
        widths = _widths(columns, cells, room)
    padded = [[_pad(text, width, columns[place]) for text in cells[place]] for place, width in widths.items()]
    lines = [(" " * GAP).join(line).rstrip() for line in zip(*padded, strict=True)]
    return lines, [column.heading for place, column in enumerate(columns) if place not in widths]


def _cells(column: Column, rows: Sequence[Row]) -> list[str]:
    values = [row.get(column.key) for row in rows]
    kind = column.kind
    if kind == "id" and len(ids := set(filter(None, values))) != len(set(map(formats.short_id, ids))):
        kind = "text"  # whole, since their short forms would be the same
    return [clean(formats.cell(kind, value)) for value in values]


def _widths(columns: Sequence[Column], cells: list[list[str]], room: int | None) -> dict[int, int]:
    natural = [min(max(map(_width, texts)), WIDEST) for texts in cells]
    fitted = dict(enumerate(natural)) if room is None else fit(_wishes(columns, cells, natural), room)
    return {place: min(width, natural[place]) for place, width in fitted.items()}


def _wishes(columns: Sequence[Column], cells: list[list[str]], widths: list[int]) -> list[TableColumn]:
    texts = [place for place, each in enumerate(columns) if each.kind in TEXTS and each.key not in OUTCOMES]
    main = max(texts, key=widths.__getitem__, default=None)

    def keep(place: int, column: Column) -> int:
        """What names a row stays longest. An empty column goes first, then one whose rows are all alike."""
        if len(cells[place]) > 3 and set(cells[place][1:]) <= {"", "-"}:
            return -2
        if place in (0, main):
            return 3
        if column.kind in ("id", "usd") or column.key in OUTCOMES:
            return 2
        if len(cells[place]) > 3 and len(set(cells[place][1:])) == 1:
            return -1
        return int(column.kind in formats.NUMERIC or place in texts[:1])

    return [
        TableColumn(
            column.key,
            column.heading,
            widths[place],
            least=(MAIN_TEXT if place == main else NARROWEST) if place in texts else None,
            keep=keep(place, column),
        )
        for place, column in enumerate(columns)
    ]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _pad(text: str, width: int, column: Column) -> str:
    if _width(text) > width:
        from rich.cells import set_cell_size

        if column.key in PATHS:
            text = "…" + set_cell_size(text[::-1], width - 1)[::-1]
        else:
            text = set_cell_size(text, width - 1) + "…"
    padding = " " * (width - _width(text))
    return padding + text if column.kind in formats.NUMERIC else text + padding

"""Lays tables of toned text out in columns that wrap. It needs no Textual, so commands use it too."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from widgets.text import clean

Span = tuple[str, str]  # a text and its tone
Cell = Sequence[Span]  # a space goes between its spans, unless one starts with a line end
Row = Sequence[Cell]  # a label and a cell for each column, or one cell as wide as the table

GAP = 2
NARROWEST = 17
WIDEST = 70
WIDEST_LABEL = 20


def lay_out(tables: Iterable[Sequence[Row]], width: int) -> Iterator[list[Span]]:
    """Lines of spans. A table's first row is its headings. Columns that do not fit continue below."""
    tables = list(tables)
    labels = [_length(row[0]) for rows in tables for row in rows if row[1:]]
    label = min(max(labels, default=0), WIDEST_LABEL, width // 3)
    longest = max((_length(cell) for rows in tables for row in rows for cell in row[1:]), default=1)
    for rows in tables:
        count = len(rows[0]) - 1
        parts = -(-count // max(1, (width - label) // (NARROWEST + GAP)))
        across = -(-count // parts)
        column = max(4, min((width - label) // across - GAP, longest, WIDEST))
        for start in range(1, count + 1, across):
            widths = [label, *[column] * min(across, count + 1 - start)]
            whole = sum(widths) + GAP * (len(widths) - 1)
            for number, row in enumerate(rows):
                if row[1:]:
                    yield from _row([row[0], *row[start : start + across]], widths)
                else:
                    yield from [[]] * (number > 1) + _wrapped(row[0], whole)
                if number == 0:
                    yield [("─" * whole, "muted")]
            yield []


def _row(cells: Row, widths: list[int]) -> Iterator[list[Span]]:
    for parts in zip_longest(*map(_wrapped, cells, widths), fillvalue=()):
        line: list[Span] = []
        for part, width in zip(parts, widths, strict=True):
            line += [*part, (" " * (width + GAP - sum(cell_len(text) for text, _ in part)), "plain")]
        while line and not line[-1][0].strip():
            line.pop()
        yield line


def _wrapped(cell: Cell, width: int) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    used = 0
    for text, tone in cell:
        if text.startswith("\n"):
            lines.append([])
            used = 0
        for number, word in enumerate(text.split()):
            for part, piece in enumerate(_pieces(clean(word), width)):
                space = " " * (used > 0 and not part)
                if used and used + len(space) + cell_len(piece) > width:
                    lines.append([])
                    used, space = 0, ""
                if used and (number or part):
                    lines[-1][-1] = (lines[-1][-1][0] + space + piece, tone)
                else:
                    lines[-1] += [(space, "plain"), (piece, tone)]
                used += len(space) + cell_len(piece)
    return lines


def _pieces(word: str, width: int) -> list[str]:
    """A word too long for the column breaks after its slashes and hyphens, where it has any."""
    if cell_len(word) <= width:
        return [word]
    return [piece for part in re.split(r"(?<=[/\\-])", word) for piece in chop_cells(part, width)]


def _length(cell: Cell) -> int:
    return cell_len(" ".join(text for text, _ in cell))

"""A table's columns, and how they share its width."""

from collections.abc import Sequence
from typing import NamedTuple

GAP = 2


class TableColumn(NamedTuple):
    key: str
    title: str
    width: int  # what it would like
    least: int | None = None  # it may shrink to this, and it shares any spare room
    right: bool = False
    keep: int = 0  # when room is short the lowest goes first, and of equals the rightmost
    descending: bool | None = False  # how it sorts at first; None: it does not sort
    tail: bool = False  # a text that does not fit loses its start, as suits a path
    extra: bool = False  # it is left out rather than have a text cut for it


def fit(columns: Sequence[TableColumn], room: int) -> dict[int, int]:
    """The widths of the columns that fit, by their place."""
    widths = {place: min(column.least or column.width, column.width) for place, column in enumerate(columns)}

    def spare() -> int:
        return room - sum(widths.values()) - GAP * (len(widths) - 1)

    if sum(column.width + GAP for column in columns) - GAP > room:
        widths = {place: width for place, width in widths.items() if not columns[place].extra} or widths
    while len(widths) > 1 and spare() < 0:
        del widths[min(widths, key=lambda place: (columns[place].keep, -place))]
    for _ in range(spare()):
        if not (short := [place for place in widths if widths[place] < columns[place].width]):
            break
        widths[min(short, key=widths.__getitem__)] += 1
    if flexible := [place for place in widths if columns[place].least]:
        widths[max(flexible, key=lambda place: columns[place].width)] += spare()
    return widths

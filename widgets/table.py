"""A table of any length. It holds row keys, and asks for the cells of the rows in sight."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from widgets.columns import GAP, TableColumn, fit
from widgets.keys import key
from widgets.lines import Lines
from widgets.styled import ACCENT, MUTED, Text, fitted, joined, plain, to_strip

Cells = Callable[[Any], Sequence[Text] | None]


@dataclass
class TableMessage(Message):
    table: "Table"

    @property
    def control(self) -> "Table":
        return self.table


class Table(Lines):
    """`show` takes the keys in order and a function from a key to its cells; `selected` is a key.

    The table does not sort or fetch: it posts `Sorted`, and `Wanted` when the function returns None.
    """

    BINDINGS = [
        key("enter", "open", "Open", "Open the selected row", show=True),
        key("s", "sort", "Sort", "Sort by the next column", show=True),
        key("S", "reverse", "Reverse", "Reverse the order"),
        key("space", "mark", "Mark", "Mark or unmark the selected row", show=True),
    ]

    class Highlighted(TableMessage):
        """The cursor moved, or the rows were shown again. There may be no row under it."""

    class Opened(TableMessage):
        pass

    class Sorted(TableMessage):
        pass

    class Wanted(TableMessage):
        """Some of the rows in `window` have no cells. Fetch them and call `refresh`."""

    def __init__(self, title: Text = "", *, markable: bool = False, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.columns: Sequence[TableColumn] = ()
        self.keys: Sequence[Hashable] = ()
        self.cursor = 0
        self.sort: str | None = None  # a column's key
        self.descending = False
        self.marks: list[Any] = []  # in the order they were marked
        self.markable = markable
        self.moved = False  # whether the user has ever moved the cursor
        self._cells: Cells = lambda _: None
        self._row_height = 1
        self._new = 0  # rows that arrived above the cursor since it was last at the top
        self._asked = False
        self._fitted: tuple[int, dict[int, int]] | None = None

    @property
    def selected(self) -> Any:
        return self.keys[self.cursor] if self.keys else None

    @property
    def window(self) -> range:
        """The places of the rows in sight."""
        first = self.scroll_offset.y // self._row_height
        return range(first, min(len(self.keys), first + self._page + 1))

    def show(
        self,
        columns: Sequence[TableColumn],
        keys: Sequence[Hashable],
        cells: Cells,
        *,
        keep: bool = True,
        detail: bool = False,
        new: int = 0,
    ) -> None:
        """With `keep`, the cursor stays on its key and on its line of the screen; else it goes to the top.

        With `detail`, one more cell than there are columns gives each row a second line.
        `new` counts rows that have just arrived above the cursor.
        """
        selected, line = self.selected, self.cursor * self._row_height - self.scroll_offset.y
        self.columns, self.keys, self._cells = columns, keys, cells
        self._row_height, self._fitted, self._asked, self.notice = 1 + detail, None, False, None
        if not keep or selected is None:
            self.cursor = line = self._new = 0
        elif self.cursor >= len(keys) or keys[self.cursor] != selected:
            self.cursor = (
                keys.index(selected) if selected in keys else max(0, min(self.cursor, len(keys) - 1))
            )
        self._new = min(self._new + new, self.cursor)
        self.virtual_size = Size(0, len(keys) * self._row_height + 1)
        if not (self.moved or self.scroll_offset.y):
            # A list that is only watched shows what arrives, for as long as the cursor's row fits too.
            line = min(self.cursor, self._page - 1) * self._row_height
        self._scroll(self.cursor * self._row_height - line)
        self._changed()
        self.refresh_bindings()

    def say(self, notice: Text) -> None:
        self.keys, self.cursor, self._new = (), 0, 0
        super().say(notice)
        self._changed()
        self.refresh_bindings()

    def select(self, row_key: Hashable) -> None:
        if row_key in self.keys:
            self.move_to(self.keys.index(row_key))

    def move_to(self, place: int) -> None:
        if not self.keys:
            return
        before, self.cursor, self.moved = self.cursor, max(0, min(place, len(self.keys) - 1)), True
        self._new = min(self._new, self.cursor)
        top, first = self.cursor * self._row_height, self.scroll_offset.y
        self._scroll(min(top, max(first, top - (self._page - 1) * self._row_height)))
        if self.cursor != before:
            self._changed()

    def clear_marks(self) -> None:
        self.marks = []
        self._changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("sort", "reverse"):
            return bool(self.keys and self._sortable())
        if action == "mark":
            return bool(self.keys) and self.markable
        return bool(self.keys) or action != "open"

    def action_down(self) -> None:
        self.move_to(self.cursor + 1)

    def action_up(self) -> None:
        self.move_to(self.cursor - 1)

    def action_top(self) -> None:
        self.move_to(0)

    def action_bottom(self) -> None:
        self.move_to(len(self.keys))

    def action_page_down(self) -> None:
        self._turn_page(self._page)

    def action_page_up(self) -> None:
        self._turn_page(-self._page)

    def action_open(self) -> None:
        self.post_message(self.Opened(self))

    def action_mark(self) -> None:
        if self.selected in self.marks:
            self.marks.remove(self.selected)
        else:
            self.marks.append(self.selected)
        self._changed()
        self.refresh_bindings()
        self.action_down()

    def action_sort(self) -> None:
        columns = self._sortable()
        names = [column.key for column in columns]
        self._sort_by(columns[(names.index(self.sort) + 1) % len(names) if self.sort in names else 0])

    def action_reverse(self) -> None:
        columns = self._sortable()
        self._sort_by(next((column for column in self.columns if column.key == self.sort), columns[0]))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or not self.keys:
            return
        if offset.y == 0:
            edge = 1
            for place, width in self._widths().items():
                edge += width + GAP
                if offset.x < edge:
                    if self.columns[place].descending is not None:
                        self._sort_by(self.columns[place])
                    return
        elif (place := (self.scroll_offset.y + offset.y - 1) // self._row_height) < len(self.keys):
            self.move_to(place)
            if event.chain == 2:
                self.action_open()

    def on_resize(self) -> None:
        if self.moved:
            self.move_to(self.cursor)

    def refresh_cells(self) -> None:
        """Call it when wanted rows have arrived."""
        self._asked, self._fitted = False, None
        self.refresh()

    def draw(self, y: int) -> Strip:
        if y == 0:
            titles = [self._heading(column) for column in self.columns]
            return to_strip(self, plain(" ") + self._line(titles), self.line_width)
        place, part = divmod(self.scroll_offset.y + y - 1, self._row_height)
        if place >= len(self.keys):
            return self.blank()
        row_key = self.keys[place]
        cells = self._cells(row_key)
        if cells is None:
            line = plain(" …", MUTED)
            if not self._asked:
                self._asked = self.post_message(self.Wanted(self))
        elif part:
            line = plain(cells[-1]).pad_left(1 + self._widths().get(0, 0) + GAP)
        else:
            line = (plain("✓", f"bold {ACCENT}") if row_key in self.marks else plain(" ")) + self._line(cells)
        return to_strip(self, line, self.line_width, self.cursor_style if place == self.cursor else None)

    @property
    def _page(self) -> int:
        return max(1, (self.size.height - 1) // self._row_height)

    def _turn_page(self, rows: int) -> None:
        self._scroll(self.scroll_offset.y + rows * self._row_height)
        self.move_to(self.cursor + rows)

    def _scroll(self, y: int) -> None:
        self.scroll_to(y=max(0, y), animate=False, force=True)

    def _changed(self) -> None:
        notes = joined(
            [
                f"{len(self.marks):,} marked" if self.marks else None,
                f"+{self._new:,} new" if self._new else None,
            ]
        )
        if notes.plain != (self._border_subtitle or Content()).plain:
            self.border_subtitle = plain(notes, ACCENT)
        self.refresh()
        self.post_message(self.Highlighted(self))

    def _widths(self) -> dict[int, int]:
        room = self.line_width - 2
        if self._fitted is None or self._fitted[0] != room:
            self._fitted = room, fit(self.columns, room)
        return self._fitted[1]

    def _line(self, cells: Sequence[Text]) -> Content:
        return Content(" " * GAP).join(
            fitted(cells[place], width, right=self.columns[place].right, tail=self.columns[place].tail)
            for place, width in self._widths().items()
        )

    def _heading(self, column: TableColumn) -> Content:
        if column.key != self.sort:
            return plain(column.title, f"bold {MUTED}")
        arrow = "▼" if self.descending else "▲"
        return plain(arrow + column.title if column.right else column.title + arrow, "bold")

    def _sortable(self) -> list[TableColumn]:
        return [column for column in self.columns if column.descending is not None]

    def _sort_by(self, column: TableColumn) -> None:
        self.descending = not self.descending if column.key == self.sort else bool(column.descending)
        self.sort = column.key
        self.post_message(self.Sorted(self))

"""Any view's Result as a table, and any of its rows as a preview."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from textual.content import Content

from models import formats
from models.views.registry import Column, Link, Result, Row
from widgets.columns import TableColumn
from widgets.diff import diff_text
from widgets.styled import MUTED, Text, heading, hinted, joined, labelled, plain, stacked
from widgets.table import Table

MEASURED = 200  # rows that decide the widths of the columns
WIDEST = 90
NARROWEST = 18
MAIN_TEXT = 28
LONG_VALUE = 26  # a longer one gets a paragraph of its own in a preview
SAID = ("title", "label", "text", "detail", "error")  # these get one however short they are
TELLING = (*SAID, "errors", "verdict")  # among the last columns to give way
PATHS = ("path", "file")  # known by their ends


class ResultTable(Table):
    """It sorts and filters its rows itself. A row is known by its `_key` or `id`, else by its texts.

    `paint(column, row, text)` may give a cell another look, such as a colour for a status.
    """

    def __init__(
        self,
        title: str = "",
        *,
        paint: Callable[[Column, Row, str], Text] | None = None,
        markable: bool = False,
        id: str | None = None,
    ) -> None:
        super().__init__(title, markable=markable, id=id)
        self.heading = title
        self.result = Result()
        self.rows: dict[Hashable, Row] = {}
        self._paint = paint
        self._shown: list[Column] = []
        self._opens: Callable[[Row], Link | None] | None = None
        self._empty: Text = ""
        self._filter = ""
        self._subject: object = None

    @property
    def row(self) -> Row | None:
        return self.rows.get(self.selected)

    @property
    def link(self) -> Link | None:
        """Where the selected row leads."""
        return self._opens(self.row) if self._opens and self.row else None

    def show_result(
        self,
        result: Result,
        empty: Text,
        filter: str = "",
        *,
        opens: Callable[[Row], Link | None] | None = None,
        subject: object = None,
    ) -> None:
        """The cursor and the sort stay while `subject`, which says what the rows are, stays the same."""
        same = subject == self._subject
        if not same:
            self.sort, self.marks = None, []
        keep = same and (filter == self._filter or not filter)
        self.result, self._empty, self._filter, self._opens = result, empty, filter, opens
        self._subject = subject
        self._shown = [column for column in result.columns or () if column.shown]
        self.rows = _keyed(result)
        self._arrange(keep)

    def narrow(self, filter: str) -> None:
        """Filter the rows that it has, without a new query."""
        self._filter = filter
        if self.result.columns is not None:
            self._arrange(keep=not filter)

    def row_text(self) -> str | None:
        """The selected row's id, else its cells."""
        if not (row := self.row):
            return None
        cells = (formats.cell(column.kind, row.get(column.key)) for column in self._shown)
        return str(row.get("id") or "\t".join(cells))

    def on_table_sorted(self) -> None:
        self._arrange(keep=False)

    def _arrange(self, keep: bool) -> None:
        words = self._filter.casefold().split()
        keys = [key for key, row in self.rows.items() if not words or _holds(row, words)]
        if sort := self.sort:
            known = [key for key in keys if self.rows[key].get(sort) is not None]
            known.sort(key=lambda key: _order(self.rows[key][sort]), reverse=self.descending)
            keys = known + [key for key in keys if self.rows[key].get(sort) is None]
        total = len(self.rows) + self.result.omitted
        counted = f"{total:,}" if len(keys) == total else f"{len(keys):,} of {total:,}"
        self.set_title(joined([self.heading, plain(counted, f"not bold {MUTED}") if total else None], " "))
        if keys:
            self.show(self._columns(), keys, self._row_cells, keep=keep)
        elif self.rows:
            self.say(no_match(self._filter))
        else:
            self.say(self._empty)

    def _row_cells(self, row_key: Hashable) -> list[Text]:
        return [self._cell(column, self.rows[row_key]) for column in self._shown]

    def _cell(self, column: Column, row: Row) -> Text:
        value = row.get(column.key)
        text = formats.cell(
            column.kind, value[: 4 * WIDEST] if isinstance(value, str) else value, relative=True
        )
        if self._paint:
            text = self._paint(column, row, text)  # type: ignore[assignment]
        return plain(text, MUTED if value is None or column.kind in ("id", "time") else "")

    def _columns(self) -> list[TableColumn]:
        rows = list(self.rows.values())
        widths = []
        for column in self._shown:
            sample = rows[:MEASURED]
            if column.kind in formats.NUMERIC:  # a number is never cut
                sample = [*sample, max(rows, key=lambda row: abs(row.get(column.key) or 0))]
            widest = max(plain(self._cell(column, row)).cell_length for row in sample)
            widths.append(min(WIDEST, max(widest, len(column.heading) + 1)))
        texts = [place for place, column in enumerate(self._shown) if column.kind in ("text", "list")]
        uniform = [len(rows) > 2 and _same(rows, column.key) for column in self._shown]
        varied = [place for place in texts if widths[place] > NARROWEST and not uniform[place]]
        main = max(varied or texts, key=widths.__getitem__, default=None)
        figures = [column for column in self._shown if column.kind in formats.NUMERIC][:2]

        first = next((column for column in self._shown if column.kind != "id"), None)

        def keep(place: int, column: Column) -> int:
            """Ids and uniform columns give way first; what names a row and its first figure last."""
            if place == main or column.key == self.sort:
                return 3
            if column.kind == "id" or uniform[place]:
                return -1
            telling = column in (first, *figures[:1]) or column.key in TELLING
            return 2 if telling else int(column in figures)

        return [
            TableColumn(
                column.key,
                column.heading,
                width,
                least=(MAIN_TEXT if place == main else NARROWEST) if place in texts else None,
                right=column.kind in formats.NUMERIC,
                tail=column.key in PATHS,
                keep=keep(place, column),
                extra=column.kind == "id" and column.key != self.sort,
                descending=column.kind in formats.NUMERIC or column.kind == "time",
            )
            for place, (column, width) in enumerate(zip(self._shown, widths, strict=True))
        ]


def no_match(filter: str) -> Content:
    return stacked([f"Nothing matches “{filter}”.", "", hinted("{esc} clears the filter.", MUTED)])


def fields_of(columns: Sequence[Column], row: Row) -> list[tuple[Column, str]]:
    """What a reader can use of a row, in full; ids come last."""
    told = [c for c in columns if (c.shown or not _internal(c)) and row.get(c.key) not in (None, "", [], {})]
    return [(c, _in_full(c, row[c.key])) for c in sorted(told, key=lambda c: c.kind == "id")]


def _internal(column: Column) -> bool:
    """It is there for scripts, which pass it to other commands."""
    return column.key in ("seq", "signature") or column.key.endswith("_id")


def view_title(name: str) -> str:
    return name.removeprefix("insights ").removeprefix("report ").replace("-", " ").capitalize()


def describe(columns: Sequence[Column], row: Row) -> Content:
    """A row in full: the texts that a table cuts, then the short fields in two columns."""
    short: list[tuple[str, Text]] = []
    long: list[Text] = []
    for column, text in fields_of(columns, row):
        label = column.heading or column.key.capitalize()
        if column.key not in SAID and len(text) <= LONG_VALUE and "\n" not in text:
            short.append((label, text))
        elif column.key in SAID and column.key != "error" and not long:
            long += ["", plain(text, "bold" if len(text) <= WIDEST else "")]
        else:
            long += [heading(label), diff_text(text) if column.key == "diff" else plain(text)]
    if short:
        long += ["", labelled(short)]
    return stacked(long)[1:]


def _in_full(column: Column, value: Any) -> str:
    if isinstance(value, str):
        return formats.short_id(value) if column.kind == "id" else value
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, indent=1, default=str)
    text = formats.cell("int" if column.kind == "tokens" else column.kind, value)
    return "\n".join(map(str, value)) if column.kind == "list" and len(text) > LONG_VALUE else text


def _keyed(result: Result) -> dict[Hashable, Row]:
    names = [column.key for column in result.columns or () if column.kind in ("text", "id") and column.shown]
    seen: Counter[str] = Counter()
    rows: dict[Hashable, Row] = {}
    for row in result.rows:
        name = str(row.get("_key") or row.get("id") or [row.get(name) for name in names])
        rows[(name, seen[name]) if seen[name] else name] = row
        seen[name] += 1
    return rows


def _same(rows: list[Row], key: str) -> bool:
    return all(row.get(key) == rows[0].get(key) for row in rows)


def _holds(row: Row, words: list[str]) -> bool:
    texts = (str(value) for name, value in row.items() if name[0] != "_" and isinstance(value, str | list))
    whole = " ".join(texts).casefold()
    return all(word in whole for word in words)


def _order(value: Any) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (0, str(value).casefold())

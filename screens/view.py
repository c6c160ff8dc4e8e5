"""Any registered view, on a screen of its own."""

from collections.abc import Hashable

from textual.app import ComposeResult
from textual.widgets import Static

from models.views.registry import Link, Result, View
from screens.base import AxScreen
from screens.results import ResultTable, describe, view_title
from widgets.panes import Panes, Preview
from widgets.styled import MUTED, Text, joined, plain, prose, stacked

LONGEST = 70  # of an argument's value


class ViewScreen(AxScreen):
    NAME = "view"
    FILTER = "Filter rows"
    DEFAULT_CSS = "ViewScreen #summary { padding: 0 2; max-height: 40%; }"

    def __init__(self, link: Link, at: Hashable = None) -> None:
        """`at` is the key of the row to start on."""
        super().__init__()
        self.link, self._at = link, at
        self.summary = Static(id="summary")
        self.table, self.preview = ResultTable(view_title(link.view)), Preview()
        self.panes = Panes(self.table, self.preview)

    def body(self) -> ComposeResult:
        yield self.summary
        yield self.panes

    def reload(self) -> None:
        self.fetch_view(self.table, self.link, self._summarise)

    def filter_changed(self) -> None:
        self.table.narrow(self.filter)

    def _summarise(self, view: View, result: Result) -> None:
        notes = [plain(note, MUTED) for note in result.notes]
        # What led here says more about these rows than the view's general meaning does.
        about = joined(map(_argument, self.link.args.items())) or prose(view.meaning, MUTED)
        self.summary.update(stacked([about, *result.summary, *notes]))
        self.table.select(self._at)
        self._at = None

    def on_table_highlighted(self) -> None:
        row = self.table.row
        self.panes.list_alone(row is None)
        if row:
            details = describe(self.table.result.columns or (), row)
            self.preview.show("Details", details, subject=self.table.selected)

    def on_table_opened(self) -> None:
        if link := self.table.link:
            self.open_link(link)
        else:
            self.panes.to_preview()


def _argument(argument: tuple[str, object]) -> Text | None:
    name, value = argument
    if value in (None, False, "") or name in ("limit", "order", "by"):
        return None
    label = plain(name.replace("_", " "), MUTED)
    shown = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return label if value is True else label + " " + plain(shown).truncate(LONGEST, ellipsis=True)

"""Insights: what keeps going wrong, and every view beside it."""

from collections.abc import Mapping

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from models import formats
from models.views.registry import Link, Result, Row, View
from screens.base import AxScreen
from screens.results import LONG_VALUE, ResultTable, fields_of, view_title
from screens.view import ViewScreen
from widgets.choices import Choices
from widgets.keys import key
from widgets.panes import Panes, Preview
from widgets.styled import ACCENT, MUTED, PRIMARY, Text, joined, plain, prose, stacked

OVERVIEW = "insights overview"
FIRST_THEMES = ("Overview", "Failures", "Calls", "Feedback", "Sessions", "Tokens", "Git", "Skills")
MENU_WIDTH = 36


class WithMenu(Panes):
    """The rows, with the list of views where other screens have a preview."""

    BINDINGS = [
        key("tab", "swap", "Views", "Swap between the rows and the views", show=True, name="next_pane"),
        key("tab", "to_list", "Rows", "Swap between the rows and the views", show=True, name="next_pane"),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "swap":
            return not self.preview.has_focus_within
        return super().check_action(action, parameters)

    def action_to_list(self) -> None:
        self.remove_class("-swapped")
        self.screen.set_focus(next(pane for pane in self.rows.children if pane.can_focus and pane.display))


class InsightsScreen(AxScreen):
    NAME = "insights"
    FILTER = "Filter rows"
    AUTO_FOCUS = "#findings"
    DEFAULT_CSS = f"""
    InsightsScreen {{
        & #meaning {{ padding: 0 2; max-height: 9; }}
        & ResultTable {{ height: 1fr; }}
        & #details {{ height: 30%; max-height: 10; }}
        &.-narrow #details, & #details.-hidden {{ display: none; }}
        & #views {{ text-wrap: nowrap; text-overflow: ellipsis; }}
        &.-wide #views {{ width: {MENU_WIDTH}; }}
    }}
    """

    def __init__(self) -> None:
        super().__init__()
        self.view_name = OVERVIEW
        self.meaning = Static(id="meaning")
        self.findings, self.menu = Choices(id="findings"), Choices(id="views")
        self.table, self.details = ResultTable(), Preview(id="details").add_class("-hidden")
        self.panes = WithMenu(Vertical(self.meaning, self.findings, self.table, self.details), self.menu)
        self.findings.border_title, self.menu.border_title = "What keeps going wrong", "Views"
        self.table.display = self.meaning.display = False
        self._found: dict[str, Row] = {}

    def body(self) -> ComposeResult:
        yield self.panes

    def on_mount(self) -> None:
        self.findings.show([(None, plain("Loading…", MUTED))])
        self.fetch(None, self.host.all_views, lambda views: self.menu.show(_menu(views)))

    def reload(self) -> None:
        self.fetch_view(self.table, Link(self.view_name), self._show)

    def _show(self, view: View, result: Result) -> None:
        # The table also holds the overview's rows, unseen: it filters them, and says when there are none.
        sentences = view.name == OVERVIEW and bool(self.table.keys)
        self.table.heading = view_title(view.name)
        self.table.narrow(self.filter)
        if sentences:
            self._found = {row["evidence"]: row for row in map(self.table.rows.__getitem__, self.table.keys)}
            self.findings.show([(name, _finding(row)) for name, row in self._found.items()], ruled=True)
            self.findings.border_subtitle = plain(" ".join(result.summary).rstrip("."), MUTED)
        told: list[Text] = [] if view.name == OVERVIEW else [prose(view.meaning, MUTED), *result.summary]
        self.meaning.update(stacked([*told, *(plain(note, MUTED) for note in result.notes)]))
        self.meaning.display = bool(told)
        had_focus = self.focused in (self.findings, self.table, None)
        self.findings.display, self.table.display = sentences, not sentences
        self.details.set_class(sentences or not self.table.keys, "-hidden")
        if had_focus:
            self.panes.action_to_list()

    @on(Choices.OptionHighlighted, "#views")
    def _view_chosen(self) -> None:
        if self.menu.selected not in (None, self.view_name):
            self.view_name = self.menu.selected
            self.reload()

    @on(Choices.OptionSelected, "#views")
    def _view_entered(self) -> None:
        self.panes.action_to_list()

    @on(Choices.OptionSelected, "#findings")
    def _finding_opened(self) -> None:
        self.open_link(self._found[self.findings.selected]["_link"])

    def on_table_highlighted(self) -> None:
        if row := self.table.row:
            self.details.show("Details", *_details(self.table.result, row), subject=self.table.selected)

    def on_table_opened(self) -> None:
        if link := self.table.link:
            self.open_link(link)
        else:  # the view's own screen has room for the whole row
            self.app.push_screen(ViewScreen(Link(self.view_name), self.table.selected))

    def selection(self) -> str | None:
        row = self._found.get(self.findings.selected) if self.findings.display else None
        return row["finding"] if row else self.table.row_text()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return (action == "back" and self.view_name != OVERVIEW) or super().check_action(action, parameters)

    def action_back(self) -> None:
        if super().check_action("back", ()):
            super().action_back()
        else:
            self.menu.select(OVERVIEW)


def _menu(views: Mapping[str, View]) -> list[tuple[str | None, Text]]:
    themes: dict[str, list[View]] = {theme: [] for theme in FIRST_THEMES}
    for view in views.values():
        if view.theme:
            themes.setdefault(view.theme, []).append(view)
    entries: list[tuple[str | None, Text]] = []
    for theme, members in themes.items():
        if entries and members:
            entries.append((None, plain(f"\n{theme}", f"bold {PRIMARY}")))
        for view in sorted(members, key=lambda view: view_title(view.name)):
            entries.append((view.name, stacked([view_title(view.name), plain(view.meaning, MUTED)])))
    return entries


def _finding(row: Row) -> Content:
    seen = row["last_seen"] and formats.ago(row["last_seen"])
    last = seen and ("last seen just now" if seen == "now" else f"last seen {seen} ago")
    kind = plain(row["kind"].replace("_", " ").capitalize(), f"bold {ACCENT}")
    return stacked([joined([kind, last and plain(last, MUTED)]), prose(row["finding"])])


def _details(result: Result, row: Row) -> list[Content]:
    """For a wide, low pane: the texts that the table cuts, then the other fields run together."""
    fields = [(plain(f"{c.heading} ", MUTED), text) for c, text in fields_of(result.columns or (), row)]
    texts = [label + plain(text) for label, text in fields if len(text) > LONG_VALUE]
    return [*texts, joined(label + plain(text) for label, text in fields if len(text) <= LONG_VALUE)]

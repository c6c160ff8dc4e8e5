"""A screen with tabs."""

from collections.abc import Mapping

from textual.app import ComposeResult
from textual.widget import Widget

from screens.base import AxScreen
from widgets.keys import key
from widgets.panes import Panes
from widgets.styled import Text
from widgets.tabs import TabLine


class TabbedScreen(AxScreen):
    """It shows one of its pages, by name. `reload` is also called when `tab` becomes another."""

    BINDINGS = [
        key("right", "turn(1)", "Next tab", "Go to the next tab", show=True, name="next_tab"),
        key("left", "turn(-1)", "Previous tab", "Go to the previous tab", name="previous_tab"),
    ]

    def __init__(self, pages: Mapping[str, Widget]) -> None:
        super().__init__()
        self.pages, self.tab = pages, next(iter(pages))
        self._tab_line = TabLine()

    def tab_note(self, name: str) -> Text:
        """What stands beside a tab's name."""
        return ""

    def body(self) -> ComposeResult:
        self.show_tabs()
        yield self._tab_line
        yield from self.pages.values()

    def show_tabs(self) -> None:
        for name, page in self.pages.items():
            page.display = name == self.tab
        self._tab_line.show({name: self.tab_note(name) for name in self.pages}, self.tab)

    def action_turn(self, step: int) -> None:
        names = list(self.pages)
        self.action_tab(names[(names.index(self.tab) + step) % len(names)])

    def action_tab(self, name: str) -> None:
        self.tab = name
        self.show_tabs()
        self.pages[name].walk_children(Panes, with_self=True)[0].action_to_list()
        self.refresh_bindings()
        self.reload()

"""A short list whose entries wrap over several lines."""

from collections.abc import Hashable, Sequence
from typing import Any

from textual.widgets import OptionList
from textual.widgets.option_list import Option

from widgets.keys import MOVES, key
from widgets.styled import Text, plain


class Choices(OptionList, inherit_bindings=False):
    """It posts OptionList's messages; `selected` is the key of the entry under the cursor."""

    BINDINGS = [*MOVES, key("enter", "select", "Open", "Open the selected entry", show=True, name="open")]
    ALLOW_MAXIMIZE = True
    DEFAULT_CSS = """
    Choices, Choices:focus {
        height: 1fr; max-height: 100%; padding: 0 1;
        scrollbar-gutter: stable;  /* entries are measured before it is known whether they scroll */
        background: $background; background-tint: transparent;
        & > .option-list--option-highlighted {
            background: $primary 15%; color: $foreground; text-style: none;
        }
        & > .option-list--option-disabled { color: $foreground; }
        & > .option-list--separator { color: $foreground 12%; }
    }
    Choices:focus > .option-list--option-highlighted { background: $primary 35%; }
    Choices:light > .option-list--option-highlighted { background: $primary 6%; }
    Choices:light:focus > .option-list--option-highlighted { background: $primary 16%; }
    Choices:ansi > .option-list--option-highlighted {
        text-style: bold underline; background: transparent !important;
    }
    """

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id, classes="pane")
        self._entries: Sequence[tuple[Hashable | None, Text]] = ()

    @property
    def selected(self) -> Any:
        return None if self.highlighted is None else self._entries[self.highlighted][0]

    def show(self, entries: Sequence[tuple[Hashable | None, Text]], *, ruled: bool = False) -> None:
        """An entry without a key is a heading. The cursor stays on its key."""
        if entries == self._entries:
            return
        selected, self._entries = self.selected, entries
        options = [Option(plain(text), disabled=name is None) for name, text in entries]
        self.clear_options().add_options([part for option in options for part in (option, None)[: 1 + ruled]])
        self.select(selected)
        self.refresh_bindings()

    def select(self, name: Hashable | None) -> None:
        """That entry, else the first."""
        places = [place for place, entry in enumerate(self._entries) if entry[0] is not None]
        self.highlighted = next(
            (place for place in places if self._entries[place][0] == name), min(places, default=None)
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("page_up", "page_down"):  # OptionList raises until it has been laid out
            return self.selected is not None and self.scrollable_content_region.width > 0
        return action != "select" or self.selected is not None

    def action_down(self) -> None:
        self.action_cursor_down()

    def action_up(self) -> None:
        self.action_cursor_up()

    def action_top(self) -> None:
        self.action_first()
        self.scroll_home(animate=False)

    def action_bottom(self) -> None:
        self.action_last()

"""The names of a screen's tabs, on one line."""

from collections.abc import Mapping

from textual.style import Style
from textual.widgets import Static

from widgets.styled import ACCENT, MUTED, Text, joined, plain


class TabLine(Static):
    """A click on a name runs the screen's `action_tab` with it."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "TabLine { height: 1; padding: 0 2; }"

    def show(self, notes: Mapping[str, Text], current: str) -> None:
        """`notes` has every tab's name, with what to say beside it, if anything."""
        self.auto_links = False
        labels = (
            joined([plain(name, f"bold {ACCENT}" if name == current else MUTED), note], " ").stylize(
                Style.from_meta({"@click": f"screen.tab({name!r})"})
            )
            for name, note in notes.items()
        )
        self.update(joined(labels) + plain("   ← →", MUTED))

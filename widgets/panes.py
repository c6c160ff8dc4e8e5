"""The list and preview layout."""

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from widgets.keys import MOVES, key
from widgets.styled import Text, plain, stacked


class Preview(VerticalScroll, inherit_bindings=False):
    """Text that scrolls."""

    BINDINGS = [*MOVES]
    ALLOW_MAXIMIZE = True
    DEFAULT_CSS = "Preview { padding: 0 1; scrollbar-gutter: stable; }"

    class Resized(Message):
        """For text that was made to fit `text_width`."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id, classes="pane")
        self._body = Static(markup=False)
        self._subject: object = None

    def compose(self) -> ComposeResult:
        yield self._body

    @property
    def text_width(self) -> int:
        return max(self.scrollable_content_region.width, 20)

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def show(self, title: Text, *lines: Text | None, subject: object = None) -> None:
        """It keeps its scroll position while the subject, which is the title unless given, stays the same."""
        self.border_title = plain(title)
        self._body.update(stacked(lines))
        subject = plain(title).plain if subject is None else subject
        if subject != self._subject:
            self.scroll_home(animate=False, immediate=True)
        self._subject = subject

    def say(self, notice: Text) -> None:
        self.show("", notice)

    def action_down(self) -> None:
        self.scroll_down(animate=False)

    def action_up(self) -> None:
        self.scroll_up(animate=False)

    def action_top(self) -> None:
        self.scroll_home(animate=False)

    def action_bottom(self) -> None:
        self.scroll_end(animate=False)


class Panes(Horizontal):
    """A list with its preview beside it. A narrow screen shows one of them, and Tab swaps."""

    BINDINGS = [
        key("tab", "swap", "Preview", "Swap between the list and its preview", show=True, name="next_pane"),
        key("tab", "to_list", "List", "Swap between the list and its preview", name="next_pane"),
        key("escape", "to_list", "Back", "Go back to the list", show=True, name="back"),
    ]
    DEFAULT_CSS = """
    Panes {
        height: 1fr;
        & > .-list { width: 3fr; height: 1fr; }
        & > .-preview { width: 2fr; height: 1fr; }
        &.-alone > .-preview { display: none; }
    }
    Panes > .-list.-maximized, Panes > .-preview.-maximized { width: 100%; }
    .-narrow Panes > .-preview { display: none; }
    .-narrow Panes.-swapped > .-preview { display: block; }
    .-narrow Panes.-swapped > .-list { display: none; }
    """
    SCOPED_CSS = False

    def __init__(self, rows: Widget, preview: Widget, *, id: str | None = None) -> None:
        super().__init__(rows.add_class("-list"), preview.add_class("-preview"), id=id)
        self.rows, self.preview = rows, preview

    def list_alone(self, alone: bool) -> None:
        """Give the list the whole width, as when it has only a message to show."""
        self.set_class(alone, "-alone")
        if alone and self.preview.has_focus_within:
            self.action_to_list()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "swap":
            hidden = self.screen.has_class("-narrow") and not self.preview.has_focus_within
            return hidden and not self.has_class("-alone")
        return action != "to_list" or (self.preview.has_focus_within and not self.screen.maximized)

    def action_swap(self) -> None:
        self.to_preview()

    def to_preview(self) -> None:
        self._enter(self.preview)

    def action_to_list(self) -> None:
        self._enter(self.rows)

    def on_descendant_focus(self) -> None:
        # So that the pane in use is the one that stays when the terminal is made narrow.
        self.set_class(self.preview.has_focus_within, "-swapped")

    def _enter(self, pane: Widget) -> None:
        self.screen.minimize()
        self.set_class(pane is self.preview, "-swapped")
        self.screen.set_focus(
            next((w for w in pane.walk_children(Widget, with_self=True) if w.can_focus), None)
        )

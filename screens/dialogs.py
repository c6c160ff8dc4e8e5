"""Questions. Push one with a callback: `app.push_screen(Ask("Reason"), then)`. Esc answers None or False."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static
from textual.widgets.option_list import Option

from widgets.diff import Diff
from widgets.filter import LineInput
from widgets.keys import key
from widgets.styled import MUTED, Text, plain

T = TypeVar("T")


class Dialog(ModalScreen[T | None], Generic[T]):
    """A titled box; a subclass yields its content from `body` and answers with `dismiss`."""

    BINDINGS = [key("escape", "back", "Cancel", "Close without doing anything")]
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        & > #box {
            width: 64; max-width: 96%; height: auto; max-height: 92%;
            padding: 0 1;
            background: $surface;
            border: round $accent;
            border-title-color: $foreground;
            border-title-style: bold;
            border-subtitle-color: $text-muted;
        }
        * { scrollbar-size-vertical: 1; }
    }
    """
    KEYS = "enter OK · esc Cancel"

    def __init__(self, title: Text) -> None:
        super().__init__()
        self._heading = title

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title, box.border_subtitle = plain(self._heading), plain(self.KEYS)
            yield from self.body()

    def on_screen_resume(self) -> None:
        self.app.clear_notifications()  # on a small terminal a toast would cover the buttons

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Only the first answer counts: a second Enter, already on its way, would close the screen below."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def action_back(self) -> None:
        self.dismiss(None)


class Confirm(Dialog[bool]):
    """Shows what a change will do, and the command that does the same. It starts on Cancel."""

    AUTO_FOCUS = "#cancel"
    KEYS = "tab Choose · enter Go · esc Cancel"
    BINDINGS = [
        key("j,down", "scroll(1)", "Down", "Scroll down", name="down"),
        key("k,up", "scroll(-1)", "Up", "Scroll up", name="up"),
        key("pagedown", "scroll(10)", "Page down", "Scroll down a page", name="page_down"),
        key("pageup", "scroll(-10)", "Page up", "Scroll up a page", name="page_up"),
        key("left,right", "app.focus_next", "Choose", "Go to the other button", name="other_button"),
    ]
    DEFAULT_CSS = """
    Confirm {
        & > #box { width: 100; }
        VerticalScroll { height: auto; max-height: 60vh; }
        Diff, #command, Horizontal { margin-top: 1; }
        Horizontal { height: 1; align-horizontal: right; }
        Button { margin-left: 2; min-width: 12; background: $panel; }
        Button:focus { background: $primary; color: $block-cursor-foreground; text-style: bold; }
    }
    """

    def __init__(
        self, title: Text, message: Text = "", *, diff: str = "", command: str = "", verb: str = "Apply"
    ) -> None:
        super().__init__(title)
        self._message, self._diff, self._command, self._verb = message, diff, command, verb

    def body(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            if self._message:
                yield Static(plain(self._message))
            if self._diff:
                yield Diff(self._diff)
        if self._command:
            yield Static(plain("The same in a shell: ", MUTED) + plain(self._command), id="command")
        with Horizontal():
            yield Button("Cancel", id="cancel", compact=True)
            yield Button(plain(self._verb), id="agree", compact=True)

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "agree")


class Pick(Dialog[T]):
    """One of the options, which map a value to its label. Typing narrows them."""

    BINDINGS = [
        key("down,tab", "move('cursor_down')", "Down", "The next choice", name="filter_down"),
        key("up,shift+tab", "move('cursor_up')", "Up", "The previous choice", name="filter_up"),
    ]
    KEYS = "↑↓ Choose · enter OK · esc Cancel"
    DEFAULT_CSS = """
    Pick {
        align: center top;
        & > #box { margin-top: 3; }
        Input, Input:focus { background: $surface; background-tint: transparent; margin-bottom: 1; }
        OptionList { height: auto; max-height: 60vh; background: $surface; }
        OptionList > .option-list--option-highlighted { background: $primary 35%; }
    }
    """

    def __init__(self, title: Text, options: Mapping[T, Text], current: T | None = None) -> None:
        super().__init__(title)
        self._labels = [plain(label) for label in options.values()]
        self._values, self._current = list(options), current
        self._list = OptionList(*self._holding(""), compact=True)
        self._list.can_focus = False

    def body(self) -> ComposeResult:
        yield LineInput("", "Type to narrow")
        yield self._list

    def on_mount(self) -> None:
        self._list.highlighted = self._values.index(self._current) if self._current in self._values else 0

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def on_input_changed(self, event: Input.Changed) -> None:
        shown = self._holding(event.value.strip().casefold())
        self._list.set_options(shown or [Option("Nothing matches", disabled=True)]).action_first()

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._values[int(str(event.option_id))])

    def _holding(self, typed: str) -> list[Option]:
        """Each carries its place among all the values: a key right behind Enter may narrow the list again."""
        labels = enumerate(self._labels)
        return [Option(label, id=str(place)) for place, label in labels if typed in label.plain.casefold()]


class Ask(Dialog[str]):
    """One line of text. Enter answers with it, even when it is empty."""

    DEFAULT_CSS = "Ask > #box { width: 80; } Ask Input { margin: 1 0; }"

    def __init__(self, title: Text, message: Text = "", *, value: str = "", hint: str = "") -> None:
        super().__init__(title)
        self._message, self._value, self._hint = message, value, hint

    def body(self) -> ComposeResult:
        if self._message:
            yield Static(plain(self._message))
        yield LineInput(plain(self._value).plain, self._hint)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip())

"""The line that `/` opens."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from widgets.keys import key
from widgets.lines import Lines


class LineInput(Input):
    """One line of text, with a cursor that does not blink: a blink would wake an idle app."""

    BINDINGS = [key("enter", "submit", "Done", "Finish typing", show=True)]

    def __init__(self, value: str = "", hint: str = "") -> None:
        super().__init__(value, hint, compact=True, select_on_focus=False)
        self.cursor_blink = False


class FilterLine(Horizontal):
    """It stays in sight while it holds text. The arrows still move the list that it was opened from."""

    BINDINGS = [
        key("down", "move('down')", "Down", "Move down the list", name="filter_down"),
        key("up", "move('up')", "Up", "Move up the list", name="filter_up"),
        key("escape", "close", "Clear", "Clear the filter", show=True, name="back"),
    ]
    DEFAULT_CSS = """
    FilterLine {
        height: 1;
        display: none;
        & > Static { width: 3; padding: 0 1; color: $text-accent; text-style: bold; }
        & > Input { width: 1fr; background: $background; }
    }
    """

    @dataclass
    class Edited(Message):
        text: str

    def __init__(self, hint: str) -> None:
        super().__init__()
        self._input = LineInput(hint=hint)
        self._input.can_focus = False
        self._origin: Widget | None = None
        self._preset = ""

    def compose(self) -> ComposeResult:
        yield Static("/")
        yield self._input

    def preset(self, text: str) -> None:
        """Before it is mounted."""
        self._preset, self.display = text, bool(text)

    def on_mount(self) -> None:
        self._input.insert_text_at_cursor(self._preset)

    def open(self) -> None:
        self._origin, self.display, self._input.can_focus = self.screen.focused, True, True
        self.screen.set_focus(self._input)

    def close(self) -> None:
        self._input.clear()
        self._leave()

    def action_close(self) -> None:
        self.close()

    async def action_move(self, direction: str) -> None:
        if isinstance(self._origin, Lines):
            await self._origin.run_action(direction)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self.post_message(self.Edited(event.value.strip()))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._leave()

    def _leave(self) -> None:
        if self.screen.focused is self._input:
            self.screen.set_focus(self._origin)
        self.display, self._input.can_focus = bool(self._input.value.strip()), False

"""The Proposals screen's own questions."""

from collections.abc import Callable, Mapping
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Button, TextArea

from screens.dialogs import Confirm, Dialog
from screens.proposal_port import Plan
from screens.proposal_text import diff_from_home, from_home
from widgets.keys import key
from widgets.styled import plain, prose

LONGEST_COMMAND = 220


class Offer(Confirm):
    """A plan behind its diff. Each of the `others` is a further button, called once this has closed."""

    BINDINGS = [key("left", "app.focus_previous", "Choose", "Go to the button before", name="button_before")]
    DEFAULT_CSS = "Offer Horizontal > Button { margin-left: 1; min-width: 0; }"

    def __init__(self, plan: Plan, home: Path, others: Mapping[str, Callable[[], object]]) -> None:
        command = " ".join(plan.command.split("\n"))
        super().__init__(
            prose(plan.title),
            prose(from_home(plan.message, home)),
            diff=diff_from_home(plan.diff, home),
            command=command if len(command) <= LONGEST_COMMAND else f"{command[:LONGEST_COMMAND]}…",
            verb=plan.verb,
        )
        self._others = others

    async def on_mount(self) -> None:
        buttons = [Button(plain(label), name=label, compact=True) for label in self._others]
        await self.query_one(Horizontal).mount_all(buttons)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.name and self.is_active:
            event.prevent_default()
            self.dismiss(False)
            self._others[event.button.name]()


class Reword(Dialog[str]):
    KEYS = "ctrl+s Keep · esc Cancel"
    BINDINGS = [key("ctrl+s", "keep", "Keep", "Keep this wording", name="keep_wording")]
    DEFAULT_CSS = """
    Reword {
        & > #box { width: 100; }
        TextArea { height: auto; min-height: 4; max-height: 60vh; margin: 1 0; }
        Horizontal { height: 1; align-horizontal: right; }
        Button { min-width: 12; background: $panel; }
        Button:focus { background: $primary; color: $block-cursor-foreground; text-style: bold; }
    }
    """

    def __init__(self, wording: str) -> None:
        super().__init__("Your own wording")
        self._text = TextArea(plain(wording).plain, compact=True, highlight_cursor_line=False)
        self._text.cursor_blink = False

    def body(self) -> ComposeResult:
        yield self._text
        yield Horizontal(Button("Keep", action="screen.keep", compact=True))

    def on_mount(self) -> None:
        self._text.move_cursor(self._text.document.end)

    def action_keep(self) -> None:
        if wording := self._text.text.strip():
            self.dismiss(wording)
        else:
            self.notify("The wording is empty.", severity="warning")

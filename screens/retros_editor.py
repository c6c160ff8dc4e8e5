"""The form in which a retro is edited."""

from collections.abc import Mapping

from textual.app import ComposeResult
from textual.widgets import Static, TextArea

from models.retros import FIELDS
from screens.dialogs import Dialog
from widgets.keys import key
from widgets.styled import BAD, MUTED, PRIMARY, WARNING, Text, plain

Fields = Mapping[str, str | None]

HINTS = {
    "tried": "the goal and the approach",
    "worked": "what is worth doing again",
    "failed": "what wasted time",
    "next": "one instruction for the next agent",
}


def as_shown(fields: Fields) -> dict[str, str]:
    """What the form answers when nothing is edited."""
    return {name: plain("\n".join((fields[name] or "").splitlines())).plain for name in FIELDS}


class RetroEditor(Dialog[dict[str, str]]):
    KEYS = "tab Next field · ctrl+s Save · esc Cancel"
    AUTO_FOCUS = "#tried"
    BINDINGS = [key("ctrl+s", "save", "Save", "Save the retro")]
    DEFAULT_CSS = """
    RetroEditor {
        & > #box { width: 104; height: 92%; max-height: 30; }
        TextArea, TextArea:focus {
            height: 1fr; padding: 0 1; background: $background; border: none; border-left: outer $background;
        }
        TextArea:focus { border-left: outer $accent; }
        #notice { min-height: 1; }
    }
    """

    def __init__(self, title: Text, fields: Fields, problem: str = "") -> None:
        """With a `problem`, the fields are what was typed before and could not be saved."""
        super().__init__(title)
        self._areas = {
            name: TextArea(text, id=name, highlight_cursor_line=False)
            for name, text in as_shown(fields).items()
        }
        self._notice = Static(plain(problem and f"✗ {problem}", BAD), id="notice")
        self._may_drop = None if problem else self._typed()

    def body(self) -> ComposeResult:
        for name, area in self._areas.items():
            area.cursor_blink = False
            yield Static(plain(name.capitalize(), f"bold {PRIMARY}") + plain(f"  {HINTS[name]}", MUTED))
            yield area
        yield self._notice

    def on_mount(self) -> None:
        for area in self._areas.values():
            area.move_cursor(area.document.end)

    def action_save(self) -> None:
        self.dismiss(self._typed())

    def action_back(self) -> None:
        if self._typed() == self._may_drop:
            self.dismiss(None)
        else:
            self._may_drop = self._typed()
            self._notice.update(
                plain("Not saved. esc again drops your edits, and ctrl+s saves them.", WARNING)
            )

    def _typed(self) -> dict[str, str]:
        return {name: area.text for name, area in self._areas.items()}

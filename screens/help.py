"""The keys that work on a screen right now, as the user has mapped them."""

from typing import Any

from textual.app import ComposeResult
from textual.screen import Screen

from screens.base import AxScreen
from screens.dialogs import Dialog
from widgets.keys import MOVES, key
from widgets.panes import Preview
from widgets.styled import ACCENT, MUTED, Text, fitted, heading, plain, stacked

KEYS_WIDTH = 12
MEANING_WIDTH = 45


class Help(Dialog[None]):
    KEYS = "j k Scroll · esc Close"
    BINDINGS = [key("question_mark,q", "back", "Close", "Close the help", name="close_help")]
    DEFAULT_CSS = """
    Help > #box { width: 82; max-width: 100%; padding: 0; }
    Help Preview { height: auto; max-height: 80vh; }
    """

    def __init__(self, screen: Screen[Any]) -> None:
        super().__init__("Keys")
        self._lines = _lines(screen)

    def body(self) -> ComposeResult:
        text = Preview()
        text.show("", stacked(self._lines)[1:])
        yield text


def _lines(screen: Screen[Any]) -> list[Text]:
    app, own = screen.app, getattr(screen, "NAME", "here").capitalize()
    moves, shared = (
        {move.id for move in MOVES},
        {getattr(binding, "id", None) for binding in AxScreen.BINDINGS},
    )
    groups: dict[str, dict[tuple[str, str], list[str]]] = {own: {}, "Moving": {}, "Every screen": {}}
    for node, binding, enabled, _ in screen.active_bindings.values():
        if binding.id and enabled:
            general = node is app or binding.id in shared
            group = "Moving" if binding.id in moves else "Every screen" if general else own
            groups[group].setdefault((binding.tooltip, binding.id), []).append(app.get_key_display(binding))
    lines: list[Text] = []
    for title, actions in groups.items():
        lines += [heading(title)] if actions else []
        for (meaning, name), keys in actions.items():
            typed = fitted(plain(" ".join(keys), f"bold {ACCENT}"), KEYS_WIDTH)
            lines.append(typed + plain(meaning.ljust(MEANING_WIDTH) + " ") + plain(name, MUTED))
    return [*lines, "", plain("To change a key, give its grey name under [keys] in the config file.", MUTED)]

"""Key bindings, declared so that the footer, help, palette and the user's `[keys]` all find them."""

from textual.binding import Binding

# Every name that `[keys]` may use, among the modules imported so far.
NAMES: set[str] = set()


def key(keys: str, action: str, label: str, tooltip: str, *, show: bool = False, name: str = "") -> Binding:
    """Its name in `[keys]` is the action's, unless given. `show` puts it in the footer."""
    NAMES.add(name or action)
    return Binding(keys, action, label, show=show, tooltip=tooltip, id=name or action)


MOVES = [
    key("j,down", "down", "Down", "Move down"),
    key("k,up", "up", "Up", "Move up"),
    key("g,home", "top", "Top", "Go to the top"),
    key("G,end", "bottom", "Bottom", "Go to the bottom"),
    key("pagedown,ctrl+d", "page_down", "Page down", "Move down a page"),
    key("pageup,ctrl+u", "page_up", "Page up", "Move up a page"),
]

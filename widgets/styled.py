"""Styled text from untrusted strings. Never hand a widget a bare `str`: it would be read as markup."""

import re
from collections.abc import Iterable

from textual.content import Content
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from widgets.text import clean

MUTED = "$foreground-muted"
GOOD = "$text-success"
WARNING = "$text-warning"
BAD = "$text-error"
ACCENT = "$text-accent"
PRIMARY = "$text-primary"
MATCH = "bold $text-warning on $warning-muted"

Text = str | Content
_CODE = re.compile(r"(`+) ?(.+?) ?\1(?!`)")


def plain(text: Text, style: str = "") -> Content:
    """A string as it is, safe for the terminal. Content passes through."""
    content = Content(clean(text).expandtabs(4)) if isinstance(text, str) else text
    return content.stylize_before(style) if style else content


def joined(parts: Iterable[Text | None], between: str = " · ") -> Content:
    """The parts that are not empty, on one line."""
    return plain(between, MUTED).join(plain(part) for part in parts if part)


def stacked(lines: Iterable[Text | None]) -> Content:
    """One below the other. None is left out, and "" is a blank line."""
    return Content("\n").join(plain(line) for line in lines if line is not None)


def heading(text: str, note: str = "") -> Content:
    """A section's title, with a blank line above it."""
    return Content.assemble("\n", plain(text, f"bold {PRIMARY}"), plain(note and f"  {note}", MUTED))


def labelled(pairs: Iterable[tuple[str, Text | None]]) -> Content:
    """Labels and their values in two columns; a pair without a value is left out."""
    known = [(label, value) for label, value in pairs if value]
    width = max((len(label) for label, _ in known), default=0) + 2
    return stacked(plain(label.ljust(width), MUTED) + plain(value) for label, value in known)


def marked(text: Text, pattern: re.Pattern[str] | None) -> Content:
    """With what the pattern finds picked out."""
    content = plain(text)
    for found in pattern.finditer(content.plain) if pattern else ():
        content = content.stylize(MATCH, *found.span())
    return content


def fitted(text: Text, width: int, *, right: bool = False, tail: bool = False) -> Content:
    """One line, exactly that wide: cut with an ellipsis, or padded. With `tail`, its start is cut."""
    content = plain(text)
    if "\n" in content.plain:
        content = Content(content.plain.replace("\n", " "), list(content.spans))
    if tail and content.cell_length > width > 1:
        content = plain("…", MUTED) + content[1 - width :]
    content = content.truncate(max(width, 0), ellipsis=True)
    spare = width - content.cell_length
    return content.pad_left(spare) if right else content.pad_right(spare)


def to_strip(widget: Widget, line: Content, width: int, style: Style | None = None) -> Strip:
    """One line for a widget's `render_line`, in the theme's colours."""
    base = style or widget.visual_style
    return Strip(fitted(line, width).render_segments(base), width)


def hinted(sentence: str, style: str = "") -> Content:
    """One of ax's own sentences, with each `{key}` drawn as the footer draws it."""
    parts = re.split(r"[{}]", sentence)
    return Content("").join(plain(part, f"bold {ACCENT}" if n % 2 else style) for n, part in enumerate(parts))


def prose(text: str, style: str = "") -> Content:
    """With what stands between backticks picked out."""
    parts = _CODE.split(text)
    shown = (plain(part, ACCENT if place % 3 else "") for place, part in enumerate(parts) if place % 3 != 1)
    return plain(Content("").join(shown), style)

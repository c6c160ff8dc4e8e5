"""A transcript as plain data, and the lines that each of its entries takes."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from rich.cells import cell_len
from textual.content import Content

from widgets.diff import diff_styles
from widgets.lines import wrapped
from widgets.styled import ACCENT, BAD, GOOD, MUTED, PRIMARY, WARNING, fitted, plain
from widgets.text import clean

# Lines that a folded entry shows.
PROMPT_LINES = 12
REPLY_LINES = 60
DIFF_LINES = 8
ERROR_LINES = 3

SIGNS = {"error": ("✗", BAD), "blocked": ("⊘", WARNING), "cancelled": ("⊘", MUTED), "started": ("…", WARNING)}
RULES = {"quiet": MUTED, "bad": BAD, "good": GOOD}  # by label
_INDENT = re.compile(r" *(?:(?:[-*]|\d+\.) )?")
_EMPHASIS = re.compile(r"(`[^`]+`)|(\*\*[^*]+\*\*|^#{1,6} .*)")


class Entry(NamedTuple):
    """aside: one line that unfolds, such as injected context. rule: a line across, such as a compaction."""

    key: str
    kind: Literal["prompt", "reply", "call", "aside", "rule"]
    text: str  # what was said, or a call's command or target
    label: str = ""  # the tool, or what kind of aside or prompt it is
    time: str = ""
    seq: int = 0
    status: str = "ok"  # or a key of SIGNS
    note: str = ""  # at the right of a call: its exit code, its duration
    arguments: str = ""
    output: str = ""
    diff: str = ""
    nested: bool = False  # made by the script above it
    session: str | int | None = None  # the session that it leads to

    @property
    def failed(self) -> bool:
        return self.status in ("error", "blocked")

    def holds(self, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.search, (self.text, self.label, self.arguments, self.output, self.diff)))


class Line(NamedTuple):
    """Styled only when it is drawn, so that laying out a long transcript is cheap."""

    lead: str
    text: str
    style: str = ""  # or "prose", or "head" for the first line of a call or an aside


def lay_out(entry: Entry, width: int, unfolded: bool) -> list[Line]:
    if entry.kind == "rule":
        return [Line("", f"── {entry.text} ".ljust(width, "─"), RULES.get(entry.label, WARNING))]
    if entry.kind in ("prompt", "reply"):
        prompt = entry.kind == "prompt"
        text = f"{entry.label}: {entry.text.strip()}" if entry.label else entry.text.strip()
        lines = [Line("  ", line, ACCENT if prompt else "prose") for line in wrap(text, width - 2)]
        lines[0] = lines[0]._replace(lead="❯ " if prompt else "● ")
        return lines if unfolded else _cut(lines, PROMPT_LINES if prompt else REPLY_LINES, "  ")
    lead = "    │ " if entry.nested else "  │ "
    room = width - len(lead)

    def block(text: str, style: str) -> list[Line]:
        return (
            [Line(lead, line, style) for line in wrap(text.strip("\n").rstrip(), room)]
            if text.strip()
            else []
        )

    lines = [Line("", "", "head")]
    if unfolded:
        whole = entry.text if "\n" in entry.text or cell_len(entry.text) > _head_room(entry, width) else ""
        lines += block(whole, PRIMARY if entry.kind == "call" else MUTED) + block(entry.arguments, PRIMARY)
        lines += _diff(entry.diff, lead, room) + block(entry.output, BAD if entry.failed else MUTED)
    elif entry.failed:
        said = [line for line in entry.output.splitlines() if line.strip()][-ERROR_LINES:]
        whole_lines = block("\n".join(said), BAD)
        lines += whole_lines if len(whole_lines) <= ERROR_LINES else [Line(lead, line, BAD) for line in said]
    elif entry.diff:
        lines += _cut(_diff(entry.diff, lead, None), DIFF_LINES, lead)
    return lines


def styled(entry: Entry, line: Line, width: int, unfolded: bool) -> Content:
    if line.style == "head":
        left, note = _head(entry, unfolded), _note(entry)
        text = plain(" ".join(entry.text[: 4 * width].split()), "" if entry.kind == "call" else MUTED)
        return left + fitted(text, _head_room(entry, width)) + note
    if line.style != "prose":
        return plain(line.lead, line.style if line.lead == "❯ " else MUTED) + plain(line.text, line.style)
    # Markdown keeps its signs: rendering it would drop tags and underscores.
    text = plain(line.text)
    for found in _EMPHASIS.finditer(line.text):
        text = text.stylize(PRIMARY if found[1] else "bold", *found.span())
    return plain(line.lead, MUTED) + text.highlight_regex(r"\*\*|`+", style=f"not bold {MUTED}")


def wrap(text: str, width: int) -> list[str]:
    """Safe for the terminal, and no line wider. Only text with wide letters takes the slow way."""
    width, lines = max(width, 8), []
    for line in clean(text).expandtabs(4).split("\n"):
        if not line.isascii() and cell_len(line) != len(line):
            lines += [part.plain for part in wrapped(Content(line), width)]
        elif len(line) <= width:
            lines.append(line)
        else:
            # The rest of an indented line, or of an item in a list, starts below its first word.
            hang = indent.end() if (indent := _INDENT.match(line)) and indent.end() < width // 2 else 0
            first, *rest = (part.rstrip() for part in _breaker(width - hang).findall(line, hang))
            lines += [line[:hang] + first, *(" " * hang + part for part in rest)]
    return lines


@cache
def _breaker(width: int) -> re.Pattern[str]:
    return re.compile(rf".{{1,{width}}}(?: |$)|.{{{width}}}")


def _cut(lines: list[Line], most: int, lead: str) -> list[Line]:
    if len(lines) <= most + 1:
        return lines
    return [*lines[:most], Line(lead, f"… {len(lines) - most:,} more lines", MUTED)]


def _diff(diff: str, lead: str, width: int | None) -> list[Line]:
    """Without a width it is for a glance: long lines are cut, and the opening names are left out."""
    lines = [
        Line(lead, part, style or MUTED)
        for line, style in (diff_styles(diff) if diff else ())
        for part in (wrap(line, width) if width else [line])
    ]
    while not width and lines and (lines[0].style == "bold" or lines[0].text.startswith("@@")):
        del lines[0]
    return lines


def _head(entry: Entry, unfolded: bool) -> Content:
    arrow = "→" if entry.session is not None else "▾" if unfolded else "▸"
    style = (
        MUTED if entry.kind == "aside" and not entry.failed else f"bold {BAD if entry.failed else PRIMARY}"
    )
    label = plain(entry.label, style).truncate(40, ellipsis=True)
    return plain(f"{'    ' if entry.nested else '  '}{arrow} ", MUTED) + label + " "


def _note(entry: Entry) -> Content:
    sign, style = SIGNS.get(entry.status, ("", MUTED))
    return plain(" " + f"{sign} {entry.note}".strip(), style)


def _head_room(entry: Entry, width: int) -> int:
    return width - _frame_width(entry.label, entry.note, entry.status, entry.nested)


@lru_cache(1024)
def _frame_width(label: str, note: str, status: str, nested: bool) -> int:
    entry = Entry("", "call", "", label, status=status, note=note, nested=nested)
    return _head(entry, False).cell_length + _note(entry).cell_length

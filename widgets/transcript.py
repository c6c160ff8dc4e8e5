"""A transcript of any length, with a cursor that moves from entry to entry."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from widgets.entries import Entry, Line, lay_out, styled
from widgets.keys import key
from widgets.lines import Lines
from widgets.styled import ACCENT, MUTED, joined, marked, plain, to_strip

GUTTER = 7  # the cursor's bar and the time
WIDEST = 140
BLANK = Line("", "")
UNLAID = [BLANK]  # stands for the lines of an entry that has not been near the view yet
NEAR = 100  # entries


class TranscriptView(Lines):
    """While its end is in sight it follows what is added; the cursor stays where it was."""

    BINDINGS = [
        key("enter", "open", "Open", "Unfold or fold; on a line with →, go there", show=True),
        key("n", "next_match", "Match", "Go to the next match", show=True),
        key("N", "previous_match", "Previous match", "Go to the previous match"),
        key("J", "next_prompt", "Prompt", "Go to the next prompt", show=True),
        key("K", "previous_prompt", "Previous prompt", "Go to the previous prompt"),
        key("f", "next_failure", "Failure", "Go to the next failure", show=True),
        key("F", "previous_failure", "Previous failure", "Go to the previous failure"),
        key("space", "toggle_entry", "Fold", "Unfold or fold the entry"),
        key("o", "toggle_all", "Unfold all", "Unfold or fold every entry", show=True),
    ]
    DEFAULT_CSS = """
    TranscriptView { scrollbar-gutter: stable; }
    TranscriptView:light:focus > .lines--cursor { background: $primary 12%; }
    """

    @dataclass
    class Unfolded(Message):
        entry: Entry

    @dataclass
    class Entered(Message):
        entry: Entry

    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[Entry] = ()
        self.cursor = 0
        self.unfolded: set[str] = set()
        self._peeked: str | None = None  # unfolded only to show a match
        self._pattern: re.Pattern[str] | None = None
        self._matches: list[int] = []
        self._failures = self._prompts = False
        self._laid: dict[str, tuple[Entry, bool, list[Line]]] = {}  # by key; whether it was unfolded
        self._width = 0
        self._lines: list[list[Line]] = []  # of each entry, after any blank line above it
        self._starts = [0]
        self._new = 0

    @property
    def selected(self) -> Entry | None:
        return self.entries[self.cursor] if self.entries else None

    def show(self, entries: Sequence[Entry]) -> None:
        selected, added = self.selected, len(entries) - len(self.entries)
        following = selected is not None and added > 0 and self.scroll_offset.y >= self.max_scroll_y
        line = self._cursor_line() if selected else self.size.height // 2
        self.entries, self.notice = entries, None
        self._failures = any(entry.failed for entry in entries)
        self._prompts = any(entry.kind == "prompt" for entry in entries)
        places = (place for place, entry in enumerate(entries) if selected and entry.key == selected.key)
        self.cursor = next(places, min(self.cursor, len(entries) - 1))
        self._new += added if selected and added > 0 else 0
        self._match()
        self._arrange(line)
        if following:
            self._lay_near(len(entries) - 1)
            self._scroll(self.max_scroll_y)
        self.refresh_bindings()

    def go_to(self, place: int, *, unfold: bool = False) -> None:
        """Show that entry near the top; with a search, its first match."""
        self.cursor = place
        self._lay_near(place)
        entry = self.entries[place]
        if unfold and entry.key not in self.unfolded:
            self.unfolded.add(entry.key)
            self._arrange(0)
            self.post_message(self.Unfolded(entry))
        pattern = self._pattern
        found = (n for n, line in enumerate(self._lines[place]) if pattern and pattern.search(line.text))
        offset, margin = next(found, 0), self.size.height // 4
        first = self._starts[place] + (offset if offset > 2 * margin else 0)
        last = min(self._starts[place + 1], first + self.size.height)
        if not self.scroll_offset.y <= first <= last <= self.scroll_offset.y + self.size.height:
            self._scroll(first - margin)
        self._changed()

    def find(self, pattern: re.Pattern[str] | None, *, jump: bool = True) -> None:
        self._pattern = pattern
        self._match()
        if jump and self._matches:
            self._seek_match(1, start=0)
        self._changed()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action.endswith("_match"):
            return bool(self._matches)
        if action.endswith("_prompt"):
            return self._prompts
        return self._failures if action.endswith("_failure") else bool(self.entries) and self.notice is None

    def action_down(self) -> None:
        if self._catch_up():
            return
        bottom = self.scroll_offset.y + self.size.height
        if self._starts[self.cursor + 1] > bottom:  # the rest of a tall entry comes first
            self._scroll(self.scroll_offset.y + min(3, self._starts[self.cursor + 1] - bottom))
        elif self.cursor + 1 < len(self.entries):
            self.cursor += 1
            end = min(self._starts[self.cursor + 1], self._starts[self.cursor] + self.size.height // 2)
            self._scroll(max(self.scroll_offset.y, end - self.size.height))
        self._changed()

    def action_up(self) -> None:
        if self._catch_up():
            return
        top = self.scroll_offset.y
        if self._starts[self.cursor] < top:
            self._scroll(max(top - 3, self._starts[self.cursor]))
        elif self.cursor:
            self.cursor -= 1
            start = max(self._starts[self.cursor], self._starts[self.cursor + 1] - self.size.height // 2)
            self._scroll(min(top, start))
        self._changed()

    def action_top(self) -> None:
        self.cursor = 0
        self._lay_near(0)
        self._scroll(0)
        self._changed()

    def action_bottom(self) -> None:
        self.cursor = len(self.entries) - 1
        self._lay_near(self.cursor)
        self._scroll(self.max_scroll_y)
        self._changed()

    def action_page_down(self) -> None:
        if self.scroll_offset.y >= self.max_scroll_y:
            self.action_bottom()
        self._scroll(self.scroll_offset.y + self.size.height - 1)
        self._catch_up()

    def action_page_up(self) -> None:
        if not self.scroll_offset.y:
            self.action_top()
        self._scroll(self.scroll_offset.y - self.size.height + 1)
        self._catch_up()

    def action_next_prompt(self) -> None:
        self._seek(self._is_prompt, 1)

    def action_previous_prompt(self) -> None:
        self._seek(self._is_prompt, -1)

    def action_next_failure(self) -> None:
        self._seek(lambda place: self.entries[place].failed, 1)

    def action_previous_failure(self) -> None:
        self._seek(lambda place: self.entries[place].failed, -1)

    def action_next_match(self) -> None:
        self._seek_match(1)

    def action_previous_match(self) -> None:
        self._seek_match(-1)

    def action_open(self) -> None:
        if (entry := self.entries[self.cursor]).session is not None:
            self.post_message(self.Entered(entry))
        else:
            self.action_toggle_entry()

    def action_toggle_entry(self) -> None:
        entry = self.entries[self.cursor]
        self.unfolded ^= {entry.key}
        self._peeked = None
        self._arrange(self._cursor_line())
        self.go_to(self.cursor)
        if entry.key in self.unfolded:
            self.post_message(self.Unfolded(entry))

    def action_toggle_all(self) -> None:
        keys = {entry.key for entry in self.entries}
        self.unfolded = set() if keys <= self.unfolded else keys
        self._arrange(min(max(self._cursor_line(), 0), self.size.height - 1))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and self.notice is None and self.scroll_offset.y + offset.y < self._starts[-1]:
            self.cursor = self._entry_at(self.scroll_offset.y + offset.y)
            self._changed()
            if event.chain == 2:
                self.action_open()

    def on_resize(self) -> None:
        if self.notice is None and self._text_width != self._width:
            self._arrange(min(max(self._cursor_line(), 0), self.size.height // 2))

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._lay_near(self._entry_at(self.scroll_offset.y))
        if self._new:
            self._changed()

    def draw(self, y: int) -> Strip:
        y += self.scroll_offset.y
        if y >= self._starts[-1]:
            return self.blank()
        place = self._entry_at(y)
        entry, lines = self.entries[place], self._lines[place]
        number, gap = y - self._starts[place], lines[0] is BLANK
        if gap and not number:
            return self.blank()
        first, selected = number == gap, place == self.cursor
        timed = first and (entry.kind == "prompt" or not place or entry.time != self.entries[place - 1].time)
        gutter = plain("▌" if selected else " ", ACCENT) + plain(
            (entry.time if timed else "").ljust(GUTTER - 1), MUTED
        )
        text = marked(styled(entry, lines[number], self._width, entry.key in self.unfolded), self._pattern)
        return to_strip(
            self, gutter + text, self.line_width, self.cursor_style if selected and first else None
        )

    @property
    def _text_width(self) -> int:
        return min(max(self.line_width - GUTTER - 1, 20), WIDEST)

    def _arrange(self, cursor_line: int) -> None:
        """Keep the lines of what has not changed, and put the cursor's entry on that line of the pane."""
        known = self._laid if self._width == self._text_width else {}
        self._width, self._laid = self._text_width, {}
        self._lines = [UNLAID] * len(self.entries)
        for place, entry in enumerate(self.entries):
            if (laid := known.get(entry.key)) and laid[:2] == (entry, entry.key in self.unfolded):
                self._lay(place, laid[2])
        for place in self._unlaid_near(self.cursor):
            self._lay(place)
        self._measure()
        self._scroll(self._starts[self.cursor] - cursor_line)
        self._changed()

    def _lay(self, place: int, lines: list[Line] | None = None) -> None:
        entry = self.entries[place]
        unfolded = entry.key in self.unfolded
        lines = lines or lay_out(entry, self._width, unfolded)
        self._laid[entry.key] = entry, unfolded, lines
        apart = entry.kind in ("prompt", "reply", "rule") or self.entries[place - 1].kind in (
            "prompt",
            "rule",
        )
        self._lines[place] = [BLANK, *lines] if place and apart else lines

    def _unlaid_near(self, place: int) -> list[int]:
        reach = max(NEAR, 2 * self.size.height)
        near = range(max(0, place - reach), min(len(self._lines), place + reach))
        return [other for other in near if self._lines[other] is UNLAID]

    def _lay_near(self, place: int) -> None:
        """Lay out the entries around that one. What is in sight stays where it is."""
        if unlaid := self._unlaid_near(place):
            y = self.scroll_offset.y
            top, at_end = self._entry_at(y), 0 < self.max_scroll_y <= y
            into = y - self._starts[top]
            for other in unlaid:
                self._lay(other)
            self._measure()
            self._scroll(self.max_scroll_y if at_end else self._starts[top] + into)

    def _measure(self) -> None:
        self._starts = [0, *accumulate(map(len, self._lines))]
        self.virtual_size = Size(0, self._starts[-1])

    def _cursor_line(self) -> int:
        return self._starts[self.cursor] - self.scroll_offset.y

    def _entry_at(self, y: int) -> int:
        return min(bisect_right(self._starts, y), len(self.entries)) - 1

    def _catch_up(self) -> bool:
        """Bring the cursor into sight if scrolling has left it behind."""
        top = self.scroll_offset.y
        place = max(self._entry_at(top), min(self.cursor, self._entry_at(top + self.size.height - 1)))
        moved, self.cursor = place != self.cursor, place
        self._changed()
        return moved

    def _is_prompt(self, place: int) -> bool:
        return self.entries[place].kind == "prompt"

    def _is_match(self, place: int) -> bool:
        return self._pattern is not None and self.entries[place].holds(self._pattern)

    def _match(self) -> None:
        self._matches = list(filter(self._is_match, range(len(self.entries)))) if self._pattern else []

    def _seek(self, wanted: Callable[[int], bool], step: int, start: int = 1) -> None:
        """It goes round from the end to the start."""
        count = len(self.entries)
        places = ((self.cursor + step * distance) % count for distance in range(start, count + 1))
        if (place := next(filter(wanted, places), None)) is not None:
            self.go_to(place)

    def _seek_match(self, step: int, start: int = 1) -> None:
        """An entry whose fold hides the match is unfolded until the next one."""
        self._seek(self._is_match, step, start)
        entry, pattern = self.entries[self.cursor], self._pattern
        shown = (styled(entry, line, self._width, False).plain for line in self._lines[self.cursor])
        if self._peeked not in (None, entry.key):
            self.unfolded.discard(self._peeked)
            self._peeked = None
            self._arrange(self._cursor_line())
        if entry.key not in self.unfolded and pattern and not any(map(pattern.search, shown)):
            self._peeked = entry.key
            self.go_to(self.cursor, unfold=True)

    def _scroll(self, y: int) -> None:
        self.scroll_to(y=max(0, y), animate=False, force=True)

    def _changed(self) -> None:
        self._lay_near(self._entry_at(self.scroll_offset.y))
        below = len(self.entries) - 1 - self._entry_at(self.scroll_offset.y + self.size.height - 1)
        self._new = min(self._new, below)
        matches = None
        if self._pattern:
            total = len(self._matches)
            matches = (
                f"match {bisect_right(self._matches, self.cursor):,} of {total:,}" if total else "no match"
            )
        place = plain(f"{self.cursor + 1:,} of {len(self.entries):,}", MUTED)
        self.border_subtitle = joined([f"+{self._new:,} new" if self._new else None, matches, place])
        self.refresh()

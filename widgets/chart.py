"""The one bar chart. Plotext keeps a single global figure and aborts on NaN, so all use of it is here:
on the UI thread, with finite numbers."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from widgets.keys import key
from widgets.styled import ACCENT, MUTED, Text, plain, stacked
from widgets.text import clean

EIGHTHS = "▁▂▃▄▅▆▇█"
MARK, UNKNOWN, FLOOR = "─", "?", "·"
AXIS = 7  # cells for the labels on the left
WIDEST_BAR = 9


class Bar(NamedTuple):
    label: str  # on the axis
    value: float | None  # None: unknown, which is not zero
    mark: float | None = None  # a value to compare it with
    caption: str = ""  # shown while it is selected


class Chart(Widget, can_focus=True):
    """Left and right select a bar, and Enter posts `Opened`."""

    ALLOW_SELECT = False
    BINDINGS = [
        key("left,k,up", "step(-1)", "Earlier", "Select the bar to the left", show=True, name="earlier"),
        key("right,j,down", "step(1)", "Later", "Select the bar to the right", show=True, name="later"),
        key("enter", "open", "Open", "Open the selected bar", show=True),
    ]
    DEFAULT_CSS = "Chart { padding: 0 1 0 0; text-wrap: nowrap; text-overflow: clip; }"

    class Opened(Message):
        pass

    class Resized(Message):
        """It has room for another number of bars."""

    def __init__(self, title: Text, spell: Callable[[float], str], *, id: str | None = None) -> None:
        super().__init__(id=id, classes="pane")
        self.border_title = plain(title)
        self.bars: Sequence[Bar] = ()
        self.cursor = 0
        self._spell = spell
        self._notice: Text | None = plain("Loading…", MUTED)
        self._legend: Text = ""
        self._drawn: tuple[object, list[str]] | None = None

    @property
    def room(self) -> int:
        """The most bars that it can show."""
        return max(1, self.size.width - AXIS)

    def show(self, title: Text, bars: Sequence[Bar], legend: Text = "") -> None:
        if [bar.label for bar in bars] != [bar.label for bar in self.bars]:
            self.cursor = len(bars) - 1
        self.bars = [bar._replace(value=_finite(bar.value), mark=_finite(bar.mark)) for bar in bars]
        self.border_title, self._legend, self._notice = plain(title), legend, None
        self._changed()

    def say(self, notice: Text) -> None:
        self.bars, self._notice, self._legend = (), notice, ""
        self._changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return bool(self.bars)

    def action_step(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self.bars) - 1))
        self._changed()

    def action_open(self) -> None:
        self.post_message(self.Opened())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and self.bars and offset.x >= AXIS:
            self.action_step((offset.x - AXIS) // self._pitch - self.cursor)
            if event.chain == 2:
                self.action_open()

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self._changed()

    def _changed(self) -> None:
        selected = self.bars[self.cursor].caption if self.bars and self.has_focus else ""
        self.border_subtitle = plain(selected, ACCENT) if selected else plain(self._legend, MUTED)
        self.refresh()
        self.refresh_bindings()

    @property
    def _pitch(self) -> int:
        return max(1, min(WIDEST_BAR, self.room // max(1, len(self.bars))))

    def _columns(self, place: int) -> range:
        return range(place * self._pitch, min(self.room, place * self._pitch + max(1, self._pitch - 1)))

    def render(self) -> Content:
        rows = self.size.height - 1
        if self._notice is not None or not self.bars or rows < 2 or self.room < 2:
            return stacked(["", plain(self._notice or "").pad_left(2)])
        subject = self.size, self.bars
        if self._drawn is None or self._drawn[0] != subject:
            self._drawn = subject, self._plot(rows)
        # Plotext draws without colour, so that the theme's own can be laid on.
        lines = [Content(line).stylize(MUTED) for line in self._drawn[1]]
        for place, bar in enumerate(self.bars):
            columns = self._columns(place)
            colour = "$accent" if self.has_focus and place == self.cursor else "$primary"
            height = self._eighths(bar.value, rows)
            for row in range(max(1, math.ceil(height / 8)) if columns else 0):
                y, start = rows - 1 - row, AXIS + columns.start
                if self._drawn[1][y][start : start + 1] == MARK:
                    style = f"$block-cursor-foreground on {colour}" if height - 8 * row >= 4 else MUTED
                else:
                    style = colour if height or colour == "$accent" else "$foreground 30%"
                lines[y] = lines[y].stylize(style, start, AXIS + columns.stop)
        return stacked(lines)

    @property
    def _top(self) -> float:
        return max(max(bar.value or 0, bar.mark or 0) for bar in self.bars) or 1

    def _eighths(self, value: float | None, rows: int) -> int:
        return max(1, round(value / self._top * rows * 8)) if value else 0

    def _plot(self, rows: int) -> list[str]:
        import plotext

        cells: dict[tuple[int, int], str] = {}
        for place, bar in enumerate(self.bars):
            whole, part = divmod(self._eighths(bar.value, rows), 8)
            glyphs = EIGHTHS[-1] * whole + EIGHTHS[part - 1 : part or -1]
            column = dict(enumerate(glyphs or (UNKNOWN if bar.value is None else FLOOR)))
            if bar.mark:
                row = (self._eighths(bar.mark, rows) - 1) // 8
                # It must not hide a bar's end, which is the figure that matters.
                if row != len(glyphs) - 1 and (row or bar.value is not None):
                    column[row] = MARK
            cells |= {(x, row): glyph for x in self._columns(place) for row, glyph in column.items()}
        figure = plotext.figure
        figure.clear()
        plotext.terminal.limit(False, False)
        figure.plot_size(self.size.width, rows + 1)
        figure.theme("colorless")
        figure.axes(False)
        figure.draw(figure.signal(*map(list, zip(*cells, strict=True)), marker=list(cells.values())))
        figure.ruler("x").lim(0, self.room - 1)
        figure.ruler("y").lim(0, rows - 1)
        heights = sorted({rows - 1, rows // 2 - 1})
        amounts = [self._spell(self._top * (row + 1) / rows)[: AXIS - 1] for row in heights]
        figure.ruler("y").ticks(heights, [f"{amount:>{AXIS - 1}} " for amount in amounts])
        labels = [clean(bar.label) for bar in self.bars]
        every = math.ceil((max(map(len, labels)) + 4) / self._pitch)
        places = range(0, min(len(labels), self.room), every)
        figure.ruler("x").alignment(tick="left")
        figure.ruler("x").ticks([p * self._pitch for p in places], [labels[p] for p in places])
        drawn: str = figure.build().string(colorless=True)
        return drawn.splitlines()


def _finite(value: float | None) -> float | None:
    return max(0, value) if value is not None and math.isfinite(value) else None

"""The line at the top of every screen, and the line of keys at the bottom."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.widget import Widget

from widgets.styled import ACCENT, MUTED, Text, plain

BAR_CELLS = 10
FIRST_TO_GO = ("sort", "mark", "next_tab")  # from a full footer


class Spot(NamedTuple):
    text: Content
    action: str = ""  # what a click runs, on the screen


class Bar(Widget):
    """One line with a left and a right part. It shows the first of its layouts that fits."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Bar { height: 1; background: $panel; text-wrap: nowrap; text-overflow: clip; }"

    def layouts(self) -> Sequence[tuple[list[Spot], list[Spot]]]:
        raise NotImplementedError

    def render(self) -> Content:
        return Content("").join(spot.text for spot in self._spots())

    async def on_click(self, event: events.Click) -> None:
        edge = 0
        for spot in self._spots():
            edge += spot.text.cell_length
            if event.x < edge:
                if spot.action:
                    await self.screen.run_action(spot.action)
                return

    def _spots(self) -> list[Spot]:
        for left, right in self.layouts():
            spare = self.size.width - sum(spot.text.cell_length for spot in left + right)
            if spare > 0:
                break
        return [*left, Spot(Content(" " * spare)), *right]


class Tab(NamedTuple):
    number: int
    name: str
    action: str
    current: bool


class Setting(NamedTuple):
    text: str
    action: str
    chosen: bool  # False while it is at its default, when it may be left out for room


class TopLine(Bar):
    DEFAULT_CSS = "TopLine { dock: top; }"

    _shown: tuple[Sequence[Tab], Sequence[Setting], Content] = ((), (), Content())

    def show(self, tabs: Sequence[Tab], scope: Sequence[Setting], state: Text) -> None:
        self._shown = tabs, scope, plain(state)
        self.refresh()

    def layouts(self) -> Sequence[tuple[list[Spot], list[Spot]]]:
        tabs, scope, state = self._shown

        def tab(tab: Tab, named: bool, padded: bool) -> Spot:
            name = f" {tab.name}" if named or tab.current else ""
            end = " " if padded or tab.current else ""
            if tab.current:
                return Spot(
                    plain(f" {tab.number}{name}{end}", "bold $block-cursor-foreground on $primary"),
                    tab.action,
                )
            return Spot(plain(f" {tab.number}", ACCENT) + plain(name + end), tab.action)

        def right(everything: bool, longest: int) -> list[Spot]:
            spots = []
            for text, action, chosen in scope:
                if chosen or everything:
                    shown = plain(text, f"bold {ACCENT}" if chosen else MUTED).truncate(
                        longest, ellipsis=True
                    )
                    spots.append(Spot(shown + plain(" · ", MUTED), action))
            return [*spots, Spot(state + " ", "rescan")]

        return [
            ([tab(one, named, padded) for one in tabs], right(everything, longest))
            for named, padded, everything, longest in (
                (True, True, True, 30),
                (True, True, False, 30),
                (True, False, False, 16),
                (False, True, False, 30),
                (False, False, False, 12),
            )
        ]


class KeyLine(Bar):
    """The keys that work right now; those of the app itself keep their place on the right."""

    DEFAULT_CSS = "KeyLine { dock: bottom; }"

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def layouts(self) -> Sequence[tuple[list[Spot], list[Spot]]]:
        own: dict[str, Spot] = {}
        general: dict[str, Spot] = {}
        for node, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled:
                text = plain(f" {self.app.get_key_display(binding)}", f"bold {ACCENT}")
                spot = Spot(text + plain(f" {binding.description} "), f"app.simulate_key({binding.key!r})")
                (general if node is self.app else own).setdefault(binding.id or binding.action, spot)
        right = list(general.values())
        layouts = [(list(own.values()), right), (list(own.values()), right[-1:])]
        for name in (*FIRST_TO_GO, *reversed(own)):
            if own.pop(name, None):
                layouts.append((list(own.values()), right[-1:]))
        return layouts


def progress_bar(done: int, total: int) -> Content:
    filled = BAR_CELLS * min(done, total) // max(total, 1)
    return plain("━" * filled, ACCENT) + plain("─" * (BAR_CELLS - filled), MUTED)

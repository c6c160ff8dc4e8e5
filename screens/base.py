"""The base of every screen.

To add one of the six screens, write the module that its line in `ax_tui.app.SCREENS` names:

    class HooksScreen(AxScreen):
        NAME = "hooks"                       # the palette says `hooks: install`
        FILTER = "Filter hooks"              # turns on `/`; the text typed is `self.filter`
        BINDINGS = [key("a", "accept", "Install", "Install the selected hook", show=True)]

        def __init__(self, actions: HookActions) -> None:   # only if its line names a second class
            super().__init__()
            self.actions, self.table, self.preview = actions, ResultTable("Hooks"), Preview()

        def body(self) -> ComposeResult:
            yield Panes(self.table, self.preview)

        def reload(self) -> None:            # at first, and when the data, scope or filter change
            self.fetch_view(self.table, Link("hooks list"))

        def on_table_highlighted(self) -> None: ...   # self.table.row -> self.preview.show(title, *lines)
        def on_table_opened(self) -> None: ...        # self.open_link(self.table.link)

        def action_accept(self) -> None:     # `check_action` hides a key that does not apply
            self.confirm(Confirm("Install?", diff=diff, command="ax hooks install x"),
                         lambda: self.perform(lambda: self.actions.install("x"), self.tell))

- Never query or write on the UI thread: read with `fetch`, write with `perform`.
- A screen cannot import `ax_tui`. It declares a Protocol (`HookActions`); the class that its line names
  implements it, and is built with the settings. A screen that only reads needs none.
- `screens.results.ResultTable` shows any Result, sorted and filtered, and keeps its place on a reload.
  `widgets.table.Table` is beneath it. `screens.dialogs` has Confirm, Pick and Ask.
- Build text with `widgets.styled`; a bare `str` given to one of Textual's own widgets is read as markup.
- Any other widget gets the border with the class `pane`. Under 110 columns the screen has `-narrow`.
- `screens.tabbed.TabbedScreen` adds tabs. A letter has one meaning and one name in the whole app.
"""

import time
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget

from models.evidence import Session
from models.settings import Settings
from models.views import choices
from models.views.registry import Link, Result, View
from models.views.scope import Scope
from screens.dialogs import Confirm
from screens.host import Host
from screens.jobs import Job, Jobs, explain
from screens.results import ResultTable
from screens.scope import ask_among, ask_period, step_period
from screens.status import show_status
from widgets.bars import KeyLine, TopLine
from widgets.filter import FilterLine
from widgets.keys import key
from widgets.styled import BAD, MUTED, Text, hinted, plain, stacked
from widgets.table import Table
from widgets.text import clean

T = TypeVar("T")

# Reloads for new data are at least this far apart, and take at most a fifth of the time.
RELOAD_SECONDS = 0.25
REST_PER_WORK = 4
# A screen scrolls, so it asks for more than a command's default.
MOST_ROWS = 500
NO_SESSIONS = hinted("ax has found no sessions yet. {1} says where it looked.")


class Pane(Protocol):
    def say(self, notice: Text) -> None: ...


class AxScreen(Screen[None]):
    NAME = "ax"
    FILTER: str | None = None
    SCOPED = True  # False where the period, project and harness change nothing

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]
    ALLOW_IN_MAXIMIZED_VIEW = "Bar, FilterLine, .-textual-system"
    ESCAPE_TO_MINIMIZE = False
    AUTO_FOCUS = "#body *"
    BINDINGS = [
        key("escape", "back", "Back", "Clear the filter or the marks, or go back", show=True),
        # With priority, so that letters typed right behind it are never taken as keys.
        replace(key("slash", "filter", "Filter", "Filter as you type", show=True), priority=True),
        key("left_square_bracket", "shorter", "Shorter period", "Look at a shorter period"),
        key("right_square_bracket", "longer", "Longer period", "Look at a longer period"),
        key("t", "period", "Period", "Choose the period"),
        key("p", "project", "Project", "Choose the project"),
        key("h", "harness", "Harness", "Choose the harness"),
        key("y", "copy", "Copy", "Copy the selection"),
        key("r", "rescan", "Rescan", "Look for new transcripts now"),
        key("tab", "app.focus_next", "Next pane", "Go to the next pane", name="next_pane"),
        key("z", "zoom", "Maximise", "Maximise the pane, or restore it"),
    ]
    DEFAULT_CSS = """
    AxScreen {
        & > #body { height: 1fr; }
        .pane {
            border: round $foreground 30%;
            border-title-color: $foreground;
            border-title-style: bold;
            scrollbar-size-vertical: 1;
            scrollbar-background: $background;
            scrollbar-color: $foreground 25%;
        }
        .pane:focus, .pane:focus-within { border: round $accent; }
        &.-maximized-view { hatch: none; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.filter = ""
        self.jobs = Jobs(self)
        self.stale = True
        self._top, self._filter_line = TopLine(), FilterLine(self.FILTER or "")
        self._reload_timer: Timer | None = None
        self._rested_at = 0.0

    # What a screen provides.

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def reload(self) -> None:
        raise NotImplementedError

    def filter_changed(self) -> None:
        self.reload()

    def ingest_changed(self) -> None:
        """`host.ingest.state` is another."""

    def minute_passed(self) -> None:
        """Ages such as "5m" have moved on."""
        self.query(Table).refresh()

    def selection(self) -> str | None:
        """What `y` copies."""
        tables = [self.focused, *self.query(ResultTable)]
        return next((table.row_text() for table in tables if isinstance(table, ResultTable)), None)

    # What a screen is given.

    @property
    def host(self) -> Host:
        return cast(Host, self.app)

    @property
    def settings(self) -> Settings:
        return self.host.settings

    @property
    def scope(self) -> Scope:
        return self.host.choice.scope(self.settings) if self.SCOPED else Scope()

    def fetch(
        self, pane: Pane | None, query: Callable[[], T], show: Callable[[T], object], lane: Hashable = None
    ) -> None:
        """Run `query` in a thread, then `show` its result; an error is shown in the pane, or as a toast.

        Only the latest query of a pane (or of `lane`, if given) is shown. Read what the query needs
        from the screen before calling: it must not touch widgets.
        """
        started = time.monotonic()

        def done(value: T) -> None:
            now = time.monotonic()
            self._rested_at = max(self._rested_at, now + min(5, REST_PER_WORK * (now - started)))
            show(value)

        def failed(error: Exception) -> None:
            if pane is None:
                self._report(error)
            else:
                pane.say(stacked([plain(f"✗ {explain(error)}", BAD), "", hinted("{r} tries again.", MUTED)]))

        self.jobs.start(lane or pane or object(), Job(query, done, failed))

    def fetch_view(
        self, table: ResultTable, link: Link, then: Callable[[View, Result], object] | None = None
    ) -> None:
        """Fill a table from a registered view, under the shared scope and this screen's filter."""
        host, scope = self.host, self.scope

        def query() -> tuple[View, Result, Text]:
            view = host.find_view(link.view)
            limited = any(param.name == "limit" and param.default for param in view.params)
            args = {"limit": MOST_ROWS, **link.args} if limited else link.args
            result = view.run(host.settings, args, scope)
            # "Nothing failed" would read as good news when there was nothing to look at.
            unread = not result.rows and "source" in view.scope_params and not Session.select().exists()
            return view, result, NO_SESSIONS if unread else view.empty

        def show(found: tuple[View, Result, Text]) -> None:
            view, result, why = found
            empty = self.empty_notice(why, scoped=bool(view.scope_params))
            table.show_result(result, empty, self.filter, opens=view.opens, subject=link)
            if then:
                then(view, result)

        self.fetch(table, query, show)

    def perform(self, write: Callable[[], T], then: Callable[[T], object] | None = None) -> None:
        """Run `write` in a thread, then `then` with its result, and reload. An error becomes a toast."""

        def done(value: T) -> None:
            if then:
                then(value)
            self.host.data_changed()
            self._reload_now()

        self.jobs.start(object(), Job(write, done, self._report))

    def empty_notice(self, why: Text, *, scoped: bool = True) -> Text:
        """An empty state that also says when the scope or an unfinished index may be the cause."""
        lines: list[Text] = [why]
        if self.host.ingest.busy:
            lines += ["", plain("Transcripts are still being read.", MUTED)]
        if scoped and self.SCOPED and (words := self.host.choice.words()):
            lines += [
                "",
                plain(f"Showing only {words}. ", MUTED) + hinted("{t}, {p} and {h} change that.", MUTED),
            ]
        return stacked(lines)

    def tell(self, message: str) -> None:
        self.notify(clean(message), markup=False)

    def copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.tell(f"Copied: {plain(' '.join(text[:400].split())).truncate(160, ellipsis=True).plain}")

    def confirm(self, dialog: Confirm, then: Callable[[], object]) -> None:
        def answered(agreed: bool | None) -> None:
            if agreed:
                then()

        self.app.push_screen(dialog, answered)

    def open_link(self, link: Link | None) -> None:
        if link:
            self.host.open_link(link)

    # The frame.

    def compose(self) -> ComposeResult:
        yield self._top
        with Vertical(id="body"):
            yield from self.body()
        yield self._filter_line
        yield KeyLine()

    @on(events.ScreenResume)
    def _resumed(self) -> None:
        self.show_status()
        if self.stale:
            self._reload_now()

    def show_status(self) -> None:
        show_status(self._top, self.host, self.app.current_mode)

    def outdate(self, *, urgent: bool = False) -> None:
        """What it shows may have changed."""
        self.stale = True
        if not self.is_active or not self.is_mounted:
            return
        wait = self._rested_at - time.monotonic()
        if urgent or (wait <= 0 and not self.jobs.busy):
            self._reload_now()
        elif self._reload_timer is None:
            self._reload_timer = self.set_timer(max(wait, 0.05), self._reload_later)

    def _reload_later(self) -> None:
        self._reload_timer = None
        if self.stale:
            self.outdate()

    def _reload_now(self) -> None:
        self.stale, self._rested_at = False, time.monotonic() + RELOAD_SECONDS
        self.reload()

    def _report(self, error: Exception) -> None:
        self.notify(clean(explain(error)), severity="error", markup=False, timeout=12)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "back":
            marks = isinstance(self.focused, Table) and self.focused.marks
            return bool(
                self.maximized or self._filter_line.display or marks or self.app.screen_stack[0] is not self
            )
        if action in ("shorter", "longer", "period", "project", "harness"):
            return self.SCOPED
        return action != "filter" or (self.FILTER is not None and not self._filter_line.has_focus_within)

    def action_back(self) -> None:
        if self.maximized:
            self.minimize()
        elif self._filter_line.display:
            self._filter_line.close()
        elif isinstance(self.focused, Table) and self.focused.marks:
            self.focused.clear_marks()
        else:
            self.app.pop_screen()
        self.refresh_bindings()

    def action_filter(self) -> None:
        self._filter_line.open()

    def start_filter(self, text: str) -> None:
        """Begin with a filter, as if it had been typed."""
        self.filter = text
        self._filter_line.preset(text)

    def on_filter_line_edited(self, event: FilterLine.Edited) -> None:
        if event.text != self.filter:
            self.filter = event.text
            self.filter_changed()

    def action_copy(self) -> None:
        if text := self.get_selected_text() or self.selection():
            self.copy(text)

    def action_rescan(self) -> None:
        if self.host.ingest.message:
            self.tell(self.host.ingest.message)
        self.host.rescan()
        self._reload_now()

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            panes = (node for node in self.focused.ancestors_with_self if node.has_class("pane"))
            self.maximize(cast(Widget, next(panes, self.focused)), container=False)
        self.refresh_bindings()

    def action_shorter(self) -> None:
        step_period(self.app, -1)

    def action_longer(self) -> None:
        step_period(self.app, 1)

    def action_period(self) -> None:
        ask_period(self.app)

    def action_project(self) -> None:
        self.fetch(None, choices.projects, partial(ask_among, self.app, "project", "All projects"), "pick")

    def action_harness(self) -> None:
        self.fetch(None, choices.harnesses, partial(ask_among, self.app, "harness", "All harnesses"), "pick")

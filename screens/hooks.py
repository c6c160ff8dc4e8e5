"""What guards the agents, and what it costs."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

from textual.containers import Vertical
from textual.widget import Widget
from textual.widgets import Static

from models.views.registry import Column, Link, Result, Row, View
from models.views.scope import Scope
from screens.cards_pane import CardActions, CardsPane
from screens.dialogs import Ask, Confirm, Pick
from screens.proposal_text import diff_from_home
from screens.results import ResultTable, describe
from screens.tabbed import TabbedScreen
from widgets.keys import key
from widgets.panes import Panes, Preview
from widgets.styled import BAD, GOOD, MUTED, WARNING, Text, hinted, plain, stacked
from widgets.table import Table

FEED = 200
NO_HOOKS = stacked(
    [
        "No hook is configured here. The Totals tab lists those seen in transcripts.",
        "",
        hinted("{i} writes two starter guards, {B} backtests one and {a} installs it."),
    ]
)
NO_BACKTEST = hinted(
    "{B} replays your past calls through a guard, and shows what it would have blocked. None is run."
)
LISTED = ("hook", "provider", "event", "state", "fires", "blocks", "errors", "p95_ms", "last_seen")
TITLES = {"provider": "Harness"}  # as the rest of the app calls it
TEXTS = (
    "hook", "scope", "matcher", "owner", "trust", "settings_file", "command", "latest_error", "subject",
    "message", "reason", "session", "advice",
)  # fmt: skip
STYLES = {
    **dict.fromkeys(("file missing", "python missing", "error", "timeout", "succeeded"), BAD),
    **dict.fromkeys(("needs approval", "block", "warn"), WARNING),
    **dict.fromkeys(("disabled", "allow", "started"), MUTED),
    "seen firing": GOOD,
}


class Pending(NamedTuple):
    """A change to the harnesses' settings that waits for the user's word."""

    names: list[str]
    diff: str
    notes: list[str]
    command: str
    carry_out: Callable[[], str]


class HookActions(Protocol):
    @property
    def cards(self) -> CardActions: ...

    def sources(self) -> list[str]: ...

    def init(self) -> str: ...

    def backtest(self, source: str, scope: Scope) -> Result: ...

    def plan_install(self, source: str) -> Pending: ...

    def plan_remove(self, name: str) -> Pending: ...


class HooksScreen(TabbedScreen):
    NAME = "hooks"
    FILTER = "Filter rows"
    AUTO_FOCUS = "#configured"
    BINDINGS = [
        key("B", "backtest", "Backtest", "Replay past calls through a guard", show=True),
        key("a", "install", "Install", "Install a hook, behind a diff", show=True, name="accept"),
        key("x", "remove", "Remove", "Remove the selected hook, behind a diff", show=True, name="reject"),
        key("i", "init", "Starter guards", "Write two starter guards to your hooks folder"),
    ]
    DEFAULT_CSS = """
    HooksScreen {
        #found { padding: 0 2; }
        Panes { layout: vertical; }
        Panes > .-list { width: 1fr; height: 3fr; }
        Panes > .-preview { width: 1fr; height: 2fr; }
    }
    """

    def __init__(self, actions: HookActions) -> None:
        self.actions = actions
        self.configured = ResultTable("Configured, with all-time figures", paint=_paint, id="configured")
        self.feed = ResultTable("Latest fires", paint=_paint)
        self.seen = ResultTable("Seen in any project", paint=_paint)
        self.samples, self.found = ResultTable("Backtest", paint=_paint), Static(id="found")
        self.panes = {table: Panes(table, Preview()) for table in self._tables}
        self.tested: str | None = None
        self.cards = CardsPane(actions.cards)
        tabs: dict[str, tuple[Widget, Callable[[], None]]] = {
            "Hooks": (self.panes[self.configured], self._load_configured),
            "Feed": (self.panes[self.feed], self._load_feed),
            "Totals": (self.panes[self.seen], self._load_seen),
            "Backtest": (Vertical(self.found, self.panes[self.samples]), self._load_backtest),
            "Cards": (self.cards, self.cards.reload),
        }
        super().__init__({name: page for name, (page, _) in tabs.items()})
        self._loaders = {name: load for name, (_, load) in tabs.items()}

    @property
    def _tables(self) -> tuple[ResultTable, ...]:
        return self.configured, self.feed, self.seen, self.samples

    def reload(self) -> None:
        self._loaders[self.tab]()

    def filter_changed(self) -> None:
        if self.tab != "Backtest":
            self.reload()
        self.samples.narrow(self.filter)

    def on_preview_resized(self) -> None:
        for table in self._tables:
            self._preview(table)

    def selection(self) -> str | None:
        if self.tab == "Hooks" and self.configured.row:
            return str(self.configured.row["command"])
        return next((table.row_text() for table in self.pages[self.tab].query(ResultTable)), None)

    def _load_configured(self) -> None:
        host = self.host

        def query() -> tuple[View, Result]:
            view = host.find_view("hooks list")
            return view, view.run(host.settings)

        def show(found: tuple[View, Result]) -> None:
            view, result = found
            for row in result.rows:
                row["settings_file"] = row["settings_file"].replace(str(host.settings.home), "~", 1)
            columns = [
                column._replace(shown=column.key in LISTED, title=TITLES.get(column.key, column.title))
                for column in view.columns
            ]
            empty = plain("\n".join(result.summary), WARNING) if result.summary else NO_HOOKS
            self.configured.show_result(
                replace(result, columns=columns, notes=result.summary),
                empty,
                self.filter,
                opens=view.opens,
            )

        self.fetch(self.configured, query, show)

    def _load_feed(self) -> None:
        self.fetch_view(self.feed, Link("hooks fires", {"limit": FEED}))

    def _load_seen(self) -> None:
        self.fetch_view(self.seen, Link("insights hooks", {"limit": FEED}))

    def _load_backtest(self) -> None:
        """It runs the user's code, so it runs when asked, and never because data arrived."""
        if self.tested is None:
            self.found.display = False
            self.samples.say(NO_BACKTEST)

    def on_table_highlighted(self, event: Table.Highlighted) -> None:
        if isinstance(event.table, ResultTable):
            self._preview(event.table)

    def _preview(self, table: ResultTable) -> None:
        if panes := self.panes.get(table):
            panes.list_alone(table.row is None)
            if table.row and isinstance(panes.preview, Preview):
                notes = [plain(f"{note}\n", MUTED) for note in table.result.notes]
                # A wide table already shows its figures, so its preview keeps to the texts.
                whole = self.has_class("-narrow")
                columns = [c for c in table.result.columns or () if whole or c.key in TEXTS]
                panes.preview.show("Details", *notes, describe(columns, table.row), subject=table.selected)
            self.refresh_bindings()

    def on_table_opened(self, event: Table.Opened) -> None:
        if event.table is self.samples and (row := self.samples.row):
            self.open_link(Link("transcript", {"id": row["session"], "seq": row["_seq"]}))
        elif isinstance(event.table, ResultTable) and event.table in self.panes:
            self.open_link(event.table.link)

    # Changes.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "remove":
            return self._own is not None
        if action in ("backtest", "install", "init"):
            return self.tab != "Cards"
        return super().check_action(action, parameters)

    @property
    def _own(self) -> Row | None:
        """The selected hook, if ax installed it."""
        row = self.configured.row if self.tab == "Hooks" else None
        return row if row and row["owner"] == "ax" else None

    def action_init(self) -> None:
        question = Confirm(
            "Write the starter guards?", "Nothing is installed.", command="ax hooks init", verb="Write"
        )
        self.confirm(question, lambda: self.perform(self.actions.init, self.tell))

    def action_backtest(self) -> None:
        if (own := self._own) and own["file_exists"]:
            self._backtest(own["file"])
        else:
            self._choose_source("Backtest", self._backtest)

    def _backtest(self, source: str) -> None:
        def show(result: Result) -> None:
            self.found.update(stacked([plain(result.summary[0], "bold"), *result.summary[1:]]))
            self.found.display = True
            self.samples.heading = f"Sample blocks of {', '.join(result.extra['hooks'])}"
            empty = self.empty_notice("It would have blocked nothing.")
            self.samples.show_result(result, empty, self.filter, subject=source)

        self.tested, self.found.display, scope = source, False, self.scope
        self.action_tab("Backtest")
        self.samples.say(plain("Replaying…", MUTED))
        self.fetch(self.samples, lambda: self.actions.backtest(source, scope), show)

    def action_rescan(self) -> None:
        super().action_rescan()
        if self.tab == "Backtest" and self.tested:
            self._backtest(self.tested)

    def action_install(self) -> None:
        def install(source: str) -> None:
            self._ask("Install", lambda: self.actions.plan_install(source))

        if self.tab == "Backtest" and self.tested:
            install(self.tested)
        else:
            self._choose_source("Install", install)

    def action_remove(self) -> None:
        if own := self._own:
            self._ask("Remove", lambda: self.actions.plan_remove(own["hook"]))

    def _ask(self, verb: str, plan: Callable[[], Pending]) -> None:
        def ask(pending: Pending) -> None:
            names, notes = ", ".join(pending.names), "\n".join(pending.notes)
            if not pending.diff:
                self.tell(f"Already installed: {names}. {notes}".strip())
                return
            diff = diff_from_home(pending.diff, self.settings.home)
            question = Confirm(f"{verb} {names}?", notes, diff=diff, command=pending.command, verb=verb)
            self.confirm(question, lambda: self.perform(pending.carry_out, self.tell))

        self.fetch(None, plan, ask, lane="plan")

    def _choose_source(self, verb: str, then: Callable[[str], None]) -> None:
        def typed(source: str | None) -> None:
            if source:
                then(source)

        def picked(source: str | None) -> None:
            if source == "":
                self.app.push_screen(Ask(verb, hint="The path of a hook's Python file"), typed)
            else:
                typed(source)

        def offer(names: list[str]) -> None:
            self.app.push_screen(Pick(verb, {name: name for name in names} | {"": "Another file…"}), picked)

        self.fetch(None, self.actions.sources, offer, lane="plan")


def _paint(column: Column, row: Row, text: str) -> Text:
    if column.key in ("state", "verdict", "outcome"):
        return plain(text, STYLES.get(text, ""))
    return plain(text, BAD) if column.key == "errors" and row["errors"] else text

"""The three tabs of the Proposals screen. Each is a list and its preview; none of them writes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from textual.message import Message
from textual.widget import Widget

from models.views.registry import Column, Result, Row
from screens import proposal_text as text
from screens.base import MOST_ROWS, AxScreen
from screens.proposal_port import Detail, ProposalActions
from screens.results import ResultTable, no_match
from widgets.choices import Choices
from widgets.panes import Panes, Preview
from widgets.styled import MUTED, PRIMARY, Text, hinted, joined, plain, prose, stacked

NO_PROPOSALS = hinted(
    "No proposals, and that is a fine answer.\n\nax makes one when the same failure or correction recurs in "
    "three sessions of a project. {2} shows what else goes wrong."
)
NO_EXPERIMENTS = (
    "No experiments.\n\nAccepting a proposal starts one. It is measured after 3, 10 and 30 further sessions."
)
RUN_COLUMNS = (
    Column("id", "int", "Run"),
    Column("started_at", "time", "When"),
    Column("command"),
    Column("changes", "int", "Files"),
    Column("summary"),
)


class Page(Panes):
    def __init__(self, owner: AxScreen, rows: Widget, id: str) -> None:
        self.owner, self.text = owner, Preview()
        self._draw: Callable[[], None] = lambda: None
        super().__init__(rows, self.text, id=id)

    @property
    def row(self) -> Row | None:
        raise NotImplementedError

    def reload(self) -> None:
        raise NotImplementedError

    def describe(self, row: Row) -> None:
        raise NotImplementedError

    def follow_cursor(self) -> None:
        self.list_alone(self.row is None)
        if self.row and self.display:
            self.describe(self.row)
        self.owner.refresh_bindings()

    def show_preview(self, row: Row, title: Text, lines: Callable[[int], Iterable[Text]]) -> None:
        """`lines` is given the width, and is asked again when that changes."""
        self._draw = lambda: self.text.show(title, *lines(self.text.text_width), subject=row["id"])
        self._draw()

    def on_preview_resized(self) -> None:
        self._draw()

    def query_view(self, name: str, **args: Any) -> Callable[[], Result]:
        host, scope = self.owner.host, self.owner.scope
        return lambda: host.find_view(name).run(host.settings, args, scope)


class Listing(Page):
    """Rows with an id and a title, as entries of a few lines."""

    DEFAULT_CSS = "Listing > Choices.-list { width: 2fr; } Listing > Preview.-preview { width: 3fr; }"

    def __init__(self, owner: AxScreen, id: str) -> None:
        self.entries = Choices()
        self.found: dict[str, Row] = {}
        super().__init__(owner, self.entries, id)
        self.say(plain("Loading…", MUTED))

    @property
    def row(self) -> Row | None:
        return self.found.get(self.entries.selected)

    def say(self, notice: Text) -> None:
        self.entries.show([(None, stacked(["", notice]))])
        self.list_alone(True)

    def matching(self, rows: Iterable[Row]) -> list[Row]:
        words = self.owner.filter.casefold().split()
        names = ("id", "title", "project", "form", "status", "text", "suggested", "locked")
        said = ((row, " ".join(str(row.get(name) or "") for name in names).casefold()) for row in rows)
        return [row for row, whole in said if all(word in whole for word in words)]

    def show(self, title: Text, rows: Sequence[Row], entries: list[tuple[Any, Text]], empty: Text) -> None:
        self.found, self.entries.border_title = {row["id"]: row for row in rows}, plain(title)
        if entries:
            self.entries.show(entries, ruled=True)
        elif rows:
            self.say(no_match(self.owner.filter))
        else:
            self.say(empty)
        self.follow_cursor()

    def follow_cursor(self) -> None:
        self.text.border_subtitle = plain(self.entries.selected or "", MUTED)
        super().follow_cursor()

    def on_option_list_option_highlighted(self) -> None:
        self.follow_cursor()


class Queue(Listing):
    """The open proposals by rank, then those that have been decided."""

    def __init__(self, owner: AxScreen, actions: ProposalActions) -> None:
        super().__init__(owner, "Queue")
        self.actions = actions
        self.wordings: dict[str, str] = {}  # picked or typed here; stored only by accepting
        self.wanted: str | None = None  # where the cursor goes once that proposal is listed

    def reload(self) -> None:
        self.owner.fetch(self, self.query_view("improve list", status="all", limit=MOST_ROWS), self._show)

    def _show(self, result: Result) -> None:
        rows = self.matching(sorted(result.rows, key=lambda row: (-row["score"], row["id"])))
        several = len({row["project"] for row in result.rows}) > 1
        alone = self.owner.has_class("-narrow")
        entry = partial(
            text.proposal_entry, project=several, width=self.owner.size.width - 6 if alone else None
        )
        entries: list[tuple[Any, Text]] = []
        for status in ("open", "accepted", "rejected"):
            group = [(row["id"], entry(row)) for row in rows if row["status"] == status]
            if group and status != "open":
                entries.append((None, plain(f"{status.capitalize()} {len(group)}", f"bold {PRIMARY}")))
            entries += group
        waiting = [row["id"] for row in rows if row["status"] == "open"]
        before, place = self.row, self.entries.highlighted or 0
        title = joined(["Proposals", plain(f"{len(waiting)} open", f"not bold {MUTED}")], " ")
        self.show(title, result.rows, entries, self.owner.empty_notice(NO_PROPOSALS))
        if self.wanted in self.found:
            self.entries.select(self.wanted)
        elif before and before["status"] == "open" and before["id"] not in waiting and waiting:
            self.entries.select(waiting[min(place, len(waiting) - 1)])
        self.wanted = None

    def on_resize(self) -> None:
        if self.found:
            self._show(Result(list(self.found.values())))

    def wording(self, row: Row) -> str | None:
        """None while it is the stored one."""
        chosen = self.wordings.get(row["id"]) if row["status"] == "open" else None
        return None if chosen == row["text"] else chosen

    def with_detail(self, row: Row, then: Callable[[Detail], object], lane: object) -> None:
        wording = self.wording(row)
        self.owner.fetch(self.text, lambda: self.actions.detail(row["id"], wording), then, lane)

    def describe(self, row: Row) -> None:
        wording, home = self.wording(row) or row["text"], self.owner.settings.home

        def show(detail: Detail) -> None:
            self.show_preview(
                row, prose(row["title"]), partial(text.proposal_preview, row, detail, wording, home)
            )

        self.with_detail(row, show, self.text)


class Experiments(Listing):
    class Counted(Message):
        """`ready` is up to date."""

    def __init__(self, owner: AxScreen, actions: ProposalActions) -> None:
        super().__init__(owner, "Experiments")
        self.actions = actions

    @property
    def ready(self) -> int:
        """How many have had their last checkpoint, and wait for a verdict."""
        rows = self.found.values()
        return sum(
            bool(row["landed_at"] and not row["next_checkpoint"] and not row["locked"]) for row in rows
        )

    def reload(self) -> None:
        self.owner.fetch(self, self.query_view("improve verdict"), self._show)

    def _show(self, result: Result) -> None:
        project = self.owner.scope.project
        rows = [row for row in result.rows if not project or row["project"] in (project, None)]
        # What waits for a verdict comes first, and what has one last.
        rows.sort(key=lambda row: (bool(row["locked"]), bool(row["next_checkpoint"]), not row["suggested"]))
        entries: list[tuple[Any, Text]] = [
            (row["id"], text.experiment_entry(row)) for row in self.matching(rows)
        ]
        title = joined(["Experiments", plain(str(len(entries)), f"not bold {MUTED}") if rows else None], " ")
        self.show(title, rows, entries, self.owner.empty_notice(NO_EXPERIMENTS, scoped=bool(project)))
        self.post_message(self.Counted())

    def describe(self, row: Row) -> None:
        standing, home = self.query_view("improve verdict", id=row["id"]), self.owner.settings.home

        def show(found: tuple[Result, Detail]) -> None:
            result, detail = found
            self.show_preview(
                row, prose(row["title"]), partial(text.experiment_preview, result, detail, home)
            )

        self.owner.fetch(self.text, lambda: (standing(), self.actions.detail(row["id"], None)), show)


class History(Page):
    """`table.marks` holds the keys of the marked runs, and `table.rows` their rows."""

    DEFAULT_CSS = "History > ResultTable.-list, History > Preview.-preview { width: 1fr; }"

    def __init__(self, owner: AxScreen) -> None:
        self.table = ResultTable("Runs", paint=self._paint, markable=True)
        super().__init__(owner, self.table, "History")

    @property
    def row(self) -> Row | None:
        return self.table.row

    def reload(self) -> None:
        def show(result: Result) -> None:
            empty = "No runs yet. Each ingest, decision, file change and rollback is recorded as one."
            self.table.show_result(replace(result, columns=RUN_COLUMNS), empty, self.owner.filter)

        self.owner.fetch(self.table, self.query_view("history list", limit=MOST_ROWS), show)

    def describe(self, row: Row) -> None:
        home = self.owner.settings.home

        def show(result: Result) -> None:
            title = f"Run {row['id']}: ax {row['command']}"
            self.show_preview(row, title, partial(text.run_preview, row, result.rows, home))

        query = self.query_view("history audit", run=row["id"], diff=True, limit=MOST_ROWS)
        self.owner.fetch(self.text, query, show)

    def _paint(self, column: Column, row: Row, cell: str) -> Text:
        if column.key == "changes":
            return cell if row["changes"] else ""
        if column.key != "summary":
            return cell
        status = row["status"]
        mark = "" if status == "ok" else plain(f"{status}: ", text.RUN_STYLES.get(status, MUTED))
        return plain(mark) + prose(text.from_home(cell, self.owner.settings.home))

    def on_table_highlighted(self) -> None:
        self.follow_cursor()

    def on_table_opened(self) -> None:
        self.to_preview()

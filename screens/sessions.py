"""Every session: a list that holds only ids, a search, and a preview."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from textual.app import ComposeResult

from models.evidence import Session
from models.views import browse
from models.views.browse import Details, Listed, Listing
from models.views.registry import Link
from screens import session_text
from screens.base import AxScreen
from screens.session_share import SHARE, Sharer, share
from widgets.columns import TableColumn
from widgets.keys import key
from widgets.panes import Panes, Preview
from widgets.styled import BAD, MUTED, Text, hinted, joined, labelled, plain, stacked
from widgets.table import Table

MARGIN = 60  # rows fetched on either side of those in sight
KEPT = 2000  # rows held before the earlier ones are dropped

Places = Sequence[tuple[str, Path]]

COLUMNS = (
    TableColumn("when", "When", 5, keep=4, descending=True),
    TableColumn("project", "Project", 16, least=11, keep=3),
    TableColumn("title", "Title", 200, least=35, keep=5),
    TableColumn("harness", "Harness", 8, keep=1),
    TableColumn("prompts", "Prompts", 8, right=True, descending=True),
    TableColumn("calls", "Calls", 6, right=True, keep=1, descending=True),
    TableColumn("errors", "Errors", 7, right=True, keep=2, descending=True),
    TableColumn("cost", "Cost", 7, right=True, keep=4, descending=True),
)
RESUME = key("R", "resume", "Resume", "Copy the command that resumes the session", show=True)


class Resumer(Protocol):
    def resume_command(self, session: Session) -> str | None: ...


class SessionsActions(Resumer, Sharer, Protocol):
    def places(self) -> Places:
        """Each harness with a folder that ax looks in."""


def copy_resume(screen: AxScreen, actions: Resumer, session: Session) -> None:
    def copy(command: str | None) -> None:
        if command:
            screen.copy(command)
        else:
            screen.tell("This session cannot be resumed from a command line.")

    screen.fetch(None, lambda: actions.resume_command(session), copy)


class SessionsScreen(AxScreen):
    """`table.marks` holds the `Session.id` of each marked session."""

    NAME = "sessions"
    FILTER = "Search prompts, replies and titles"
    BINDINGS = [
        key("c", "compare", "Compare", "Compare the marked sessions", show=True),
        replace(SHARE, action="share_marked", show=True),
        SHARE,
        key("right", "unfold", "Subagents", "List the session's subagents", show=True),
        key("left", "fold", "Fold", "Fold the subagents away", show=True),
        RESUME,
        key("d", "demo", "Demo", "See ax on a made-up history", show=True),
    ]

    def __init__(self, actions: SessionsActions) -> None:
        super().__init__()
        self.actions = actions
        self.table, self.preview = Table("Sessions", markable=True), Preview()
        self.table.sort, self.table.descending = "when", True
        self.panes = Panes(self.table, self.preview)
        self._listing = Listing([], 0, 0, {}, {})
        self._rows: dict[int, Listed] = {}
        self._unfolded: frozenset[int] = frozenset()
        self._asked: tuple[object, ...] = ()  # what the list in sight answers
        self._searched = ""
        self._details: Details | None = None
        self._first_run = False
        self._settled = False  # whether the first index has ended

    def body(self) -> ComposeResult:
        yield self.panes

    @property
    def session(self) -> Session | None:
        row = self._rows.get(self.table.selected)
        return row.session if row else None

    def minute_passed(self) -> None:
        self.outdate()  # a session may no longer be running

    def selection(self) -> str | None:
        return self.session.native_id if self.session else None

    # The list.

    def reload(self) -> None:
        table, scope, text, unfolded = self.table, self.scope, self.filter, self._unfolded
        sort, descending, selected, before = (
            table.sort or "when",
            table.descending,
            table.selected,
            self._listing,
        )
        asked = (sort, descending, text, self.host.choice)
        unchanged = asked == self._asked
        in_sight = [before.ids[place] for place in table.window]
        # A new order or search starts at the top, and so does a first index until the user moves.
        keep = (
            asked[:2] == self._asked[:2] and text in ("", self._searched) and (table.moved or self._settled)
        )
        self._settled = self._settled or not self.host.ingest.busy

        def query() -> tuple[Listing, dict[int, Listed], int, Places]:
            found = browse.listing(scope, sort, descending, text, unfolded)
            place = found.ids.index(selected) if keep and selected in found.ids else 0
            new = len(set(found.ids[:place]).difference(before.ids, found.depths)) if unchanged else 0
            around = found.ids[max(0, place - MARGIN) : place + MARGIN]
            rows = browse.page(around + in_sight, found.hits, text)
            return found, rows, new, () if found.total else self.actions.places()

        def show(answer: tuple[Listing, dict[int, Listed], int, Places]) -> None:
            self._listing, self._rows, new, places = answer
            self._asked, self._searched = asked, text
            self._show_list(keep or (unchanged and table.moved), new, places)

        self.fetch(table, query, show)

    def _show_list(self, keep: bool, new: int, places: Places) -> None:
        found, table = self._listing, self.table
        counted = f"{found.matched:,}" + (f" of {found.total:,}" if found.matched < found.total else "")
        table.set_title(
            joined(["Sessions", plain(counted, f"not bold {MUTED}") if found.total else None], " ")
        )
        self._first_run = not found.total and not self.host.ingest.busy
        if found.ids:
            table.show(
                self._columns(), found.ids, self._cells, keep=keep, detail=bool(self._searched), new=new
            )
        elif self._first_run:
            table.say(self._welcome(places))
        elif not found.total:
            table.say(plain("Reading transcripts, the newest first…", MUTED))
        elif self._searched:
            table.say(
                self.empty_notice(
                    plain(f"No session mentions “{self._searched}”. ") + hinted("{esc} clears the search.")
                )
            )
        else:
            table.say(self.empty_notice("No sessions here."))

    def _welcome(self, places: Places) -> Text:
        home = str(self.settings.home)
        short = [(harness, session_text.short_path(str(folder), home)) for harness, folder in places]
        config = session_text.short_path(str(self.settings.config_file), home)
        problem = self.host.ingest.message
        return stacked(
            [
                plain("No transcripts yet", "bold"),
                plain(f"✗ {problem}", BAD) if problem else None,
                "Start a coding agent, and its session appears here as it runs.",
                hinted("Press {d} to try ax on a made-up history."),
                "",
                f"ax looked in these places under {home}:",
                labelled((f"  {harness}", folder) for harness, folder in short),
                "",
                plain(
                    f"To read other folders, list them under [homes] in {config}.",
                    MUTED,
                ),
            ]
        )

    def _columns(self) -> list[TableColumn]:
        sessions = [row.session for row in self._rows.values()]
        widths = {
            "cost": max([7, *(len(session_text.cost(session)) for session in sessions)]),
            "project": min(max([8, *(len(session.project or "") for session in sessions)]), 20),
        }
        # A column that the scope has made uniform goes first, and the sorted one last.
        keeps = {part: -1 for part in ("project", "harness") if getattr(self.host.choice, part)}
        keeps[self.table.sort or "when"] = 5
        return [c._replace(width=widths.get(c.key, c.width), keep=keeps.get(c.key, c.keep)) for c in COLUMNS]

    def _cells(self, session_id: int) -> list[Text] | None:
        if not (row := self._rows.get(session_id)):
            return None
        depth = self._listing.depths.get(session_id, 0)
        return session_text.cells(row, depth, session_id in self._unfolded, self._searched)

    def on_table_wanted(self) -> None:
        found, text, window = self._listing, self._searched, self.table.window
        ids = found.ids[max(0, window.start - MARGIN) : window.stop + MARGIN]

        def show(rows: dict[int, Listed]) -> None:
            if found is self._listing:
                self._rows = rows if len(self._rows) > KEPT else self._rows | rows
                if len(rows) < len(ids):  # one has been forgotten since
                    self.outdate()
                    return
            self.table.columns = self._columns()
            self.table.refresh_cells()
            self.refresh_bindings()

        self.fetch(self.table, lambda: browse.page(ids, found.hits, text), show, lane="page")

    def on_table_sorted(self) -> None:
        self.reload()

    def on_table_opened(self) -> None:
        row = self._rows.get(self.table.selected)
        place = {"id": self.table.selected}
        if row and row.turn:
            place = {"id": row.turn.session_id, "seq": row.turn.seq, "find": self._searched}
        self.open_link(Link("transcript", place))

    # The preview.

    def on_table_highlighted(self) -> None:
        selected = self.table.selected
        self.panes.list_alone(selected is None)
        self.refresh_bindings()
        if selected is not None:
            self.fetch(self.preview, lambda: browse.details(selected), self._show_details)

    def _show_details(self, details: Details | None) -> None:
        self._details = details
        if details:
            lines = session_text.preview(details, self.preview.text_width)
            self.preview.show(session_text.title(details.session), *lines, subject=details.session.id)

    def on_preview_resized(self) -> None:
        self._show_details(self._details)

    # Keys.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        session = self.session
        if action == "demo":
            return self._first_run and not self.settings.demo
        if action in ("compare", "share_marked"):
            return session is not None and bool(self.table.marks)
        if action in ("fold", "unfold"):
            if session is None or self._searched:
                return False
            is_open = session.root_id in self._unfolded
            return is_open if action == "fold" else bool(session.subagents) and not is_open
        if action in ("resume", "share"):
            return session is not None
        return super().check_action(action, parameters)

    def action_unfold(self) -> None:
        self._unfolded |= {self.table.selected}
        self.table.moved = True
        self.reload()

    def action_fold(self) -> None:
        if session := self.session:
            self._unfolded -= {session.root_id}
            self.table.select(session.root_id)
            self.reload()

    def action_resume(self) -> None:
        if session := self.session:
            copy_resume(self, self.actions, session)

    def action_share(self) -> None:
        share(self, self.actions, [self.table.selected])

    def action_share_marked(self) -> None:
        share(self, self.actions, list(self.table.marks))

    def action_compare(self) -> None:
        marks = self.table.marks
        self.open_link(Link("compare", {"sessions": marks if marks[1:] else [*marks, self.table.selected]}))

    def action_demo(self) -> None:
        self.app.exit("demo")

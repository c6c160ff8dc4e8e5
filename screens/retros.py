"""What each session taught."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

from models import formats
from models.retros import FIELDS
from models.views.registry import Column, Result, Row, View
from screens.dialogs import Confirm
from screens.jobs import explain
from screens.results import ResultTable
from screens.retros_editor import Fields, RetroEditor, as_shown
from screens.tabbed import TabbedScreen
from widgets.keys import key
from widgets.panes import Panes, Preview
from widgets.styled import BAD, MUTED, Text, heading, hinted, joined, plain, prose
from widgets.table import Table

T = TypeVar("T")

MOST_ROWS = 2000
WRITERS = {
    "heuristic": "ax",
    "manual": "reviewer",
    "claude_stop_hook": "agent",
    "codex_rollout": "agent",
    "agent": "model",
}
# Each tab's view, and those of its columns that fit beside a preview.
TABS = {
    "Pending": ("retro pending", ("ended_at", "title", "project", "turns", "failures")),
    "Done": ("retro list", ("updated_at", "title", "project", "source")),
    "Patterns": ("retro patterns", ("sessions", "pattern", "kind", "status")),
}
NO_RETROS = hinted(
    "No retros yet. On the Pending tab, {e} edits a session's draft and {a} saves it as it is."
)


class RetroActions(Protocol):
    def draft(self, session: int) -> Fields: ...

    def save(self, session: int, fields: Fields, *, edited: bool) -> None: ...

    def brief(self, session: int) -> Path: ...

    def request(self, session: int) -> tuple[str, str]: ...

    def ask_agent(self, session: int) -> None: ...

    def stop_asking(self) -> None: ...


class RetrosScreen(TabbedScreen):
    NAME = "retros"
    FILTER = "Filter rows"
    BINDINGS = [
        key("e", "edit", "Edit", "Edit the retro and save it", show=True),
        key("a", "accept", "Save draft", "Save the draft as it is", show=True),
        key("m", "agent", "Ask model", "Have your model write the retro", show=True),
        key("W", "brief", "Brief", "Write a brief for an agent to do the retro", show=True),
    ]

    def __init__(self, actions: RetroActions) -> None:
        self.actions = actions
        self.tables = {name: ResultTable(name, paint=_paint) for name in TABS}
        self.previews = {name: Preview() for name in TABS}
        self.panes = {name: Panes(self.tables[name], self.previews[name]) for name in TABS}
        super().__init__(self.panes)
        self._asked: set[int] = set()  # sessions whose retro a model is writing

    @property
    def row(self) -> Row | None:
        return self.tables[self.tab].row

    def reload(self) -> None:
        host, scope, tab = self.host, self.scope, self.tab
        name, shown = TABS[tab]

        def query() -> tuple[View, Result]:
            view = host.find_view(name)
            return view, view.run(host.settings, {"limit": MOST_ROWS}, scope)

        def show(found: tuple[View, Result]) -> None:
            view, result = found
            columns = {column.key: column._replace(shown=True) for column in view.columns}
            result = replace(result, columns=[columns[part] for part in shown])
            empty = self.empty_notice(NO_RETROS if tab == "Done" else view.empty)
            self.tables[tab].show_result(result, empty, self.filter, opens=view.opens)

        self.fetch(self.tables[tab], query, show)

    def on_unmount(self) -> None:
        self.actions.stop_asking()

    def filter_changed(self) -> None:
        self.tables[self.tab].narrow(self.filter)

    def selection(self) -> str | None:
        row = self.row or {}
        if self.tab == "Done":
            return "\n".join(f"{name}: {row[name]}" for name in FIELDS if row.get(name))
        return row.get("proposal") or row.get("session")

    def on_table_opened(self) -> None:
        self.open_link(self.tables[self.tab].link)

    def on_table_highlighted(self, event: Table.Highlighted) -> None:
        tab = next(name for name, table in self.tables.items() if table is event.control)
        row, preview = self.tables[tab].row, self.previews[tab]
        self.panes[tab].list_alone(row is None)
        self.refresh_bindings()
        if row and tab == "Pending":
            self.fetch(
                preview,
                lambda: self.actions.draft(row["_key"]),
                lambda draft: preview.show("Draft", *_pending(row), *_fields(draft), subject=row["_key"]),
            )
        elif row and tab == "Done":
            preview.show(f"Retro {row['id']}", *_done(row), *_fields(row))
        elif row:
            preview.show(row["kind"].capitalize(), *_pattern(row), subject=row["pattern"])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("edit", "accept", "agent", "brief"):
            offered = self.tab == "Pending" or (self.tab == "Done" and action != "accept")
            return bool(offered and self.row and self.row["session"])
        return super().check_action(action, parameters)

    def action_accept(self) -> None:
        if row := self.row:
            self.perform(
                lambda: self.actions.save(row["_key"], self.actions.draft(row["_key"]), edited=False),
                lambda _: self._saved(f"Saved the draft for {_name(row)}."),
            )

    def action_edit(self) -> None:
        if (row := self.row) and self.tab == "Done":
            self._edit(row, row, row)
        elif row:
            self._with(lambda: self.actions.draft(row["_key"]), lambda draft: self._edit(row, draft, draft))

    def _edit(self, row: Row, start: Fields, fields: Fields, problem: str = "") -> None:
        """What cannot be saved comes back in the form, so that nothing typed is lost."""

        def save(typed: dict[str, str]) -> str:
            edited = typed != as_shown(start)
            try:
                if edited or start is not row:
                    self.actions.save(row["_key"], typed if edited else start, edited=edited)
            except Exception as error:
                return explain(error)
            return ""

        def saved(typed: dict[str, str], problem: str) -> None:
            if problem:
                self._edit(row, start, typed, problem)
            else:
                self._saved(f"Saved the retro of {_name(row)}.")

        def answered(typed: dict[str, str] | None) -> None:
            if typed is not None:
                self.perform(lambda: save(typed), lambda problem: saved(typed, problem))

        self.app.push_screen(RetroEditor(f"Retro of {_name(row)}", fields, problem), answered)

    def action_brief(self) -> None:
        if row := self.row:
            self.perform(
                lambda: self.actions.brief(row["_key"]),
                lambda path: self.tell(f"Wrote {path}. Have an agent follow it."),
            )

    def action_agent(self) -> None:
        if (row := self.row) and row["_key"] in self._asked:
            self.tell("A model is already writing this retro.")
        elif row:
            self._with(lambda: self.actions.request(row["_key"]), lambda made: self._offer(row, *made))

    def _offer(self, row: Row, who: str, digest: str) -> None:
        def write() -> None:
            try:
                self.actions.ask_agent(row["_key"])
            finally:
                self._asked.discard(row["_key"])

        def ask() -> None:
            self._asked.add(row["_key"])
            self.tell(f"Asking {who}. That can take a minute.")
            self.perform(write, lambda _: self._saved(f"The retro of {_name(row)} is on the Done tab."))

        told = (
            f"This sends the redacted digest below ({formats.count(len(digest), 'character')}) to {who}, "
            "at your own cost. The model can run and change nothing.\n\n"
        )
        command = f"ax retro brief --session {shlex.quote(formats.short_id(row['session']))} --with-agent"
        message = plain(told) + plain(digest, MUTED)
        self.confirm(Confirm("Have your model write this retro?", message, command=command, verb="Send"), ask)

    def _saved(self, message: str) -> None:
        self.tell(message)
        self.host.rescan()  # a new retro may make a proposal

    def _with(self, query: Callable[[], T], then: Callable[[T], object]) -> None:
        """Fetch what a dialog shows. A key pressed twice opens it once."""
        self.fetch(None, query, lambda value: self.is_active and then(value), lane="dialog")


def _name(row: Row) -> str:
    title = plain(row["title"] or formats.short_id(row["session"]))
    return f"“{title.truncate(50, ellipsis=True).plain}”"


def _paint(column: Column, row: Row, text: str) -> Text:
    if column.key == "source":
        return WRITERS.get(text, text)
    if column.key == "failures":
        return plain(text, BAD if row["failures"] else MUTED)
    return text


def _fields(fields: Fields) -> Iterator[Text]:
    for name in FIELDS:
        text = fields[name]
        yield heading(name.capitalize())
        yield prose(text) if text else plain("-", MUTED)


def _pending(row: Row) -> Iterator[Text]:
    yield plain(row["title"] or "Untitled", "bold")
    ended = f"{'Ended' if row['reason'] == 'ended' else 'Last active'} {formats.moment(row['ended_at'])}"
    yield plain(joined([row["project"], row["model"]]), MUTED)
    yield plain(ended, MUTED)


def _done(row: Row) -> Iterator[Text]:
    yield plain(row["title"] or "Untitled", "bold")
    yield plain(joined([row["project"], f"written by {WRITERS.get(row['source'], row['source'])}"]), MUTED)
    yield plain(f"Saved {formats.moment(row['updated_at'])}", MUTED)


def _pattern(row: Row) -> Iterator[Text]:
    yield plain(prose(row["pattern"]), "bold")
    seen = f"{formats.count(row['count'], 'time')} in {formats.count(row['sessions'], 'session')}"
    yield plain(f"{seen}\nLast seen {formats.moment(row['at'])}", MUTED)
    if row["example"]:
        yield from (heading("For example"), prose(row["example"]))
    if row["proposal"]:
        yield from (heading("Proposal", f"{row['proposal']}, {row['status']}"), prose(row["proposal_title"]))
    else:
        yield from (heading("Proposal"), "No proposal cites it.")
    yield plain(f"\nenter opens {'the proposal' if row['proposal'] else 'the latest case'}.", MUTED)

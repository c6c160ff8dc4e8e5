"""What the transcript and the trace share: entries to read, search and unfold, below a few facts."""

import re
from typing import Protocol

from textual.app import ComposeResult
from textual.widgets import Static

from models.evidence import Call, Session
from models.views.registry import Link
from models.views.transcript import calls_named
from screens.base import AxScreen
from screens.sessions import RESUME, Resumer, copy_resume
from widgets.entries import Entry
from widgets.transcript import TranscriptView

MOST_OUTPUT = 500_000  # characters of one call's output that are shown


class ReaderActions(Resumer, Protocol):
    def whole_output(self, call: Call) -> str | None:
        """From the transcript file, while it exists."""


class ReaderScreen(AxScreen):
    SCOPED = False
    BINDINGS = [RESUME]
    DEFAULT_CSS = """
    ReaderScreen #facts { min-height: 1; padding: 0 2; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def __init__(self, link: Link, actions: ReaderActions) -> None:
        super().__init__()
        self.link, self.actions = link, actions
        self.view, self.facts = TranscriptView(), Static(id="facts")
        self.session: Session | None = None
        self.entries: list[Entry] = []
        self._outputs: dict[str, str] = {}  # read whole, by entry

    def body(self) -> ComposeResult:
        yield self.facts
        yield self.view

    def show_entries(self, entries: list[Entry]) -> None:
        self.entries, whole = entries, self._outputs
        self.view.show([e._replace(output=whole[e.key]) if e.key in whole else e for e in entries])

    def pattern(self) -> re.Pattern[str] | None:
        return re.compile(re.escape(self.filter), re.IGNORECASE) if self.filter else None

    def filter_changed(self) -> None:
        self.view.find(self.pattern())

    def selection(self) -> str | None:
        entry = self.view.selected
        return entry.text or entry.output if entry else None

    def on_transcript_view_unfolded(self, event: TranscriptView.Unfolded) -> None:
        entry = event.entry

        def query() -> str | None:
            call = calls_named([entry.key]).get(entry.key)
            if call is None or call.feedback or (call.reply_bytes or 0) <= len(entry.output.encode()):
                return None
            return self.actions.whole_output(call)

        def show(output: str | None) -> None:
            if output:
                rest = len(output) - MOST_OUTPUT
                more = f"\n… {rest:,} more characters" if rest > 0 else ""
                self._outputs[entry.key] = output[:MOST_OUTPUT] + more
                self.show_entries(self.entries)

        if entry.kind == "call" and entry.output and entry.key not in self._outputs:
            self.fetch(None, query, show)

    def action_resume(self) -> None:
        if self.session:
            copy_resume(self, self.actions, self.session)

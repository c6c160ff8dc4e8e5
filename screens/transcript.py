"""One session, from its first prompt to its last reply."""

import re
from typing import Protocol

from textual.app import ComposeResult
from textual.widgets import Static

from models import formats, search
from models.evidence import Call, Session
from models.views import transcript as queries
from models.views.registry import Link
from models.views.transcript import Transcript
from screens import session_text
from screens.base import AxScreen
from screens.sessions import RESUME, Resumer, copy_resume
from screens.transcript_entries import entries_of
from widgets.entries import Entry
from widgets.styled import GOOD, MUTED, joined, plain
from widgets.transcript import TranscriptView

MOST_OUTPUT = 500_000  # characters of one call's output that are shown


class TranscriptActions(Resumer, Protocol):
    def whole_output(self, call: Call) -> str | None:
        """From the transcript file, while it exists."""


class TranscriptScreen(AxScreen):
    """Its Link gives `id`, and perhaps `seq` to open at and `find` to search for."""

    NAME = "transcript"
    FILTER = "Find in this transcript"
    SCOPED = False
    BINDINGS = [RESUME]
    DEFAULT_CSS = """
    TranscriptScreen #facts { height: 1; padding: 0 2; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def __init__(self, link: Link, actions: TranscriptActions) -> None:
        super().__init__()
        self.link, self.actions = link, actions
        self.view, self._facts = TranscriptView(), Static(id="facts")
        self.session: Session | None = None
        self._version: object = None
        self._entries: list[Entry] = []
        self._outputs: dict[str, str] = {}  # read whole, by entry
        self.start_filter(link.args.get("find", ""))

    def body(self) -> ComposeResult:
        yield self._facts
        yield self.view

    def reload(self) -> None:
        name = self.session.id if self.session else self.link.args["id"]
        shown = self._version if self.view.notice is None else None

        def query() -> tuple[object, Transcript, list[Entry]] | None:
            session = queries.session_named(name)
            if (version := queries.version_of(session)) == shown:
                return None
            transcript = queries.transcript(session)
            return version, transcript, entries_of(transcript)

        self.fetch(self.view, query, lambda found: self._show(*found) if found else None)

    def _show(self, version: object, transcript: Transcript, entries: list[Entry]) -> None:
        first = not self._entries
        self._version, self.session, self._entries = version, transcript.session, entries
        self._describe(transcript)
        if not entries:
            self.view.say("This session has no messages of its own.")
            return
        self._show_entries()
        if first:
            self.call_after_refresh(self._go_to_start, transcript.running)

    def _show_entries(self) -> None:
        whole = self._outputs
        self.view.show([e._replace(output=whole[e.key]) if e.key in whole else e for e in self._entries])

    def _go_to_start(self, running: bool) -> None:
        self.view.find(self._pattern(), jump=False)
        if (seq := self.link.args.get("seq")) is not None:
            later = (place for place, entry in enumerate(self._entries) if entry.seq >= seq)
            self.view.go_to(next(later, len(self._entries) - 1), unfold=True)
        elif running:
            self.view.action_bottom()

    def _describe(self, transcript: Transcript) -> None:
        session = transcript.session
        parent = plain(session_text.title(transcript.parent) if transcript.parent else "")
        self.view.set_title(joined([parent.truncate(30, ellipsis=True), session_text.title(session)], " › "))
        facts = [session.project, formats.moment(session.started_at), session_text.span(session)]
        facts += [
            session_text.cost(session),
            session.model,
            session.branch,
            formats.short_id(session.native_id),
        ]
        running = plain("● running", GOOD) if transcript.running else None
        self._facts.update(joined([running, plain(joined(facts), MUTED)]))

    def _pattern(self) -> re.Pattern[str] | None:
        if not self.filter:
            return None
        # The search that led here matched stems; what is typed here is found as it stands.
        if self.filter == self.link.args.get("find"):
            return search.pattern(search.terms(self.filter))
        return re.compile(re.escape(self.filter), re.IGNORECASE)

    def filter_changed(self) -> None:
        self.view.find(self._pattern())

    def action_back(self) -> None:
        """A search that came from the list is left with the screen, not before it."""
        if self.filter and self.filter == self.link.args.get("find") and not self.maximized:
            self.app.pop_screen()
        else:
            super().action_back()

    def minute_passed(self) -> None:
        self.outdate()  # a session may no longer be running

    def selection(self) -> str | None:
        entry = self.view.selected
        return entry.text or entry.output if entry else None

    def on_transcript_view_entered(self, event: TranscriptView.Entered) -> None:
        self.open_link(Link("transcript", {"id": event.session}))

    def on_transcript_view_unfolded(self, event: TranscriptView.Unfolded) -> None:
        entry = event.entry

        def query() -> str | None:
            call = queries.call_named(entry.key)
            if call is None or call.feedback or (call.reply_bytes or 0) <= len(entry.output.encode()):
                return None
            return self.actions.whole_output(call)

        def show(output: str | None) -> None:
            if output:
                rest = len(output) - MOST_OUTPUT
                self._outputs[entry.key] = output[:MOST_OUTPUT] + (
                    f"\n… {rest:,} more characters" if rest > 0 else ""
                )
                self._show_entries()

        if entry.kind == "call" and entry.output and entry.key not in self._outputs:
            self.fetch(None, query, show)

    def action_resume(self) -> None:
        if self.session:
            copy_resume(self, self.actions, self.session)

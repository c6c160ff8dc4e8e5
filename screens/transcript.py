"""One session, from its first prompt to its last reply."""

import re

from models import formats, search
from models.views import transcript as queries
from models.views.registry import Link
from models.views.transcript import Transcript
from screens import session_text
from screens.reader import ReaderActions, ReaderScreen
from screens.transcript_entries import Made, entries_of
from widgets.entries import Entry
from widgets.styled import GOOD, MUTED, joined, plain
from widgets.transcript import TranscriptView


class TranscriptScreen(ReaderScreen):
    """Its Link gives `id`, and perhaps `seq` to open at and `find` to search for."""

    NAME = "transcript"
    FILTER = "Find in this transcript"

    def __init__(self, link: Link, actions: ReaderActions) -> None:
        super().__init__(link, actions)
        self._version: object = None
        self._read: queries.Read = {}
        self._made: Made = {}
        self.start_filter(link.args.get("find", ""))

    def reload(self) -> None:
        name = self.session.id if self.session else self.link.args["id"]
        shown = self._version if self.view.notice is None else None

        def query() -> tuple[object, Transcript, list[Entry]] | None:
            session = queries.session_named(name)
            if (version := queries.version_of(session)) == shown:
                return None
            transcript = queries.transcript(session, self._read)
            self._read = transcript.records
            return version, transcript, entries_of(transcript, self._made)

        self.fetch(self.view, query, lambda found: self._show(*found) if found else None)

    def _show(self, version: object, transcript: Transcript, entries: list[Entry]) -> None:
        first = not self.entries
        self._version, self.session = version, transcript.session
        self._describe(transcript)
        if not entries:
            self.view.say("This session has no messages of its own.")
            return
        self.show_entries(entries)
        if first:
            self.call_after_refresh(self._go_to_start, transcript.running)

    def _go_to_start(self, running: bool) -> None:
        self.view.find(self.pattern(), jump=False)
        if (seq := self.link.args.get("seq")) is not None:
            later = (place for place, entry in enumerate(self.entries) if entry.seq >= seq)
            self.view.go_to(next(later, len(self.entries) - 1), unfold=True)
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
        self.facts.update(joined([running, plain(joined(facts), MUTED)]))

    def pattern(self) -> re.Pattern[str] | None:
        # The search that led here matched stems; what is typed here is found as it stands.
        if self.filter and self.filter == self.link.args.get("find"):
            return search.pattern(search.terms(self.filter))
        return super().pattern()

    def action_back(self) -> None:
        """A search that came from the list is left with the screen, not before it."""
        if self.filter and self.filter == self.link.args.get("find") and not self.maximized:
            self.app.pop_screen()
        else:
            super().action_back()

    def minute_passed(self) -> None:
        self.outdate()  # a session may no longer be running

    def on_transcript_view_entered(self, event: TranscriptView.Entered) -> None:
        self.open_link(Link("transcript", {"id": event.entry.session}))

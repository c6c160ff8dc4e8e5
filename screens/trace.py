"""One call in full, and the way from a failure to its fix."""

from collections.abc import Iterator
from typing import NamedTuple

from models import formats
from models.evidence import Call, Session
from models.views import trace
from models.views.registry import Link, Result, Row
from models.views.transcript import calls_after, calls_named, session_named
from screens.reader import ReaderScreen
from screens.transcript_entries import call_entry, time_of
from widgets.entries import Entry
from widgets.styled import BAD, GOOD, MUTED, Text, joined, plain, stacked
from widgets.transcript import TranscriptView

LONGEST = 400  # characters of a command in the lines on top
FOLLOWING = 4  # calls shown after a failure with no known fix, since a workaround may be among them
STATUSES = {"error": "failed", "ok": "succeeded"}


class Story(NamedTuple):
    session: Session
    title: str
    facts: list[Text]
    entries: list[Entry]
    unfolded: list[str]  # the call itself comes first


class TraceScreen(ReaderScreen):
    """Its Link gives `action_id`. Enter on a call opens the transcript there."""

    NAME = "trace"
    FILTER = "Find in this trace"

    def reload(self) -> None:
        name = self.link.args["action_id"]
        self.fetch(self.view, lambda: _story(trace.trace(name)), self._show)

    def _show(self, story: Story) -> None:
        if not self.entries:
            self.view.unfolded.update(story.unfolded)
            self.view.cursor = [entry.key for entry in story.entries].index(story.unfolded[0])
        self.session = story.session
        self.facts.update(stacked(story.facts))
        self.view.set_title(story.title)
        self.show_entries(story.entries)

    def on_transcript_view_entered(self, event: TranscriptView.Entered) -> None:
        self.open_link(Link("transcript", {"id": event.entry.session, "seq": event.entry.seq}))


def _story(result: Result) -> Story:
    about, recovery = result.extra["call"], result.extra["recovery"]
    uids = list(dict.fromkeys([about["action_id"], *(row["action_id"] for row in result.rows)]))
    calls = calls_named(uids)
    session = session_named(calls[uids[0]].session_id)
    own, *others = (_step(calls[uid], session) for uid in uids if uid in calls)
    fix = others.pop() if recovery and others else None
    if about["hidden_failure"]:
        own = own._replace(status="error")
    failed = bool(about["error"]) or own.failed
    facts: list[Text] = [
        plain(
            joined([session.project, formats.moment(calls[own.key].at), formats.short_id(session.native_id)]),
            MUTED,
        )
    ]
    if failed:
        facts += _at_a_glance(own, about["error"], fix)
    status, *how = trace.ending(about)
    ending = " · ".join([STATUSES.get(status, status), *how]).replace("_", " ")
    entries = [*_context(result.extra), _rule("call", ending, "bad" if failed else "quiet"), own]
    if others:
        which = "in between" if fix else "that it made"
        entries += [_rule("others", f"{formats.count(len(others), 'call')} {which}", "quiet"), *others]
    elif failed and not fix and (after := calls_after(calls[own.key], FOLLOWING)):
        entries += [_rule("after", "what came next", "quiet"), *(_step(call, session) for call in after)]
    entries += [_rule(note, note, "quiet") for note in result.notes]
    if fix:
        entries += [_rule("fix", trace.worked(recovery), "good"), fix]
    title = "Trace from failure to fix" if fix else "Trace"
    return Story(session, title, facts, entries, [own.key, *([fix.key] if fix else [])])


def _step(call: Call, session: Session) -> Entry:
    return call_entry(call, session.cwd)._replace(
        seq=call.seq, time=time_of(call.at), session=call.session_id
    )


def _rule(name: str, text: str, tone: str) -> Entry:
    return Entry(name, "rule", text[:1].upper() + text[1:], tone)


def _context(extra: Row) -> Iterator[Entry]:
    if instruction := extra["instruction"]:
        yield Entry("instruction", "aside", instruction["text"], "Instruction")
    if task := extra["task"]:
        yield Entry("task", "aside", task["label"] or "", "Task", note=task["status"])


def _at_a_glance(own: Entry, error: str | None, fix: Entry | None) -> Iterator[Text]:
    """It stays in sight, however long the output and the way to the fix are."""

    def line(text: str) -> str:
        return " ".join(text[:LONGEST].split())

    yield plain("✗ ", BAD) + plain(line(f"{own.label} {own.text}"), "bold")
    if error:
        yield plain(f"  {line(error)}", BAD)
    if fix:
        yield plain("✓ ", GOOD) + plain(line(f"{fix.label} {fix.text}"), "bold")
    else:
        yield plain(f"  {trace.NOT_RECOVERED}", MUTED)

"""The findings of the overview. Each function gives those of one kind, as sentences with their sample."""

from collections import defaultdict
from collections.abc import Iterator
from math import sqrt
from typing import Any, NamedTuple

from peewee import Case, fn

from models import clock, formats
from models.calls import FAILED, CallFact, Task
from models.evidence import Event, Session
from models.formats import count
from models.messages import ReactionEvent, SessionHealth
from models.store import evidence
from models.views.insights import parts
from models.views.insights.failures import unverified
from models.views.registry import Link
from models.views.scope import Scope

FEWEST = 2  # sessions, for a pattern; errors, for a hook
QUOTED = 100
HOOK = 60
REREAD_WINDOW = 10 * clock.MINUTE
FEWEST_REREADS = 3
FEWEST_FOR_TREND = 8  # sessions examined; half as many must be hit


class Finding(NamedTuple):
    kind: str
    finding: str
    times: int
    sessions: int
    examined: int  # sessions
    last_seen: int | None
    link: Link
    weight: float  # of one session hit, against a recurring failure's
    trend: str | None = None  # rising, falling or unclear


def _quoted(text: str) -> str:
    line = " ".join(text.split()).rstrip(".")
    return formats.clip(line, QUOTED)


def _share(hit: int, examined: int) -> str:
    return f"{hit:,} of {count(examined, 'session')}"


class _Failure(NamedTuple):
    command: str | None
    tool: str
    cause: str
    at: int | None
    error: str | None
    refused: bool
    session: int


def recurring_failures(scope: Scope) -> Iterator[Finding]:
    """The same command with the same error in several sessions."""
    fact = CallFact
    query = fact.select(
        fact.command,
        fact.tool,
        fact.cause,
        fact.at,
        fact.error_line,
        fact.status == "blocked",
        Session.root_id,
    )
    # A check that reports faults is at work, a decline is a choice, and the harness itself sends an agent
    # back to read a file before editing it.
    ordinary = (fact.outcome == "expected_feedback") | (fn.coalesce(fact.refused_by, "") == "user")
    query = parts.with_session(query, fact, scope).where(
        FAILED & ~ordinary & ~fact.cause.contains("not been read")
    )
    groups = defaultdict(list)
    for failure in map(_Failure._make, evidence.execute(query)):
        groups[failure.command or failure.tool, failure.cause].append(failure)
    working = parts.health(scope, Session.root_id, Session.project).where(SessionHealth.calls > 0)
    projects = dict(evidence.execute(working.order_by(Session.started_at, Session.id)).fetchall())
    timelines: dict[frozenset[Any], list[int]] = {}
    for (name, cause), failures in groups.items():
        hit = {failure.session for failure in failures} & projects.keys()
        if len(hit) < FEWEST:
            continue
        places = frozenset(projects[session] for session in hit)
        if places not in timelines:
            timelines[places] = [session for session, project in projects.items() if project in places]
        examined = timelines[places]
        trend, course = _trend([session in hit for session in examined])
        last = max(failures, key=lambda failure: (failure.at or 0, failure.error or ""))
        where = next(iter(places)) if len(places) == 1 else count(len(places), "project")
        sentence = (
            f"`{name}` {'was refused' if last.refused else 'failed'} in {_share(len(hit), len(examined))}"
            f"{f' in {where}' if where else ''}, {count(len(failures), 'time')}: "
            f"“{_quoted(last.error or cause)}”"
        )
        filters = {"command" if last.command else "tool": name, "cause": cause, "failed": True, "order": "at"}
        weight = {"rising": 1.5, "falling": 0.5}.get(trend or "", 1)
        yield Finding(
            "recurring_failure", f"{sentence}.{course}", len(failures), len(hit), len(examined), last.at,
            Link("calls", filters), weight, trend,
        )  # fmt: skip


def _trend(hits: list[bool]) -> tuple[str | None, str]:
    """The later half of the sessions against the earlier. A trend must pass two standard errors."""
    if len(hits) < FEWEST_FOR_TREND or sum(hits) < FEWEST_FOR_TREND // 2:
        return None, ""
    half = len(hits) // 2
    before, after = sum(hits[-2 * half : -half]), sum(hits[-half:])
    rate = (before + after) / (2 * half)
    trend = "unclear"
    if abs(after - before) - 1 > 2 * sqrt(2 * half * rate * (1 - rate)):
        trend = "rising" if after > before else "falling"
    opening = "No clear trend" if trend == "unclear" else trend.capitalize()
    return trend, f" {opening}: {after:,} of the latest {half:,}, {before:,} of the {half:,} before."


def _tally(table: Any, scope: Scope, hit: Any, *more: Any) -> Any:
    """A query for: rows hit, their sessions, all sessions, the last hit's time, all rows, and `more`."""
    query = table.select(
        fn.count(Case(None, [(hit, 1)])),
        fn.count(Case(None, [(hit, Session.root_id)]).distinct()),
        parts.session_count(),
        fn.max(Case(None, [(hit, table.at)])),
        fn.count(),
        *more,
    )
    return parts.with_session(query, table, scope)


def rereads(scope: Scope) -> Iterator[Finding]:
    again = CallFact.repeat_gap <= REREAD_WINDOW
    query = _tally(CallFact, scope, again, fn.total(Case(None, [(again, CallFact.reply_bytes)])))
    times, hit, examined, last, reads, size = query.where(CallFact.kind == "fs_read").scalar(as_tuple=True)
    if times >= max(FEWEST_REREADS, reads / 100):
        sentence = (
            f"{times:,} of {reads:,} reads and searches repeated one from the 10 minutes before, with "
            f"nothing changed, in {_share(hit, examined)}. They added {formats.size(size)} to the context."
        )
        link = Link("report repeats", {"kind": "fs_read", "order": "repeated_bytes"})
        yield Finding("rereads", sentence, times, hit, examined, last, link, 0.3)


def overstated_tasks(scope: Scope) -> Iterator[Finding]:
    query = _tally(Task, scope, Task.overstated).where(Task.declared == "completed")
    times, hit, examined, last, tasks = query.scalar(as_tuple=True)
    if times:
        sentence = (
            f"{times:,} of {count(tasks, 'completed plan item')} had an error that was never recovered, "
            f"in {_share(hit, examined)} with such items."
        )
        link = Link("report tasks", {"overstated_only": True})
        yield Finding("overstated_tasks", sentence, times, hit, examined, last, link, 0.4)


def broken_hooks(scope: Scope) -> Iterator[Finding]:
    broke = Event.status.in_(["error", "timeout"])
    hooks = (Event.kind == "hook") & Event.status.is_null(False)
    name = fn.coalesce(Event.name, "")
    query = _tally(Event, scope, broke, name).where(hooks).group_by(name).having(fn.sum(broke) >= FEWEST)
    for times, hit, examined, last, fires, command in query.tuples():
        latest = parts.with_session(Event.select(Event.text, Session.native_id, Event.seq), Event, scope)
        latest = latest.where(hooks & broke & (name == command)).order_by(Event.at.desc(), Event.uid)
        # Hooks often share a long preamble, and differ at the end.
        cut_command = command if len(command) <= HOOK else "…" + command[1 - HOOK :]
        text, session, seq = latest.limit(1).scalar(as_tuple=True)
        sentence = (
            f"{f'The hook `{cut_command}`' if command else 'An unnamed hook'} broke in {times:,} of "
            f"{fires:,} recorded runs, in {_share(hit, examined)}{f': “{_quoted(text)}”' if text else ''}."
        )
        link = Link("transcript", {"id": session, "seq": seq})
        # A hook that fails lets the work go on, so nothing else will bring it to light.
        yield Finding("broken_hook", sentence, times, hit, examined, last, link, 1 + 3 * times / fires)


def _health_tally(scope: Scope, hit: Any, at: Any, *sums: Any) -> Any:
    """A query for: sessions hit, all sessions, the last hit's time, and `sums` over those hit."""
    return parts.health(
        scope,
        fn.count(Case(None, [(hit, Session.root_id)]).distinct()),
        parts.session_count(),
        fn.max(Case(None, [(hit, at)])),
        *(fn.sum(Case(None, [(hit, field)])) for field in sums),
    )


def unverified_edits(scope: Scope) -> Iterator[Finding]:
    h = SessionHealth
    query = _health_tally(scope, unverified(), h.last_edit_at, h.unverified_edits).where(h.edits > 0)
    hit, examined, last, edits = query.scalar(as_tuple=True)
    if hit:
        sentence = (
            f"{_share(hit, examined)} that changed code ran no test, type check, linter or build after "
            f"the last change, which left {count(edits, 'edit')} unchecked."
        )
        link = Link("insights verification-gaps")
        yield Finding("unverified_edits", sentence, edits, hit, examined, last, link, 0.4)


def cache_misses(scope: Scope) -> Iterator[Finding]:
    h = SessionHealth
    sums = (h.cache_misses, h.paused_misses, h.missed_tokens)
    query = _health_tally(scope, h.cache_misses > 0, Session.ended_at, *sums).where(h.read_ratio > 0)
    hit, examined, last, misses, paused, tokens = query.scalar(as_tuple=True)
    if hit:
        sentence = (
            f"The prompt cache missed {count(misses, 'time')} in {_share(hit, examined)}, so "
            f"{formats.short(tokens)} tokens were sent again uncached."
        )
        if paused:
            sentence += f" A pause of 5 minutes or more came before {paused:,} of them."
        link = Link("insights cache-health", {"missed_only": True})
        yield Finding("cache_misses", sentence, misses, hit, examined, last, link, 0.3)


def repeated_directions(scope: Scope) -> Iterator[Finding]:
    e = ReactionEvent
    query = e.select(e.direction, fn.count(), parts.session_count(), fn.max(e.at))
    query = parts.with_session(query, e, scope).where(e.target == "environment_setup").group_by(e.direction)
    examined = Session.select(parts.session_count()).where(scope.active() & (Session.prompts > 0)).scalar()
    for direction, times, hit, last in query.having(parts.session_count() >= FEWEST).tuples():
        sentence = f"You told an agent to {direction} in {_share(hit, examined)}, {count(times, 'time')}."
        link = Link("insights reaction-events", {"direction": direction})
        yield Finding("repeated_direction", sentence, times, hit, examined, last, link, 1.5)


FINDERS = (
    recurring_failures, broken_hooks, repeated_directions, rereads, overstated_tasks, unverified_edits,
    cache_misses,
)  # fmt: skip

"""A stored session as the plain entries that the transcript widget shows."""

import json
from datetime import date
from functools import lru_cache
from typing import Any

from models import clock, formats
from models.evidence import Call, Event, Session, Turn
from models.views.transcript import Stamp, Transcript
from screens.session_text import cost, short_path, title
from widgets.entries import Entry

SLOW_MS = 1000  # a quicker call's duration is not worth the room
BOXES = {"completed": "[x]", "in_progress": "[>]"}


Made = dict[Stamp, tuple[Entry, date | None]]


def entries_of(transcript: Transcript, made: Made) -> list[Entry]:
    """`made` keeps each record's entry and day from one reading to the next."""
    subagents = {child.id: child for child in transcript.subagents}
    spawned = {child.spawned_by: child.id for child in transcript.subagents if child.spawned_by}
    unlinked = dict(subagents)
    entries: list[Entry] = []
    if origin := transcript.origin:
        entries.append(Entry("origin", "aside", title(origin), "Continues from", session=origin.id))
    day = transcript.session.started_at and clock.local(transcript.session.started_at).date()
    told = _told_by_children([record for record in transcript.records.values() if isinstance(record, Call)])
    for stamp, record in transcript.records.items():
        if stamp not in made:
            made[stamp] = _entry(record, transcript.session.cwd)
        entry, its_day = made[stamp]
        if entry.key in told:
            continue
        if isinstance(record, Call):
            if child := subagents.get(record.child_id or spawned.get(record.native_id or "", 0)):
                unlinked.pop(child.id, None)
                entry = entry._replace(note=_work_of(child), session=child.id)
            if record.parent_uid is not None and record.parent_uid not in told:
                entry = entry._replace(nested=True)
        if its_day and day and its_day > day:
            day = its_day
            entries.append(Entry(f"day {day}", "rule", f"{day:%A %Y-%m-%d}", "quiet", seq=entry.seq - 1))
        entries.append(entry)
    for child_session in unlinked.values():
        note, id = _work_of(child_session), child_session.id
        entries.append(
            Entry(f"subagent {id}", "call", title(child_session), "Subagent", note=note, session=id)
        )
    return entries


def time_of(at: int | None) -> str:
    return "" if at is None else _minute(at // clock.MINUTE)[0]


@lru_cache(16)
def _minute(minute: int) -> tuple[str, date]:
    moment = clock.local(minute * clock.MINUTE)
    return f"{moment:%H:%M}", moment.date()


def _entry(record: Turn | Call | Event, cwd: str | None) -> tuple[Entry, date | None]:
    if isinstance(record, Call):
        entry = call_entry(record, cwd)
    else:
        entry = _turn(record) if isinstance(record, Turn) else _event(record)
    time, day = ("", None) if record.at is None else _minute(record.at // clock.MINUTE)
    return entry._replace(seq=record.seq, time=time), day


def _told_by_children(calls: list[Call]) -> set[str]:
    """Scripts that add nothing for a reader: the calls they made show the output, and any failure."""
    children = [call for call in calls if call.parent_uid]
    answered = {call.parent_uid for call in children if call.output is not None}
    failed = {call.parent_uid for call in children if call.status in ("error", "blocked")}
    return {
        call.uid for call in calls if call.uid in answered and (call.status == "ok" or call.uid in failed)
    }


def _turn(turn: Turn) -> Entry:
    if turn.kind in ("prompt", "brief"):
        return Entry(turn.uid, "prompt", turn.text, "Brief" if turn.kind == "brief" else "")
    if turn.kind == "assistant":
        return Entry(turn.uid, "reply", turn.text)
    return Entry(turn.uid, "aside", turn.text, "context" if turn.kind == "context" else "notice")


def call_entry(call: Call, cwd: str | None) -> Entry:
    arguments = {name: value for name, value in call.input.items() if value != call.target}
    spelled = "\n".join(f"{name}: {_spelled(value)}" for name, value in arguments.items())
    target = short_path(call.target or "", cwd)
    if call.action == "subagent":
        target = ": ".join(filter(None, [target, call.description]))
    said = f"The user said: {call.feedback}" if call.feedback else None
    return Entry(
        call.uid,
        "call",
        call.command or target or call.description or spelled,
        call.tool,
        status=call.status,
        note=_outcome(call),
        arguments=spelled if (call.command or target or call.description) and not call.diff else "",
        output=said or call.output or "",
        diff=call.diff or "",
    )


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _outcome(call: Call) -> str:
    words = {
        "error": f"exit {call.exit_code}" if call.exit_code else "failed",
        "blocked": "declined" if call.refused_by == "user" else "blocked",
        "cancelled": "cancelled",
        "started": "no result",
    }
    took = formats.duration(ms) if (ms := call.duration_ms or 0) >= SLOW_MS else None
    return " · ".join(filter(None, [words.get(call.status), took]))


def _work_of(child: Session) -> str:
    return f"{formats.count(child.tool_calls, 'call')} · {cost(child)}"


def _event(event: Event) -> Entry:
    if event.kind == "compaction":
        tokens = event.data.get("tokens_before")
        size = f" at {formats.short(tokens)} tokens" if isinstance(tokens, int) else ""
        return Entry(
            event.uid, "rule", f"Context compacted{size}" + (f" ({event.name})" if event.name else "")
        )
    if event.kind == "interrupt":
        return Entry(event.uid, "rule", "Interrupted by the user")
    if event.kind == "plan":
        items = event.data.get("items") or []
        done = sum(item.get("status") == "completed" for item in items)
        steps = "\n".join(f"{BOXES.get(item.get('status'), '[ ]')} {item.get('text')}" for item in items)
        text = f"{done} of {len(items)} done" if items else event.text or event.data.get("text") or ""
        return Entry(event.uid, "aside", text, "plan", output=steps)
    if event.kind == "hook":
        status, note = "blocked" if event.status == "blocked" else "error", event.status or ""
        return Entry(
            event.uid, "aside", event.name or "", "hook", status=status, note=note, output=event.text or ""
        )
    return Entry(event.uid, "aside", event.text or "", "API error", status="error")

"""A stored session as the plain entries that the transcript widget shows."""

import json
from typing import Any

from models import clock, formats
from models.evidence import Call, Event, Session, Turn
from models.views.transcript import Transcript
from screens.session_text import cost, short_path, title
from widgets.entries import Entry

SLOW_MS = 1000  # a quicker call's duration is not worth the room
BOXES = {"completed": "[x]", "in_progress": "[>]"}


def entries_of(transcript: Transcript) -> list[Entry]:
    subagents = {child.id: child for child in transcript.subagents}
    spawned = {child.spawned_by: child.id for child in transcript.subagents if child.spawned_by}
    unlinked = dict(subagents)
    entries: list[Entry] = []
    if origin := transcript.origin:
        entries.append(Entry("origin", "aside", title(origin), "Continues from", session=origin.id))
    day = transcript.session.started_at and clock.local(transcript.session.started_at).date()
    told = _told_by_children([record for record in transcript.records if isinstance(record, Call)])
    for record in transcript.records:
        if record.uid in told:
            continue
        if isinstance(record, Turn):
            entry = _turn(record)
        elif isinstance(record, Call):
            child = record.child_id or spawned.get(record.native_id or "", 0)
            unlinked.pop(child, None)
            entry = _call(record, transcript.session.cwd, subagents.get(child))
            entry = entry._replace(nested=record.parent_uid is not None and record.parent_uid not in told)
        else:
            entry = _event(record)
        moment = None if record.at is None else clock.local(record.at)
        if moment and day and moment.date() > day:
            day = moment.date()
            entries.append(Entry(f"day {day}", "rule", f"{day:%A %Y-%m-%d}", "day", seq=record.seq - 1))
        entries.append(entry._replace(seq=record.seq, time=f"{moment:%H:%M}" if moment else ""))
    for child_session in unlinked.values():
        note, id = _work_of(child_session), child_session.id
        entries.append(
            Entry(f"subagent {id}", "call", title(child_session), "Subagent", note=note, session=id)
        )
    return entries


def _told_by_children(calls: list[Call]) -> set[str]:
    """Scripts that add nothing for a reader: the calls they made show the output, and any failure."""
    answered = {call.parent_uid for call in calls if call.output is not None}
    failed = {call.parent_uid for call in calls if call.status in ("error", "blocked")}
    return {
        call.uid for call in calls if call.uid in answered and (call.status == "ok" or call.uid in failed)
    }


def _turn(turn: Turn) -> Entry:
    if turn.kind in ("prompt", "brief"):
        return Entry(turn.uid, "prompt", turn.text, "Brief" if turn.kind == "brief" else "")
    if turn.kind == "assistant":
        return Entry(turn.uid, "reply", turn.text)
    return Entry(turn.uid, "aside", turn.text, "context" if turn.kind == "context" else "notice")


def _call(call: Call, cwd: str | None, child: Session | None) -> Entry:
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
        note=_work_of(child) if child else _outcome(call),
        arguments=spelled if (call.command or target or call.description) and not call.diff else "",
        output=said or call.output or "",
        diff=call.diff or "",
        session=child.id if child else None,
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

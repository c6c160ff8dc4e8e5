"""A stored session as a sanitised document."""

import json
from collections import Counter
from datetime import UTC
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ax_tui.share import document
from ax_tui.share.document import Counts, Document, Facts, Usage
from ingest.redact import MASK, outgoing
from models import clock, formats
from models.evidence import Call, Event, Session, Turn
from models.lookup import with_subagents
from models.store import among
from models.views.sessions.show import changed_files, commits_of
from models.views.transcript import Transcript, transcript

Json = dict[str, Any]

AT_INGEST = "masked_at_ingest"
BOXES = {"completed": "[x]", "in_progress": "[>]"}
CAUTION = "Patterns cannot recognise proprietary code or an unusual secret"


def export(session: Session, home: Path, *, subagent_turns: bool = True) -> Document:
    below = among(Session.id, with_subagents(session)) & (Session.id != session.id)
    subagents = Session.select().where(below).order_by(Session.started_at, Session.native_id)
    data = _thread(session, with_turns=True)
    data["subagents"] = [_thread(subagent, subagent_turns) for subagent in subagents]
    counts = Counter({AT_INGEST: json.dumps(data).count(MASK)})
    data = outgoing(data, home, counts)
    return Document(
        schema_version=document.VERSION,
        exported_at=clock.local(clock.now()).astimezone(UTC),
        ax_version=version("ax-tui"),
        redactions=dict(sorted((+counts).items())),
        **data,
    )


def redactions_in_words(redactions: dict[str, int]) -> str:
    def told(rule: str, count: int) -> str:
        if rule == AT_INGEST:
            return f"{formats.count(count, 'secret')} masked when first read"
        return formats.count(count, "home path" if rule == "home" else rule.replace("_", " "))

    return ", ".join(told(*pair) for pair in redactions.items()) or "none"


def _thread(session: Session, with_turns: bool) -> Json:
    facts = {name: getattr(session, name) for name in Facts.model_fields}
    facts |= {name: clock.iso(facts[name]) for name in ("started_at", "ended_at")}
    return {
        "session": facts | {"id": session.native_id},
        "counts": {name: getattr(session, name) for name in Counts.model_fields},
        "usage": {name: getattr(session, name) for name in Usage.model_fields},
        "turns": _turns(transcript(session, {})) if with_turns else [],
        "files": changed_files(session),
        "commits": [{key: commit[key] for key in ("sha", "subject")} for commit in commits_of(session)],
    }


def _turns(told: Transcript) -> list[Json]:
    children = {
        key: child.native_id for child in told.subagents for key in (child.id, child.spawned_by) if key
    }
    turns: list[Json] = []
    for record in told.records.values():
        place = {"seq": record.seq, "at": clock.iso(record.at)}
        if isinstance(record, Call):
            if not turns:
                turns.append(place | {"kind": "assistant", "text": "", "calls": []})
            child = children.get(record.child_id or 0) or children.get(record.native_id or "")
            turns[-1]["calls"].append(place | _call(record) | {"subagent": child})
        else:
            said = {"text": record.text} if isinstance(record, Turn) else _event(record)
            turns.append(place | said | {"kind": record.kind, "calls": []})
    return turns


def _call(call: Call) -> Json:
    names = ("tool", "status", "exit_code", "duration_ms", "command", "target", "description")
    return {
        **{name: getattr(call, name) for name in (*names, "output", "diff", "feedback")},
        "arguments": {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in call.input.items()
        },
        "nested": call.parent_uid is not None,
    }


def _event(event: Event) -> Json:
    items = event.data.get("items") or []
    steps = "\n".join(f"{BOXES.get(item.get('status'), '[ ]')} {item.get('text')}" for item in items)
    text = steps or event.text or event.data.get("text") or ""
    return {"name": event.name, "status": event.status, "text": text}

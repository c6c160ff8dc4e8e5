"""`ax trace`: one call in full, and the way from a failure to its fix."""

import json
from typing import Annotated, Any

from models import clock, formats
from models.calls import CallFact, Task, call_status, task_status
from models.evidence import Call, Session, Turn
from models.lookup import by_prefix
from models.views.call_parts import EXAMPLE, cut
from models.views.calls import COLUMNS, described, thin_calls
from models.views.registry import Help, Link, Result, Row, view

SERIES = 200
NOT_RECOVERED = "No later call of its kind worked."
_NEEDED = {"retry": "", "instruction": ", after a new instruction", "session": ", in another session"}


@view(
    "trace",
    "One call in full: its arguments, output, task and instruction. For a failure that was recovered, "
    "the rows lead from it to the call that worked.",
    COLUMNS,
    opens=lambda row: Link("transcript", {"id": row["session"], "seq": row["seq"]}),
)
def trace(action_id: Annotated[str, Help("A call's id, or its start.", positional=True)]) -> Result:
    call = by_prefix(Call, Call.uid, action_id, "call")
    session = Session.get_by_id(call.session_id)
    same_session = CallFact.session_id == call.session_id
    facts = CallFact.select(CallFact, call_status().alias("status_now"))
    fact = facts.where(same_session & (CallFact.uid == call.uid)).dicts().first() or {}
    series = CallFact.uid == call.uid
    if not fact:  # a script: the calls that it made
        series = CallFact.uid.in_(
            Call.select(Call.uid).where((Call.session_id == session.id) & (Call.parent_uid == call.uid))
        )
    rows = _rows(same_session & series)
    recovery = None
    if fact.get("fix_uid"):
        rows, recovery = _recovery(fact, rows)
    prompt = Turn.get_or_none(Turn.uid == fact.get("goal_id", ""))
    extra = {
        "call": _whole(call, session, fact),
        "task": _task(fact),
        "instruction": prompt and {"goal_id": prompt.uid, "at": clock.iso(prompt.at), "text": prompt.text},
        "recovery": recovery,
    }
    cut_short = recovery and recovery["series_cut"]
    notes = [f"Only the first {SERIES - 1} calls and the fix are listed."] if cut_short else []
    return Result(rows, extra=extra, summary=_summary(extra, call.at), notes=notes)


def _rows(condition: Any, limit: int = SERIES) -> list[Row]:
    return described(list(thin_calls().where(condition).order_by(CallFact.position).limit(limit).dicts()))


def _whole(call: Call, session: Session, fact: Row) -> Row:
    derived = ("outcome", "signature", "kind", "via", "channel", "host", "environment", "cause")
    return {
        "action_id": call.uid,
        "session": session.native_id,
        "project": session.project,
        "source": session.source,
        "at": clock.iso(call.at),
        "tool": call.tool,
        "status": fact.get("status_now", call.status),
        **{key: fact.get(key) for key in derived},
        "hidden_failure": bool(fact.get("hidden")),
        "blocked_by": fact.get("refused_by"),
        "feedback": call.feedback,
        "attempt": _attempt(fact) if fact else None,
        "exit_code": call.exit_code,
        "duration_ms": call.duration_ms,
        "reply_bytes": call.reply_bytes,
        "cwd": call.cwd,
        "command": call.command,
        "arguments": call.input,
        "error": fact.get("error_line"),
        "output": call.output,
    }


def _attempt(fact: Row) -> int:
    """One more than the failures of its kind in a row just before it."""
    earlier = CallFact.select(CallFact.failed).where(
        (CallFact.session_id == fact["session_id"])
        & (CallFact.position < fact["position"])
        & (CallFact.signature == fact["signature"])
        & CallFact.outcome.is_null(False)
    )
    return [*earlier.order_by(CallFact.position.desc()).scalars(), False].index(False) + 1


def _task(fact: Row) -> Row | None:
    if not fact.get("task_id"):
        return None
    query = Task.select(
        Task.uid.alias("task_id"), Task.label, Task.source, task_status().alias("status"), Task.declared
    )
    found: Row | None = (
        query.where((Task.session_id == fact["session_id"]) & (Task.uid == fact["task_id"])).dicts().first()
    )
    return found


def _recovery(fact: Row, rows: list[Row]) -> tuple[list[Row], Row | None]:
    its_session = CallFact.session_id == (fact["fix_session_id"] or fact["session_id"])
    fix = CallFact.get_or_none(its_session & (CallFact.uid == fact["fix_uid"]))
    if fix is None:  # its session was forgotten since the last ingest
        return rows, None
    between = None
    if fact["fix_needed"] != "session":
        between = fix.position - fact["position"] - 1
        rows = _rows(its_session & CallFact.position.between(fact["position"], fix.position - 1), SERIES - 1)
    rows += _rows(CallFact.id == fix.id)
    return rows, {
        "action_id": fix.uid,
        "session": rows[-1]["session"],
        "detail": rows[-1]["detail"],
        "needed": fact["fix_needed"],
        "seconds": None if None in (fix.at, fact["at"]) else (fix.at - fact["at"]) / clock.SECOND,
        "calls_between": between,
        "series_cut": (between or 0) + 2 > SERIES,
    }


def _summary(extra: dict[str, Any], at: int | None) -> list[str]:
    call, task, instruction = extra["call"], extra["task"], extra["instruction"]
    fields = {
        "Call": f"{call['action_id']}  {call['tool']}  {formats.moment(at)}",
        "Session": f"{formats.short_id(call['session'])}  {call['project'] or ''}",
        "Instruction": instruction and cut(" ".join(instruction["text"].split()), EXAMPLE),
        "Task": task and f"{task['label']} ({task['status']})",
        "Status": ", ".join(ending(call)),
        "Error": call["error"],
        "User said": call["feedback"],
        "Recovery": _recovered(extra["recovery"]) if call["error"] else None,
        "Command": call["command"],
        "Arguments": call["arguments"] and json.dumps(call["arguments"], ensure_ascii=False),
        "Output": call["output"],
    }
    return [
        f"{'' if number else label:<13}{line}".rstrip()
        for label, text in fields.items()
        for number, line in enumerate((text or "").splitlines())
    ]


def ending(call: Row) -> list[str]:
    ended: list[Any] = [
        call["status"],
        call["outcome"] != "success" and call["outcome"],
        call["exit_code"] and f"exit code {call['exit_code']}",
        call["hidden_failure"] and "not flagged by the harness",
        (call["attempt"] or 0) > 1 and f"attempt {call['attempt']}",
    ]
    return list(filter(None, ended))


def _recovered(recovery: Row | None) -> str:
    return f"{recovery['action_id']} {worked(recovery)}." if recovery else NOT_RECOVERED


def worked(recovery: Row) -> str:
    seconds, between = recovery["seconds"], recovery["calls_between"]
    later = "later" if seconds is None else f"{formats.duration(seconds * clock.SECOND)} later"
    calls = f", with {formats.count(between, 'call')} in between" if between else ""
    return f"worked {later}{_NEEDED[recovery['needed']]}{calls}"

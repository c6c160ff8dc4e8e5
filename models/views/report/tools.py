"""`ax report tools`."""

import json
from typing import Annotated, Any, Literal, get_args

from peewee import SQL, fn

from models.calls import CallFact, call_status, running_sessions
from models.evidence import Session
from models.store import evidence
from models.views import call_parts as parts
from models.views.percentiles import percentile
from models.views.registry import Column, Help, Link, Result, Row, view
from models.views.scope import Scope

Group = Literal[
    "tool", "kind", "status", "signature", "command", "intent", "via", "channel", "host", "environment",
    "repo", "agent",
]  # fmt: skip
Order = Literal["total_ms", "calls", "failure_rate", "p95_ms", "total_bytes", "p95_bytes"]

COLUMNS = [
    Column("calls", "int"),
    Column("sessions", "int"),
    Column("ok", "int", shown=False),
    Column("failed", "int"),
    Column("blocked", "int"),
    Column("unanswered", "int", shown=False),
    Column("failure_rate", "ratio", "Rate"),
    Column("p50_ms", "duration", "p50"),
    Column("p95_ms", "duration", "p95"),
    Column("max_ms", "duration", "Longest", shown=False),
    Column("total_ms", "duration", "Total time"),
    Column("p95_bytes", "bytes", "p95 reply", shown=False),
    Column("max_bytes", "bytes", "Largest", shown=False),
    Column("total_bytes", "bytes", "Replies"),
]


def _opens(row: Row) -> Link:
    name = next(name for name in get_args(Group) if name in row)
    return Link("calls", {name: row[name], "order": "duration_ms"})


@view(
    "report tools",
    "Where time and context go: calls, failure rate, durations and reply sizes, by tool or by command, "
    "host, repository and more.",
    [Column("tool"), *COLUMNS],
    empty=parts.NO_CALLS,
    theme="Calls",
    opens=_opens,
)
def tools(
    scope: Scope,
    group_by: Annotated[Group, Help("What a row is. Calls that have none are left out.")] = "tool",
    order: Annotated[Order, Help("What to sort by.")] = "total_ms",
    min_count: Annotated[int, Help("The fewest calls in a row of the table.", least=1)] = 1,
    tool: parts.Tool = None,
    via: parts.Via = None,
    channel: parts.Channel = None,
    session: parts.SessionId = None,
    kind: parts.Kind = None,
    signature: parts.Signature = None,
    status: parts.Status = None,
    environment: parts.Environment = None,
    limit: parts.Rows = 200,
) -> Result:
    fact = CallFact
    others = {"repo": Session.project, "agent": Session.harness, "status": call_status()}
    key: Any = others[group_by] if group_by in others else getattr(fact, group_by)
    wanted = parts.calls_where(
        scope, session=session, status=status, tool=tool, via=via, channel=channel, kind=kind,
        signature=signature, environment=environment,
    )  # fmt: skip
    query = fact.select(
        key,
        fn.count(),
        fn.count(fact.session_id.distinct()),
        *(fn.count().filter(fact.status == each) for each in ("ok", "error", "blocked")),
        fn.count().filter((fact.status == "started") & fact.session_id.not_in(running_sessions())),
        # SQLite has no percentiles, and a list for each group is much quicker to hand over than each call.
        fn.group_concat(fact.duration_ms).coerce(False),
        fn.group_concat(fact.reply_bytes).coerce(False),
    )
    if group_by in ("repo", "agent"):
        query = query.join(Session, on=Session.id == fact.session_id)
    query = query.where(wanted & key.is_null(False)).group_by(SQL("1")).having(fn.count() >= min_count)
    rows = [_row(group_by, *group) for group in evidence.execute(query)]
    rows.sort(key=lambda row: (row[order] is None, -(row[order] or 0), -row["calls"], row[group_by]))
    notes = ["A duration includes any wait for your approval."] if rows else []
    return Result.cut(rows, limit, columns=[Column(group_by), *COLUMNS], notes=notes)


def _row(
    name: str, key: str, calls: int, sessions: int, ok: int, failed: int, blocked: int, unanswered: int,
    durations: str | None, sizes: str | None,
) -> Row:  # fmt: skip
    ms, size = (sorted(json.loads(f"[{listed or ''}]")) for listed in (durations, sizes))
    answered = ok + failed + blocked
    return {
        name: key,
        "calls": calls,
        "sessions": sessions,
        "ok": ok,
        "failed": failed,
        "blocked": blocked,
        "unanswered": unanswered,
        "failure_rate": (failed + blocked) / answered if answered else None,
        "p50_ms": percentile(ms, 50),
        "p95_ms": percentile(ms, 95),
        "max_ms": percentile(ms, 100),
        "total_ms": sum(ms) if ms else None,
        "p95_bytes": percentile(size, 95),
        "max_bytes": percentile(size, 100),
        "total_bytes": sum(size) if size else None,
    }

"""`ax calls`: single calls, filtered and sorted."""

from typing import Annotated, Any, Literal

from models.calls import FAILED, CallFact, FileWrite, Outcome, call_status
from models.evidence import FileUse, Session
from models.store import among, evidence
from models.views import call_parts as parts
from models.views.registry import Column, Help, Link, Result, Row, view
from models.views.scope import Scope

DETAIL = 120
ERROR = 240

COLUMNS = [
    Column("action_id", "id", "Call"),
    Column("at", "time", "Time"),
    Column("tool"),
    Column("status"),
    Column("duration_ms", "duration", "Took"),
    Column("reply_bytes", "bytes", "Reply"),
    Column("detail"),
    Column("error"),
    Column("outcome", shown=False),
    Column("signature", shown=False),
    Column("session", "id", shown=False),
    Column("seq", "int", shown=False),
]


def thin_calls() -> Any:
    """The query whose rows `described` completes."""
    return CallFact.select(
        CallFact.uid.alias("action_id"),
        CallFact.at,
        CallFact.tool,
        call_status().alias("status"),
        CallFact.duration_ms,
        CallFact.reply_bytes,
        CallFact.error_line.alias("error"),
        CallFact.outcome,
        CallFact.signature,
        CallFact.seq,
        CallFact.call_id,
        CallFact.session_id,
    )


def described(rows: list[Row]) -> list[Row]:
    details = parts.details((row["call_id"] for row in rows), DETAIL)
    sessions = Session.select(Session.id, Session.native_id)
    names = dict(evidence.execute(sessions.where(among(Session.id, {row["session_id"] for row in rows}))))
    for row in rows:
        row["detail"] = details.get(row.pop("call_id"))
        row["error"] = row["error"] and parts.cut_middle(row["error"], ERROR)
        row["session"] = names.get(row.pop("session_id"))
    return rows


@view(
    "calls",
    "Single tool calls: the largest replies, the slowest or the latest, or those behind a row of a report. "
    "Give an action_id to `trace` for the whole call.",
    COLUMNS,
    empty=parts.NO_CALLS,
    theme="Calls",
    opens=lambda row: Link("trace", {"action_id": row["action_id"]}),
)
def calls(
    scope: Scope,
    tool: parts.Tool = None,
    via: parts.Via = None,
    channel: parts.Channel = None,
    host: Annotated[str | None, Help("A remote host, or a glob.")] = None,
    environment: parts.Environment = None,
    session: parts.SessionId = None,
    signature: parts.Signature = None,
    command: Annotated[str | None, Help("A normalised command, such as 'git push', or a glob.")] = None,
    intent: Annotated[str | None, Help("The call's own description, or a glob.")] = None,
    cause: Annotated[str | None, Help("A failure's cause, or a glob.")] = None,
    outcome: Annotated[Outcome | None, Help("An outcome class.")] = None,
    kind: parts.Kind = None,
    status: parts.Status = None,
    blocked_by: Annotated[Literal["rule", "user", "unattributed"] | None, Help("Who refused it.")] = None,
    task_id: Annotated[str | None, Help("The calls of one task.")] = None,
    goal_id: Annotated[str | None, Help("The calls of one instruction.")] = None,
    path: parts.FilePath = None,
    failed: Annotated[bool, Help("Only errors and refusals.")] = False,
    writes: Annotated[bool, Help("Only calls that wrote or deleted a file.")] = False,
    order: Annotated[
        Literal["bytes", "duration_ms", "at"], Help("What to sort by, largest first.")
    ] = "bytes",
    ascending: Annotated[bool, Help("Smallest or oldest first.")] = False,
    limit: parts.Rows = 20,
) -> Result:
    query = thin_calls().where(
        parts.calls_where(
            scope, session=session, status=status, tool=tool, via=via, channel=channel, host=host,
            environment=environment, signature=signature, command=command, intent=intent, cause=cause,
            outcome=outcome, kind=kind, refused_by=blocked_by, task_id=task_id, goal_id=goal_id,
        )
    )  # fmt: skip
    if failed:
        query = query.where(FAILED)
    if path or writes:
        used = CallFact.call_id.in_(
            FileWrite.select(FileWrite.call_id).where(parts.at_path(FileWrite.path, path))
        )
        if not writes:
            used |= CallFact.uid.in_(
                FileUse.select(FileUse.call_uid).where(parts.at_path(FileUse.path, path))
            )
        query = query.where(used)
    measure = {"bytes": CallFact.reply_bytes, "duration_ms": CallFact.duration_ms, "at": CallFact.at}[order]
    keys = (measure, CallFact.position, CallFact.uid)
    result = Result.page(
        query.order_by(*((k.asc if ascending else k.desc)(nulls="last") for k in keys)), limit
    )
    described(result.rows)
    return result

"""The filters and pieces that the views of calls share."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from peewee import Expression, Field, fn

from models.calls import CallFact, CallKind, CallStatus, call_status
from models.evidence import Call, Session
from models.store import among, evidence
from models.views.registry import Help
from models.views.scope import EVERYTHING, Scope

EXAMPLE = 320
NO_CALLS = "No call matches. Drop a filter or widen --since; `ax doctor` shows which transcripts ax reads."

Rows = Annotated[int, Help("The most rows to show.", least=1, most=500)]
Tool = Annotated[str | None, Help("A tool's name, or a glob such as 'mcp__*'.")]
Via = Annotated[str | None, Help("An MCP server, `direct`, or a glob.")]
Channel = Annotated[str | None, Help("http, ssh, git, mcp, db, package, cloud, raw, or a glob.")]
SessionId = Annotated[str | None, Help("A session's id, its start, or a glob.")]
Signature = Annotated[str | None, Help("A kind of work, or a glob such as 'exec:pytest*'.")]
FilePath = Annotated[str | None, Help("A file's whole path, its end, or a glob such as '*.md'.")]
Kind = Annotated[CallKind | None, Help("What the call does.")]
Status = Annotated[CallStatus | None, Help("How the call ended.")]
Environment = Annotated[
    Literal["production", "staging", "dev", "local"] | None, Help("What the remote host's name says it is.")
]


def matching(field: Field, pattern: str | None) -> Any:
    """The value itself, else a glob. A row's own value may hold `*`, and must lead to that row alone."""
    if pattern is None:
        return EVERYTHING
    if set("*?[").isdisjoint(pattern) or field.model.select().where(field == pattern).exists():
        return field == pattern
    return Expression(field, "GLOB", pattern)


def at_path(field: Field, path: str | None) -> Any:
    if path is None:
        return EVERYTHING
    end = "/" + path.replace("\\", "/").removeprefix("./")
    spelled = fn.replace(field, "\\", "/")
    return (
        matching(field, path)
        | (fn.substr(spelled, -len(end)) == end)
        | Expression(spelled, "GLOB", "*" + end)
    )


def in_session(field: Field, id: str | None) -> Any:
    if id is None:
        return EVERYTHING
    typed = id.strip()
    named = matching(Session.native_id, typed)
    if not Session.select().where(named).exists():
        named = Session.native_id.startswith(typed)
    return field.in_(Session.select(Session.id).where(named))


def calls_where(
    scope: Scope, *, session: str | None = None, status: str | None = None, **values: str | None
) -> Any:
    """The condition on CallFact. `values` are by column, each exact or a glob."""
    condition = scope.rows(CallFact.session_id, CallFact.at) & in_session(CallFact.session_id, session)
    if status:
        condition &= call_status() == status
    for column, pattern in values.items():
        if pattern is not None:
            condition &= matching(getattr(CallFact, column), pattern)
    return condition


def details(call_ids: Iterable[int], limit: int) -> dict[int, str]:
    """What each call asked for, cut."""
    query = Call.select(
        Call.id, fn.coalesce(Call.command, Call.target, Call.description, Call.input.cast("TEXT"))
    )
    return {id: cut(text, limit) for id, text in evidence.execute(query.where(among(Call.id, call_ids)))}


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]} [… {len(text) - limit:,} characters cut]"


def cut_middle(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail]} [… {len(text) - limit:,} characters cut …] {text[-tail:]}"

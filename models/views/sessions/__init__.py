"""The session views, and the list that several of them share."""

from typing import Annotated, Any

from models.evidence import TOKEN_KEYS, Session
from models.views.registry import Column, Help, Link, Result, Row

IncludeSubagents = Annotated[bool, Help("List subagents too.")]

_COUNTS = ("prompts", "tool_calls", "tool_errors", "compactions", "subagents")
COLUMNS = [
    Column("id", "id"),
    Column("started_at", "time", "Started"),
    Column("source"),
    Column("project"),
    Column("turns", "int"),
    Column("total_usd", "usd", "Cost"),
    Column("title"),
    Column("ended_at", "time", shown=False),
    *(
        Column(key, shown=False)
        for key in ("parent", "forked_from", "model", "branch", "cwd", "first_prompt")
    ),
    *(Column(key, "int", shown=False) for key in _COUNTS),
    *(Column(key, "tokens", shown=False) for key in (*TOKEN_KEYS, "estimated_tokens", "unpriced_tokens")),
    Column("usd", "usd", shown=False),
]


def open_transcript(row: Row) -> Link:
    return Link("transcript", {"id": row["id"]})


def listing(condition: Any, limit: int | None, include_subagents: bool) -> Result:
    """Sessions, newest first. A subagent whose parent is missing is always listed, or its cost would hide."""
    fields = [getattr(Session, "native_id" if c.key == "id" else c.key).alias(c.key) for c in COLUMNS]
    query = Session.select(*fields).where(condition)
    if not include_subagents:
        query = query.where(Session.root_id == Session.id)
    return Result.page(query.order_by(Session.started_at.desc(), Session.native_id), limit)

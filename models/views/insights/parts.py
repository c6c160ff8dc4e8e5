"""What the views of messages and session health share."""

from typing import Any

from peewee import fn

from models.evidence import Session
from models.messages import SessionHealth
from models.views.registry import Column, Link, Row
from models.views.scope import Scope

NO_SESSIONS = "No session matches. Widen --since; `ax doctor` shows which transcripts ax reads."
LAST_SEEN = Column("last_seen", "time")
PLACE = [Column("session", "id", shown=False), Column("seq", "int", shown=False)]


def open_place(row: Row) -> Link:
    return Link("transcript", {"id": row["session"], "seq": row.get("seq")})


def with_session(query: Any, table: Any, scope: Scope) -> Any:
    """Join the session of each row of `table`, and keep the rows in scope."""
    joined = query.join_from(table, Session, on=Session.id == table.session_id)
    return joined.where(scope.sessions() & scope.times(table.at))


def health(scope: Scope, *columns: Any) -> Any:
    query = Session.select(*columns).join(SessionHealth, on=SessionHealth.session_id == Session.id)
    return query.where(scope.active())


def session_count() -> Any:
    """A subagent counts as the session that started it."""
    return fn.count(Session.root_id.distinct())


def mean(value: Any, name: str, digits: int = 2) -> Any:
    return fn.round(fn.avg(value), digits).coerce(False).alias(name)

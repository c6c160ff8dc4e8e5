"""What reactions are about, and how far each preference reaches."""

from typing import Annotated, Any, Literal

from peewee import SQL, Case, fn

from models.calls import CallFact
from models.evidence import Call, Session
from models.messages import MessageSignal, ReactionEvent
from models.store import among
from models.views.insights import parts
from models.views.insights.feedback import NO_REACTIONS, add_replies
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope

Durability = Literal["global_preference", "repo_preference", "session_preference", "one_off"]


def _durability() -> Any:
    """A direction given in two projects is global, whatever the view's scope."""
    event, session = ReactionEvent.alias(), Session.alias()
    widespread = (
        event.select(event.direction)
        .join(session, on=session.id == event.session_id)
        .where(event.direction.is_null(False))
        .group_by(event.direction)
        .having(fn.count(session.project.distinct()) > 1)
    )
    return Case(
        None, [(ReactionEvent.direction.in_(widespread), "global_preference")], ReactionEvent.durability
    )


@view(
    "insights reaction-events",
    "Directions (use this tool, show proof), corrections and approvals, each with how far it reaches and "
    "the failure that came before it; newest first.",
    [
        Column("at", "time", "Time"),
        Column("type"),
        Column("target"),
        Column("polarity", shown=False),
        Column("durability"),
        Column("confidence", "float", shown=False),
        Column("direction", shown=False),
        Column("prompt", title="Person"),
        Column("reply", title="Agent, just before", shown=False),
        Column("failure", title="Failure before"),
        Column("failure_id", "id", shown=False),
        Column("project", shown=False),
        *parts.PLACE,
    ],
    empty=NO_REACTIONS,
    theme="Feedback",
    opens=parts.open_place,
)
def reaction_events(
    scope: Scope,
    type: Annotated[Literal["direction", "correction", "approval"] | None, Help("One type.")] = None,
    target: Annotated[
        Literal["environment_setup", "verification", "wrong_output", "unknown"] | None,
        Help("What it is about."),
    ] = None,
    durability: Annotated[Durability | None, Help("How far it reaches.")] = None,
    direction: Annotated[str | None, Help("One direction, such as 'use pnpm'.")] = None,
    limit: Limit = 20,
) -> Result:
    e, m, reach = ReactionEvent, MessageSignal, _durability()
    query = e.select(
        e.at, e.type, e.target, e.polarity, reach.alias("durability"), e.confidence, e.direction,
        m.excerpt.alias("prompt"), e.reply_uid.alias("reply"), e.failure_uid.alias("failure_id"),
        Session.project, Session.native_id.alias("session"), e.seq,
    ).join(m, on=(m.session_id == e.session_id) & (m.uid == e.uid))  # fmt: skip
    query = parts.with_session(query, e, scope)
    for field, value in ((e.type, type), (e.target, target), (reach, durability), (e.direction, direction)):
        if value is not None:
            query = query.where(field == value.strip().lower())
    result = Result.page(query.order_by(e.at.desc(), e.seq.desc(), e.uid), limit)
    add_replies(result.rows)
    _add_failures(result.rows)
    return result


def _add_failures(rows: list[Row]) -> None:
    fact = CallFact
    query = Call.select(Call.uid, fn.coalesce(fact.command, fact.tool), fact.error_line)
    query = query.join(fact, on=(fact.session_id == Call.session_id) & (fact.call_id == Call.id))
    wanted = among(Call.uid, {row["failure_id"] for row in rows} - {None})
    found = {uid: f"{name}: {error}" if error else name for uid, name, error in query.where(wanted).tuples()}
    for row in rows:
        row["failure"] = found.get(row["failure_id"])


@view(
    "insights reaction-event-themes",
    "Reaction events counted by type, target and how far they reach.",
    [
        Column("type"),
        Column("target"),
        Column("durability"),
        Column("events", "int"),
        Column("sessions", "int"),
        Column("confidence", "float"),
        parts.LAST_SEEN,
    ],
    empty=NO_REACTIONS,
    theme="Feedback",
    opens=lambda row: Link(
        "insights reaction-events", {key: row[key] for key in ("type", "target", "durability")}
    ),
)
def reaction_event_themes(scope: Scope, limit: Limit = 20) -> Result:
    e = ReactionEvent
    query = e.select(
        e.type,
        e.target,
        _durability().alias("durability"),
        fn.count().alias("events"),
        parts.session_count().alias("sessions"),
        parts.mean(e.confidence, "confidence"),
        fn.max(e.at).alias("last_seen"),
    )
    query = parts.with_session(query, e, scope).group_by(SQL("1, 2, 3"))
    return Result.page(query.order_by(SQL("events DESC, sessions DESC, 1, 2, 3")), limit)

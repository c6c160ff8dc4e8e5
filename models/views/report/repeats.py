"""`ax report repeats`."""

from typing import Annotated, Literal

from peewee import SQL, fn

from models import clock
from models.calls import CallFact
from models.evidence import Session
from models.store import among, evidence
from models.views import call_parts as parts
from models.views.registry import Column, Help, Link, Result, view
from models.views.scope import Scope


@view(
    "report repeats",
    "Calls made again with the same arguments when nothing had changed, such as re-reading a file, with "
    "the bytes and time that this wasted; by session and kind of work.",
    [
        Column("session", "id"),
        Column("signature"),
        Column("calls", "int"),
        Column("repeats", "int"),
        Column("distinct_arguments", "int", "Distinct"),
        Column("repeated_bytes", "bytes", "Wasted"),
        Column("repeated_ms", "duration", "Time lost"),
        Column("repo"),
        Column("example", shown=False),
        Column("action_id", "id", shown=False),
    ],
    empty="No call was repeated without a reason. Try a larger --within-minutes, or widen --since.",
    theme="Calls",
    opens=lambda row: Link(
        "calls", {"session": row["session"], "signature": row["signature"], "order": "at"}
    ),
)
def repeats(
    scope: Scope,
    within_minutes: Annotated[float, Help("The longest pause before a repeat.", least=0, most=100_000)] = 10,
    min_count: Annotated[int, Help("The fewest repeats in a row of the table.", least=1)] = 1,
    tool: parts.Tool = None,
    via: parts.Via = None,
    channel: parts.Channel = None,
    session: parts.SessionId = None,
    kind: parts.Kind = None,
    order: Annotated[
        Literal["repeats", "repeated_bytes", "repeated_ms"], Help("What to sort by.")
    ] = "repeats",
    limit: parts.Rows = 200,
) -> Result:
    fact = CallFact
    wanted = parts.calls_where(scope, session=session, tool=tool, via=via, channel=channel, kind=kind)
    query = (
        fact.select(
            fact.session_id,
            fact.signature,
            fn.count().alias("repeats"),
            fn.sum(fact.reply_bytes).alias("repeated_bytes"),
            fn.sum(fact.duration_ms).alias("repeated_ms"),
            # SQLite takes the plain columns from the row that holds the maximum.
            fn.max(fact.position).alias("_position"),
            fact.call_id,
            fact.uid.alias("action_id"),
        )
        .where(wanted & (fact.repeat_gap <= SQL("?", [within_minutes * clock.MINUTE])))
        .group_by(fact.session_id, fact.signature)
        .having(fn.count() >= min_count)
    )
    result = Result.page(query.order_by(SQL(order).desc(), SQL("repeated_bytes").desc(), fact.uid), limit)

    ids, signatures = ({row[key] for row in result.rows} for key in ("session_id", "signature"))
    totals = fact.select(fact.session_id, fact.signature, fn.count(), fn.count(fact.input_hash.distinct()))
    totals = totals.where(wanted & among(fact.session_id, ids) & among(fact.signature, signatures))
    counts = {row[:2]: row[2:] for row in evidence.execute(totals.group_by(fact.session_id, fact.signature))}
    sessions = Session.select(Session.id, Session.native_id, Session.project).where(among(Session.id, ids))
    names = {row[0]: row[1:] for row in evidence.execute(sessions)}
    examples = parts.details((row["call_id"] for row in result.rows), parts.EXAMPLE)
    for row in result.rows:
        id = row.pop("session_id")
        row["session"], row["repo"] = names[id]
        row["calls"], row["distinct_arguments"] = counts[id, row["signature"]]
        row["example"] = examples.get(row.pop("call_id"))
    return result

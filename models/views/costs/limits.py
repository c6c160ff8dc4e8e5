"""`ax costs limits`. A plan's window may have begun on another machine, so nothing here is worked out."""

from typing import Any

from peewee import fn

from models import clock
from models.evidence import Event, Session, SourceFile
from models.views.costs.summary import sessions_behind
from models.views.registry import Column, Link, Result, Row, view
from models.views.scope import Scope

COLUMNS = (
    Column("harness"),
    Column("plan"),
    Column("window"),
    Column("used", "ratio"),
    Column("recorded_at", "time", "Recorded"),
    Column("age", "duration"),
    Column("resets_at", "time", "Resets"),
    Column("expired", "bool", "Reset since"),
    Column("name", shown=False),
    Column("home", shown=False),
)


@view(
    "costs limits",
    "How much of each plan limit was used when the harness last recorded it, and how long ago that was.",
    COLUMNS,
    empty="No plan limit has been recorded. Codex records them; Claude Code does not.",
    opens=sessions_behind,
    scoped=("source",),
)
def limits(scope: Scope) -> Result:
    # SQLite takes the other columns from the row that has the maximum.
    latest = fn.max(Event.at).alias("at")
    query: Any = (
        Event.select(latest, Event.name, Event.data, Session.harness, Session.native_id, SourceFile.home)
        .join_from(Event, Session, on=Session.id == Event.session_id)
        .join_from(Event, SourceFile, on=SourceFile.id == Event.file_id)
        .where((Event.kind == "limit") & Event.at.is_null(False))
        .where(Scope(source=scope.source).rows(Event.session_id, Event.at))
        .group_by(SourceFile.home, Session.harness, Event.name)
        .order_by(latest.desc(), Event.name)
    )
    rows = [_reading(event) for event in query.dicts()]
    return Result(rows, notes=["Work on other devices since then is not in these."] if rows else [])


def _reading(event: Row) -> Row:
    data, now = event["data"], clock.now()
    minutes, resets_at = data.get("window_minutes"), data.get("resets_at")
    scope = (event["name"] or "").rpartition(" ")[0]
    return {
        "harness": event["harness"],
        "plan": data.get("plan"),
        "window": f"{scope} {_span(minutes)}".strip() if minutes else event["name"],
        "used": data["used_percent"] / 100,
        "recorded_at": event["at"],
        "age": max(0, now - event["at"]),
        "resets_at": resets_at,
        "expired": None if resets_at is None else resets_at <= now,
        "name": event["name"],
        "home": event["home"],
        "_link": Link("transcript", {"id": event["native_id"]}),
    }


def _span(minutes: float) -> str:
    """To the nearest hour, as in 5h or 7d."""
    hours = round(minutes / 60)
    return f"{minutes}m" if minutes < 59 else f"{hours}h" if hours % 24 else f"{hours // 24}d"

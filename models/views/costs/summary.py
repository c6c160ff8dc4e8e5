"""`ax costs summary`."""

from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal

from models import clock
from models.errors import UsageError
from models.evidence import Request, Session
from models.store import among
from models.views.costs.spend import Spend, matching, on_day
from models.views.costs.wording import FIGURES, NOTHING, result_of
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope

By = Literal["model", "day", "project", "branch", "role", "harness", "session"]

NONE = "(none)"  # as a filter: the requests for which nothing was recorded
LINKED_SESSIONS = 1000
GROUPS = {None: ("source", "model"), "branch": ("project", "branch")}
SESSION_COLUMNS = (
    Column("session", "id"),
    Column("started_at", "time", "Started"),
    Column("harness", shown=False),
    Column("project"),
    Column("title"),
    *(column._replace(shown=column.key in ("tokens", "usd", "share")) for column in FIGURES),
)


def sessions_behind(row: Row) -> Link | None:
    link: Link | None = row.get("_link")
    return link


@view(
    "costs summary",
    "Tokens and cost at list prices, in total and by model, day, project, branch, role, harness or session.",
    [Column("source"), Column("model"), *FIGURES],
    empty=NOTHING,
    opens=sessions_behind,
)
def summary(
    scope: Scope,
    by: Annotated[By | None, Help("What to group by; without it, source and model.")] = None,
    model: Annotated[str | None, Help("Only this model, as recorded.")] = None,
    branch: Annotated[str | None, Help("Only requests made on a branch of this name.")] = None,
    role: Annotated[Literal["main", "subagent"] | None, Help("Only main loops, or only subagents.")] = None,
    day: Annotated[str | None, Help("Only this day, as in 2026-03-02.")] = None,
    until: Annotated[str | None, Help("Only requests before this date or time.")] = None,
    unpriced: Annotated[bool, Help("Only requests that have no price.")] = False,
    limit: Limit = 20,
) -> Result:
    filters = {"model": model, "branch": branch, "role": role, "day": day, "until": until}
    filters = {key: value for key, value in filters.items() if value is not None}
    if not (filters or unpriced or scope.project == NONE):
        return grouped(Spend.within(scope), by, limit, scope, filters)
    if scope.project == NONE:
        condition = replace(scope, project=None).rows(Request.session_id, Request.at)
        condition &= matching("project", None)
    else:
        condition = scope.rows(Request.session_id, Request.at)
    for key in filters.keys() & {"model", "branch", "role"}:
        condition &= matching(key, None if filters[key] == NONE else filters[key])
    if day is not None:
        condition &= on_day(None if day == NONE else _day(day))
    if until is not None:
        condition &= Request.at < clock.parse_time(until)
    if unpriced:
        condition &= Request.unpriced_reason != "synthetic"
    return grouped(Spend(condition), by, limit, scope, filters | ({"unpriced": True} if unpriced else {}))


def grouped(spend: Spend, by: str | None, limit: int, scope: Scope, filters: Row) -> Result:
    """`scope` and `filters` are what `spend` was narrowed by; each row's link carries them on."""
    keys = GROUPS.get(by) or (str(by),)
    if by == "day":
        days = spend.by_day()
        rows, omitted = days[:limit], len(days[limit:])
    else:
        rows, omitted = spend.top(keys, limit)
    if by == "session":
        name_sessions(rows)
        return result_of(spend, rows, omitted, columns=SESSION_COLUMNS)
    link_rows(rows, keys, scope, filters)
    return result_of(spend, rows, omitted, columns=[*map(Column, keys), *FIGURES])


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        day = date.min
    if not 1970 < day.year < 9999:
        raise UsageError(f"{text!r} is not a day. Give one as in 2026-03-02.")
    return day


def link_rows(rows: list[Row], keys: tuple[str, ...], scope: Scope, filters: Row) -> None:
    """Lead from each row to the sessions that make up its figures."""
    for row in rows:
        own = {"source" if key == "harness" else key: row[key] or NONE for key in keys}
        row["_link"] = sessions_link(scope, **filters | own)


def sessions_link(scope: Scope, **filters: Any) -> Link:
    asked = {"since": clock.iso(scope.since) or "all", "project": scope.project, "source": scope.source}
    return Link("costs summary", {"by": "session", "limit": LINKED_SESSIONS} | asked | filters)


def name_sessions(rows: list[Row]) -> None:
    """Turn rows grouped by "session" into rows that say which session each is."""
    fields = (Session.started_at, Session.harness, Session.project, Session.title)
    query: Any = Session.select(Session.id, Session.native_id, *fields)
    found = {row["id"]: row for row in query.where(among(Session.id, [r["session"] for r in rows])).dicts()}
    for row in rows:
        session = found[row["session"]]
        row.update({field.name: session[field.name] for field in fields}, session=session["native_id"])
        row["_key"] = row["session"]
        row["_link"] = Link("transcript", {"id": session["native_id"]})

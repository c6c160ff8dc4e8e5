"""Hook fires from both places that record them: ax's own log, and the transcripts."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from peewee import SQL, Case, Select, Value, fn

from models.evidence import Event, Session
from models.hooks import HookFire
from models.store import among, evidence
from models.views.percentiles import percentile
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope

MARKER = "ax-hook:"  # in the command of each entry that ax installs, before the hook's name
UNNAMED = "(not recorded)"
FAULTS = ("error", "timeout")
# A transcript can note a fire well after it: Codex does so when the whole script has ended.
TWIN_WITHIN = 600_000
NO_FIRES = (
    "No hook has fired in this period. ax's own log every fire; transcripts show other hooks only when "
    "they print, block or fail. `ax hooks init` writes two to start with."
)


def _logged(scope: Scope) -> Any:
    fire = HookFire
    # A fire counts for its harness even when its session was never stored.
    condition = Scope(scope.since, scope.project).rows(fire.session_id, fire.at)
    if scope.source:
        condition &= fire.harness == scope.source
    columns = (fire.at, fire.harness, fire.name, fire.event, fire.verdict, fire.duration_ms, fire.session_id)
    return fire.select(*columns, fire.subject, fire.message, Value("ax").alias("owner")).where(condition)


def _transcribed(scope: Scope) -> Any:
    """Leaves out what the log also holds, and `context`, which only repeats what a fire said."""
    event, fire = fn.json_extract(Event.data, "$.event"), HookFire
    named = fn.instr(Event.name.concat(" "), Value(MARKER).concat(fire.name).concat(" ")) > 0
    same_words = fn.instr(Event.text, fn.substr(fire.message, 1, 40)) > 0
    twins = fire.select(SQL("1")).where(
        (fire.session_id == Session.root_id)
        & fire.at.between(Event.at - TWIN_WITHIN, Event.at + TWIN_WITHIN)
        & (named | (Event.name.is_null() & (fire.verdict == "block") & same_words))
    )
    marked = fn.instr(Event.name, MARKER)
    after = fn.substr(Event.name, marked + len(MARKER)).concat(" ")
    name = Case(None, [(marked > 0, fn.substr(after, 1, fn.instr(after, " ") - 1))], Event.name)
    words = [("ok", "allow"), ("blocked", "block")]
    return (
        Event.select(
            Event.at,
            Session.harness,
            fn.ifnull(name, UNNAMED).alias("name"),
            event.alias("event"),
            Case(Event.status, words, fn.ifnull(Event.status, "started")).alias("verdict"),
            fn.json_extract(Event.data, "$.duration_ms").alias("duration_ms"),
            Session.root_id.alias("session_id"),
            Value(None).alias("subject"),
            Event.text.alias("message"),
            Case(None, [(marked > 0, "ax")], "other").alias("owner"),
        )
        .join(Session, on=Event.session_id == Session.id)
        .where((Event.kind == "hook") & (fn.ifnull(Event.status, "") != "context"))
        .where(scope.times(Event.at) & scope.sessions())
        .where((marked == 0) | ~fn.exists(twins))
    )


def _from_fires(scope: Scope, columns: Callable[[Any], list[Any]]) -> tuple[Any, Any]:
    fires = _logged(scope).union_all(_transcribed(scope)).alias("fires")
    return Select([fires], columns(fires.c)).bind(evidence), fires.c


def totals(scope: Scope, *, by_harness: bool = False) -> list[Row]:
    """One row for each hook and event, the most troubled first."""

    def figures(c: Any) -> list[Any]:
        def counted(*verdicts: str) -> Any:
            return fn.count(SQL("*")).filter(c.verdict.in_(verdicts))

        # The time leads the text, so that the greatest is the latest.
        stamped = fn.printf("%015d%s", c.at, fn.ifnull(c.message, c.verdict))
        return [
            c.name.alias("hook"),
            c.event,
            c.owner,
            fn.json_group_array(c.harness.distinct()).alias("harnesses"),
            fn.count(SQL("*")).alias("fires"),
            counted("block").alias("blocks"),
            counted("warn").alias("warnings"),
            counted(*FAULTS).alias("errors"),
            fn.substr(fn.max(stamped).filter(c.verdict.in_(FAULTS)), 16).alias("latest_error"),
            fn.json_group_array(c.duration_ms).filter(c.duration_ms.is_null(False)).alias("p95_ms"),
            fn.count(c.session_id.distinct()).alias("sessions"),
            fn.max(c.at).alias("last_seen"),
            fn.max(c.at).filter(c.verdict.in_(FAULTS)).alias("last_error_at"),
        ]

    query, c = _from_fires(scope, figures)
    rows: list[Row] = list(query.group_by(c.name, c.event, c.owner, *([c.harness] if by_harness else [])))
    for row in rows:
        row["p95_ms"] = percentile(sorted(json.loads(row["p95_ms"])), 95)
        row["harnesses"] = sorted(json.loads(row["harnesses"]))
    return sorted(rows, key=lambda row: (-row["errors"], -row["blocks"], -row["fires"], row["hook"]))


def its_fires(row: Row) -> Link:
    return Link("hooks fires", {"hook": row["hook"], "event": row["event"]})


@view(
    "hooks fires",
    "The latest runs of any hook, newest first: what it decided, about what, and how long it took.",
    [
        Column("at", "time", "When"),
        Column("hook"),
        Column("event"),
        Column("harness"),
        Column("verdict"),
        Column("duration_ms", "duration", "Took"),
        Column("subject"),
        Column("message"),
        Column("owner", shown=False),
        Column("session", "id", shown=False),
    ],
    empty=NO_FIRES,
    opens=lambda row: Link("transcript", {"id": row["session"]}) if row["session"] else None,
)
def fires(
    scope: Scope,
    hook: Annotated[str | None, Help("One hook: its name if ax installed it, else its command.")] = None,
    event: Annotated[str | None, Help("One event, such as PreToolUse.")] = None,
    verdict: Annotated[str | None, Help("allow, block, warn, inject, error or timeout.")] = None,
    limit: Limit = 50,
) -> Result:
    def columns(c: Any) -> list[Any]:
        told = (c.event, c.harness, c.verdict, c.duration_ms, c.subject, c.message, c.owner)
        return [c.at, c.name.alias("hook"), *told, c.session_id.alias("session")]

    query, c = _from_fires(scope, columns)
    for column, wanted in ((c.name, hook), (c.event, event), (c.verdict, verdict)):
        if wanted:
            query = query.where(column.collate("NOCASE") == wanted)
    result = Result.page(query.order_by(c.at.desc()), limit)
    if not result.rows and (hook or event or verdict):
        result.summary = ["No fire matches. `ax insights hooks` lists the hooks that have fired."]
    shown = Session.select(Session.id, Session.native_id)
    ids = dict(shown.where(among(Session.id, {row["session"] for row in result.rows})).tuples())
    for row in result.rows:
        row["session"], row["_key"] = ids.get(row["session"]), (row["at"], row["hook"])
    return result

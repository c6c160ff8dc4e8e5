"""Runs: the list, one in full, and their totals."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

from peewee import fn

from models import clock
from models.history import Alternative, AppEvent, ApplyEvent, Decision, ModelUse, Run, find_run, items_of
from models.store import among
from models.views.history.changes import change_data
from models.views.history.totals import local_totals
from models.views.registry import SCOPE_PARAMS, VIEWS, Column, Help, Limit, Link, Result, Row, Team, view
from models.views.scope import Scope

RunNumber = Annotated[int, Help("A run's number, from `history list`.", positional=True)]
# Not a Scope: the app lists every run, whatever its period, so that any can be rolled back.
Since = Annotated[str | None, SCOPE_PARAMS[0].help]
Status = Literal["running", "ok", "partial", "failed", "interrupted"]


@view(
    "history list",
    "What ax itself has done, newest first: one run for each ingest, decision, file change or rollback.",
    [
        Column("id", "int", "Run"),
        Column("started_at", "time", "Started"),
        Column("command"),
        Column("scope_text", title="Scope"),
        Column("status"),
        Column("duration_ms", "duration", "Took"),
        Column("models", "list", shown=False),
        Column("changes", "int"),
        Column("summary"),
    ],
    empty="No runs match. Every command that changes something is recorded as one.",
    opens=lambda row: (
        Link("history audit", {"run": row["id"]}) if row["changes"] and "who" not in row else None
    ),
)
def runs(
    limit: Limit = 20,
    command: Annotated[str | None, Help("Only this command: `improve`, or `improve accept`.")] = None,
    status: Annotated[Status | None, Help("Only runs that ended this way.")] = None,
    team: Team = False,
    since: Since = None,
) -> Result:
    words = " ".join((command or "").lower().split()).removeprefix("ax ")
    start = start_of(since)
    if team:
        return _team_runs(limit, words, status, start)
    query = Run.select().where(Run.at >= start).order_by(Run.id.desc())
    if words:
        query = query.where((Run.command == words) | Run.command.startswith(f"{words} "))
    if status:
        query = query.where(Run.status == status)
    page = list(query.limit(limit))
    ids = [run.id for run in page]
    used = list(ModelUse.select().where(among(ModelUse.run_id, ids)))
    changed: Any = ApplyEvent.select(ApplyEvent.run_id, fn.count()).where(among(ApplyEvent.run_id, ids))
    counts = dict(changed.where(ApplyEvent.state != "pending").group_by(ApplyEvent.run_id).tuples())
    rows = [
        {
            **_run_row(run),
            "scope_text": _scope_text(run.scope),
            "models": sorted({use.model or use.provider for use in used if use.run_id == run.id}),
            "changes": counts.get(run.id, 0),
            "summary": run.summary or run.error or "",
        }
        for run in page
    ]
    return Result(rows, query.count() - len(rows))


@view("history show", "One run in full, with its settings, steps, tokens, decisions and file changes.")
def show(run: RunNumber) -> Result:
    found = find_run(run)
    uses = (ModelUse.step, ModelUse.provider, ModelUse.model, ModelUse.prompt_tokens, ModelUse.output_tokens)
    decided = (Decision.kind, Decision.item, Decision.choice, Decision.alternative_id, Decision.reason)
    events = ApplyEvent.select().where(ApplyEvent.run_id == run).order_by(ApplyEvent.id)
    whole = {
        **_run_row(found),
        "started_at": clock.iso(found.at),
        "ended_at": clock.iso(found.ended_at),
        "parent": found.parent_id,
        **{name: getattr(found, name) for name in ("summary", "settings", "steps", "results", "error")},
        "tokens": list(ModelUse.select(*uses).where(ModelUse.run_id == run).dicts()),
        "items": [{"kind": kind, "item": item} for kind, item in items_of(run)],
        "decisions": list(Decision.select(*decided).where(Decision.run_id == run).dicts()),
        "apply_events": [change_data(event) | {"at": clock.iso(event.at)} for event in events],
    }
    return Result(extra=whole, summary=json.dumps(whole, indent=2).split("\n"))


@view(
    "history stats",
    "Totals of ax's own work: runs by command and outcome, model tokens, approval rate, applies, rollbacks.",
    [
        Column("command"),
        Column("status"),
        Column("runs", "int"),
        Column("median_ms", "duration", "Median time"),
    ],
    scoped=("since",),
)
def stats(scope: Scope, team: Team = False) -> Result:
    if not team:
        return local_totals(scope).result()
    from models import team_history

    totals, notes = team_history.totals(scope.since)
    return replace(totals.result(), notes=notes)


@view(
    "history events",
    "ax's own event log, newest first: runs, decisions, file changes, hook installs and failures.",
    [
        Column("at", "time", "Time"),
        Column("type"),
        Column("status"),
        Column("run", "int"),
        Column("text", title="Details"),
    ],
    empty="No events match. Every run of ax that changes something logs some.",
)
def events(
    limit: Limit = 20,
    type: Annotated[str | None, Help("Only this type or family: `apply.done`, or `proposal`.")] = None,
    team: Team = False,
    since: Since = None,
) -> Result:
    name, start = (type or "").strip().lower(), start_of(since)
    if team:
        from models import team_history

        result = _with_who(team_history.events(limit, name, start), "history events")
    else:
        fields = (AppEvent.id, AppEvent.uid, AppEvent.at, AppEvent.type, AppEvent.status, AppEvent.details)
        query = AppEvent.select(*fields, AppEvent.run_id.alias("run"), AppEvent.user, AppEvent.host)
        query = query.where(AppEvent.at >= start)
        if name:
            query = query.where((AppEvent.type == name) | AppEvent.type.startswith(f"{name}."))
        result = Result.page(query.order_by(AppEvent.id.desc()), limit)
    for row in result.rows:
        row["text"] = ", ".join(f"{key}: {value}" for key, value in row["details"].items())
    return result


@view(
    "history results",
    "Every stored wording or retro version of the items that one run dealt with, and which was chosen.",
    [
        Column("kind"),
        Column("item"),
        Column("rank", "int"),
        Column("origin"),
        Column("decision"),
        Column("run", "int"),
        Column("confidence", shown=False),
        Column("model", shown=False),
        Column("tokens", "tokens", shown=False),
        Column("text"),
    ],
    empty="That run dealt with no proposal or retro.",
)
def results(run: RunNumber) -> Result:
    names = ("id", "kind", "item", "rank", "origin", "decision", "confidence", "model", "tokens", "text")
    query: Any = Alternative.select(
        *(getattr(Alternative, name) for name in names), Alternative.run_id.alias("run")
    )
    rows: list[Row] = []
    for kind, item in items_of(run):
        about = (Alternative.kind == kind) & (Alternative.item == item)
        rows.extend(query.where(about).order_by(Alternative.rank).dicts())
    return Result(rows)


def start_of(since: str | None) -> int:
    return clock.parse_since(since or "all") or 0


def _run_row(run: Run) -> Row:
    names = ("id", "uid", "user", "host", "command", "scope", "status", "duration_ms")
    return {**{name: getattr(run, name) for name in names}, "started_at": run.at}


def _scope_text(scope: dict[str, Any]) -> str | None:
    named = {key: ",".join(value) if isinstance(value, list) else value for key, value in scope.items()}
    return ", ".join(value if key == "project" else f"{key} {value}" for key, value in named.items()) or None


def _team_runs(limit: int, command: str, status: str | None, start: int) -> Result:
    from models import team_history

    result = team_history.runs(limit, command, status, start)
    result.rows = [
        {
            **_run_row(Run(**run)),
            "scope_text": _scope_text(run["scope"]),
            "models": sorted({use["model"] or use["provider"] for use in run["tokens"]}),
            "changes": run["changes"],
            "summary": run["summary"] or run["error"] or "",
        }
        for run in result.rows
    ]
    return _with_who(result, "history list")


def _with_who(result: Result, name: str) -> Result:
    """A run's number means something only on its own machine."""
    for row in result.rows:
        row["who"] = f"{row['user']}@{row['host']}"
    return replace(result, columns=[Column("who"), *VIEWS[name].columns])

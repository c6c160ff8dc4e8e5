"""How sessions went: their counts, the files they used, their tokens, and all this by epoch."""

from collections import defaultdict
from typing import Annotated, Any

from peewee import JOIN, SQL, fn

from models import formats
from models.evidence import TOKEN_KEYS, Call, FileUse, Session
from models.git import Checkout, Repository
from models.messages import SessionHealth
from models.views.insights import parts
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope
from models.views.sessions import IncludeSubagents

LARGE_ESTIMATE = 40_000
DESCRIPTIVE = "Epochs differ in their tasks and models too, so a difference between them shows no cause."
NO_EPOCH = "No epoch has begun. Name periods to compare under [epochs] in the config file."

_ID = Session.native_id.alias("session")
_NEWEST = (Session.ended_at.desc(), Session.native_id)


@view(
    "insights sessions",
    "Each session with its calls, failures, corrections and context pressure; latest activity first.",
    [
        Column("session", "id"),
        Column("project"),
        *(Column(key, shown=False) for key in ("source", "cwd", "model", "repository", "checkout", "epoch")),
        Column("started_at", "time", "Started", shown=False),
        Column("ended_at", "time", "Last active"),
        *(Column(key, "int") for key in ("calls", "failures", "corrections")),
        *(Column(key, "int", shown=False) for key in ("friction", "interruptions", "plan_snapshots")),
        Column("pressure"),
        Column("title"),
    ],
    empty=parts.NO_SESSIONS,
    theme="Sessions",
    opens=parts.open_place,
)
def sessions(
    scope: Scope,
    epoch: Annotated[str | None, Help("One epoch, by name.")] = None,
    include_subagents: IncludeSubagents = False,
    limit: Limit = 20,
) -> Result:
    s, h = Session, SessionHealth
    query = parts.health(
        scope, _ID, s.project, s.source, s.cwd, s.model, Repository.name.alias("repository"),
        Checkout.path.alias("checkout"), h.epoch, s.started_at, s.ended_at, h.calls, h.failures,
        h.corrections, (h.failures + h.corrections).alias("friction"), h.interruptions, h.plan_snapshots,
        h.pressure, s.title,
    )  # fmt: skip
    query = query.join_from(s, Repository, JOIN.LEFT_OUTER, on=Repository.id == s.repository_id)
    query = query.join_from(s, Checkout, JOIN.LEFT_OUTER, on=Checkout.id == s.checkout_id)
    if epoch is not None:
        query = query.where(h.epoch == epoch)
    if not include_subagents and scope.source != "claude-subagent":
        query = query.where(s.root_id == s.id)
    return Result.page(query.order_by(*_NEWEST), limit)


@view(
    "insights file-evidence",
    "How often files were edited, read, searched or deleted, by harness and tool. Limited for each relation.",
    [
        Column("relation"),
        Column("source"),
        Column("tool"),
        Column("links", "int"),
        Column("files", "int"),
        parts.LAST_SEEN,
    ],
    empty="No successful call named a file. Widen --since, or drop a filter.",
    theme="Sessions",
    opens=lambda row: Link("calls", {"tool": row["tool"], "source": row["source"], "order": "at"}),
)
def file_evidence(scope: Scope, limit: Limit = 20) -> Result:
    keys = (FileUse.relation, Session.source, Call.tool)
    query = FileUse.select(
        *keys,
        fn.count().alias("links"),
        fn.count(FileUse.path.distinct()).alias("files"),
        fn.max(FileUse.at).alias("last_seen"),
    ).join(Call, on=Call.uid == FileUse.call_uid)
    query = parts.with_session(query, FileUse, scope).group_by(*keys).order_by(SQL("links DESC"), *keys)
    relations = defaultdict(list)
    for row in query.dicts():
        relations[row["relation"]].append(row)
    rows = [row for name in sorted(relations) for row in relations[name][:limit]]
    return Result(rows, sum(map(len, relations.values())) - len(rows))


@view(
    "insights codex-health",
    "Each Codex session with its turns, errors, interruptions and context pressure; most tokens first.",
    [
        Column("session", "id"),
        Column("project"),
        Column("epoch", shown=False),
        Column("agent", shown=False),
        *(Column(key, "int") for key in ("turns", "calls", "errors", "interruptions", "dispatches")),
        Column("plan_snapshots", "int", "Plans"),
        Column("tokens", "tokens"),
        Column("largest_prompt", "tokens", shown=False),
        Column("pressure"),
    ],
    empty="No Codex session recorded any tokens. `ax doctor` shows where ax looked for Codex.",
    theme="Sessions",
    opens=parts.open_place,
    scoped=("since", "project"),
)
def codex_health(scope: Scope, limit: Limit = 20) -> Result:
    s, h = Session, SessionHealth
    query = parts.health(
        scope, _ID, s.project, h.epoch, s.agent, s.turns, h.calls, h.failures.alias("errors"),
        h.interruptions, h.dispatches, h.plan_snapshots, h.tokens, h.largest_prompt, h.pressure,
    ).where((s.harness == "codex") & (h.tokens > 0))  # fmt: skip
    return Result.page(query.order_by(h.tokens.desc(), h.failures.desc(), s.turns.desc(), *_NEWEST), limit)


@view(
    "insights cache-health",
    "How well each session used the prompt cache, worst first. A miss paid again for a context already sent.",
    [
        Column("session", "id"),
        Column("source"),
        Column("model"),
        Column("project", shown=False),
        Column("requests", "int", shown=False),
        *(Column(key, "tokens", shown=key != "output") for key in TOKEN_KEYS),
        Column("estimated_tokens", "tokens", shown=False),
        Column("read_ratio", "ratio", "Read"),
        Column("write_ratio", "ratio", "Written", shown=False),
        Column("cache_misses", "int", "Misses"),
        Column("missed_tokens", "tokens", "Resent"),
    ],
    empty="No session recorded token counts. Widen --since, or drop a filter.",
    theme="Tokens",
    opens=parts.open_place,
)
def cache_health(
    scope: Scope,
    missed_only: Annotated[bool, Help("Only sessions with a miss, most tokens sent again first.")] = False,
    limit: Limit = 20,
) -> Result:
    s, h = Session, SessionHealth
    query = parts.health(
        scope, _ID, s.source, s.model, s.project, s.requests, *(getattr(s, key) for key in TOKEN_KEYS),
        s.estimated_tokens, h.read_ratio, h.write_ratio, h.cache_misses, h.missed_tokens,
    ).where((h.tokens > 0) | (s.estimated_tokens > LARGE_ESTIMATE))  # fmt: skip
    if missed_only:
        return Result.page(query.where(h.cache_misses > 0).order_by(h.missed_tokens.desc(), *_NEWEST), limit)
    # A lone request has had no chance to use the cache.
    order = (h.read_ratio.is_null(), s.requests < 2, h.read_ratio, h.tokens.desc(), *_NEWEST)
    return Result.page(query.order_by(*order), limit)


def _by_epoch(scope: Scope, limit: int, *columns: Any) -> Result:
    keys = (SessionHealth.epoch, Session.source)
    query = parts.health(
        scope, *keys, fn.count().alias("sessions"), *columns, fn.max(Session.ended_at).alias("last_seen")
    )
    query = query.where(Session.turns + Session.requests + Session.tool_calls > 0).group_by(*keys)
    result = Result.page(query.order_by(SQL("last_seen DESC, sessions DESC"), *keys), limit)
    if result.rows:
        result.notes = [DESCRIPTIVE if any(row["epoch"] for row in result.rows) else NO_EPOCH]
    return result


def _open_epoch(row: Row) -> Link:
    return Link("insights sessions", {"epoch": row["epoch"], "source": row["source"]})


_EPOCH = [Column("epoch"), Column("source"), Column("sessions", "int")]


@view(
    "insights token-impact",
    "Tokens used by a session on average and in all, for each epoch (a named period) and harness.",
    [
        *_EPOCH,
        Column("counted", "int", shown=False),
        *(Column(key, "tokens") for key in ("mean_tokens", "total_tokens", "mean_prompt_tokens")),
        parts.LAST_SEEN,
    ],
    empty=parts.NO_SESSIONS,
    theme="Tokens",
    opens=_open_epoch,
)
def token_impact(scope: Scope, limit: Limit = 20) -> Result:
    h = SessionHealth
    result = _by_epoch(
        scope,
        limit,
        fn.count(h.tokens).alias("counted"),
        parts.mean(h.tokens, "mean_tokens", 0),
        fn.sum(h.tokens).alias("total_tokens"),
        parts.mean(h.prompt_tokens, "mean_prompt_tokens", 0),
    )
    if uncounted := sum(row["sessions"] - row["counted"] for row in result.rows):
        result.notes.append(
            f"The means leave out {formats.count(uncounted, 'session')} with no token counts."
        )
    return result


_MEANS = {
    "turns": Session.turns,
    "calls": SessionHealth.calls,
    "errors": SessionHealth.failures,
    "corrections": SessionHealth.corrections,
    "interruptions": SessionHealth.interruptions,
    "dispatches": SessionHealth.dispatches,
}


@view(
    "insights workflow-impact",
    "The mean session by epoch (a named period) and harness: turns, calls, errors, corrections, tokens.",
    [
        *_EPOCH,
        *(Column(f"mean_{key}", "float", key.capitalize()) for key in _MEANS),
        Column("mean_tokens", "tokens", "Tokens"),
        parts.LAST_SEEN._replace(shown=False),
    ],
    empty=parts.NO_SESSIONS,
    theme="Sessions",
    opens=_open_epoch,
)
def workflow_impact(scope: Scope, limit: Limit = 20) -> Result:
    means = [parts.mean(field, f"mean_{key}") for key, field in _MEANS.items()]
    return _by_epoch(scope, limit, *means, parts.mean(SessionHealth.tokens, "mean_tokens", 0))

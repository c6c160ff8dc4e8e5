"""Failed calls, corrections, and edits that nothing checked."""

from typing import Annotated, Any, Literal

from peewee import SQL, Case, Value, fn

from models.calls import FAILED, CallFact
from models.evidence import Session
from models.messages import CORRECTS, MessageSignal, SessionHealth
from models.views.insights import parts
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope


def _open_friction(row: Row) -> Link:
    return Link("trace", {"action_id": row["id"]}) if row["kind"] == "tool_error" else parts.open_place(row)


@view(
    "insights friction",
    "Each failed call and each correction by a person, newest first.",
    [
        Column("at", "time", "Time"),
        Column("kind"),
        Column("project"),
        Column("command"),
        Column("exit_code", "int", "Exit"),
        Column("text"),
        Column("id", "id", shown=False),
        *parts.PLACE,
    ],
    empty="No call failed and nobody corrected an agent. Widen --since, or drop a filter.",
    theme="Failures",
    opens=_open_friction,
)
def friction(
    scope: Scope,
    kind: Annotated[Literal["tool_error", "user_correction"] | None, Help("Only one kind.")] = None,
    limit: Limit = 20,
) -> Result:
    def events(name: str, table: Any, condition: Any, command: Any, exit_code: Any, text: Any) -> Any:
        query = table.select(
            table.at.alias("at"), Value(name).alias("kind"), Session.project, command.alias("command"),
            exit_code.alias("exit_code"), text.alias("text"), table.uid.alias("id"),
            Session.native_id.alias("session"), table.seq.alias("seq"),
        )  # fmt: skip
        return parts.with_session(query, table, scope).where(condition)

    fact = CallFact
    errors = events(
        "tool_error", fact, FAILED, fn.coalesce(fact.command, fact.tool), fact.exit_code, fact.error_line
    )
    corrections = events(
        "user_correction", MessageSignal, CORRECTS, SQL("NULL"), SQL("NULL"), MessageSignal.excerpt
    )
    query = {"tool_error": errors, "user_correction": corrections, None: errors + corrections}[kind]
    return Result.page(query.order_by(SQL("at DESC, seq DESC, id, kind")), limit)


@view(
    "insights tools",
    "Failed calls counted by tool, command and exit code, most first.",
    [
        Column("tool"),
        Column("command"),
        Column("exit_code", "int", "Exit"),
        Column("failures", "int"),
        Column("sessions", "int"),
        parts.LAST_SEEN,
        Column("latest_error"),
    ],
    empty="No call failed. Widen --since, or drop a filter.",
    theme="Failures",
    opens=lambda row: Link(
        "calls", {"tool": row["tool"], "command": row["command"], "failed": True, "order": "at"}
    ),
)
def tools(scope: Scope, limit: Limit = 20) -> Result:
    fact = CallFact
    keys = (fact.tool, fact.command, fact.exit_code)
    query = fact.select(
        *keys,
        fn.count().alias("failures"),
        parts.session_count().alias("sessions"),
        fn.max(fact.at).alias("last_seen"),
        fact.error_line.alias("latest_error"),  # SQLite takes it from the row that holds the maximum
    )
    query = parts.with_session(query, fact, scope).where(FAILED).group_by(*keys)
    return Result.page(query.order_by(SQL("failures DESC, last_seen DESC"), *keys), limit)


@view(
    "insights feedback-loops",
    "Calls that did not simply succeed, by outcome class and command. It tells a test doing its job "
    "(expected_feedback) from a blocked environment, a refusal or a misused tool.",
    [
        Column("class"),
        Column("tool", shown=False),
        Column("command"),
        Column("runs", "int"),
        Column("errors", "int"),
        Column("sessions", "int"),
        parts.LAST_SEEN,
        Column("latest_error"),
    ],
    empty="Every finished call succeeded. Widen --since, or drop a filter.",
    theme="Failures",
    opens=lambda row: Link(
        "calls",
        {"tool" if row["tool"] else "command": row["command"], "outcome": row["class"], "order": "at"},
    ),
)
def feedback_loops(scope: Scope, limit: Limit = 20) -> Result:
    fact = CallFact
    name = fn.coalesce(fact.command, fact.tool)
    query = fact.select(
        fact.outcome.alias("class"),
        Case(None, [(fact.command.is_null(), fact.tool)]).alias("tool"),  # where it ran no command
        name.alias("command"),
        fn.count().alias("runs"),
        fn.sum(fact.failed).coerce(False).alias("errors"),
        parts.session_count().alias("sessions"),
        fn.max(fact.at).alias("last_seen"),
        fact.error_line.alias("latest_error"),
    )
    query = (
        parts.with_session(query, fact, scope).where(fact.outcome != "success").group_by(fact.outcome, name)
    )
    return Result.page(query.order_by(SQL("errors DESC, runs DESC"), fact.outcome, name), limit)


def unverified() -> Any:
    """The condition on a session and its health. A check by its parent or a subagent counts too."""
    kin, their = Session.alias(), SessionHealth.alias()
    checked = (
        kin.select(SQL("1"))
        .join(their, on=their.session_id == kin.id)
        .where((kin.root_id == Session.root_id) & (kin.id != Session.id))
        .where(their.last_verification_at > SessionHealth.last_edit_at)
    )
    return (SessionHealth.unverified_edits > 0) & ~fn.EXISTS(checked)


@view(
    "insights verification-gaps",
    "Sessions that changed code and then ran no test, type check, linter or build; most edits first.",
    [
        Column("session", "id"),
        Column("project"),
        Column("started_at", "time", "Started", shown=False),
        Column("ended_at", "time", "Ended"),
        Column("edits", "int"),
        Column("unverified_edits", "int", "Unchecked"),
        Column("earlier_verifications", "int", "Checks before"),
        Column("title"),
        Column("seq", "int", shown=False),
    ],
    empty="Every session that changed code ran a check afterwards.",
    theme="Failures",
    opens=parts.open_place,
)
def verification_gaps(scope: Scope, limit: Limit = 20) -> Result:
    h = SessionHealth
    query = parts.health(
        scope, Session.native_id.alias("session"), Session.project, Session.started_at, Session.ended_at,
        h.edits, h.unverified_edits, h.verifications.alias("earlier_verifications"), Session.title,
        h.last_edit_seq.alias("seq"),
    )  # fmt: skip
    order = (h.edits.desc(), Session.ended_at.desc(), Session.native_id)
    return Result.page(query.where(unverified()).order_by(*order), limit)

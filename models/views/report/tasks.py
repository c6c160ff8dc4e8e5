"""`ax report tasks` and `ax report instructions`."""

from typing import Annotated, Literal, get_args

from peewee import Case, fn

from models import formats
from models.calls import Instruction, Task, TaskStatus, instruction_status, task_status
from models.evidence import Session, Turn
from models.store import among, evidence
from models.views.call_parts import Rows, cut
from models.views.registry import Column, Help, Link, Result, Row, view
from models.views.scope import Scope

PROMPT = 160
_RANKS = {status: rank for rank, status in enumerate(get_args(TaskStatus))}
_WHERE = [
    Column("repo"),
    Column("agent", shown=False),
    Column("session", "id", shown=False),
    Column("seq", "int", shown=False),
]


def _opens(row: Row, key: str) -> Link:
    if row["calls"]:
        return Link("calls", {key: row[key], "session": row["session"], "order": "at", "ascending": True})
    return Link("transcript", {"id": row["session"], "seq": row["seq"]})


def _add_sessions(rows: list[Row]) -> None:
    query = Session.select(Session.id, Session.project, Session.harness, Session.native_id)
    found = {
        id: rest
        for id, *rest in evidence.execute(query.where(among(Session.id, (row["session_id"] for row in rows))))
    }
    for row in rows:
        row["repo"], row["agent"], row["session"] = found[row.pop("session_id")]


def _prompts(rows: list[Row]) -> dict[str, str]:
    goals = {row["goal_id"] for row in rows if row["goal_id"]}
    return dict(evidence.execute(Turn.select(Turn.uid, Turn.text).where(among(Turn.uid, goals))))


@view(
    "report tasks",
    "What agents set out to do and whether the calls worked, worst first. Overstated means ticked off in "
    "the plan with an error never recovered. Achieved does not mean that the result is right.",
    [
        Column("at", "time", "Time"),
        Column("label", title="Task"),
        Column("status"),
        Column("overstated", "bool"),
        Column("calls", "int"),
        Column("failures", "int", "Failed"),
        Column("fixed", "int", shown=False),
        Column("note"),
        Column("source", shown=False),
        Column("declared", shown=False),
        Column("duration_ms", "duration", "Took", shown=False),
        *_WHERE,
        *(Column(key, "id", shown=False) for key in ("task_id", "goal_id", "action_id")),
    ],
    empty="No task matches. Tasks come from an agent's plan items and calls: drop a filter or widen --since.",
    theme="Calls",
    opens=lambda row: _opens(row, "task_id"),
)
def tasks(
    scope: Scope,
    status: Annotated[TaskStatus | None, Help("How the task ended.")] = None,
    source: Annotated[
        Literal["plan", "intent", "signature"] | None, Help("Where its label came from.")
    ] = None,
    overstated_only: Annotated[bool, Help("Only tasks declared complete despite an error.")] = False,
    search: Annotated[str | None, Help("Text in the label or the note.")] = None,
    order: Annotated[Literal["significance", "at"], Help("Worst first, or newest first.")] = "significance",
    limit: Rows = 200,
) -> Result:
    within, now = scope.rows(Task.session_id, Task.at), task_status()
    query = Task.select(
        Task.at, Task.label, now.alias("status"), Task.overstated, Task.calls, Task.failures, Task.fixed,
        Task.note, Task.source, Task.declared, Task.duration_ms, Task.uid.alias("task_id"), Task.goal_id,
        Task.first_uid.alias("action_id"), Task.seq, Task.session_id,
    ).where(within)  # fmt: skip
    if status:
        query = query.where(now == status)
    if source:
        query = query.where(Task.source == source)
    if overstated_only:
        query = query.where(Task.overstated)
    if search:
        query = query.where(Task.label.contains(search) | Task.note.contains(search))
    # An overstated task is always failed or partial, so it needs no rank of its own.
    worst = [Case(now, list(_RANKS.items()))] if order == "significance" else []
    result = Result.page(query.order_by(*worst, Task.at.desc(), Task.seq.desc(), Task.uid), limit)
    _add_sessions(result.rows)

    counts = dict.fromkeys(_RANKS, 0) | dict(
        evidence.execute(Task.select(now, fn.count()).where(within).group_by(now))
    )
    prompts = {goal: cut(text, PROMPT) for goal, text in _prompts(result.rows).items()}
    result.extra = {"by_status": counts, "instructions": prompts}
    if result.rows:
        each = ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)
        result.summary = [f"{formats.count(sum(counts.values()), 'task')} in all: {each}."]
    return result


@view(
    "report instructions",
    "Each prompt, or brief to an agent, with the calls that followed and whether they worked; newest first.",
    [
        Column("goal_id", "id", "Goal", shown=False),
        Column("at", "time", "Time"),
        Column("outcome"),
        Column("prompt"),
        Column("calls", "int"),
        Column("remote_calls", "int", "Remote"),
        Column("file_changes", "int", "Changes"),
        Column("failures", "int", "Failed"),
        Column("kind", shown=False),
        *_WHERE,
    ],
    empty="No instruction matches. Every prompt in a transcript makes one: drop a filter or widen --since.",
    theme="Calls",
    opens=lambda row: _opens(row, "goal_id"),
)
def instructions(
    scope: Scope,
    status: Annotated[
        Literal["failed", "partial", "no_action", "achieved", "open"] | None, Help("Its outcome.")
    ] = None,
    goal_id: Annotated[str | None, Help("One instruction, by its id or the start of it.")] = None,
    limit: Rows = 200,
) -> Result:
    row, now = Instruction, instruction_status()
    query = row.select(
        row.uid.alias("goal_id"), row.at, now.alias("outcome"), row.calls, row.remote_calls, row.file_changes,
        row.failures, row.kind, row.seq, row.session_id,
    ).where(scope.rows(row.session_id, row.at))  # fmt: skip
    if status:
        query = query.where(now == status)
    if goal_id:
        query = query.where(row.uid.startswith(goal_id.strip()))
    result = Result.page(query.order_by(row.at.desc(), row.seq.desc(), row.uid), limit)
    _add_sessions(result.rows)
    prompts = _prompts(result.rows)
    for each in result.rows:
        each["prompt"] = prompts.get(each["goal_id"])
    return result

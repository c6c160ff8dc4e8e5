"""`ax report failures`."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

from peewee import fn

from models import clock
from models.calls import FAILED, CallFact
from models.evidence import Session
from models.store import evidence
from models.views import call_parts as parts
from models.views.registry import Column, Help, Link, Result, Row, view
from models.views.scope import Scope

COLUMNS = [
    Column("failures", "int", "Failed"),
    Column("previously", "int", "Before", shown=False),
    Column("sessions", "int"),
    Column("recovered", "int"),
    Column("last_at", "time", "Last"),
    Column("example", shown=False),
    Column("example_error", title="Example error"),
    Column("repos", "list", shown=False),
    *(
        Column(key, "int", shown=False)
        for key in (
            "refused_by_rule", "declined_by_user", "refused_unattributed", "needed_instruction",
            "needed_session",
        )
    ),
    Column("first_at", "time", "First", shown=False),
    Column("example_action_id", "id", shown=False),
]  # fmt: skip


class _Failure(NamedTuple):
    key: str
    at: int | None
    uid: str
    call_id: int
    error: str
    refused_by: str | None
    needed: str | None
    session: int
    repo: str | None


def _opens(row: Row) -> Link:
    key = "cause" if "cause" in row else "signature"
    return Link("calls", {key: row[key], "failed": True, "order": "at"})


@view(
    "report failures",
    "What keeps failing, grouped by the kind of work or by the error's cause, with how often it was "
    "recovered. Most unrecovered first; with a period, also the count in the period before.",
    [Column("signature"), *COLUMNS],
    empty="Nothing failed that often. Try --min-count 1, or widen --since.",
    theme="Calls",
    opens=_opens,
)
def failures(
    scope: Scope,
    group_by: Annotated[Literal["signature", "cause"], Help("The kind of work, or the error.")] = "signature",
    min_count: Annotated[int, Help("The fewest failures in a row of the table.", least=1)] = 2,
    search: Annotated[str | None, Help("Text in the signature or the error.")] = None,
    limit: parts.Rows = 200,
) -> Result:
    fact, key = CallFact, getattr(CallFact, group_by)
    wanted: Any = FAILED
    if search:
        wanted &= (
            fact.signature.contains(search) | fact.cause.contains(search) | fact.error_line.contains(search)
        )
    query = fact.select(
        key, fact.at, fact.uid, fact.call_id, fact.error_line, fact.refused_by, fact.fix_needed,
        Session.root_id, Session.project,
    ).join(Session, on=Session.id == fact.session_id)  # fmt: skip
    groups = defaultdict(list)
    for failure in map(
        _Failure._make, evidence.execute(query.where(wanted & scope.rows(fact.session_id, fact.at)))
    ):
        groups[failure.key].append(failure)
    often = [group for group in groups.values() if len(group) >= min_count]
    often.sort(key=lambda group: (-sum(not each.needed for each in group), -len(group), group[0].key))

    before = None
    if scope.since is not None:
        earlier = replace(scope, since=2 * scope.since - clock.now()).rows(fact.session_id, fact.at)
        counts = fact.select(key, fn.count()).where(wanted & earlier & (fact.at < scope.since)).group_by(key)
        before = dict(evidence.execute(counts))
    rows = [_row(group_by, group, before) for group in often[:limit]]
    examples = parts.details((row["example"] for row in rows), parts.EXAMPLE)
    for row in rows:
        row["example"] = examples.get(row["example"])
    shown = {
        "previously": before is not None,
        "example": group_by == "cause",
        "example_error": group_by != "cause",
    }
    columns = [column._replace(shown=shown.get(column.key, column.shown)) for column in COLUMNS]
    return Result(rows, len(often) - len(rows), columns=[Column(group_by), *columns])


def _row(name: str, group: list[_Failure], before: dict[str, int] | None) -> Row:
    example = max(group, key=lambda each: (each.needed is not None, each.at or 0, each.uid))
    refusals, needed = Counter(each.refused_by for each in group), Counter(each.needed for each in group)
    times = [each.at for each in group if each.at is not None]
    return {
        name: example.key,
        "failures": len(group),
        "previously": None if before is None else before.get(example.key, 0),
        "sessions": len({each.session for each in group}),
        "repos": sorted({each.repo for each in group if each.repo}),
        "recovered": len(group) - needed[None],
        "refused_by_rule": refusals["rule"],
        "declined_by_user": refusals["user"],
        "refused_unattributed": refusals["unattributed"],
        "needed_instruction": needed["instruction"],
        "needed_session": needed["session"],
        "first_at": min(times, default=None),
        "last_at": max(times, default=None),
        "example": example.call_id,
        "example_error": example.error,
        "example_action_id": example.uid,
    }

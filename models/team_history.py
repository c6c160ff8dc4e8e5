"""Everyone's runs, events and totals, for the `--team` flag of the history views."""

from collections import Counter
from typing import Any

from peewee import fn

from models import clock
from models.team_server import Server, reading
from models.team_tables import Record
from models.views.history.totals import Totals
from models.views.registry import Result, Row


def during(at: Any, since: int | None) -> Any:
    """As `Scope.times`, which PostgreSQL cannot read."""
    condition = (at >= since) if since is not None else (at.is_null() | at.is_null(False))
    now = clock.fixed()
    return condition if now is None else condition & ((at <= now) | at.is_null())


def _family(key: str, name: str | None, separator: str) -> Any:
    field = Record.text(key)
    return (field == name) | fn.starts_with(field, f"{name}{separator}") if name else True


def _page(server: Server, condition: Any, limit: int) -> Result:
    names = ("uid", "user", "host", "at")
    query = Record.select(Record.data, *(getattr(Record, name) for name in names)).where(condition)
    newest = query.order_by(Record.at.desc(), Record.text("id").cast("bigint").desc(), Record.uid).limit(
        limit
    )
    rows = [data | dict(zip(names, rest, strict=True)) for data, *rest in server.read(newest)]
    ((count,),) = server.read(Record.select(fn.count(Record.uid)).where(condition))
    return Result(rows, max(0, count - len(rows)))


def runs(limit: int, command: str | None, status: str | None, start: int) -> Result:
    """Each row is a run's record, with `changes`."""
    condition = (Record.kind == "run") & (Record.at >= start) & _family("command", command, " ")
    if status:
        condition &= Record.text("status") == status
    with reading() as (server, notes):
        result = _page(server, condition, limit)
        applied = (Record.kind == "apply_event") & (Record.text("state") != "pending")
        changes = Counter(run for (run,) in server.read(Record.select(Record.text("run")).where(applied)))
    for row in result.rows:
        row["changes"] = changes[row["uid"]]
    result.notes = notes
    return result


def events(limit: int, type: str | None, start: int) -> Result:
    condition = (Record.kind == "app_event") & (Record.at >= start) & _family("type", type, ".")
    with reading() as (server, notes):
        result = _page(server, condition, limit)
    for row in result.rows:
        row["run"] = row.pop("run_id")
    result.notes = notes
    return result


def totals(since: int | None) -> tuple[Totals, list[str]]:
    with reading() as (server, notes):

        def read(kind: str, *keys: str) -> list[Any]:
            values = [fn.jsonb_extract_path(Record.data, key) for key in keys]
            within = (Record.kind == kind) & during(Record.at, since)
            return server.read(Record.select(Record.machine, *values).where(within))

        calls = model_calls(server, since)
        changes = [
            undoes for _, undoes, state in read("apply_event", "undoes", "state") if state != "pending"
        ]
        found = Totals(
            runs=[row[1:] for row in read("run", "command", "status", "duration_ms")],
            prompt=sum(call["prompt_tokens"] or 0 for call in calls),
            output=sum(call["output_tokens"] or 0 for call in calls),
            proposals=[status for _, status in read("proposal", "status")],
            choices=[row[-1] for row in set(read("decision", "run", "kind", "item", "choice"))],
            applies=changes.count(None),
            rollbacks=len(changes) - changes.count(None),
        )
    return found, notes


def model_calls(server: Server, since: int | None) -> list[Row]:
    """Those that ax itself made, each with the time of its run."""
    used = (Record.kind == "run") & during(Record.at, since) & (Record.text("tokens") != "[]")
    query = Record.select(Record.at, fn.jsonb_extract_path(Record.data, "tokens")).where(used)
    return [call | {"at": at} for at, calls in server.read(query) for call in calls]

"""The `tasks` stage: recoveries in later sessions, then each task's and instruction's outcome."""

from collections import defaultdict
from itertools import starmap
from typing import Any

from msgspec import Struct

from ingest.context import Context, Derived
from ingest.derive.across import link_recoveries
from ingest.derive.timeline import Item, Timeline, moments_of
from models.calls import CallFact, Instruction, Task
from models.settings import Settings
from models.store import among, evidence, insert_rows

NOTE = 140


class _Fact(Struct, gc=False):
    session_id: int
    uid: str
    seq: int
    at: int | None
    status: str
    failed: bool
    kind: str
    signature: str
    intent: str | None
    error_line: str | None
    duration_ms: int | None
    goal_id: str | None
    task_id: str | None
    fix_uid: str | None


def run(context: Context) -> int:
    sessions = context.changed_sessions()
    with evidence.atomic("IMMEDIATE"):
        # In the same transaction, for nothing would show later that these sessions need it.
        earlier = list(link_recoveries(sessions).difference(sessions))
        for table, rows in compute(context.settings, earlier):
            table.delete().where(among(table._meta.fields["session_id"], earlier)).execute()
            insert_rows(table, table._meta.sorted_field_names, rows)
    return context.derive(compute, (Task, Instruction), sessions)


def compute(settings: Settings, sessions: list[int]) -> Derived:
    by_task: dict[tuple[int, str], list[_Fact]] = defaultdict(list)
    by_goal: dict[tuple[int, str | None], list[_Fact]] = defaultdict(list)
    query = CallFact.select(*(getattr(CallFact, name) for name in _Fact.__struct_fields__))
    query = query.where(among(CallFact.session_id, sessions)).order_by(CallFact.session_id, CallFact.position)
    for fact in starmap(_Fact, evidence.execute(query)):
        by_goal[fact.session_id, fact.goal_id].append(fact)
        if fact.task_id:
            by_task[fact.session_id, fact.task_id].append(fact)

    tasks, instructions = [], []
    for session, moments in moments_of(sessions).items():
        timeline = Timeline()
        for moment in moments:
            timeline.pass_by(moment)
        tasks += [_planned(session, item, by_task.pop((session, item.uid), [])) for item in timeline.items]
        for seq, uid, at, kind, _ in moments:
            if kind in ("prompt", "brief"):
                calls = by_goal.get((session, uid), [])
                tally, kinds = _Tally(calls), [call.kind for call in calls if call.status == "ok"]
                remote = sum(call.kind == "remote_call" for call in calls)
                counts = (len(calls), tally.ok, remote, kinds.count("fs_change"), tally.failures, tally.fixed)
                instructions.append(
                    (uid, session, seq, at, kind, *counts, tally.outcome, uid == timeline.goal_id)
                )
    for (_, uid), calls in by_task.items():
        first = calls[0]
        source = "intent" if first.intent else "signature"
        tasks.append(
            _task(uid, first.session_id, first, first.intent or first.signature, source, None, calls)
        )
    yield Task, tasks
    yield Instruction, instructions


class _Tally:
    def __init__(self, calls: list[_Fact]) -> None:
        self.ok = self.failures = 0
        self.unfixed = []
        for call in calls:
            self.ok += call.status == "ok"
            self.failures += call.failed
            if call.failed and not call.fix_uid:
                self.unfixed.append(call)
        self.fixed = self.failures - len(self.unfixed)
        if self.unfixed:
            self.outcome: str | None = "partial" if self.ok else "failed"
        else:
            self.outcome = "achieved" if self.ok or self.failures else None


def _planned(session: int, item: Item, calls: list[_Fact]) -> tuple[Any, ...]:
    return _task(item.uid, session, calls[0] if calls else item, item.text, "plan", item.declared, calls)


def _task(
    uid: str,
    session: int,
    start: _Fact | Item,
    label: str,
    source: str,
    declared: str | None,
    calls: list[_Fact],
) -> tuple[Any, ...]:
    tally = _Tally(calls)
    ends = [call.at + (call.duration_ms or 0) for call in calls if call.at is not None]
    duration = max(ends) - start.at if ends and start.at is not None else None
    errors = [call for call in tally.unfixed if call.status == "error"]
    overstated = declared == "completed" and (tally.outcome == "failed" or bool(errors))
    note = (errors or tally.unfixed)[-1].error_line if tally.unfixed else None
    if note and len(note) > NOTE:
        note = note[: NOTE - 1] + "…"
    return (
        uid, session, start.seq, start.at, label, source, declared, start.goal_id,
        calls[0].uid if calls else None, len(calls), tally.ok, tally.failures, tally.fixed, duration,
        tally.outcome, overstated, note,
    )  # fmt: skip

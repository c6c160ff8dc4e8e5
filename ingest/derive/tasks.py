"""The `tasks` stage: recoveries in later sessions, then each task's and instruction's outcome."""

from collections import defaultdict
from itertools import starmap
from typing import Any

from msgspec import Struct

from ingest.context import Context, Derived, replace_derived
from ingest.derive.across import link_recoveries
from ingest.derive.timeline import Item, Moment, Timeline, moments_of
from models.calls import Instruction, Task
from models.settings import Settings
from models.store import evidence

NOTE = 140
TABLES = (Task, Instruction)


class _Fact(Struct, gc=False):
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


_FACTS = f"SELECT {', '.join(_Fact.__struct_fields__)} FROM call_fact WHERE session_id = ? ORDER BY position"


def run(context: Context) -> int:
    sessions = context.changed_sessions()
    with evidence.atomic("IMMEDIATE"):
        # In the same transaction, for nothing would show later that these sessions need it.
        earlier = list(link_recoveries(sessions).difference(sessions))
        replace_derived(TABLES, earlier, compute(context.settings, earlier))
    return context.derive(compute, TABLES, sessions)


def compute(settings: Settings, sessions: list[int]) -> Derived:
    moments = moments_of(sessions)
    for session in sessions:
        by_task: dict[str, list[_Fact]] = defaultdict(list)
        by_goal: dict[str | None, list[_Fact]] = defaultdict(list)
        for fact in starmap(_Fact, evidence.cursor().execute(_FACTS, [session])):
            by_goal[fact.goal_id].append(fact)
            if fact.task_id:
                by_task[fact.task_id].append(fact)
        timeline = Timeline()
        for moment in moments.get(session, ()):
            timeline.pass_by(moment)
        yield Task, [_planned(session, item, by_task.pop(item.uid, [])) for item in timeline.items]
        yield Task, [_unplanned(session, uid, calls) for uid, calls in by_task.items()]
        asked = (moment for moment in moments.get(session, ()) if moment.kind in ("prompt", "brief"))
        yield Instruction, [_instruction(session, ask, by_goal[ask.uid], timeline.goal_id) for ask in asked]


def _instruction(session: int, moment: Moment, calls: list[_Fact], last: str | None) -> tuple[Any, ...]:
    tally = _Tally(calls)
    remote = [call.kind for call in calls].count("remote_call")
    changes = [call.kind for call in calls if call.status == "ok"].count("fs_change")
    return (
        moment.uid, session, moment.seq, moment.at, moment.kind, len(calls), tally.ok, remote, changes,
        tally.failures, tally.fixed, tally.outcome, moment.uid == last,
    )  # fmt: skip


def _unplanned(session: int, uid: str, calls: list[_Fact]) -> tuple[Any, ...]:
    first = calls[0]
    source = "intent" if first.intent else "signature"
    return _task(uid, session, first, first.intent or first.signature, source, None, calls)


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

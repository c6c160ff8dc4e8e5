"""The `outcomes` stage: a CallFact for each call, with its recovery in the same session, and its writes."""

from collections import defaultdict
from itertools import starmap
from typing import Any

from msgspec import Struct

from ingest.context import Context, Derived
from ingest.derive.across import mark_unchanged
from ingest.derive.classify import Judge, Verdict
from ingest.derive.command_lines import CommandLine, read_line
from ingest.derive.repeats import Repeats
from ingest.derive.signatures import Work, command_work, roots_of, tool_work
from ingest.derive.timeline import Moment, Timeline, moments_of
from ingest.rows import absolute
from models.calls import CallFact, FileWrite
from models.evidence import FileUse, Session
from models.settings import Settings
from models.store import among, evidence

# Most of the table is the output of successful reads, which says nothing here.
_CALLS = """
    SELECT id, uid, seq, at, tool, action, status, refused_by, exit_code, duration_ms, reply_bytes,
        parent_uid, input_hash, cwd, target, description, command,
        CASE WHEN status != 'ok' OR command IS NOT NULL THEN output END
    FROM call WHERE session_id = ? ORDER BY seq
"""


class _Call(Struct, gc=False):
    id: int
    uid: str
    seq: int
    at: int | None
    tool: str
    action: str
    status: str
    refused_by: str | None
    exit_code: int | None
    duration_ms: int | None
    reply_bytes: int | None
    parent_uid: str | None
    input_hash: str
    cwd: str | None
    target: str | None
    description: str | None
    command: str | None
    output: str | None


_Write = tuple[str, bool, int | None, str | None]  # path, deleted, size, hash


def run(context: Context) -> int:
    sessions = context.changed_sessions()
    done = context.derive(compute, (CallFact, FileWrite), sessions)
    with evidence.atomic("IMMEDIATE"):
        mark_unchanged(sessions)
    return done


def compute(settings: Settings, sessions: list[int]) -> Derived:
    judge, moments, writes = Judge(settings), moments_of(sessions), _recorded_writes(sessions)
    places = Session.select(Session.id, Session.project_root, Session.cwd).where(among(Session.id, sessions))
    for id, root, cwd in list(evidence.execute(places)):
        walk = _Walk(id, cwd, roots_of(root, cwd), moments.get(id, []))
        calls = _calls(id)
        lines = [read_line(call.command or "") for call in calls]
        verdicts = list(map(judge.verdict, calls, lines))
        for call, line, verdict in zip(calls, lines, verdicts, strict=True):
            walk.add(call, line, verdict, writes.get(call.uid))
        yield CallFact, walk.facts
        yield FileWrite, walk.writes


def _calls(session: int) -> list[_Call]:
    calls = list(starmap(_Call, evidence.cursor().execute(_CALLS, [session]).fetchall()))
    if len({call.seq for call in calls}) < len(calls):
        calls.sort(key=lambda call: (call.seq, call.at or 0, call.uid))
    scripts = {call.parent_uid for call in calls if call.parent_uid}
    if not scripts:
        return calls
    explained = {call.parent_uid for call in calls if call.status in ("error", "blocked")}
    return [
        call
        for call in calls
        if call.uid not in scripts or (call.status == "error" and call.uid not in explained)
    ]


def _recorded_writes(sessions: list[int]) -> dict[str, list[_Write]]:
    query = FileUse.select(FileUse.call_uid, FileUse.path, FileUse.relation, FileUse.size, FileUse.hash)
    query = query.where(among(FileUse.session_id, sessions) & FileUse.relation.in_(["edited", "deleted"]))
    writes = defaultdict(list)
    for call, path, relation, size, hash in evidence.execute(query.order_by(FileUse.uid)):
        writes[call].append((path, relation == "deleted", size, hash))
    return writes


class _Walk:
    """Goes through one session's calls in order."""

    def __init__(self, session: int, cwd: str | None, roots: tuple[str, ...], moments: list[Moment]) -> None:
        self.session, self.cwd, self.roots = session, cwd, roots
        self.ahead = moments[::-1]
        self.timeline, self.repeats = Timeline(), Repeats()
        self.unfixed: dict[
            str, list[tuple[list[Any], str | None]]
        ] = {}  # facts and their goals, by signature
        self.facts: list[list[Any]] = []
        self.writes: list[tuple[Any, ...]] = []

    def add(self, call: _Call, line: CommandLine, verdict: Verdict, recorded: list[_Write] | None) -> None:
        while self.ahead and self.ahead[-1].seq <= call.seq:
            moment = self.ahead.pop()
            self.timeline.pass_by(moment)
            if moment.kind == "compaction":
                self.repeats.forget()
        if call.command:
            work = command_work(line, self.roots)
        else:
            work = tool_work(call.tool, call.action, call.target, self.roots)
        position, goal, failed = len(self.facts), self.timeline.goal_id, verdict.failed
        task = None
        if call.action != "plan":
            task = self.timeline.task_of(call.uid, call.at, call.duration_ms, call.description)
        written = recorded or (
            self._shell_writes(call, line) if line.writes and verdict.status == "ok" else []
        )
        for write in {write[0]: write for write in written}.values() if written else ():
            self.writes.append((call.id, self.session, position, call.at, call.tool, *write, False, None))
        name = line.blamed(verdict.error_line) if verdict.error_line else line.name
        fact = [
            call.id, call.uid, self.session, call.seq, position, call.at, call.tool, call.action,
            verdict.status, failed, verdict.hidden, verdict.refused_by, verdict.outcome, call.exit_code,
            work.signature, name or None, call.description, line.verifies, verdict.cause,
            verdict.error_line, *work[1:], call.duration_ms, call.reply_bytes, call.input_hash, goal, task,
            self._repeat_gap(call, line, work, verdict, written), None, None, None,
        ]  # fmt: skip
        self.facts.append(fact)
        if failed:
            self.unfixed.setdefault(work.signature, []).append((fact, goal))
        elif verdict.status == "ok":
            for failure, its_goal in self.unfixed.pop(work.signature, ()):
                failure[-3:-1] = call.uid, "retry" if its_goal == goal else "instruction"

    def _shell_writes(self, call: _Call, line: CommandLine) -> list[_Write]:
        cwd = call.cwd or self.cwd
        return [
            (_resolved(path, _resolved(folder, cwd) if folder else cwd), deleted, None, None)
            for folder, path, deleted in line.writes
        ]

    def _repeat_gap(
        self, call: _Call, line: CommandLine, work: Work, verdict: Verdict, written: list[_Write]
    ) -> int | None:
        if call.action == "plan":
            return None
        read = call.target if call.action == "read" else None
        key = (call.input_hash, None if read else call.cwd)
        answers = self.repeats.answers(read)
        last = answers.pop(key, None)
        if work.kind != "fs_read" and call.action != "web":
            paths = [write[0] for write in written]
            self.repeats.after_change(paths, line, call.command, anything=call.action == "subagent")
            answers = self.repeats.answers(read)
        if verdict.status != "ok" or call.at is None or call.action == "poll" or "sleep" in line.programs:
            return None
        # Another answer shows that something did change. A check's differs anyway, in its timings.
        answer = None if line.verifies or written else call.output if call.command else call.reply_bytes
        answers[key] = call.at, answer
        return max(0, call.at - last[0]) if last and last[1] == answer else None


def _resolved(path: str, cwd: str | None) -> str:
    return path if path.startswith(("~", "$")) else absolute(path, cwd)

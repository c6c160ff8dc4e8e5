"""A set of sessions, as detectors and checkpoints read it: a subagent counts as its parent."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from peewee import fn

from models import clock
from models.calls import CallFact, FileWrite
from models.evidence import Call, Event, Request, Session, Turn
from models.messages import MessageSignal
from models.store import among, evidence

WINDOW_SESSIONS = 100
WINDOW_DAYS = 30
LONGEST_MESSAGE = 1200
LONGEST_COMMAND = 4000


class Member(NamedTuple):
    id: int
    root_id: int
    native_id: str
    harness: str
    started_at: int | None
    cwd: str | None
    project_root: str | None
    repository_id: int | None
    branch: str | None
    model: str | None
    version: str | None


class Step(NamedTuple):
    """A call, with the fields of CallFact and Call. `name` is CallFact.command."""

    uid: str
    session_id: int
    position: int
    seq: int
    at: int | None
    tool: str
    action: str
    status: str
    hidden: bool
    outcome: str | None
    refused_by: str | None
    cause: str
    error_line: str
    name: str | None
    fix_uid: str | None
    duration_ms: int | None
    command: str
    target: str | None
    cwd: str | None
    unsandboxed: bool
    request_uid: str | None


class Message(NamedTuple):
    """What a person typed: a prompt, or the reason for declining a call."""

    uid: str
    session_id: int
    seq: int
    at: int | None
    origin: str
    signal: str | None
    corrects: bool
    text: str


# In plain SQL, since Peewee takes longer to spell out these columns than SQLite does to read them.
# Some harnesses record no folder for a call, and start each in the session's own.
_STEP = f"""
    f.uid, f.session_id, f.position, f.seq, f.at, f.tool, f.action, f.status, f.hidden, f.outcome,
    f.refused_by, ifnull(f.cause, ''), ifnull(f.error_line, ''), f.command, f.fix_uid, f.duration_ms,
    substr(ifnull(c.command, ''), 1, {LONGEST_COMMAND}), c.target,
    ifnull(c.cwd, (SELECT cwd FROM session WHERE id = c.session_id)), c.unsandboxed, c.request_uid
    FROM call_fact f JOIN call c ON c.id = f.call_id"""
_LISTED = "IN (SELECT value FROM json_each(?))"
_FOLLOWING = f"SELECT {_STEP} WHERE f.session_id = ? AND f.position > ? ORDER BY f.position"
_ANSWERING = f"""
    SELECT f.goal_id, {_STEP} WHERE f.session_id {_LISTED} AND f.goal_id {_LISTED}
    AND f.action IN ('shell', 'skill') ORDER BY f.session_id, f.position"""
_EDITS = f"""
    JOIN session s ON s.id = f.session_id LEFT JOIN request r ON r.uid = c.request_uid
    WHERE f.session_id {_LISTED} AND f.action IN ('edit', 'write') AND f.status = 'ok'
    AND ifnull(r.branch, s.branch) {_LISTED}"""


def _rows(sql: str, *lists: Iterable[int | str]) -> Any:
    return evidence.execute_sql(sql, [json.dumps(list(values)) for values in lists])


def _in_order(clauses: str, *lists: Iterable[int | str]) -> list[Step]:
    steps = map(Step._make, _rows(f"SELECT {_STEP} {clauses}", *lists))
    return sorted(steps, key=lambda s: (s.at or 0, s.seq, s.uid))


def top_sessions(project: str | None) -> Any:
    """The ids of a project's sessions that are not subagents; with None, of every project's."""
    query = Session.select(Session.id).where(Session.parent_id.is_null())
    return query if project is None else query.where(Session.project == project)


def window(project: str) -> "Sample":
    """Its last 100 sessions, or those of its last 30 days if they are more."""
    # A subagent whose parent is not stored stands for that parent.
    own = (
        (Session.project == project)
        & (Session.id == Session.root_id)
        & (Session.turns + Session.tool_calls > 0)
    )
    query = Session.select(Session.id, fn.ifnull(Session.started_at, 0)).where(own)
    rows = list(evidence.execute(query.order_by(Session.started_at.desc(), Session.id)))
    recent = sum(at >= rows[0][1] - WINDOW_DAYS * clock.DAY for _, at in rows)
    return Sample(id for id, _ in rows[: max(recent, WINDOW_SESSIONS)])


class Sample:
    def __init__(self, roots: Iterable[int]) -> None:
        self.roots = list(roots)
        query = Session.select(*(getattr(Session, name) for name in Member._fields))
        rows = evidence.execute(query.where(among(Session.root_id, self.roots)))
        self.members = {row[0]: Member._make(row) for row in rows}

    def root(self, session_id: int) -> int:
        return self.members[session_id].root_id

    def sessions(self, records: Iterable[Step | Message]) -> set[int]:
        return {self.members[record.session_id].root_id for record in records}

    def has(self, field: Any) -> Any:
        return among(field, self.members)

    @cached_property
    def failures(self) -> list[Step]:
        """Oldest first."""
        return _in_order(f"WHERE f.failed AND +f.session_id {_LISTED}", self.members)

    def following(self, step: Step, most: int) -> Iterator[Step]:
        """The calls that came next in the same session."""
        # No LIMIT: SQLite compiles a statement again whenever its limit is bound.
        rows = evidence.cursor().execute(_FOLLOWING, (step.session_id, step.position))
        return map(Step._make, islice(rows, most))

    @cached_property
    def _successes(self) -> list[tuple[int, str]]:
        names = {step.name for step in self.failures if step.name}
        worked = among(CallFact.command, names) & (CallFact.status == "ok") & self.has(CallFact.session_id)
        query = CallFact.select(CallFact.id, CallFact.command).where(worked)
        return list(evidence.execute(query.order_by(CallFact.at.desc(), CallFact.uid)))

    def successes(self, names: Collection[str], most: int) -> list[Step]:
        """The latest calls that worked, of commands that have also failed; oldest first."""
        latest = [id for id, name in self._successes if name in names][:most]
        return _in_order(f"WHERE f.id {_LISTED}", latest) if latest else []

    def answering(self, prompts: Iterable[Message]) -> dict[str, list[Step]]:
        """By a prompt's uid, the commands and skills that it led to."""
        asked = list(prompts)
        sessions, goals = {prompt.session_id for prompt in asked}, [prompt.uid for prompt in asked]
        found = defaultdict(list)
        for goal, *step in _rows(_ANSWERING, sessions, goals):
            found[goal].append(Step._make(step))
        return found

    def command_lines(self) -> list[tuple[int, str]]:
        """Every command line, with its top session."""
        query = Call.select(Call.session_id, fn.substr(Call.command, 1, LONGEST_COMMAND)).where(
            self.has(Call.session_id) & Call.command.is_null(False)
        )
        return [(self.root(session), command) for session, command in evidence.execute(query)]

    def using(self, condition: Any) -> set[int]:
        """The top sessions with a call whose CallFact meets the condition."""
        query = (
            CallFact.select(CallFact.session_id).distinct().where(self.has(CallFact.session_id) & condition)
        )
        return set(map(self.root, query.scalars()))

    @cached_property
    def messages(self) -> list[Message]:
        """Oldest first."""
        said = MessageSignal
        text = fn.substr(fn.coalesce(Turn.text, Call.feedback, ""), 1, LONGEST_MESSAGE)
        query = (
            said.select(
                said.uid, said.session_id, said.seq, said.at, said.origin, said.signal, said.corrects, text
            )
            .left_outer_join(Turn, on=Turn.uid == said.uid)
            .left_outer_join(Call, on=Call.uid == said.uid)
            .where(self.has(said.session_id) & (said.origin != "assistant"))
        )
        return sorted(map(Message._make, evidence.execute(query)), key=lambda m: (m.at or 0, m.seq, m.uid))

    def writes(self) -> list[tuple[int, str]]:
        """Each changed file, with its session."""
        query = FileWrite.select(FileWrite.session_id, FileWrite.path).distinct()
        return list(evidence.execute(query.where(self.has(FileWrite.session_id))))

    def edits_on(self, branches: Iterable[str]) -> list[Step]:
        """The edits that worked, made while one of these branches was checked out."""
        return _in_order(_EDITS, self.members, branches)

    def invoking(self, skill: str) -> set[int]:
        used = self.has(Event.session_id) & (Event.kind == "skill") & (Event.name == skill)
        return set(map(self.root, Event.select(Event.session_id).where(used).scalars()))


def arguments(steps: Iterable[Step]) -> dict[str, dict[str, Any]]:
    query = Call.select(Call.uid, Call.input).where(among(Call.uid, [step.uid for step in steps]))
    return dict(query.tuples())


def cost(steps: Iterable[Step]) -> float | None:
    """Of the requests that made these calls; None when none has a price."""
    requests = among(Request.uid, {step.request_uid for step in steps if step.request_uid})
    prices = [usd for usd in Request.select(Request.usd).where(requests).scalars() if usd is not None]
    return round(sum(sorted(prices)), 4) if prices else None

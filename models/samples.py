"""A set of sessions, as detectors and checkpoints read it: a subagent counts as its parent."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import Any, NamedTuple

from peewee import fn

from models import clock
from models.calls import FAILED, CallFact, FileWrite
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


@cache
def _steps() -> Any:
    fact = CallFact
    return fact.select(
        *(fact.uid, fact.session_id, fact.position, fact.seq, fact.at, fact.tool, fact.action, fact.status),
        *(
            fact.hidden,
            fact.outcome,
            fact.refused_by,
            fn.ifnull(fact.cause, ""),
            fn.ifnull(fact.error_line, ""),
        ),
        *(fact.command, fact.fix_uid, fact.duration_ms, _command()),
        *(Call.target, _folder(), Call.unsandboxed, Call.request_uid),
    ).join(Call, on=Call.id == fact.call_id)


@cache
def _following() -> tuple[str, list[Any]]:
    sql, constants = _steps().sql()
    return sql + ' WHERE "t1".session_id = ? AND "t1".position > ? ORDER BY "t1".position LIMIT ?', constants


def _folder() -> Any:
    """Some harnesses record none for a call, and start each in the session's own."""
    own = Session.alias()
    return fn.ifnull(Call.cwd, own.select(own.cwd).where(own.id == Call.session_id))


def _command() -> Any:
    return fn.substr(fn.ifnull(Call.command, ""), 1, LONGEST_COMMAND)


def _in_order(query: Any) -> list[Step]:
    return sorted(map(Step._make, evidence.execute(query)), key=lambda s: (s.at or 0, s.seq, s.uid))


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
        return _in_order(_steps().where(FAILED & self.has(CallFact.session_id + 0)))

    def following(self, step: Step, most: int) -> Iterator[Step]:
        """The calls that came next in the same session."""
        sql, constants = _following()
        return map(
            Step._make, evidence.cursor().execute(sql, [*constants, step.session_id, step.position, most])
        )

    @cached_property
    def _successes(self) -> list[tuple[int, str]]:
        names = {step.name for step in self.failures if step.name}
        worked = among(CallFact.command, names) & (CallFact.status == "ok") & self.has(CallFact.session_id)
        query = CallFact.select(CallFact.id, CallFact.command).where(worked)
        return list(evidence.execute(query.order_by(CallFact.at.desc(), CallFact.uid)))

    def successes(self, names: Collection[str], most: int) -> list[Step]:
        """The latest calls that worked, of commands that have also failed; oldest first."""
        latest = [id for id, name in self._successes if name in names][:most]
        return _in_order(_steps().where(among(CallFact.id, latest))) if latest else []

    def answering(self, prompts: Iterable[Message]) -> dict[str, list[Step]]:
        """By a prompt's uid, the commands and skills that it led to."""
        asked = list(prompts)
        query = _steps().select_extend(CallFact.goal_id).order_by(CallFact.session_id, CallFact.position)
        query = query.where(
            among(CallFact.session_id, {prompt.session_id for prompt in asked})
            & among(CallFact.goal_id, [prompt.uid for prompt in asked])
            & CallFact.action.in_(["shell", "skill"])
        )
        found = defaultdict(list)
        for *step, goal in evidence.execute(query):
            found[goal].append(Step._make(step))
        return found

    def command_lines(self) -> list[tuple[int, str]]:
        """Every command line, with its top session."""
        query = Call.select(Call.session_id, _command()).where(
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
        query = (
            _steps()
            .join(Session, on=Session.id == CallFact.session_id)
            .left_outer_join(Request, on=Request.uid == Call.request_uid)
            .where(
                self.has(CallFact.session_id)
                & CallFact.action.in_(["edit", "write"])
                & (CallFact.status == "ok")
            )
        )
        return _in_order(query.where(fn.ifnull(Request.branch, Session.branch).in_(list(branches))))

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

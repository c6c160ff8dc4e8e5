"""What one session and its subagents did, as far as a retro needs it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from models.calls import FAILED, CallFact, FileWrite, Task
from models.evidence import Call, Session
from models.git import Commit, CommitSighting, Produced
from models.lookup import with_subagents
from models.messages import CORRECTS, MessageSignal
from models.retros import is_ordinary
from models.store import among


@dataclass(frozen=True)
class Failure:
    """The failed calls of one signature."""

    calls: list[Any]  # those of `cause` first
    alike: int  # how many share the commonest cause

    @property
    def first(self) -> Any:
        return self.calls[0]

    @property
    def name(self) -> str:
        """The command, or the tool."""
        return str(self.first.command or self.first.tool)

    @property
    def error(self) -> str:
        return str(self.first.error_line or "").removesuffix(".")

    @property
    def ordinary(self) -> bool:
        return is_ordinary(self.first)

    def fix(self) -> str | None:
        """The other command line that then worked, if the agent found one unaided."""
        for call in self.calls[: self.alike]:
            if call.fix_needed == "retry":
                failed, worked = (
                    Call.select(Call.command).where(Call.uid == uid).scalar()
                    for uid in (call.uid, call.fix_uid)
                )
                if worked and worked != failed:
                    return str(worked)
        return None


@dataclass(frozen=True)
class Work:
    tools: Counter[str]
    files: Counter[str]  # by path, inside the session's folder where it can be
    commits: list[str]  # subjects; a sha where the repository is not on this disk
    failures: list[Failure]  # the most frequent first
    corrections: list[str]
    overstated: list[str]
    answered: int  # calls whose result was recorded

    @property
    def failed(self) -> int:
        return sum(len(failure.calls) for failure in self.failures)

    @property
    def recovered(self) -> int:
        calls = (call for failure in self.failures for call in failure.calls)
        return sum(call.fix_needed in ("retry", "instruction") for call in calls)


def work_of(session: Session) -> Work:
    ids = with_subagents(session)
    calls = list(
        CallFact.select(CallFact.tool, CallFact.outcome).where(among(CallFact.session_id, ids)).tuples()
    )
    paths = FileWrite.select(FileWrite.path).where(among(FileWrite.session_id, ids)).order_by(FileWrite.at)
    said = MessageSignal.select(MessageSignal.excerpt).where(
        (MessageSignal.session_id == session.id) & CORRECTS
    )
    tasks = Task.select(Task.label).where(among(Task.session_id, ids) & Task.overstated)
    return Work(
        tools=Counter(tool for tool, _ in calls),
        files=Counter(_inside(path, session) for path in paths.scalars()),
        commits=_commits(ids),
        failures=_failures(ids),
        corrections=list(said.order_by(MessageSignal.seq).scalars()),
        overstated=list(tasks.order_by(Task.seq).scalars()),
        answered=sum(outcome is not None for _, outcome in calls),
    )


def _inside(path: str, session: Session) -> str:
    path = path.replace("\\", "/")
    return path.removeprefix((session.cwd or "\0").replace("\\", "/").rstrip("/") + "/")


def _commits(ids: list[int]) -> list[str]:
    made = Commit.select(Commit.sha, Commit.subject).join(Produced, on=Produced.commit_id == Commit.id)
    known = dict(made.where(among(Produced.session_id, ids)).order_by(Commit.at).tuples())
    printed = CommitSighting.select(CommitSighting.sha).where(among(CommitSighting.session_id, ids))
    shas = dict.fromkeys(sha[:7] for sha in printed.order_by(CommitSighting.at).scalars())
    return [*known.values(), *(sha for sha in shas if not any(whole.startswith(sha) for whole in known))]


def _failures(ids: list[int]) -> list[Failure]:
    by_signature = defaultdict(list)
    query = CallFact.select().where(among(CallFact.session_id, ids) & FAILED)
    for call in query.order_by(CallFact.at, CallFact.position).namedtuples():
        by_signature[call.signature].append(call)
    failures = []
    for calls in by_signature.values():
        cause, alike = Counter(call.cause for call in calls).most_common(1)[0]
        failures.append(Failure(sorted(calls, key=lambda call: call.cause != cause), alike))
    return sorted(failures, key=lambda failure: (-len(failure.calls), failure.ordinary))

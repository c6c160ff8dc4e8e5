"""The sessions that an experiment is measured on, and what else changed beside it."""

from typing import Any

from models import clock
from models.evidence import Session
from models.improve import Checkpoint, Experiment, Proposal
from models.samples import top_sessions
from models.store import evidence

CHECKPOINTS = (3, 10, 30, 100)
BEFORE_SESSIONS = 60


def sessions_before(project: str | None, landed_at: int) -> list[int]:
    query = top_sessions(project).where((Session.started_at <= landed_at) & (Session.tool_calls > 0))
    return list(query.order_by(Session.started_at.desc(), Session.id).limit(BEFORE_SESSIONS).scalars())


def eligible(project: str | None, landed_at: int) -> list[int]:
    """The sessions since the landing that made a call, in the order of their start.

    The list stops short of one that is still running, so that it only ever grows at its end.
    """
    running = ~Session.closed & (Session.ended_at > clock.now() - clock.IDLE)
    query = top_sessions(project).select_extend(running, Session.tool_calls)
    query = query.where((Session.started_at > landed_at) & (running | (Session.tool_calls > 0)))
    rows = evidence.execute(query.order_by(Session.started_at, Session.id).limit(CHECKPOINTS[-1])).fetchall()
    ended = next((at for at, (_, is_running, _) in enumerate(rows) if is_running), len(rows))
    return [id for id, _, _ in rows[:ended]]


def checkpoints_of(experiment: Experiment) -> list[Checkpoint]:
    query = Checkpoint.select().where(Checkpoint.experiment_id == experiment.id)
    return list(query.order_by(Checkpoint.sessions))


def next_checkpoint(stored: list[Checkpoint]) -> int | None:
    """None once +30 has made a suggestion, or +100 has passed."""
    latest = stored[-1] if stored else None
    if latest and latest.sessions >= CHECKPOINTS[-2] and latest.suggested:
        return None
    return next((size for size in CHECKPOINTS if not latest or size > latest.sessions), None)


def with_proposals(condition: Any) -> list[tuple[Experiment, Proposal]]:
    """Newest first. Taking a rule out again is no experiment of its own."""
    found = Experiment.select().where(condition).order_by(Experiment.id.desc())
    pairs = [(experiment, Proposal.get_by_id(experiment.proposal_id)) for experiment in found]
    return [pair for pair in pairs if not pair[1].payload.get("removes")]


def overlapping(experiment: Experiment, project: str | None, start: int, end: int) -> list[Proposal]:
    """Other fixes for the same sessions that landed, or were undone, between those times."""
    moved = Experiment.landed_at.between(start, end) | Experiment.ended_at.between(start, end)
    standing = (Experiment.landed_at <= end) & Experiment.ended_at.is_null() & Experiment.verdict.is_null()
    others = (Experiment.proposal_id != experiment.proposal_id) & Experiment.landed_at.is_null(False)
    ids = Experiment.select(Experiment.proposal_id).where(others & (moved | standing))
    query = Proposal.select().where(Proposal.id.in_(ids)).order_by(Proposal.id)
    return [other for other in query if project is None or other.project in (None, project)]

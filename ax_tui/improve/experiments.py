"""Where each experiment stands, and locking its verdict. Commands and screens both call these."""

from typing import NamedTuple, get_args

from ax_tui.history import runs
from ax_tui.improve import measures
from ax_tui.improve.detectors.followups import removal
from ax_tui.improve.proposals import propose
from ax_tui.improve.verdicts import Counts, compared, suggest
from models import clock, experiments, formats
from models.errors import AxError, UsageError
from models.improve import LIVE, Checkpoint, Experiment, Proposal, Verdict, find_proposal
from models.samples import Sample
from models.settings import Settings
from models.store import ledger


class Standing(NamedTuple):
    proposal: Proposal
    experiment: Experiment  # its `verdict` is the locked one
    checkpoints: list[Checkpoint]
    sessions: int  # eligible so far, up to 100
    next_at: int | None  # the number of sessions at the next checkpoint; None when no more will come
    before: Counts | None  # None before the landing, or when the trigger cannot be measured
    after: Counts | None  # at the latest checkpoint; before the first, so far
    suggested: str | None  # a Verdict; None: not enough evidence
    reason: str  # with the counts
    confounders: list[str]

    @property
    def progress(self) -> str:
        if self.experiment.status not in LIVE:
            return self.experiment.status.replace("_", " ")
        if self.experiment.verdict:
            return "locked"
        if self.experiment.landed_at is None:
            return "not landed"
        return f"{self.sessions} of {self.next_at} sessions" if self.next_at else "ready to lock"


class Locked(NamedTuple):
    run: int
    removal: str | None  # the id of the proposal that now offers to take the fix out


def standings() -> list[Standing]:
    """Of every experiment that has not been undone, newest first."""
    return [_standing(*pair) for pair in experiments.with_proposals(Experiment.status.in_(LIVE))]


def standing(id: str) -> Standing:
    """Of a proposal's latest experiment."""
    return _standing(*_latest(id))


def lock(settings: Settings, id: str, verdict: str) -> Locked:
    """Record a person's verdict, once. It need not be the suggested one."""
    if verdict not in get_args(Verdict):
        raise UsageError(f"{verdict!r} is not a verdict. Choose from {', '.join(get_args(Verdict))}.")
    experiment, proposal = _latest(id)
    _check_lockable(experiment)
    flags = {"proposal": proposal.id, "set": verdict}
    with runs.record(settings, "improve verdict", scope={"project": proposal.project}, flags=flags) as run:
        with ledger.atomic("IMMEDIATE"):
            # Another ax may have got there first.
            _check_lockable(experiment := Experiment.get_by_id(experiment.id))
            experiment.verdict, experiment.locked_at = verdict, clock.now()
            experiment.save()
            runs.emit("verdict.locked", proposal=proposal.id, verdict=verdict)
            offer = removal(proposal, experiment) if experiment.landed_at else None
            offered = propose(offer).proposal.id if offer else None
        run.summary = f"Locked {proposal.id} as {verdict}"
        return Locked(run.id, offered)


def _check_lockable(experiment: Experiment) -> None:
    if experiment.verdict:
        raise AxError(f"The verdict of {experiment.proposal_id} is already locked as {experiment.verdict}.")
    if experiment.status not in LIVE:
        raise AxError(f"{experiment.proposal_id} has been undone, so there is nothing to judge.")


def _latest(id: str) -> tuple[Experiment, Proposal]:
    proposal = find_proposal(id)
    if not (experiment := proposal.experiment()):
        raise AxError(f"{proposal.id} has no experiment. `ax improve accept {proposal.id}` starts one.")
    return experiment, proposal


def _standing(experiment: Experiment, proposal: Proposal) -> Standing:
    if experiment.landed_at is None:
        reason = "It has not landed. Apply its brief, then run `ax improve lint`."
        if proposal.status == "open":
            reason = f"It was undone before it landed. `ax improve accept {proposal.id}` starts it again."
        return Standing(proposal, experiment, [], 0, None, None, None, None, reason, [])
    if experiment.before is None:
        measures.freeze(experiment, proposal)
    points, before = experiments.checkpoints_of(experiment), measures.frozen(experiment)
    on_trial = experiment.status in LIVE and not experiment.verdict
    sessions = experiments.eligible(proposal.project, experiment.landed_at) if on_trial else []
    next_at = experiments.next_checkpoint(points) if on_trial else None
    if points:
        last = points[-1]
        after = before and Counts(
            last.hits, last.opportunities, last.details.get("others", 0), last.details.get("used")
        )
        suggested, reason, beside = last.suggested, last.reason, last.details.get("confounders", [])
    else:
        after, suggested, beside = measures.count(proposal, Sample(sessions)), None, []
        first = formats.count(experiments.CHECKPOINTS[0], "session")
        reason = f"{compared(before, after)}The first checkpoint comes after {first}."
    if on_trial and measures.marker_removed(experiment):
        suggested, reason, _ = suggest(before, after, 0, removed=True)
    seen = max(len(sessions), points[-1].sessions if points else 0)
    return Standing(proposal, experiment, points, seen, next_at, before, after, suggested, reason, beside)

"""Every change of state of a proposal and its experiment. Call these inside a run."""

from typing import Any

from ax_tui.history import alternatives, runs
from models import clock
from models.history import ApplyEvent
from models.improve import LIVE, Experiment, Proposal
from models.store import ledger


def start(proposal: Proposal, wording_id: int | None = None, **fields: Any) -> Experiment:
    """Accept the proposal and start an experiment that has not landed. `fields` are the experiment's."""
    run_id = runs.current_id()
    with ledger.atomic("IMMEDIATE"):
        _end(proposal, "superseded")
        _set(proposal, status="accepted", reason=None, wording_id=wording_id or proposal.wording_id)
        alternatives.decide("proposal", proposal.id, "accepted", proposal.wording_id)
        runs.emit("proposal.accepted", proposal=proposal.id)
        experiment: Experiment = Experiment.create(
            proposal_id=proposal.id,
            alternative_id=proposal.wording_id,
            run_id=run_id,
            status="task_emitted",
            **fields,
        )
    return experiment


def land(experiment: Experiment, target: str, at: int) -> None:
    experiment.status, experiment.target, experiment.landed_at = "scaffolded", target, at
    experiment.save()


def reject(proposal: Proposal, reason: str) -> None:
    with ledger.atomic("IMMEDIATE"):
        _set(proposal, status="rejected", reason=reason)
        alternatives.decide("proposal", proposal.id, "rejected", reason=reason)
        runs.emit("proposal.rejected", proposal=proposal.id, reason=reason)


def reopen(proposal: Proposal) -> None:
    with ledger.atomic("IMMEDIATE"):
        _end(proposal, "rolled_back")
        _set(proposal, status="open", reason=None)
        alternatives.decide("proposal", proposal.id, "reopened")
        runs.emit("proposal.reopened", proposal=proposal.id)


def live_experiment(proposal: Proposal) -> Experiment | None:
    latest = proposal.experiment()
    return latest if latest and latest.status in LIVE else None


def standing_events(proposal_id: str) -> list[ApplyEvent]:
    """The proposal's file changes that have not been rolled back, newest first."""
    standing = (ApplyEvent.state == "applied") & ApplyEvent.undoes_id.is_null()
    query = ApplyEvent.select().where((ApplyEvent.proposal_id == proposal_id) & standing)
    return list(query.order_by(ApplyEvent.id.desc()))


def follow_files(proposal_id: str, at: int) -> None:
    """After a file change: the wording that now stands is on trial, and with none the proposal reopens."""
    proposal = Proposal.get_or_none(Proposal.id == proposal_id)
    if not proposal:
        return
    # Events outlive `improve reset`, and those from before it name wordings that are gone.
    wordings = {alternative.id for alternative in alternatives.of("proposal", proposal_id)}
    standing = [event for event in standing_events(proposal_id) if event.alternative_id in wordings]
    experiment = live_experiment(proposal)
    if not standing:
        if experiment and experiment.landed_at is not None:
            reopen(proposal)
        return
    if not experiment or experiment.alternative_id != standing[0].alternative_id:
        experiment = start(proposal, standing[0].alternative_id)
    if experiment.landed_at is None:
        first = [event for event in standing if event.alternative_id == experiment.alternative_id][-1]
        land(experiment, first.path, at)


def _set(proposal: Proposal, **values: Any) -> None:
    Proposal.update(**values).where(Proposal.id == proposal.id).execute()
    for name, value in values.items():
        setattr(proposal, name, value)


def _end(proposal: Proposal, status: str) -> None:
    live = (Experiment.proposal_id == proposal.id) & Experiment.status.in_(LIVE)
    Experiment.update(status=status, ended_at=clock.now()).where(live).execute()

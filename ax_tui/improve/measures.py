"""Counts a proposal's trigger before and after its landing."""

from collections import Counter
from typing import Any

from ax_tui.history import runs
from ax_tui.improve.detectors.recurrence import blocks, look
from ax_tui.improve.scan import marker_stands
from ax_tui.improve.verdicts import Counts, suggest
from models import clock, experiments, formats
from models.improve import Checkpoint, Experiment, Proposal
from models.samples import Member, Sample
from models.store import ledger


def count(proposal: Proposal, sample: Sample) -> Counts | None:
    """None when its trigger cannot be measured."""
    seen = look(proposal, sample)
    if seen is None:
        return None
    used = None if seen.used is None else len(seen.used)
    return Counts(len(seen.hits), len(seen.opportunities), len(seen.others & seen.opportunities), used)


def freeze(experiment: Experiment, proposal: Proposal) -> None:
    """Keep the rate before the landing, and what it was measured with."""
    sample = Sample(experiments.sessions_before(proposal.project, experiment.landed_at or 0))
    counts = count(proposal, sample)
    starts = [member.started_at for member in _tops(sample) if member.started_at]
    before = {
        "sessions": len(sample.roots),
        "since": min(starts, default=experiment.landed_at),
        **_setup(sample),
    }
    if counts:
        before |= {"hits": counts.hits, "opportunities": counts.opportunities, "others": counts.others}
    unfrozen = (Experiment.id == experiment.id) & Experiment.before.is_null()
    Experiment.update(before=before).where(unfrozen).execute()
    experiment.before = Experiment.get_by_id(experiment.id).before


def frozen(experiment: Experiment) -> Counts | None:
    before = experiment.before or {}
    return (
        Counts(before["hits"], before["opportunities"], before.get("others", 0)) if "hits" in before else None
    )


def marker_removed(experiment: Experiment) -> bool:
    return experiment.target is not None and marker_stands(experiment.proposal_id, experiment.target) is False


def store(experiment: Experiment, proposal: Proposal, sessions: list[int]) -> Checkpoint:
    sample = Sample(sessions)
    after = count(proposal, sample)
    found = suggest(frozen(experiment), after, len(sessions), removed=marker_removed(experiment))
    after = after or Counts()
    stopped = blocks(proposal, sample) if proposal.form == "hook" else None
    values = {
        "run_id": runs.current_id(),
        "hits": after.hits,
        "opportunities": after.opportunities,
        "uptake": after.uptake,
        "p_value": found.p_value,
        "suggested": found.verdict,
        "reason": found.reason + (f" The guard stopped {formats.count(stopped, 'call')}." if stopped else ""),
        "details": {
            "others": after.others,
            "used": after.used,
            "blocks": stopped,
            "confounders": confounders(experiment, proposal, sample),
        },
    }
    with ledger.atomic("IMMEDIATE"):
        same = (Checkpoint.experiment_id == experiment.id) & (Checkpoint.sessions == len(sessions))
        Checkpoint.delete().where(same).execute()
        point: Checkpoint = Checkpoint.create(experiment_id=experiment.id, sessions=len(sessions), **values)
        runs.emit("checkpoint.stored", proposal=proposal.id, sessions=len(sessions), suggested=found.verdict)
    return point


def described(proposal: Proposal, point: Checkpoint) -> dict[str, Any]:
    names = ("sessions", "hits", "opportunities", "uptake", "p_value", "suggested", "reason")
    verdict = point.suggested or "not enough evidence"
    return {
        "id": proposal.id,
        "title": proposal.title,
        **{name: getattr(point, name) for name in names},
        "text": f"{proposal.id} at +{point.sessions} sessions: {verdict}. {point.reason} ({proposal.title})",
    }


def confounders(experiment: Experiment, proposal: Proposal, sample: Sample) -> list[str]:
    """What else could explain a difference, each as a sentence."""
    before, after = experiment.before, _setup(sample)
    end = max((member.started_at or 0 for member in _tops(sample)), default=clock.now())
    others = experiments.overlapping(experiment, proposal.project, before.get("since", 0), end)
    return [
        *(
            f"The usual {name} changed from {before[name]} to {after[name]}."
            for name in after
            if before.get(name) and after[name] not in (None, before[name])
        ),
        *(f"{other.id} was also being tried: {other.title}" for other in others),
    ]


def _tops(sample: Sample) -> list[Member]:
    return [sample.members[root] for root in sample.roots if root in sample.members]


def _setup(sample: Sample) -> dict[str, str | None]:
    members = _tops(sample)
    models = Counter(member.model for member in members if member.model)
    harnesses = Counter(f"{member.harness} {member.version or ''}".strip() for member in members)
    return {
        name: max(sorted(counts), key=counts.__getitem__, default=None)
        for name, counts in (("model", models), ("harness", harnesses))
    }

"""What follows a landed fix: a guard when guidance did not hold, and its removal when it did no good."""

from collections.abc import Iterator

from ax_tui.improve.detectors import commands, recurrence, repository
from ax_tui.improve.detectors.findings import Finding, listed
from ax_tui.improve.detectors.shapes import any_fits
from ax_tui.improve.forms import WRITTEN
from ax_tui.improve.proposals import Draft
from models.improve import Experiment, Proposal
from models.samples import Sample

# One slip is no reason to put a guard before every command.
LEAST_RECURRENCES = 2
UNWANTED = {"regressed": "Things got worse after it", "no_longer_needed": "It is no longer needed"}


def drafts(sample: Sample, project: str) -> Iterator[Draft]:
    landed = Experiment.select().join(Proposal, on=Proposal.id == Experiment.proposal_id)
    for experiment in landed.where((Proposal.project == project) & (Experiment.status == "scaffolded")):
        proposal = Proposal.get_by_id(experiment.proposal_id)
        if offer := removal(proposal, experiment):
            yield offer
        elif proposal.form == "guidance" and (guard := _guard(sample, proposal, experiment.landed_at or 0)):
            yield guard.draft(sample, project)


def removal(proposal: Proposal, experiment: Experiment) -> Draft | None:
    if experiment.verdict not in UNWANTED or proposal.form not in WRITTEN or "removes" in proposal.payload:
        return None
    return Draft(
        form="guidance",
        title=f"Remove: {proposal.title}",
        hypothesis=f"{UNWANTED[experiment.verdict]}: its verdict is locked as {experiment.verdict}.",
        wordings=[f"Remove the {proposal.form} marked ax:{proposal.id}."],
        trigger=f"remove:{proposal.id} {experiment.uid}",
        project=proposal.project,
        project_root=proposal.project_root,
        harnesses=proposal.harnesses,
        matcher={"kind": "removal"},
        confidence="high" if experiment.verdict == "regressed" else "low",
        latest_at=experiment.locked_at,
        payload={"removes": proposal.id},
    )


def _guard(sample: Sample, proposal: Proposal, landed_at: int) -> Finding | None:
    matcher, shapes = proposal.matcher, proposal.matcher.get("shapes")
    if not shapes and matcher.get("kind") != "main-branch":
        return None
    # A session that began before the rule landed has not read it.
    later = Sample(id for id in sample.roots if (sample.members[id].started_at or 0) > landed_at)
    if shapes:
        failures = recurrence.recurring(matcher, later)
        cases = [step for step in failures if any_fits(shapes, commands.segments(step.command))]
        what, tool = listed(commands.line(shape["runs"]) for shape in shapes), "Bash"
    else:
        cases, what, tool = repository.main_edits(later), "edits on the main branch", "Edit|Write"
    if len(later.sessions(cases)) < LEAST_RECURRENCES:
        return None
    return Finding(
        trigger=proposal.trigger or proposal.title,
        title=f"Guard against {what}",
        hypothesis=f"The rule {proposal.id} is in the guidance, yet it happened again in "
        f"{len(later.sessions(cases))} of the {len(later.roots)} sessions since.",
        wordings=[f"Stop the call and tell the agent: {proposal.wording().text}"],
        matcher=matcher,
        cases=cases,
        form="hook",
        payload={"event": "PreToolUse", "tool": tool, "after": proposal.id},
        counts={"examined": len(later.roots)},
    )

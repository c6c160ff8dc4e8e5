"""Reconciles the markers in files with the proposals and experiments, in both directions."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from ax_tui.here import current_repository
from ax_tui.history import changes, runs
from ax_tui.improve import briefs, forms, lifecycle, scan, targets
from ax_tui.improve.scan import Found
from models import clock, formats
from models.errors import UsageError
from models.history import ApplyEvent
from models.improve import Experiment, Proposal
from models.settings import Settings
from models.store import ledger


class Finding(NamedTuple):
    level: Literal["error", "warning", "info"]
    finding: str
    id: str | None
    path: str | None
    message: str


class Linted(NamedTuple):
    findings: list[Finding]
    files: int
    run: int | None  # None when nothing was reconciled


def lint(settings: Settings, roots: Sequence[Path] = (), stale_days: float = 7) -> Linted:
    proposals = {proposal.id: proposal for proposal in Proposal.select()}
    result = scan.scan(_files(settings, roots, list(proposals.values())))
    findings = [
        Finding("error", "marker_parse_error", id, str(path), f"{fault[0].upper()}{fault[1:]}.")
        for path, id, fault in result.errors
    ]
    findings += [
        Finding("warning", "orphan_id", found.id, str(found.path), "No proposal has this id.")
        for found in result.found
        if found.id not in proposals
    ]
    taken_out = {forms.removes(proposal) for proposal in proposals.values() if proposal.status == "accepted"}
    with runs.record(settings, "improve lint", lazy=True) as run:
        for proposal in proposals.values():
            marked = [found for found in result.found if found.id == (forms.removes(proposal) or proposal.id)]
            finding = _check(proposal, marked, stale_days)
            if finding and not (finding.finding == "marker_missing" and proposal.id in taken_out):
                findings.append(finding)
        run.results = {"reconciled": sum(finding.finding == "reconciled" for finding in findings)}
        run.summary = f"{formats.count(run.results['reconciled'], 'proposal')} seen to have landed"
    findings.sort(key=lambda finding: ("error", "warning", "info").index(finding.level))
    return Linted(findings, result.files, run.id if run.started else None)


def observe(proposal: Proposal, found: Found) -> None:
    """Record that someone else put the proposal in place, and so land it."""
    trial = lifecycle.live_experiment(proposal)
    noted = (
        trial.noted if trial and trial.target and os.path.realpath(trial.target) == str(found.path) else {}
    )
    known = noted.get("unit") == [found.unit.kind, found.unit.key]
    run_id = runs.current_id()
    with ledger.atomic("IMMEDIATE"):
        event = ApplyEvent.create(
            run_id=run_id,
            path=str(found.path),
            unit=found.unit.kind,
            key=found.unit.key,
            prior_state=noted["state"] if known else "unknown",
            prior=noted["text"] if known else None,
            new=found.unit.read(found.file),
            origin="observed",
            state="applied",
            proposal_id=proposal.id,
            alternative_id=trial.alternative_id if trial else proposal.wording_id,
        )
        runs.emit("apply.done", path=event.path, unit=event.unit, apply_event=event.id, origin="observed")
        changes.follow(event)
    briefs.delete(trial.brief if trial else None)


def _check(proposal: Proposal, marked: list[Found], stale_days: float) -> Finding | None:
    id, trial = proposal.id, lifecycle.live_experiment(proposal)
    if trial and trial.landed_at is not None:
        if not marked and not forms.removes(proposal) and scan.marker_stands(id, trial.target or "") is False:
            return Finding(
                "warning", "marker_missing", id, trial.target, "It landed, but its marker has gone."
            )
        if marked and trial.verdict == "regressed":
            message = f"It made things worse and is still in place. `ax improve undo {id}` takes it out."
            return Finding("info", "regressed_verdict", id, str(marked[0].path), message)
        return None
    if path := _landed(proposal, trial, marked):
        return Finding("info", "reconciled", id, path, "It is in place, and its experiment has begun.")
    if trial and (age := clock.now() - trial.at) > stale_days * clock.DAY:
        message = f"Accepted {formats.duration(age)} ago and not in place yet."
        return Finding("warning", "stale_task", id, trial.brief or trial.target, message)
    return None


def _landed(proposal: Proposal, trial: Experiment | None, marked: list[Found]) -> str | None:
    """Land it if its files say so, and give the file."""
    if removed := forms.removes(proposal):
        if not (trial and trial.target) or scan.marker_stands(removed, trial.target) is not False:
            return None
        runs.current_id()
        lifecycle.land(trial, trial.target, clock.now())
        briefs.delete(trial.brief)
        return trial.target
    if trial:
        # The marker of an earlier wording was there before this brief, and proves nothing.
        marked = [f for f in marked if not changes.same(f.unit.read(f.file), trial.noted.get("text"))]
    if not marked or not (trial or (proposal.status == "open" and proposal.form in forms.WRITTEN)):
        return None
    meant = os.path.realpath(trial.target) if trial and trial.target else None
    found = next((found for found in marked if str(found.path) == meant), marked[0])
    observe(proposal, found)
    return str(found.path)


def _files(settings: Settings, roots: Sequence[Path], proposals: list[Proposal]) -> Iterator[Path]:
    for root in roots:
        if not root.is_dir():
            raise UsageError(f"{root} is not a folder.")
        yield from scan.in_agent_folder(root)
        yield from scan.in_repository(root)
    if here := current_repository(settings):
        yield from scan.in_repository(Path(here.checkout))
    else:
        yield from (settings.cwd / name for name in scan.GUIDANCE)
    for home in (targets.claude_home(settings), targets.codex_home(settings)):
        yield from scan.in_agent_folder(home)
    yield from sorted(targets.skills_folder(settings).glob("*/SKILL.md"))
    yield from (
        file for file in sorted(targets.schedules_folder(settings).glob("*")) if file.suffix in scan.SCHEDULES
    )
    for proposal in proposals:
        if (trial := lifecycle.live_experiment(proposal)) and trial.target:
            yield Path(trial.target)
        if proposal.status != "rejected" and (root_here := targets.repository(settings, proposal)):
            yield from (root_here / name for name in (*scan.GUIDANCE, ".claude/CLAUDE.md"))

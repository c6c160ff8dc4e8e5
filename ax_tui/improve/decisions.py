"""Accepting, rejecting and undoing. These never print or ask, so screens and commands share them."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ax_tui.history import alternatives, changes, rollback, runs
from ax_tui.history.changes import Change
from ax_tui.history.units import Block, Refused, WholeFile, unit_of
from ax_tui.improve import briefs, forms, lifecycle, lint, scan, targets
from ax_tui.improve.proposals import missing_safety
from ingest.redact import mask
from models import formats
from models.errors import AxError, UsageError
from models.history import Alternative, ApplyEvent
from models.improve import Checkpoint, Experiment, Proposal, find_proposal
from models.settings import Settings
from models.store import ledger

How = Literal["brief", "apply", "scaffold", "agent", "card"]
DEFAULT_REASON = "not_worth_packaging"


class Accepted(NamedTuple):
    run: int
    proposal: str
    path: Path  # the brief, or the file changed
    landed: bool
    warning: str | None = None  # why the agent's part failed


class Undone(NamedTuple):
    run: int
    proposal: str
    message: str


def preview(
    settings: Settings, id: str, wording: str | None = None, *, force: bool = False, as_card: bool = False
) -> Change:
    """What applying would change. It raises `Refused`, with the reason, when only a brief is possible."""
    proposal = find_proposal(id)
    if proposal.form not in forms.WRITTEN:
        raise Refused(
            f"ax does not edit settings or schedules for a proposal. `ax improve accept {id}` writes a brief."
        )
    target = targets.target(settings, proposal)
    if as_card or (target.is_card and not forms.removes(proposal)):
        from ax_tui.cards.writing import plan_proposal

        return plan_proposal(
            settings, proposal, _text(proposal, wording), target.path if target.is_card else None
        )
    if not target.reachable:
        raise Refused(
            f"The repository {proposal.project} is not at {target.root}. Run this from a clone of it, "
            f"or write a brief with `ax improve accept {id}`."
        )
    text = _text(proposal, wording)
    overwrites = target.unit == WholeFile() and not force and target.path.exists()
    if overwrites and not scan.marker_stands(forms.removes(proposal) or proposal.id, str(target.path)):
        raise Refused(f"{target.path} already exists. --force replaces it.")
    new = text if isinstance(target.unit, Block) else forms.artifact(proposal, text)
    return changes.plan(target.path, target.unit, None if forms.removes(proposal) else new, root=target.root)


def check_acceptable(proposal: Proposal, how: How = "brief") -> None:
    _require_open(proposal)
    if how in ("scaffold", "agent") and proposal.form != "skill":
        raise UsageError(f"Only a skill can be scaffolded, and {proposal.id} is of the form {proposal.form}.")
    if how == "card" and (proposal.form != "guidance" or forms.removes(proposal)):
        raise UsageError(f"Only a new guidance rule can become a card, and {proposal.id} is not one.")
    _require_safety(proposal)


def accept(
    settings: Settings,
    id: str,
    how: How = "brief",
    *,
    wording: str | None = None,
    force: bool = False,
    previewed: Change | None = None,
) -> Accepted:
    """Accept an open proposal.

    `wording` is one of its alternatives or the user's own text; None keeps the current one. Pass the
    change that the user saw as `previewed`, and exactly that is written, or nothing.
    """
    proposal = find_proposal(id)
    check_acceptable(proposal, how)
    with _record(settings, "accept", proposal, how=how, force=force) as run:
        text, warning = _text(proposal, wording), None
        if how == "brief":
            path = write_brief(settings, proposal, text, force=force)
        else:
            change = previewed or preview(settings, proposal.id, text, force=force, as_card=how == "card")
            if how != "apply" and change.before is not None and not force:
                raise Refused(f"{change.path} already exists. --force replaces it.")
            path = change.path
            if how == "agent":
                warning = _with_agent(run, proposal, text, change)
            else:
                put_in_place(run, proposal, text, change)
        run.summary = (
            f"{'Wrote a brief for' if how == 'brief' else 'Applied'} {proposal.id}: {proposal.title}"
        )
        run.results = {"accepted": 1}
        return Accepted(run.id, proposal.id, path, how != "brief", warning)


def write_brief(settings: Settings, proposal: Proposal, text: str, *, force: bool = False) -> Path:
    """Inside a run: start an experiment that waits for someone to follow its brief."""
    _require_safety(proposal)
    target = targets.target(settings, proposal)
    path = targets.task_folder(settings, targets.repository(settings, proposal)) / f"{proposal.id}.md"
    if path.exists() and not force:
        raise Refused(f"{path} already exists. --force replaces it.")
    with ledger.atomic("IMMEDIATE"):
        chosen = alternatives.store("proposal", proposal.id, text, "user")
        place = str(target.path) if target.reachable else None
        trial = lifecycle.start(proposal, chosen.id, target=place, brief=str(path), noted=_noted(target))
        briefs.write(path, briefs.brief(proposal, text, target, trial.id))
    return path


def put_in_place(run: runs.Recorder, proposal: Proposal, text: str, change: Change) -> Path:
    """Write a wording to its target. That lands it, in a new experiment if another wording had one."""
    earlier = lifecycle.live_experiment(proposal)
    chosen = alternatives.store("proposal", proposal.id, text, "user")
    on_trial = earlier and earlier.landed_at and earlier.alternative_id == chosen.id
    if not changes.apply(run, change, proposal_id=proposal.id, alternative_id=chosen.id) and not on_trial:
        # Someone has already put this very text there.
        lifecycle.start(proposal, chosen.id)
        lint.observe(proposal, scan.Found(proposal.id, change.path, change.unit, change.before or ""))
    briefs.delete(earlier.brief if earlier else None)
    return change.path


def _with_agent(run: runs.Recorder, proposal: Proposal, text: str, stub: Change) -> str | None:
    """If the model fails, the plain scaffold is written instead, and this gives the reason."""
    from ax_tui.improve.agent_skill import flesh_out

    try:
        body, plan = flesh_out(run, proposal, text)
        skill = changes.plan(stub.path, WholeFile(), forms.artifact(proposal, body))
        beside = changes.plan(stub.path.with_name("PLAN.md"), WholeFile(), plan)
    except AxError as error:
        put_in_place(run, proposal, text, stub)
        run.status, run.error = "partial", str(error)
        return f"{str(error).rstrip('.')}. ax wrote the plain scaffold instead."
    # Held to what was there before the model ran, which can take minutes.
    put_in_place(run, proposal, body, replace(skill, prior=stub.prior))
    changes.apply(run, beside, proposal_id=proposal.id, alternative_id=find_proposal(proposal.id).wording_id)
    return None


def reject(settings: Settings, id: str, reason: str | None = None) -> int:
    """Close an open proposal for good; gives the run."""
    proposal = find_proposal(id)
    _require_open(proposal)
    with _record(settings, "reject", proposal) as run:
        lifecycle.reject(proposal, mask((reason or "").strip()) or DEFAULT_REASON)
        run.summary, run.results = f"Rejected {proposal.id}: {proposal.title}", {"rejected": 1}
        return run.id


def preview_undo(id: str, *, force: bool = False) -> rollback.Report:
    """The file changes that `undo` would take back; none for a rejection or a brief."""
    return rollback.preview_events(lifecycle.standing_events(_decided(id).id), force=force)


def undo(settings: Settings, id: str, *, force: bool = False) -> Undone:
    """Take back an accept or a reject: the files return to what they were, and the proposal is open."""
    proposal = _decided(id)
    with _record(settings, "undo", proposal, force=force) as run:
        trial, message = lifecycle.live_experiment(proposal), f"{proposal.id} is open again."
        for event in lifecycle.standing_events(proposal.id):
            if event.prior_state == "unknown":
                _require_removed_by_hand(event)
        if events := lifecycle.standing_events(proposal.id):
            report = rollback.restore(run, events, force=force)
            if not report.ok:
                stuck = next(row for row in report.rows if row.outcome in ("conflict", "failed"))
                hint = f" `ax improve undo {proposal.id} --force` restores it anyway."
                raise Refused(
                    f"{stuck.event.path}: {stuck.reason}{hint}"
                    if stuck.outcome == "conflict"
                    else stuck.reason
                )
            message = f"Restored {', '.join(dict.fromkeys(event.path for event in events))}. {message}"
        if find_proposal(proposal.id).status != "open":
            lifecycle.reopen(proposal)
        briefs.delete(trial.brief if trial and trial.landed_at is None else None)
        run.summary = f"Reopened {proposal.id}: {proposal.title}"
        return Undone(run.id, proposal.id, message)


def reset(settings: Settings) -> dict[str, int]:
    """Forget every proposal. Files, retros and the history stay."""
    with runs.record(settings, "improve reset") as run, ledger.atomic("IMMEDIATE"):
        run.results = {
            "checkpoints": Checkpoint.delete().execute(),
            "experiments": Experiment.delete().execute(),
            "wordings": Alternative.delete().where(Alternative.kind == "proposal").execute(),
            "proposals": Proposal.delete().execute(),
        }
        run.summary = f"Deleted {formats.count(run.results['proposals'], 'proposal')}"
    return run.results


def _record(
    settings: Settings, verb: str, proposal: Proposal, **flags: Any
) -> AbstractContextManager[runs.Recorder]:
    scope = {"project": proposal.project}
    return runs.record(settings, f"improve {verb}", scope=scope, flags={"proposal": proposal.id, **flags})


def _text(proposal: Proposal, wording: str | None) -> str:
    text = proposal.wording().text if wording is None else wording.replace("\r\n", "\n").strip()
    if not text:
        raise UsageError("The wording is empty.")
    return text


def _noted(target: targets.Target) -> dict[str, Any]:
    """The unit before anyone follows the brief, which is what a rollback will restore."""
    try:
        text = changes.read(target.path, target.unit)
    except Refused:
        return {}
    state = "absent" if text is None else "text"
    return {"unit": [target.unit.kind, target.unit.key], "state": state, "text": text}


def _decided(id: str) -> Proposal:
    proposal = find_proposal(id)
    if proposal.status == "open":
        raise AxError(f"{proposal.id} is open, so there is nothing to undo.")
    return proposal


def _require_open(proposal: Proposal) -> None:
    if proposal.status != "open":
        raise AxError(
            f"{proposal.id} is already {proposal.status}. `ax improve undo {proposal.id}` reopens it."
        )


def _require_safety(proposal: Proposal) -> None:
    if missing := missing_safety(proposal):
        raise AxError(f"{proposal.id} stays open until its safety contract has {', '.join(missing)}.")


def _require_removed_by_hand(event: ApplyEvent) -> None:
    if changes.read(Path(event.path), unit_of(event.unit, event.key)) is not None:
        raise Refused(
            f"ax never saw {event.path} before ax:{event.proposal_id} was put there. Take it out by hand, "
            "then undo again."
        )
    changes.mark_undone(event)

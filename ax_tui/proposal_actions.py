"""The Proposals screen's decisions, each planned first and carried out only once the user agrees."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ax_tui.history import alternatives, changes, rollback
from ax_tui.history.changes import Change
from ax_tui.history.units import Refused, WholeFile
from ax_tui.improve import decisions, forms, lifecycle, targets
from ingest.redact import mask
from models.errors import AxError
from models.improve import Proposal, find_proposal
from models.settings import Settings
from screens.proposal_port import Detail, Done, Plan, Way

if TYPE_CHECKING:
    from ax_tui.hooks.generated import Guard

CARD = "A card reaches the agent only when a prompt calls for it."
FINAL = "A verdict is locked once, and that ends the measuring."
OVERWRITES = "Restoring it anyway loses those edits."


class ProposalActions:
    """Guards, cards and experiments are imported by the methods, which run off the UI thread."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def detail(self, id: str, wording: str | None) -> Detail:
        proposal = find_proposal(id)
        as_card = targets.target(self.settings, proposal).is_card
        detail = Detail(
            [stored.text for stored in alternatives.of("proposal", proposal.id)],
            ways=[],
            tokens=0 if as_card else forms.rule_tokens(proposal, wording or proposal.wording().text),
        )
        if proposal.status != "open":
            return self._decided(proposal, detail)
        guard: list[Way] = ["guard"] if self._guard(proposal) else []
        if proposal.form == "hook" and guard:
            return detail._replace(ways=guard, note="It is backtested first, and you see its file.")
        card: list[Way] = ["card"] if proposal.form == "guidance" and not forms.removes(proposal) else []
        try:
            diff = mask(decisions.preview(self.settings, id, wording).diff)
        except Refused as error:
            note = f"{self._why_not(proposal, error)} An agent can follow a brief, which would be"
            return detail._replace(ways=["brief", *guard, *card], note=f"{note} {self._brief(proposal)}")
        note = "" if diff else "The file already says this. Applying starts the measuring."
        return detail._replace(ways=["apply", "brief", *guard, *card], diff=diff, note=note)

    def _guard(self, proposal: Proposal) -> "Guard | None":
        from ax_tui.hooks import generated

        guard = generated.guard_for(self.settings, proposal)
        own = guard and Proposal.get_or_none(Proposal.id == guard.id)
        return None if own and own.status != "open" else guard

    def _why_not(self, proposal: Proposal, error: Refused) -> str:
        if proposal.form not in forms.WRITTEN:
            return "ax edits no settings or schedules for a proposal."
        if not (target := targets.target(self.settings, proposal)).reachable:
            return f"The repository is not on this disk ({target.root})."
        return str(error).replace(" --force replaces it.", "")

    def _brief(self, proposal: Proposal) -> str:
        folder = targets.task_folder(self.settings, targets.repository(self.settings, proposal))
        return str(folder / f"{proposal.id}.md")

    def _decided(self, proposal: Proposal, detail: Detail) -> Detail:
        if proposal.status == "rejected":
            reason = "" if proposal.reason == decisions.DEFAULT_REASON else f": {proposal.reason}"
            return detail._replace(note=f"Rejected{reason}. It will not be proposed again.")
        trial = proposal.experiment()
        if trial and trial.landed_at is None:
            note = f"Its brief is {trial.brief}. Have an agent follow it, then run `ax improve lint`."
            return detail._replace(note=note)
        diffs = (
            changes.unified_diff(event.path, event.file_before, event.file_after)
            if event.origin == "written"
            else changes.unified_diff(event.path, event.prior or "", event.new)
            for event in reversed(lifecycle.standing_events(proposal.id))
        )
        note = "" if forms.removes(proposal) else "The Experiments tab shows whether it works."
        return detail._replace(diff=mask("".join(diffs)), note=note)

    def plan_accept(self, id: str, way: Way, wording: str | None) -> Plan:
        from ax_tui.cards.actions import missing_hooks

        proposal = find_proposal(id)
        if way == "guard":
            return self._plan_guard(proposal)
        flags = {"brief": [], "apply": ["--apply"], "card": ["--as-card"]}[way]
        flags += [] if wording is None else ["--wording", wording]
        command = shlex.join(["ax", "improve", "accept", id, *flags])
        decisions.check_acceptable(proposal)
        if way == "brief":
            return Plan(proposal.title, "Write a brief", command, partial(self._accept, id, way, wording))
        change = decisions.preview(self.settings, id, wording, as_card=way == "card")
        message = f"{CARD} {missing_hooks(self.settings) or ''}".strip() if way == "card" else ""
        carry_out = partial(self._accept, id, way, wording, change)
        verb = "Write the card" if way == "card" else "Apply"
        return Plan(proposal.title, verb, command, carry_out, message, mask(change.diff))

    def _accept(self, id: str, how: decisions.How, wording: str | None, seen: Change | None = None) -> Done:
        done = decisions.accept(self.settings, id, how, wording=wording, previewed=seen)
        if done.landed:
            return Done(f"Changed {done.path}. u undoes it.", id)
        return Done(f"Wrote {done.path}. Have an agent follow it. u undoes it.", id)

    def _plan_guard(self, proposal: Proposal) -> Plan:
        from ax_tui.hooks import generated

        guard, offer = self._guard(proposal), generated.offer(self.settings, proposal)
        if not (guard and offer):
            raise AxError(f"{proposal.id} offers no guard.")

        def write() -> Done:
            generated.accept(self.settings, proposal.id)
            return Done(f"Wrote {guard.path}.", guard.id, partial(self._plan_install, guard))

        diff = mask(changes.plan(guard.path, WholeFile(), guard.text).diff)
        message = "\n".join(offer["summary"][:2])
        return Plan("Write a guard?", "Write it", offer["accept"], write, message, diff)

    def _plan_install(self, guard: "Guard") -> Plan:
        from ax_tui.hooks import install

        plan = install.plan_install(self.settings, guard.path)

        def carry_out() -> Done:
            install.carry_out(self.settings, plan)
            return Done(f"{plan.summary}. u undoes it.", guard.id)

        return Plan(
            "Install it now?", "Install", guard.install, carry_out, "\n".join(plan.notes), mask(plan.diff)
        )

    def reject(self, id: str, reason: str) -> Done:
        decisions.reject(self.settings, id, reason)
        return Done("Rejected. u undoes it.", id)

    def plan_undo(self, id: str) -> Plan:
        proposal = find_proposal(id)
        report, force, stuck = _restoring(lambda force: decisions.preview_undo(id, force=force))
        trial = lifecycle.live_experiment(proposal)
        ends = "It goes back into the queue"
        if trial:
            ends += ", and its experiment ends" if trial.landed_at else ", and its brief is deleted"
        return Plan(
            f"Undo: {proposal.title}",
            "Undo anyway" if force else "Undo",
            f"ax improve undo {id}{' --force' * force}",
            lambda: Done(decisions.undo(self.settings, id, force=force).message),
            "\n".join([*stuck, f"{ends}."]),
            mask(report.diff),
        )

    def plan_rollback(self, run: int) -> Plan:
        report, force, stuck = _restoring(lambda force: rollback.preview(self.settings, run, force=force))
        if not any(
            row.outcome in ("restorable", "unchanged") and row.event.state == "applied" for row in report.rows
        ):
            raise AxError(" ".join([f"Run {run} has nothing that can be restored.", *stuck]))

        def carry_out() -> Done:
            done = rollback.rollback(self.settings, run, force=force)
            if not done.ok:
                raise AxError(" ".join([f"Run {run}: {done.summary}.", *_reasons(done)]))
            return Done(f"Run {run}: {done.summary}.")

        return Plan(
            f"Roll back run {run}?",
            "Roll back anyway" if force else "Roll back",
            f"ax history rollback {run}{' --force' * force}",
            carry_out,
            "\n".join(stuck),
            mask(report.diff),
        )

    def plan_lock(self, id: str, verdict: str) -> Plan:
        from ax_tui.improve import experiments

        standing, words = experiments.standing(id), verdict.replace("_", " ")

        def carry_out() -> Done:
            offered = experiments.lock(self.settings, id, verdict).removal
            return Done(f"Locked as {words}.{' The queue now offers to take it out.' if offered else ''}")

        message = f"{standing.proposal.title}\n{standing.reason}\n\n{FINAL}"
        command = f"ax improve verdict {id} --set {verdict}"
        return Plan(f"Lock as {words}?", "Lock", command, carry_out, message)


def _restoring(preview: Callable[[bool], rollback.Report]) -> tuple[rollback.Report, bool, list[str]]:
    """What would be restored, whether that takes force, and what the user must know first."""
    report = preview(False)
    if report.count("conflict"):
        return preview(True), True, [*_reasons(report), OVERWRITES]
    return report, False, _reasons(report)


def _reasons(report: rollback.Report) -> list[str]:
    stuck = (row for row in report.rows if row.outcome in ("conflict", "unknown", "failed"))
    return [row.reason if row.outcome == "failed" else f"{row.event.path}: {row.reason}" for row in stuck]

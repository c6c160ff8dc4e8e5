"""Adding ax's hooks to the harnesses' settings, and taking them out.

    plan = install.plan_install(settings, path)     # or the name of one of ax's own modules
    ...show plan.diff, and ask...
    install.carry_out(settings, plan)
    ...show plan.notes...

Planning writes nothing, and raises if any file must be left alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ax_tui.history import changes, runs
from ax_tui.history.changes import Change
from ax_tui.history.units import HookEntry, Refused
from ax_tui.hooks import configured, entries
from ax_tui.hooks.configured import PROVIDERS, SCOPES, Configured, Found
from ax_tui.hooks.declared import declared
from ax_tui.hooks.runner import MARKER
from ax_tui.improve import briefs, lifecycle
from models.errors import NotFound, UsageError
from models.history import ApplyEvent
from models.improve import Proposal
from models.settings import Settings

APPROVE = "Codex skips a new or changed hook until you approve it: start `codex` and review it when asked."


@dataclass
class Plan:
    action: str  # install or remove
    names: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)  # only those that are needed
    notes: list[str] = field(default_factory=list)  # for the user, once it is done
    proposal: str | None = None

    @property
    def diff(self) -> str:
        return changes.diff_of(self.changes)

    @property
    def summary(self) -> str:
        return f"{'Installed' if self.action == 'install' else 'Removed'} {', '.join(self.names)}"

    def add(self, path: Path, event: str, name: str, text: str | None) -> bool:
        change = changes.plan(path, HookEntry(event, MARKER + name), text)
        if change.needed:
            self.changes.append(change)
        return change.needed

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def plan_install(
    settings: Settings, source: Path | str, providers: Sequence[str] = PROVIDERS, scope: str = "global"
) -> Plan:
    """One entry for each provider and event of each hook that `source` declares."""
    hooks = declared(source)
    plan = Plan("install", [hook.name for hook in hooks], proposal=hooks[0].proposal)
    paths = {provider: configured.settings_file(settings, provider, scope) for provider in providers}
    if not any(paths.values()):
        raise UsageError("Codex has no local scope. Choose global or project.")
    for provider, path in paths.items():
        if path is None:
            plan.note("Codex has no local scope, so this is for Claude Code only.")
            continue
        present = _in_file(settings, provider, scope, path)
        for hook in hooks:
            for event in hook.events:
                text = entries.entry(settings, provider, source, hook, event)
                if plan.add(path, event, hook.name, text) and provider == "codex":
                    plan.note(APPROVE)
            dropped = [old for old in _named(present.hooks, [hook.name]) if old.event not in hook.events]
            _take_out(plan, dropped, present.hooks)
        if any(old.trust not in (None, "trusted") for old in _named(present.hooks, plan.names)):
            plan.note(APPROVE)
        for _, problem in present.problems:
            plan.note(f"{path}: {problem}")
    return plan


def plan_remove(
    settings: Settings,
    names: Sequence[str],
    providers: Sequence[str] = PROVIDERS,
    scopes: Sequence[str] = SCOPES,
) -> Plan:
    """The entries that ax installed under these names. The hooks' files stay."""
    found = configured.configured(settings, providers, scopes)
    named = _named(found.hooks, names)
    plan = Plan("remove")
    if not named:
        known = sorted({hook.ours.name for hook in found.hooks if hook.ours})
        others = f" It installed {', '.join(known)}." if known else ""
        unread = "".join(f" {path}: {problem}" for path, problem in found.problems)
        raise NotFound(f"ax has installed no hook named {', '.join(names)} here.{others}{unread}")
    _take_out(plan, named, found.hooks)
    for path, problem in found.problems:
        plan.note(f"{path}: {problem}")
    return plan


def plan_remove_all(settings: Settings) -> Plan:
    """Every entry of ax's, those in other projects too. A file that must be left alone becomes a note."""
    plan, found = Plan("remove"), configured.configured(settings)
    seen = {hook.path.resolve() for hook in found.hooks} | {path.resolve() for path, _ in found.problems}
    written = ApplyEvent.select(ApplyEvent.path).where(ApplyEvent.unit == HookEntry.kind).distinct()
    for path in sorted(set(map(Path, written.scalars())) - seen):
        configured.read(settings, "codex" if path.name == "hooks.json" else "claude", "project", path, found)
    for hook in found.hooks:
        try:
            _take_out(plan, [hook] if hook.ours else [], found.hooks)
        except Refused as error:
            plan.note(str(error))
    for path, problem in found.problems:
        plan.note(f"{path}: {problem}")
    return plan


def carry_out(settings: Settings, plan: Plan) -> int | None:
    """Make the changes as one run, which can be rolled back. Gives its number, or None with nothing to do."""
    if not plan.changes:
        return None
    with runs.record(settings, f"hooks {plan.action}", flags={"hooks": plan.names}) as run:
        proposal = Proposal.get_or_none(Proposal.id == plan.proposal)
        # Installing the guard of an accepted proposal is what starts its experiment.
        trial = lifecycle.live_experiment(proposal) if proposal and proposal.form == "hook" else None
        id, wording = (trial.proposal_id, trial.alternative_id) if trial else (None, None)
        for change in plan.changes:
            changes.apply(run, change, proposal_id=id, alternative_id=wording)
        briefs.delete(trial.brief if trial else None)
        for name in plan.names:
            runs.emit("hook.installed" if plan.action == "install" else "hook.removed", name=name)
        run.summary = run.summary or plan.summary
        return run.id


def _in_file(settings: Settings, provider: str, scope: str, path: Path) -> Found:
    found = Found([], [])
    configured.read(settings, provider, scope, path, found)
    return found


def _named(hooks: list[Configured], names: Sequence[str]) -> list[Configured]:
    return [hook for hook in hooks if hook.ours and hook.ours.name in names]


def _take_out(plan: Plan, hooks: list[Configured], present: list[Configured]) -> None:
    for hook in hooks:
        assert hook.ours
        plan.add(hook.path, hook.event, hook.ours.name, None)
        if hook.ours.name not in plan.names:
            plan.names.append(hook.ours.name)
        # Codex ties trust to an entry's place in the list.
        later = [other for other in present[present.index(hook) + 1 :] if other not in hooks]
        if any(
            (other.path, other.event, other.trust) == (hook.path, hook.event, "trusted") for other in later
        ):
            plan.note(
                "The hooks after it in Codex's list have moved up, so Codex will ask you about them again."
            )

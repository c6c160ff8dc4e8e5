"""Which file a proposal changes, and where its brief goes."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from ax_tui.cards.stage import cards_folder
from ax_tui.history.units import Block, HookEntry, Unit, WholeFile
from ax_tui.improve import forms
from models.improve import Proposal
from models.settings import Settings

# What each harness reads in a repository; the first is created when there is none.
GUIDANCE = {
    # Claude Code reads AGENTS.md only where it finds no CLAUDE.md, so creating one would hide it.
    "claude": ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),
    "codex": ("AGENTS.md",),
    "gemini": ("GEMINI.md",),
}
OTHERS_READ = ("AGENTS.md", "CLAUDE.md")
_IMPORTS_AGENTS = re.compile(r"(?:^|\s)@(?:\.\.?/)?AGENTS\.md\b")


class Target(NamedTuple):
    path: Path
    unit: Unit
    root: Path | None = None  # the repository that it lies in
    reachable: bool = True  # False: that repository is not on this disk
    is_card: bool = False


def claude_home(settings: Settings) -> Path:
    return Path(settings.env.get("CLAUDE_CONFIG_DIR") or settings.home / ".claude")


def codex_home(settings: Settings) -> Path:
    return Path(settings.env.get("CODEX_HOME") or settings.home / ".codex")


def skills_folder(settings: Settings) -> Path:
    chosen = settings.env.get("AX_SKILLS_SCAFFOLD_DIR")
    return settings.path(chosen) if chosen else claude_home(settings) / "skills"


def schedules_folder(settings: Settings) -> Path:
    if sys.platform == "darwin":
        return settings.home / "Library/LaunchAgents"
    return settings.config_file.parent.parent / "systemd/user"


def repository(settings: Settings, proposal: Proposal) -> Path | None:
    """Its folder on this disk: the recorded one, or a clone that the command was run in."""
    if proposal.project is None:
        return None
    if (recorded := Path(proposal.project_root or "")).is_absolute() and recorded.is_dir():
        return recorded
    from ax_tui.here import current_repository

    here = current_repository(settings)
    return Path(here.checkout) if here and here.project == proposal.project else None


def task_folder(settings: Settings, root: Path | None = None) -> Path:
    chosen = settings.env.get("AX_TASK_DIR")
    return settings.path(chosen) if chosen else (root or settings.cwd) / ".ax/tasks"


def target(settings: Settings, proposal: Proposal) -> Target:
    """Where it has landed, if it has; else where it would."""
    removed = Proposal.get_or_none(Proposal.id == forms.removes(proposal))
    if removed:
        return target(settings, removed)
    root, unit = repository(settings, proposal), unit_for(proposal)
    recorded = Path(proposal.project_root or proposal.project or "")
    trial = proposal.experiment()
    if trial and trial.status == "scaffolded" and trial.target:
        path = Path(trial.target)
        if proposal.form == "guidance" and path.is_relative_to((cards_folder(settings) / "rules").resolve()):
            return Target(path, WholeFile(), is_card=True)
    elif proposal.target and proposal.project and not proposal.target.startswith("~"):
        path = (root or recorded) / proposal.target
    elif proposal.target:
        path = settings.path(proposal.target)
    else:
        path = _default(settings, proposal, (root or recorded) if proposal.project else None)
    if proposal.project and path.is_relative_to(root or recorded):
        return Target(path, unit, root or recorded, root is not None)
    return Target(path, unit)


def unit_for(proposal: Proposal) -> Unit:
    if proposal.form == "guidance":
        section = proposal.payload.get("section")
        return Block(proposal.id, proposal.beside or (section and f"# {section.lstrip('# ')}"))
    if proposal.form == "hook":
        return HookEntry(proposal.payload.get("event") or "PreToolUse", f"ax:{proposal.id}")
    return WholeFile()


def _default(settings: Settings, proposal: Proposal, root: Path | None) -> Path:
    harness = proposal.harnesses[0] if proposal.harnesses else None
    match proposal.form:
        case "skill":
            return skills_folder(settings) / forms.slug(proposal) / "SKILL.md"
        case "subagent":
            return claude_home(settings) / "agents" / f"{forms.slug(proposal)}.md"
        case "automation":
            suffix = "plist" if sys.platform == "darwin" else "service"
            return schedules_folder(settings) / f"ax-{proposal.id}.{suffix}"
        case "hook" if harness == "codex":
            return (root / ".codex" if root else codex_home(settings)) / "hooks.json"
        case "hook":
            return (root / ".claude" if root else claude_home(settings)) / "settings.json"
    if root:
        return _guidance_file(root, harness, proposal.beside)
    return codex_home(settings) / "AGENTS.md" if harness == "codex" else claude_home(settings) / "CLAUDE.md"


def _guidance_file(root: Path, harness: str | None, beside: str | None) -> Path:
    files = [root / name for name in GUIDANCE.get(harness or "", OTHERS_READ)]
    texts = {file: text for file in files if (text := _text(file)) is not None}
    shared = root / "AGENTS.md"
    # One file that every harness reads beats one each.
    if any(map(_IMPORTS_AGENTS.search, texts.values())) and (text := _text(shared)) is not None:
        texts = {shared: text, **texts}
    holding = [file for file, text in texts.items() if beside and beside.strip() in text]
    return [*holding, *texts, *files][0]


def _text(file: Path) -> str | None:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else None
    except OSError:
        return ""

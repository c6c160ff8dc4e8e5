"""Installing the skills and the subagent with which Claude Code drives `ax retro`."""

from pathlib import Path

from ax_tui.history import changes, runs
from ax_tui.history.changes import Change
from ax_tui.history.units import Refused, WholeFile
from ax_tui.improve import targets
from models import formats
from models.history import ApplyEvent
from models.settings import Settings

KIT = Path(__file__).with_name("kit")


def places(settings: Settings) -> dict[str, Path]:
    skills = {name: targets.skills_folder(settings) / name / "SKILL.md" for name in ("retro", "retro-meta")}
    return {**skills, "retro-reviewer": targets.claude_home(settings) / "agents/retro-reviewer.md"}


def preview(settings: Settings, *, force: bool = False) -> list[Change]:
    """What is missing or out of date. A file that someone else wrote or edited needs `force`."""
    planned = [
        changes.plan(path, WholeFile(), (KIT / f"{name}.md").read_text(encoding="utf-8"))
        for name, path in places(settings).items()
    ]
    needed = [change for change in planned if change.needed]
    for change in needed:
        if change.before is not None and not force and not _as_installed(change):
            raise Refused(
                f"{change.path} is not as ax wrote it, so nothing was changed. --force replaces it."
            )
    return needed


def install(settings: Settings, previewed: list[Change]) -> int:
    """Gives the run, which `ax history rollback` undoes."""
    with runs.record(settings, "retro setup") as run:
        written = [changes.apply(run, change) for change in previewed]
        run.summary = f"Installed the retro skills: {formats.count(sum(map(bool, written)), 'file')}"
        return run.id


def _as_installed(change: Change) -> bool:
    ours = (
        (ApplyEvent.path == str(change.path))
        & ApplyEvent.proposal_id.is_null()
        & ApplyEvent.undoes_id.is_null()
    )
    return any(changes.same(event.new, change.before) for event in ApplyEvent.select().where(ours))

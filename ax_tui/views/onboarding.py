"""Whether the user's agent settings are under version control."""

import os
from pathlib import Path

from ingest.git.program import GitError, tracked
from ingest.guidance.sources import homes
from models.settings import Settings
from models.views.registry import Column, Result, Row, view

TITLES = {"claude": "Claude Code settings", "codex": "Codex settings", "agents": "Shared skills"}
CHECKLIST = (
    "Run `git init` in the folder, unless a repository already holds it.",
    "Before adding anything, write a .gitignore for transcripts (projects/, sessions/, history.jsonl), "
    "caches, logs, databases and secrets (.credentials.json, auth.json, .env).",
    "Add the guidance (CLAUDE.md, AGENTS.md), hooks, skills, commands and settings, "
    "and check that none holds a key.",
    "Commit.",
    "Run `ax onboarding` again.",
)


@view(
    "onboarding",
    "Whether git tracks ~/.claude, ~/.codex and ~/.agents, so that a change to them can be undone.",
    [Column("id", shown=False), Column("title"), Column("path"), Column("status"), Column("recommendation")],
)
def onboarding(settings: Settings) -> Result:
    rows = [_check(*home) for home in (*homes(settings), ("agents", settings.home / ".agents"))]
    untracked = [row["path"] for row in rows if row["status"] == "warn"]
    result = Result(rows, extra={"checklist": list(CHECKLIST) if untracked else []})
    if untracked:
        result.notes = [f"Give your agent these steps for {', '.join(untracked)}:"]
        result.notes += [f"  {number}. {step}" for number, step in enumerate(CHECKLIST, 1)]
    return result


def _check(id: str, folder: Path) -> Row:
    status, advice = "absent", "Nothing to do."
    if folder.is_dir():
        try:
            # Dotfile managers link single entries into the folder.
            paths = [folder, *(entry for entry in folder.iterdir() if entry.is_symlink())]
            found = any(tracked(os.path.realpath(path)) for path in paths)
            status, advice = ("ok", "Commit after each change.") if found else ("warn", "Put it under git.")
        except GitError as error:
            status, advice = "warn", str(error)
    return {"id": id, "title": TITLES[id], "path": str(folder), "status": status, "recommendation": advice}

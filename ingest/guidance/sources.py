"""Finds guidance files. The stage stores what this finds, and `ax project harness` shows it live."""

import os
import re
from hashlib import sha256
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import NamedTuple

from ingest.discover import places
from ingest.git import layout
from models.settings import Settings

IN_REPOSITORY = {
    "AGENTS.md": "shared",
    "CLAUDE.md": "claude",
    "GEMINI.md": "gemini",
    ".agents": "shared",
    ".claude": "claude",
    ".codex": "codex",
}
IN_HOME = {
    "claude": ("CLAUDE.md", "settings.json", "commands", "skills"),
    "codex": ("AGENTS.md", "config.toml"),
}
# A folder is looked at before every command, so what is not guidance is left out, and the rest is capped.
SKIPPED = frozenset((".git", ".venv", ".DS_Store", "__pycache__", "node_modules", "worktrees", "logs"))
MOST_FILES = 1000
LARGEST_HASHED = 1 << 20

_GENERATED = re.compile(r"@generated|auto-?generated|generated (?:by|from)|do not edit", re.IGNORECASE)


class Source(NamedTuple):
    path: str
    scope: str
    provider: str
    files: list[tuple[str, int, int]]  # each with its size and time in nanoseconds


class Content(NamedTuple):
    strength: str
    hash: str
    commit_sha: str | None
    at: int
    files: int
    size: int


def homes(settings: Settings) -> list[tuple[str, Path]]:
    """Each of Claude Code's and Codex's own folders, with its harness."""
    return list(dict.fromkeys((p.harness, p.home) for p in places(settings) if p.harness in IN_HOME))


def global_sources(settings: Settings) -> list[Source]:
    wanted = [(home / name, harness) for harness, home in homes(settings) for name in IN_HOME[harness]]
    wanted.append((settings.home / ".agents" / "skills", "shared"))
    return [Source(str(path), "global", by, files) for path, by in wanted if (files := _files(str(path)))]


def repository_sources(root: str, settings: Settings) -> list[Source]:
    # In a home that is itself a repository, these folders are the harnesses' own, transcripts and all.
    wanted = {} if root == str(settings.home) else IN_REPOSITORY
    paths = ((os.path.join(root, name), provider) for name, provider in wanted.items())
    return [Source(path, "repository", by, files) for path, by in paths if (files := _files(path))]


def _files(top: str) -> list[tuple[str, int, int]]:
    found: list[tuple[str, int, int]] = []
    pending, entered = [top], set()
    # Level by level, so that the cap cuts a skill's deep resources before any skill.
    for path in pending:
        try:
            status = os.stat(path)
            if S_ISREG(status.st_mode):
                found.append((path, status.st_size, status.st_mtime_ns))
            elif S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in entered:
                entered.add((status.st_dev, status.st_ino))
                pending += [
                    f"{path}{os.sep}{name}" for name in sorted(os.listdir(path)) if name not in SKIPPED
                ]
        except OSError:
            continue
        if len(found) == MOST_FILES:
            break
    return sorted(found)


def content(source: Source) -> Content:
    digest = sha256()
    for path, size, _ in source.files:
        try:
            data = Path(path).read_bytes() if size <= LARGEST_HASHED else b""
        except OSError:
            data = b""
        # A lone file hashes as `sha256sum` would have it.
        if path != source.path or not data:
            digest.update(os.fsencode(f"{Path(path).relative_to(source.path).as_posix()}\0{size}\0"))
        digest.update(data)
    _, sizes, times = zip(*source.files, strict=True)
    strength, commit = _standing(os.path.realpath(source.path))
    return Content(strength, digest.hexdigest(), commit, max(times) // 1_000_000, len(sizes), sum(sizes))


def _standing(path: str) -> tuple[str, str | None]:
    """Its strength, and the commit that holds it as it is now."""
    from ingest.git.program import GitError, git, status, tracked

    if "/plugins/cache/" in Path(path).as_posix():
        return "plugin-cache", None
    strength, commit = "untracked", None
    try:
        if place := tracked(path):
            strength = "tracked"
            if not status(place.path, path).changed:
                commit = git(place.path, "rev-list", "-1", "HEAD", "--", path).strip() or None
    except GitError:
        strength = "unknown"
    opening = "\n".join(layout.read_text(path).split("\n")[:3])
    return "generated" if _GENERATED.search(opening) else strength, commit

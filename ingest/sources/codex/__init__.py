"""Codex CLI: one rollout file per thread, and an index of their titles."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ingest.sources.base import Found, Machine, Reader, stat, walk
from ingest.sources.codex.files import FOLDERS, SUFFIXES, TITLES, is_rollout

if TYPE_CHECKING:
    from ingest.records import Batch


class CodexReader(Reader):
    version = 2

    def homes(self, machine: Machine) -> list[Path]:
        default, chosen = machine.home / ".codex", machine.env.get("CODEX_HOME")
        return list(dict.fromkeys([Path(chosen), default])) if chosen else [default]

    def folders(self, home: Path) -> list[Path]:
        return [home / name for name in FOLDERS]

    def find(self, folder: Path) -> Iterable[Found]:
        yield from (found for found in walk(folder, SUFFIXES) if _wanted(found.path))
        yield from _titles(folder)

    def changed(self, folder: Path, path: str) -> Iterable[Found]:
        if os.path.isdir(path):
            return self.find(folder)
        return (stat(path) if path.endswith(SUFFIXES) and _wanted(path) else []) + _titles(folder)

    def read(self, path: str, cursor: bytes | None) -> "Batch":
        from ingest.sources.codex.rollout import RolloutParser
        from ingest.sources.codex.titles import TitleParser
        from ingest.sources.jsonl import read_lines

        return read_lines(path, cursor, TitleParser if os.path.basename(path) == TITLES else RolloutParser)

    def resume(self, session_id: str, path: str, home: Path, machine: Machine) -> list[str] | None:
        usual = Path(machine.env.get("CODEX_HOME") or machine.home / ".codex")
        named = [] if home == usual == machine.home / ".codex" else [f"CODEX_HOME={home}"]
        return [*named, "codex", "resume", session_id]


def _wanted(path: str) -> bool:
    if path.endswith(".zst") and os.path.exists(path.removesuffix(".zst")):
        return False  # it is being compressed, and the plain file is the whole one
    return is_rollout(path)


def _titles(folder: Path) -> list[Found]:
    # The index sits beside the folders. Watching the whole home for it would take in worktrees and caches.
    return stat(str(folder.parent / TITLES)) if folder.name == FOLDERS[0] else []


reader = CodexReader()

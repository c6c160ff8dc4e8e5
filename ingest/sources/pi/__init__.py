"""Pi and oh-my-pi: one file of JSON lines per session."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ingest.sources.base import Found, Machine, Reader, stat, walk
from ingest.sources.compound import names

if TYPE_CHECKING:
    from ingest.records import Batch


class PiReader(Reader):
    def homes(self, machine: Machine) -> list[Path]:
        env, omp = machine.env, machine.home / (machine.env.get("PI_CONFIG_DIR") or ".omp")
        homes = [machine.home / ".pi" / "agent", omp / "agent"]
        homes += [omp / "profiles" / name / "agent" for name in names(str(omp / "profiles"))]
        homes.append(Path(env.get("XDG_DATA_HOME") or machine.home / ".local" / "share") / "omp")
        if moved := env.get("PI_CODING_AGENT_DIR"):
            homes.insert(0, _expand(moved, machine))
        sessions = env.get("PI_CODING_AGENT_SESSION_DIR") or _session_setting(homes[0])
        # A relative folder is one inside each project, which cannot be found from here.
        if sessions and (folder := _expand(sessions, machine)).is_absolute():
            homes.append(folder)
        return list(dict.fromkeys(homes))

    def folders(self, home: Path) -> list[Path]:
        # A sessions folder that was moved stands as a home of its own.
        holds_sessions = any(name.endswith((".jsonl", "--")) for name in names(str(home)))
        return [home] if holds_sessions and not (home / "sessions").is_dir() else [home / "sessions"]

    def find(self, folder: Path) -> Iterable[Found]:
        return walk(folder, (".jsonl",))

    def changed(self, folder: Path, path: str) -> Iterable[Found]:
        return stat(path) if path.endswith(".jsonl") else walk(path, (".jsonl",))

    def read(self, path: str, cursor: bytes | None) -> "Batch":
        from ingest.sources.jsonl import read_lines
        from ingest.sources.pi.entries import EntryParser

        return read_lines(path, cursor, EntryParser)

    def resume(self, session_id: str, path: str, home: Path, machine: Machine) -> list[str] | None:
        omp = machine.home / (machine.env.get("PI_CONFIG_DIR") or ".omp")
        is_omp = home.is_relative_to(omp) or home.name == "omp" or ".omp" in home.parts
        words = ["omp", "--resume", path] if is_omp else ["pi", "--session", path]
        usual = home in (machine.home / ".pi" / "agent", omp / "agent") or home.name == "omp"
        return words if usual or not (home / "sessions").is_dir() else [f"PI_CODING_AGENT_DIR={home}", *words]


def _expand(path: str, machine: Machine) -> Path:
    return machine.home / path[2:] if path.startswith(("~/", f"~{os.sep}")) else Path(path)


def _session_setting(home: Path) -> str | None:
    try:
        folder = json.loads((home / "settings.json").read_text("utf-8-sig"))["sessionDir"]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return folder if isinstance(folder, str) else None


reader = PiReader()

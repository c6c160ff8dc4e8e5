"""Where Claude Code keeps its files, and which parser reads each."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ingest.sources.base import Found, Machine, Reader, stat, walk
from ingest.sources.claude import layout

if TYPE_CHECKING:
    from ingest.records import Batch

DEFAULT_RETENTION_DAYS = 30
AMPLE_RETENTION_DAYS = 365


class ClaudeReader(Reader):
    further_stages = ("subagents",)

    def homes(self, machine: Machine) -> list[Path]:
        homes = [machine.home / ".claude"]
        if chosen := machine.env.get("CLAUDE_CONFIG_DIR"):
            homes.insert(0, Path(chosen).expanduser())
        # Some 1.0 releases wrote here.
        if (former := machine.home / ".config" / "claude").is_dir():
            homes.append(former)
        return list(dict.fromkeys(homes))

    def folders(self, home: Path) -> list[Path]:
        return [home / "projects"]

    def find(self, folder: Path) -> Iterable[Found]:
        start = len(os.fspath(folder)) + 1
        for found in walk(folder, layout.SUFFIXES):
            # With none of the suffixes, it is a folder that cannot be read.
            if layout.is_source(found.path[start:]) or not found.path.endswith(layout.SUFFIXES):
                yield found

    def changed(self, folder: Path, path: str) -> Iterable[Found]:
        if os.path.isdir(path):
            return self.find(folder)
        return stat(path) if layout.is_source(os.path.relpath(path, folder)) else []

    def read(self, path: str, cursor: bytes | None) -> "Batch":
        from ingest.sources.claude.sidecars import ModelCalls, read_meta
        from ingest.sources.claude.transcript import Transcript
        from ingest.sources.jsonl import read_lines

        if path.endswith(layout.META):
            return read_meta(path)
        return read_lines(path, cursor, ModelCalls if path.endswith(layout.MODEL_CALLS) else Transcript)

    def stage(self, path: str) -> str | None:
        return "subagents" if layout.agent_id(path) else None

    def resume(self, session_id: str, path: str, home: Path, machine: Machine) -> list[str] | None:
        if layout.agent_id(path) or Path(path).stem != session_id:
            return None  # a subagent cannot be resumed by itself
        command = ["claude", "--resume", session_id]
        if home != machine.home / ".claude":
            return [f"CLAUDE_CONFIG_DIR={home}", *command]
        # Naming the default home would make Claude Code look for its login in another place.
        return command if home == self.homes(machine)[0] else ["env", "-u", "CLAUDE_CONFIG_DIR", *command]

    def warnings(self, home: Path) -> list[str]:
        if not (home / "projects").is_dir():
            return []
        path = home / "settings.json"
        try:
            settings = json.loads(path.read_text("utf-8-sig"))
        except FileNotFoundError:
            settings = {}
        except (OSError, ValueError) as error:
            return [f"Cannot tell how long Claude Code keeps transcripts: {path} cannot be read ({error})."]
        days = settings.get("cleanupPeriodDays") if isinstance(settings, dict) else None
        if not isinstance(days, int | float):
            days = DEFAULT_RETENTION_DAYS
        advice = f'set "cleanupPeriodDays": 3650 in {path}.'
        if days <= 0:
            return [f"Claude Code may write no transcripts while cleanupPeriodDays is 0; {advice}"]
        if days < AMPLE_RETENTION_DAYS:
            return [
                f"Claude Code deletes transcripts after {days:g} days. ax keeps what it has read; "
                f"to keep the files too, {advice}"
            ]
        return []

"""Gemini CLI: one file per chat, of JSON lines or, before 0.39, one JSON document."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ingest.sources.base import Found, Machine, Reader, stat, walk
from ingest.sources.compound import names

if TYPE_CHECKING:
    from ingest.records import Batch

_SUFFIXES = (".jsonl", ".json")


class GeminiReader(Reader):
    def homes(self, machine: Machine) -> list[Path]:
        roots = [Path(machine.env.get("GEMINI_CLI_HOME") or machine.home), machine.home]
        if machine.platform == "darwin":
            roots.append(machine.home / ".cache")  # where its sandbox lets it write
        return [root / ".gemini" for root in dict.fromkeys(roots)]

    def folders(self, home: Path) -> list[Path]:
        return [home / "tmp"]

    def find(self, folder: Path) -> Iterable[Found]:
        for project in names(str(folder)):
            yield from walk(os.path.join(folder, project, "chats"), _SUFFIXES)

    def changed(self, folder: Path, path: str) -> Iterable[Found]:
        if not path.endswith(_SUFFIXES):
            return self.find(folder) if os.path.isdir(path) else []
        return stat(path) if Path(os.path.relpath(path, folder)).parts[1:2] == ("chats",) else []

    def read(self, path: str, cursor: bytes | None) -> "Batch":
        from ingest.sources.gemini.chat import ChatParser, read_document
        from ingest.sources.jsonl import read_lines

        return read_document(path) if path.endswith(".json") else read_lines(path, cursor, ChatParser)

    def resume(self, session_id: str, path: str, home: Path, machine: Machine) -> list[str] | None:
        words = ["gemini", "--resume", session_id]
        usual = home.parent in (machine.home, machine.home / ".cache")
        return words if usual else [f"GEMINI_CLI_HOME={home.parent}", *words]

    def warnings(self, home: Path) -> list[str]:
        from ingest.sources.loose import first, obj, sidecar

        settings = home / "settings.json"
        retention = obj(obj(sidecar(str(settings)).get("general")).get("sessionRetention"))
        if retention.get("enabled") is False or not (home / "tmp").is_dir():
            return []
        return [
            f"Gemini CLI deletes chats after {first(retention, 'maxAge') or '30 days'}. ax keeps what it has "
            f"read; to keep the files too, set general.sessionRetention.enabled to false in {settings}."
        ]


reader = GeminiReader()

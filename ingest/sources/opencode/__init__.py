"""OpenCode: one SQLite database or, before 1.2, a JSON file for each session, message and part."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ingest.sources.base import Found, Machine, Reader, walk
from ingest.sources.compound import compound, database, names

if TYPE_CHECKING:
    from ingest.records import Batch

_DATABASE = re.compile(r"opencode(-.+)?\.db")


class OpenCodeReader(Reader):
    def homes(self, machine: Machine) -> list[Path]:
        data = Path(machine.env.get("XDG_DATA_HOME") or machine.home / ".local" / "share") / "opencode"
        named = data / (machine.env.get("OPENCODE_DB") or "opencode.db")
        # A database kept elsewhere is a home by itself: its folder may hold anything.
        return [data] if named.parent == data and _DATABASE.fullmatch(named.name) else [data, named]

    def find(self, folder: Path) -> Iterable[Found]:
        if folder.is_file():
            yield from database(str(folder))
            return
        for path in databases(str(folder)):
            yield from database(path)
        for found in walk(folder / "storage" / "session", (".json",)):
            yield from _session_files(found.path)

    def changed(self, folder: Path, path: str) -> Iterable[Found]:
        top, *below = Path(os.path.relpath(path, folder)).parts or ["."]
        main = top.removesuffix("-wal")
        if _DATABASE.fullmatch(main):
            return database(str(folder / main))
        return self.find(folder) if top == "storage" or not below else []

    def read(self, path: str, cursor: bytes | None) -> "Batch":
        from ingest.sources.opencode.stores import read_database, read_files

        if path.endswith(".json"):
            return read_files(path, databases(str(Path(path).parents[3])))
        return read_database(path, cursor)

    def resume(self, session_id: str, path: str, home: Path, machine: Machine) -> list[str] | None:
        words = ["opencode", "--session", session_id]
        if not path.endswith(".json") and (home.name != "opencode" or Path(path).name != "opencode.db"):
            return [f"OPENCODE_DB={path}", *words]
        usual = home == machine.home / ".local" / "share" / "opencode"
        return words if usual else [f"XDG_DATA_HOME={home.parent}", *words]


def databases(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in names(folder) if _DATABASE.fullmatch(name)]


def _session_files(path: str) -> list[Found]:
    """A session changes with its list of messages, or with the newest one; older ones are finished."""
    storage = os.path.dirname(os.path.dirname(os.path.dirname(path)))
    messages = os.path.join(storage, "message", os.path.basename(path).removesuffix(".json"))
    files = [messages]
    for newest in names(messages)[-1:]:
        parts = os.path.join(storage, "part", newest.removesuffix(".json"))
        files += [os.path.join(messages, newest), *(os.path.join(parts, name) for name in names(parts))]
    return compound(path, files)


reader = OpenCodeReader()

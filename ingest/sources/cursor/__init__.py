"""Cursor: the editor's database, a database for each CLI chat, and the transcripts that both write."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ingest.sources.base import Found, Machine, Reader, stat, walk
from ingest.sources.compound import database, names

if TYPE_CHECKING:
    from ingest.records import Batch

_TRANSCRIPTS = (".jsonl", ".txt")


class CursorReader(Reader):
    def homes(self, machine: Machine) -> list[Path]:
        home, env = machine.home, machine.env
        config = Path(env.get("XDG_CONFIG_HOME") or home / ".config")
        editors = {
            "darwin": home / "Library" / "Application Support",
            "win32": Path(env.get("APPDATA") or home / "AppData" / "Roaming"),
        }
        homes = [editors.get(machine.platform, config) / "Cursor" / "User", home / ".cursor"]
        if env.get("CURSOR_CONFIG_DIR") or env.get("XDG_CONFIG_HOME"):
            homes.append(Path(env.get("CURSOR_CONFIG_DIR") or config / "cursor"))
        return list(dict.fromkeys(homes))

    def folders(self, home: Path) -> list[Path]:
        if home.name == "User" or (home / "globalStorage").is_dir():
            return [home / "globalStorage"]
        return [home / "chats", home / "projects"]

    def find(self, folder: Path) -> Iterable[Found]:
        if folder.name == "chats":
            for found in walk(folder, ("store.db",)):
                yield from _chat(os.path.dirname(found.path))
        elif folder.name == "projects":
            for project in names(str(folder)):
                yield from walk(folder / project / "agent-transcripts", _TRANSCRIPTS)
        else:
            yield from database(str(folder / "state.vscdb"))
            yield from database(str(folder / "globalStorage" / "state.vscdb"))

    def changed(self, folder: Path, path: str) -> Iterable[Found]:
        if os.path.isdir(path) or folder.name not in ("chats", "projects"):
            return self.find(folder)
        if folder.name == "chats":
            return _chat(os.path.dirname(path))
        return stat(path) if path.endswith(_TRANSCRIPTS) and "agent-transcripts" in Path(path).parts else []

    def read(self, path: str, cursor: bytes | None) -> "Batch":
        from ingest.sources.cursor import cli, editor, transcripts

        if path.endswith(_TRANSCRIPTS):
            return transcripts.read(path, cursor)
        return cli.read(path, cursor) if path.endswith("store.db") else editor.read(path, cursor)

    def resume(self, session_id: str, path: str, home: Path, machine: Machine) -> list[str] | None:
        if not path.endswith("store.db"):
            return None  # the editor's chats open only from its own history list
        words = ["cursor-agent", "--resume", session_id]
        return words if home == machine.home / ".cursor" else [f"CURSOR_CONFIG_DIR={home}", *words]


def _chat(folder: str) -> list[Found]:
    return database(os.path.join(folder, "store.db"), os.path.join(folder, "meta.json"))


reader = CursorReader()

"""What a file's place below `projects/` says about it."""

import codecs
import os
import re
from contextlib import suppress
from pathlib import PurePath
from typing import TYPE_CHECKING

from ingest.sources.base import SourceError, open_file

if TYPE_CHECKING:
    from ingest.records import Session

TRANSCRIPT = ".jsonl"
META = ".meta.json"
MODEL_CALLS = "calls.jsonl.record"
SUFFIXES = (TRANSCRIPT, META, MODEL_CALLS)

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_source(relative_path: str) -> bool:
    *folders, name = relative_path.replace("\\", "/").split("/")
    if len(folders) < 2:
        return name.endswith(TRANSCRIPT)
    if "subagents" in folders[1:]:
        # A workflow's journal.jsonl is no session.
        return name == MODEL_CALLS or (name.startswith("agent-") and name.endswith((TRANSCRIPT, META)))
    return name.endswith(TRANSCRIPT) and {"memory", "tool-results"}.isdisjoint(folders[1:])


def agent_id(path: str) -> str | None:
    name = os.path.basename(path)
    return name.removeprefix("agent-").partition(".")[0] if name.startswith("agent-") else None


def session_in(path: str) -> str:
    """A transcript's session: its name, since copied lines can name another, unless someone renamed it."""
    name = os.path.splitext(os.path.basename(path))[0]
    if _UUID.fullmatch(name):
        return name
    from ingest.sources.claude.lines import LINE
    from ingest.sources.jsonl import MAX_LINE_BYTES, decode

    last = None
    with suppress(OSError, SourceError), open_file(path) as file:
        while last != name and (raw := file.readline(MAX_LINE_BYTES)):
            with suppress(ValueError, RecursionError):
                last = decode(LINE, raw.removeprefix(codecs.BOM_UTF8)).session_id or last
    return last or name


def owner(path: str) -> str | None:
    """The session whose `subagents` folder holds this file."""
    folders = PurePath(path).parts[:-1]
    for place in range(len(folders) - 1, 0, -1):
        if folders[place] == "projects":
            break
        if folders[place] == "subagents":
            return session_in(f"{PurePath(*folders[:place])}{TRANSCRIPT}")
    return None


def subagent(parent: str | None, agent: str) -> "Session":
    from ingest.records import Session

    # Early agent ids have seven digits, so they are unique only within their parent.
    return Session(f"{parent or ''}/{agent}", id=agent, parent=parent, source="claude-subagent")

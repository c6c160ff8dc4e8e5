"""Where Codex keeps its files."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ingest.sources.base import SourceError, walk

FOLDERS = ("sessions", "archived_sessions")
SUFFIXES = (".jsonl", ".jsonl.zst")
TITLES = "session_index.jsonl"

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_rollout(path: str) -> bool:
    return os.path.basename(path) not in (TITLES, "history.jsonl")


def thread_named_by(path: str) -> str:
    name = os.path.basename(path)
    return found[0] if (found := _UUID.search(name)) else name.partition(".jsonl")[0]


def rollouts_of(thread: str, near: str) -> list[str]:
    """A thread's files in the home that holds the file `near`."""
    here = Path(near).parent
    home = next((folder.parent for folder in (here, *here.parents) if folder.name in FOLDERS), None)
    folders = [home / name for name in FOLDERS] if home else [here]
    named = re.compile(rf"(?:^|-){re.escape(thread)}(?:_[^.]*)?\.jsonl")
    names = {found.path: os.path.basename(found.path) for f in folders for found in walk(f, SUFFIXES)}
    paths = [path for path, name in names.items() if named.search(name)]
    # Only its header tells which thread a renamed file holds.
    paths = paths or [
        path for path, name in names.items() if not _UUID.search(name) and _header_id(path) == thread
    ]
    return sorted(paths, key=os.path.basename)


def _header_id(path: str) -> str | None:
    from msgspec import DecodeError

    from ingest.sources.codex.wire import read_line
    from ingest.sources.jsonl import first_line

    with suppress(OSError, SourceError, ValueError, DecodeError, RecursionError):
        head = read_line(first_line(path)).payload
        return head.id if head else None
    return None

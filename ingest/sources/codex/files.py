"""Where Codex keeps its files."""

import os
import re
from pathlib import Path

from ingest.sources.base import walk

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
    paths = (found.path for folder in folders for found in walk(folder, SUFFIXES))
    return sorted((path for path in paths if named.search(os.path.basename(path))), key=os.path.basename)

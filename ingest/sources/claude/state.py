"""What the parser of a transcript remembers between reads. All of it is bounded."""

from typing import TypeVar

from msgspec import Struct

from ingest.records import Session
from ingest.sources.claude.plans import Tasks

MAX_OPEN_CALLS = 256
MAX_RECENT = 64

V = TypeVar("V")


class State(Struct):
    session: Session | None = None  # the file's own
    born: int | None = None
    seq: int = 0
    at: int | None = None  # the latest time seen
    uuid: str | None = None  # of the latest message
    title_rank: int = 0
    open_calls: bytes = b"{}"  # JSON, since an input may hold a number that the cursor cannot
    replies: dict[str, tuple[int, int | None]] = {}  # message id: seq and time of its first line
    hooks: dict[str, str | None] = {}  # key: status
    tasks: Tasks = {}
    inline: dict[str, Session] = {}  # subagents inside this file
    chains: dict[str, str] = {}  # uuid of a sidechain line: its subagent


def remember(recent: dict[str, V], key: str, value: V, limit: int = MAX_RECENT) -> V:
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
    return value

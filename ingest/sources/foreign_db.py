"""Reading another program's SQLite database, which it may be writing at the same time."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from ingest.records import Batch
from ingest.sources.base import SourceError, open_file, stat

BUSY_SECONDS = 0.5
BATCH_BYTES = 16 << 20
_CAUSES = {
    sqlite3.SQLITE_BUSY: "the database is locked by another program",
    sqlite3.SQLITE_LOCKED: "the database is locked by another program",
    sqlite3.SQLITE_CORRUPT: "the database is damaged",
    sqlite3.SQLITE_NOTADB: "the database is damaged, or is not SQLite",
    sqlite3.SQLITE_ERROR: "the database has an unknown layout",
}


@contextmanager
def opened(path: str) -> Iterator[sqlite3.Connection]:
    """One consistent, read-only view. Any database error inside becomes a SourceError."""
    before, idle = stat(path), _is_idle(path)
    address = Path(path).absolute().as_uri() + ("?immutable=1" if idle else "?mode=ro")
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS)) as db:
            db.text_factory = lambda raw: raw.decode(errors="replace")
            db.execute("BEGIN")
            yield db
    except sqlite3.Error as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, "the database cannot be read")
        raise SourceError(f"{cause} ({error})") from None
    if idle and stat(path) != before:
        raise SourceError("the database was rewritten while it was read")


def _is_idle(path: str) -> bool:
    """Whether it is in WAL mode and nobody has it open. A plain read would leave two files beside it."""
    if os.path.isfile(path) and os.path.exists(f"{path}-wal"):
        return False
    with open_file(path) as file:
        return file.read(20)[18:] == b"\2\2"


def tables(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


class Progress(msgspec.Struct, array_like=True):
    """The cursor. A mark is a number that changes whenever a session does."""

    done: dict[str, int] = {}
    pending: list[tuple[str, int]] = []
    # Of the sessions that have any: the bad rows and unknown records that were counted already.
    flaws: dict[str, tuple[int, dict[str, int]]] = {}


def read_changed(
    saved: bytes | None, marks: Callable[[], dict[str, int]], read: Callable[[str, Batch], None]
) -> Batch:
    """One batch of the sessions whose mark has changed, starting with the last in `marks`."""
    progress = msgspec.msgpack.decode(saved, type=Progress) if saved else Progress()
    if not progress.pending:
        progress.pending = [item for item in marks().items() if progress.done.get(item[0]) != item[1]]
    batch = Batch()
    while progress.pending and batch.bytes_read < BATCH_BYTES:
        session, mark = progress.pending.pop()
        bad, unknown, problems = batch.bad_lines, batch.unknown, len(batch.problems)
        batch.bad_lines, batch.unknown = 0, {}
        read(session, batch)
        # A session is read whole each time that it changes, so only what is new adds to the counts.
        was_bad, was_unknown = progress.flaws.get(session, (0, {}))
        if batch.bad_lines or batch.unknown:
            progress.flaws[session] = batch.bad_lines, batch.unknown
        if batch.bad_lines <= was_bad:
            del batch.problems[problems:]
        batch.bad_lines = bad + max(batch.bad_lines - was_bad, 0)
        batch.unknown = dict(Counter(unknown) + (Counter(batch.unknown) - Counter(was_unknown)))
        progress.done[session] = mark
    batch.more = bool(progress.pending)
    batch.cursor = msgspec.msgpack.encode(progress)
    return batch

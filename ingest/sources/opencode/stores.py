"""OpenCode's two stores. Of the database, only the tables named here are read: others hold credentials."""

import sqlite3
import zlib
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from ingest.records import Batch, Session
from ingest.sources.base import SourceError
from ingest.sources.compound import names
from ingest.sources.foreign_db import opened, read_changed, tables
from ingest.sources.loose import UNREADABLE, Json, Log, first, obj, parse, read_json
from ingest.sources.opencode.messages import Message, add_session
from ingest.sources.opencode.rows import as_messages

BRIEFED_WITHIN = 60_000  # of a subagent's creation, in milliseconds
_TABLES = {"session", "session_v2", "message", "part", "session_message"}
_SESSION_COLUMNS = ("id", "parent_id", "fork_session_id", "directory", "title", "version", "time_created")


def read_database(path: str, cursor: bytes | None) -> Batch:
    with opened(path) as db:
        store = _Database(db)
        return read_changed(cursor, store.marks, store.read)


class _Database:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.tables = tables(db)
        self.sessions: dict[str, Json] = {}
        known = self.tables & {"session", "session_v2"} and self.tables & {"message", "session_message"}
        if self.tables and not known:
            raise SourceError("the database has an unknown layout (no tables of sessions and messages)")
        self.columns = {
            table: {row[1] for row in db.execute(f"PRAGMA table_info({table})")}
            for table in self.tables & _TABLES
        }
        for table in sorted(self.tables & {"session", "session_v2"}):
            columns = [name for name in _SESSION_COLUMNS if name in self.columns[table] or name == "id"]
            for row in db.execute(f"SELECT {', '.join(columns)} FROM {table} ORDER BY id DESC"):
                self.sessions[str(row[0])] = dict(zip(columns, row, strict=True))

    def marks(self) -> dict[str, int]:
        """Rows change in place without their session's time moving, so all of theirs are summed."""
        marks = {key: zlib.crc32(repr(row).encode()) for key, row in self.sessions.items()}
        for table in sorted(self.tables & {"message", "part", "session_message"}):
            changing = self._column(table, "time_updated", "length(data)")
            query = f"SELECT session_id, count(*), total({changing}) FROM {table} GROUP BY session_id"
            for row in self.db.execute(query):
                marks[str(row[0])] = zlib.crc32(repr(row).encode(), marks.get(str(row[0]), 0))
        return marks

    def read(self, key: str, batch: Batch) -> None:
        row, log = self.sessions.get(key, {}), Log(batch, key)
        session = Session(
            key=key,
            parent=first(row, "parent_id"),
            forked_from=first(row, "fork_session_id"),
            born=log.time(row.get("time_created")),
            cwd=first(row, "directory"),
            title=first(row, "title"),
            version=first(row, "version"),
        )
        messages = self._all_messages(log)
        add_session(log, session, messages, family=self._forked_subagent(session, messages))

    def _column(self, table: str, name: str, otherwise: str = "NULL") -> str:
        return name if name in self.columns[table] else otherwise

    def _forked_subagent(self, fork: Session, messages: list[Message]) -> str | None:
        """The subagent whose messages a fork began with. Copies keep their times."""
        copied = {message.at for message in messages if message.at and message.at < (fork.born or 0)}
        if fork.parent or not copied:
            return None
        began, shared = min(copied), Counter[str]()
        for key, row in self.sessions.items():
            log = Log(Batch(), key)
            if (
                row.get("parent_id")
                and 0 <= began - (log.time(row.get("time_created")) or 0) < BRIEFED_WITHIN
            ):
                times = [message.at for message in self._all_messages(log)]
                if times[:1] == [began]:
                    shared[key] = len(copied.intersection(times))
        return next((key for key, _ in shared.most_common(1)), None)

    def _all_messages(self, log: Log) -> list[Message]:
        messages = self._messages(log) if "message" in self.tables else []
        if "session_message" in self.tables:
            # Where both tables hold a session, the newer one repeats the older before it goes on.
            ids = {message.id for message in messages}
            ends = [log.time(obj(m.data.get("time")).get("completed")) or m.at or 0 for m in messages]
            end = max(ends, default=-1)
            messages += [m for m in self._newer_messages(log) if m.id not in ids and (m.at or 0) > end]
        return messages

    def _messages(self, log: Log) -> list[Message]:
        parts: defaultdict[str, list[Json]] = defaultdict(list)
        if "part" in self.tables:
            query = "SELECT id, message_id, CAST(data AS BLOB) FROM part WHERE session_id = ?"
            for row_id, message_id, raw in sorted(
                self.db.execute(query, (log.session,)), key=lambda r: str(r[0])
            ):
                if part := _row(log, "part", row_id, raw):
                    parts[message_id].append(part)
        created = self._column("message", "time_created")
        query = f"SELECT id, {created}, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY 2, 1"
        return [
            Message(str(row_id), _created(log, data, at), data, parts[row_id])
            for row_id, at, raw in self.db.execute(query, (log.session,))
            if (data := _row(log, "message", row_id, raw))
        ]

    def _newer_messages(self, log: Log) -> list[Message]:
        created, seq = (self._column("session_message", name) for name in ("time_created", "seq"))
        query = (
            f"SELECT id, type, {created}, CAST(data AS BLOB) FROM session_message WHERE session_id = ? "
            f"ORDER BY 3, {seq}, 1"
        )
        return [
            message
            for row_id, kind, at, raw in self.db.execute(query, (log.session,))
            if (data := _row(log, "session_message", row_id, raw))
            for message in as_messages(log.batch, str(row_id), str(kind), _created(log, data, at), data)
        ]


def _row(log: Log, table: str, row_id: str, raw: bytes | None) -> Json:
    log.place = f"{table} {row_id}"
    log.batch.bytes_read += len(raw or b"")
    try:
        return parse(raw or b"")
    except UNREADABLE as error:
        log.batch.skip(f"{log.place}: {error}")
        return {}


def _created(log: Log, data: Json, otherwise: object = None) -> int | None:
    return log.time(obj(data.get("time")).get("created") or otherwise)


def read_files(path: str, databases: list[str]) -> Batch:
    """A session in JSON files, less the messages that have since moved into a database."""
    batch, file, info = Batch(), Path(path), read_json(path)
    storage, log = file.parents[2], Log(batch, first(info, "id") or file.stem)
    session = Session(
        key=log.session,
        parent=first(info, "parentID"),
        born=_created(log, info),
        cwd=first(info, "directory"),
        title=first(info, "title"),
        version=first(info, "version"),
    )
    folder, migrated = storage / "message" / file.stem, _migrated(session.key, databases)
    if migrated.issuperset(name.removesuffix(".json") for name in names(str(folder))):
        return batch
    messages = []
    for name, data in _files(batch, folder).items():
        log.place = f"{name}.json"
        parts = list(_files(batch, storage / "part" / name).values())
        messages.append(Message(name, _created(log, data), data, parts))
    if all(message.at for message in messages):
        messages.sort(key=lambda message: message.at or 0)
    if migrated:
        session.title = None  # the database has today's
    add_session(log, session, messages, leave=migrated)
    return batch


def _files(batch: Batch, folder: Path) -> dict[str, Json]:
    found = {}
    for file in (folder / name for name in names(str(folder)) if name.endswith(".json")):
        try:
            found[file.stem] = read_json(str(file))
            batch.bytes_read += file.stat().st_size
        except (OSError, SourceError) as error:
            batch.skip(f"{file.name}: {error}")
    return found


def _migrated(session: str, databases: list[str]) -> set[str]:
    ids: set[str] = set()
    for path in databases:
        # A database that cannot be read is reported as a source of its own.
        with suppress(OSError, SourceError), opened(path) as db:
            for table in tables(db) & {"message", "session_message"}:
                ids.update(
                    row[0] for row in db.execute(f"SELECT id FROM {table} WHERE session_id = ?", (session,))
                )
    return ids

"""A chat of Cursor's CLI: blobs named by their hash, and a root blob that lists the messages."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ingest.records import Batch, Session
from ingest.sources.base import SourceError
from ingest.sources.cursor.chat import Chat, Memory
from ingest.sources.foreign_db import opened, tables
from ingest.sources.loose import UNREADABLE, Json, Log, first, obj, parse, sidecar, string


class Progress(msgspec.Struct, array_like=True):
    """The cursor. A compaction starts the list afresh; what it drops stays, and the new list follows it."""

    messages: int = 0
    last: str = ""  # id of the last message
    first_seq: int = 0
    last_seq: int = 0


def read(path: str, cursor: bytes | None) -> Batch:
    batch, folder = Batch(cursor=cursor), Path(path).parent
    progress = msgspec.msgpack.decode(cursor, type=Progress) if cursor else Progress()
    with opened(path) as db:
        meta = _meta(db) if tables(db) else {}
        if not (root := first(meta, "latestRootBlobId")):
            return batch
        listed = _listed(db, root)
        if listed[progress.messages - 1 : progress.messages] != [progress.last]:
            progress.first_seq = progress.last_seq
        log = Log(batch, first(meta, "agentId") or folder.name, progress.first_seq)
        session = _session(log, meta, sidecar(str(folder / "meta.json")))
        memory = Memory(at=session.born, model=first(meta, "lastUsedModel"))
        chat, repeats = Chat(log, session, memory, has_results=True), Counter[str]()
        for blob_id in listed:
            log.place = f"message {blob_id[:12]}"
            repeats[blob_id] += 1
            try:
                raw = _blob(db, blob_id)
                message = parse(raw)
            except UNREADABLE as error:
                batch.skip(f"{log.place}: {error}")
                continue
            batch.bytes_read += len(raw)
            chat.add(f"{session.key}:{blob_id[:16]}:{repeats[blob_id]}", string(message.get("role")), message)
    if batch.records:
        batch.sessions = [session]
        batch.cursor = msgspec.msgpack.encode(Progress(len(listed), listed[-1], progress.first_seq, log.seq))
    return batch


def _session(log: Log, meta: Json, extra: Json) -> Session:
    title, subagent = first(extra, "title") or first(meta, "name"), obj(meta.get("subagentInfo"))
    return Session(
        key=log.session,
        parent=first(subagent, "parentAgentId", "parentComposerId"),
        born=log.time(meta.get("createdAt") or extra.get("createdAtMs")),
        cwd=first(extra, "cwd"),
        title=None if title == "New Agent" else title,
    )


def _meta(db: sqlite3.Connection) -> Json:
    row = db.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
    try:
        return parse(bytes.fromhex(row[0])) if row and row[0] else {}
    except UNREADABLE:
        raise SourceError(
            "the database has an unknown layout (its meta row is not hex-encoded JSON)"
        ) from None


def _blob(db: sqlite3.Connection, blob_id: str) -> bytes:
    row = db.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (blob_id,)).fetchone()
    if row is None or row[0] is None:
        raise ValueError("it is missing")
    return bytes(row[0])


def _listed(db: sqlite3.Connection, root: str) -> list[str]:
    try:
        return [value.hex() for field, value in _fields(_blob(db, root)) if field == 1 and len(value) == 32]
    except ValueError as error:
        raise SourceError(f"the database is damaged (its list of messages cannot be read: {error})") from None


def _fields(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The fields of a protobuf message that are not varints, by number."""
    at = 0
    while at < len(data):
        tag, at = _varint(data, at)
        if tag & 7 == 0:
            _, at = _varint(data, at)
            continue
        length, at = _varint(data, at) if tag & 7 == 2 else ({1: 8, 5: 4}.get(tag & 7, len(data)), at)
        if at + length > len(data):
            raise ValueError("it is not protobuf")
        yield tag >> 3, data[at : at + length]
        at += length


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("it is not protobuf")

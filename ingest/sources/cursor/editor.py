"""The editor's database. It is large and holds sign-in tokens, so only the keys named here are read."""

import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ingest.records import Batch, Session
from ingest.sources.base import SourceError
from ingest.sources.compound import names
from ingest.sources.cursor.bubbles import add_bubbles
from ingest.sources.foreign_db import opened, read_changed, tables
from ingest.sources.jsonl import decode
from ingest.sources.loose import ANY_JSON, UNREADABLE, Json, Log, embedded, first, obj, objects, sidecar


def read(path: str, cursor: bytes | None) -> Batch:
    with opened(path) as db:
        editor = _Editor(db, Path(path).parent.parent / "workspaceStorage")
        return read_changed(cursor, editor.marks, editor.read)


class _Editor:
    def __init__(self, db: sqlite3.Connection, workspaces: Path) -> None:
        self.db = db
        self.workspaces = workspaces

    def marks(self) -> dict[str, int]:
        """Of each chat's own row, its list of bubbles and its newest bubble; the others stay unread."""
        marks = {}
        for key, raw in self._rows("composerData"):
            chat = key.partition(":")[2]
            mark = zlib.crc32(raw or b"")
            for kind in ("bubbleId", "composerConvHeaders"):
                query = (
                    "SELECT count(*), total(rowid), max(rowid) FROM cursorDiskKV WHERE key > ? AND key < ?"
                )
                summary = self.db.execute(query, (f"{kind}:{chat}:", f"{kind}:{chat};")).fetchone()
                query = "SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE rowid = ?"
                (newest,) = self.db.execute(query, summary[2:]).fetchone() or (None,)
                mark = zlib.crc32(repr(summary).encode() + (newest or b""), mark)
            marks[chat] = mark
        return marks

    def read(self, key: str, batch: Batch) -> None:
        chat, log, before = (
            obj(self._value(batch, f"composerData:{key}")),
            Log(batch, key),
            len(batch.records),
        )
        header = self._headers.get(key, {})
        subagent = obj(chat.get("subagentInfo") or header.get("subagentInfo"))
        spawned_by = key.removeprefix("task-") if key.startswith("task-") else first(subagent, "toolCallId")
        session = Session(
            key=key,
            parent=first(subagent, "parentComposerId")
            or (self._task_calls.get(spawned_by) if spawned_by else None),
            born=log.time(chat.get("createdAt") or header.get("createdAt")),
            title=first(chat, "name") or first(header, "name"),
            agent=first(subagent, "subagentTypeName") or ("task" if spawned_by else None),
            spawned_by=spawned_by,
        )
        add_bubbles(
            log, session, self._bubbles(batch, key, chat), first(obj(chat.get("modelConfig")), "modelName")
        )
        if len(batch.records) > before:  # otherwise it is a draft
            session.cwd = self._project(chat) or self._project(header) or self._old_projects.get(key)
            batch.sessions.append(session)
            batch.replaces.append(key)

    def _bubbles(self, batch: Batch, key: str, chat: Json) -> Iterator[Json]:
        chunks = (
            [name for name, _ in self._rows(f"composerConvHeaders:{key}")] if chat.get("headerLog") else []
        )
        order = [item for name in chunks for item in objects(self._value(batch, name))]
        order += objects(chat.get("fullConversationHeadersOnly"))
        inline = objects(chat.get("conversation"))
        yield from inline
        done = {first(bubble, "bubbleId") for bubble in inline}
        for item in order:
            if (bubble_id := first(item, "bubbleId")) not in done:
                done.add(bubble_id)
                if bubble := obj(self._value(batch, f"bubbleId:{key}:{bubble_id}")):
                    yield item | bubble

    def _rows(self, prefix: str) -> sqlite3.Cursor:
        query = "SELECT key, CAST(value AS BLOB) FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY key"
        return self.db.execute(query, (f"{prefix}:", f"{prefix};"))

    def _value(self, batch: Batch, key: str) -> object:
        """Rows that are missing or NULL are usual, and no fault."""
        raw = _lookup(self.db, "cursorDiskKV", key)
        batch.bytes_read += len(raw)
        try:
            return decode(ANY_JSON, raw) if raw else None
        except UNREADABLE as error:
            batch.skip(f"{key}: {error}")
            return None

    @cached_property
    def _task_calls(self) -> dict[str, str]:
        """The chat that made each task call. An older subagent knows only that call's id."""
        query = (
            "SELECT key, CAST(value AS BLOB) FROM cursorDiskKV "
            "WHERE key > 'bubbleId:' AND key < 'bubbleId;' AND instr(CAST(value AS TEXT), '\"task')"
        )
        return {
            call_id: key.partition(":")[2].rpartition(":")[0]
            for key, raw in self.db.execute(query)
            if (call_id := first(obj(embedded(raw).get("toolFormerData")), "toolCallId"))
        }

    @cached_property
    def _headers(self) -> dict[str, Json]:
        headers = _listed(self.db, "composer.composerHeaders")
        if "composerHeaders" in tables(self.db):
            query = "SELECT composerId, workspaceId, CAST(value AS BLOB) FROM composerHeaders"
            for key, workspace, raw in self.db.execute(query):
                headers[key] = {"workspaceIdentifier": {"id": workspace}} | embedded(raw)
        return headers

    @cached_property
    def _old_projects(self) -> dict[str, str]:
        """Before version 3, only a workspace's own database listed its chats."""
        projects: dict[str, str] = {}
        for workspace in names(str(self.workspaces)):
            if folder := self._folder(workspace):
                with (
                    suppress(OSError, SourceError),
                    opened(str(self.workspaces / workspace / "state.vscdb")) as db,
                ):
                    projects |= dict.fromkeys(_listed(db, "composer.composerData"), folder)
        return projects

    def _project(self, chat: Json) -> str | None:
        workspace = obj(chat.get("workspaceIdentifier"))
        name = first(workspace, "id")
        return first(obj(workspace.get("uri")), "fsPath", "path") or (self._folder(name) if name else None)

    def _folder(self, workspace: str) -> str | None:
        try:
            address = first(sidecar(str(self.workspaces / workspace / "workspace.json")), "folder")
            path = unquote(urlsplit(address or "").path)
        except ValueError:
            return None
        return path[1:].replace("/", "\\") if re.match(r"/[A-Za-z]:", path) else path or None


def _lookup(db: sqlite3.Connection, table: str, key: str) -> bytes:
    row = db.execute(f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?", (key,)).fetchone()
    return bytes(row[0] or b"") if row else b""


def _listed(db: sqlite3.Connection, key: str) -> dict[str, Json]:
    chats = embedded(_lookup(db, "ItemTable", key)).get("allComposers") if "ItemTable" in tables(db) else None
    return {chat_id: chat for chat in objects(chats) if (chat_id := first(chat, "composerId"))}

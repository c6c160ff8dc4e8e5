"""Writes records to the evidence store, inside the caller's transaction."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, cast

import msgspec
from msgspec.structs import astuple

from ingest import copies
from ingest.facts import facts_by_file, save_facts
from ingest.rollup import roll_up
from ingest.rows import ROW_TYPES, RequestRow, Row, SessionRows, TurnRow
from models.evidence import RECORDS, Forgotten, SessionSource
from models.search import INDEXED_KINDS, indexed
from models.store import among, evidence, insert_rows


class Writer:
    """One transaction's writing: `add` each session's rows, then `finish`."""

    def __init__(self, price: Callable[[RequestRow], None]) -> None:
        self._price = price
        self._cursor = evidence.cursor()
        self._forgotten = set(Forgotten.select(Forgotten.id).scalars())
        self._changed: set[int] = set()
        # New turns wait here, because FTS5 writes a segment whenever another statement intervenes.
        self._unindexed: dict[int, str] = {}

    def add(self, file_id: int, session: SessionRows) -> None:
        if session.id in self._forgotten:
            return
        known = facts_by_file(session.id)
        if known.get(file_id) != session.facts:
            save_facts(session.id, file_id, session.facts)
            self._changed.add(session.id)
        if session.replaces and file_id in known:
            self.drop(session.id, file_id)
        others = {other: facts for other, facts in known.items() if other != file_id}
        if session.facts.fallback:
            if any(
                self._has_rows(session.id, other) for other, facts in others.items() if not facts.fallback
            ):
                return
        elif any(session.rows.values()):
            for other, facts in others.items():
                if facts.fallback:
                    self.drop(session.id, other)
        for table, rows in session.rows.items():
            if rows:
                self._store(table, cast("list[Any]", rows), file_id)

    def twins(self, file_id: int) -> set[str]:
        """The other sources of the sessions to which this one gave records."""
        sql = """SELECT own.session_id, path FROM session_source own
                 JOIN session_source other ON other.session_id = own.session_id AND other.file_id != ?1
                 JOIN source_file ON source_file.id = other.file_id WHERE own.file_id = ?1"""
        shared = self._cursor.execute(sql, (file_id,)).fetchall()
        return {path for session, path in shared if self._has_rows(session, file_id)}

    def drop_file(self, file_id: int, keep: Iterable[int]) -> None:
        """A source was rewritten and no longer holds its other sessions."""
        gone = (SessionSource.file_id == file_id) & ~among(SessionSource.session_id, keep)
        for session in list(SessionSource.select(SessionSource.session_id).where(gone).scalars()):
            self.drop(session, file_id)
        SessionSource.delete().where(gone).execute()

    def drop(self, session: int, file_id: int) -> None:
        """Remove what one source gave to one session. Records that others copied pass to them."""
        self._changed |= {session, *copies.release(session, file_id)}
        mine = "WHERE session_id = ? AND file_id = ?"
        for turn in self._cursor.execute(
            f"SELECT id, kind, text FROM turn {mine}", (session, file_id)
        ).fetchall():
            self._unindex(*turn)
        for table in RECORDS:
            self._cursor.execute(f"DELETE FROM {table} {mine}", (session, file_id))

    def finish(self) -> set[int]:
        """Returns the sessions that changed."""
        texts = [(id, indexed(text)) for id, text in sorted(self._unindexed.items())]
        self._cursor.executemany("INSERT INTO turn_index (rowid, text) VALUES (?, ?)", texts)
        if self._changed:
            self._changed |= copies.settle(self._changed)
            roll_up(self._changed)
        return self._changed

    def _has_rows(self, session: int, file_id: int) -> bool:
        sql = "SELECT 1 FROM {} WHERE session_id = ? AND file_id = ? LIMIT 1"
        return any(
            self._cursor.execute(sql.format(table), (session, file_id)).fetchall() for table in RECORDS
        )

    def _store(self, table: str, rows: list[Any], file_id: int) -> None:
        for row in rows:
            row.file_id = file_id
            if table == "request":
                self._price(row)
        ((last,),) = self._cursor.execute(f"SELECT ifnull(max(id), 0) FROM {table}").fetchall()
        # Nearly all are new, so they are looked up only when some turn out not to be.
        columns = ROW_TYPES[table].__struct_fields__
        stored = {}
        if insert_rows(RECORDS[table], columns, map(astuple, rows), unless="uid") < len(rows):
            uids = msgspec.json.encode([row.uid for row in rows]).decode()
            stored = {found[1]: found for found in self._cursor.execute(_select_sql(table), (uids, last))}
        if len(stored) < len(rows):
            self._changed.add(rows[0].session_id)
        if table == "turn":
            for id, turn in enumerate((row for row in rows if row.uid not in stored), last + 1):
                self._index(id, turn)
        for row in rows:
            if row.uid in stored:
                id, *values = stored[row.uid]
                self._update(table, id, ROW_TYPES[table](*values), row)

    def _update(self, table: str, id: int, old: Row, new: Row) -> None:
        if new.session_id != old.session_id:
            copies.claim(table, new, owner=old.session_id)
            self._changed.add(new.session_id)
            # A copy adds only what the owner's record lacks, such as a call's result.
            if old.outdates(new):
                return
            new = msgspec.structs.replace(new, **{name: getattr(old, name) for name in copies.placing(table)})
        elif not new.outdates(old) or new == old:
            return
        self._changed.add(old.session_id)
        self._cursor.execute(_update_sql(table), (*astuple(new), id))
        if isinstance(old, TurnRow) and isinstance(new, TurnRow):
            self._unindex(id, old.kind, old.text)
            self._index(id, new)

    def _index(self, id: int, turn: TurnRow) -> None:
        if turn.kind in INDEXED_KINDS:
            self._unindexed[id] = turn.text

    def _unindex(self, id: int, kind: str, text: str) -> None:
        if kind in INDEXED_KINDS and self._unindexed.pop(id, None) is None:
            sql = "INSERT INTO turn_index (turn_index, rowid, text) VALUES ('delete', ?, ?)"
            self._cursor.execute(sql, (id, indexed(text)))


@cache
def _select_sql(table: str) -> str:
    columns = ", ".join(ROW_TYPES[table].__struct_fields__)
    return f"SELECT id, {columns} FROM {table} WHERE uid IN (SELECT value FROM json_each(?)) AND +id <= ?"


@cache
def _update_sql(table: str) -> str:
    columns = ", ".join(f"{name} = ?" for name in ROW_TYPES[table].__struct_fields__)
    return f"UPDATE {table} SET {columns} WHERE id = ?"

"""Copied history counts once, in the session that had it first, whichever file is read first.

A record has one owner; every other session that holds it has a claim. When a claimant proves older
than the owner, they change places.
"""

import json
from collections.abc import Iterable
from typing import Any

from ingest.facts import merged_facts
from ingest.rows import Row, session_id
from models.evidence import RECORDS
from models.store import evidence

_NEVER = 1 << 62
_PAIRS = """
    SELECT session_id, owner_id FROM claim WHERE session_id IN (SELECT value FROM json_each(?1))
    UNION SELECT session_id, owner_id FROM claim WHERE owner_id IN (SELECT value FROM json_each(?1))"""


def _run(sql: str, *values: Any) -> list[Any]:
    rows: list[Any] = evidence.cursor().execute(sql, values).fetchall()
    return rows


def placing(table: str) -> tuple[str, ...]:
    """The columns in which two sessions' copies of a record differ."""
    return ("session_id", "file_id", "seq", "at", *(["child_id"] if table == "call" else []))


def claim(table: str, row: Row, owner: int) -> None:
    sql = "INSERT OR REPLACE INTO claim VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    _run(
        sql,
        row.uid,
        row.session_id,
        owner,
        table,
        row.file_id,
        row.seq,
        row.at,
        getattr(row, "child_id", None),
    )


def settle(sessions: Iterable[int]) -> set[int]:
    """Give each record that these sessions share to its oldest holder. Returns those that changed."""
    changed: set[int] = set()
    ages = _Ages()
    waiting = set(sessions)
    while waiting:
        pairs, waiting = _run(_PAIRS, json.dumps(list(waiting))), set()
        for claimant, owner in pairs:
            if ages.is_older(claimant, owner):
                sql = "SELECT kind, uid FROM claim WHERE session_id = ? AND owner_id = ?"
                for table, uid in _run(sql, claimant, owner):
                    changed |= _hand_over(table, uid, claimant)
                waiting |= {claimant, owner}
        changed |= waiting
    return changed


def release(session: int, file_id: int) -> set[int]:
    """Before a source's records are dropped: pass on those that others claim, and end its own claims."""
    changed: set[int] = set()
    sql = "SELECT kind, uid, min(session_id) FROM claim WHERE owner_id = ? GROUP BY uid"
    for table, uid, heir in _run(sql, session):
        if _run(f"SELECT 1 FROM {table} WHERE uid = ? AND file_id = ?", uid, file_id):
            changed |= _hand_over(table, uid, heir)
    _run("DELETE FROM claim WHERE session_id = ? AND file_id = ?", session, file_id)
    return changed


def copied_from(session: int) -> int | None:
    """The owner of the last record that this session copied."""
    sql = "SELECT owner_id FROM claim WHERE session_id = ? ORDER BY seq DESC, uid LIMIT 1"
    return next((owner for (owner,) in _run(sql, session)), None)


def _hand_over(table: str, uid: str, heir: int) -> set[int]:
    """Returns the heir and everyone who now claims the record from it."""
    place, one = ", ".join(placing(table)), "WHERE uid = ?1"
    (heirs,) = _run(f"SELECT {place} FROM claim {one} AND session_id = ?2", uid, heir)
    _run(f"DELETE FROM claim {one} AND session_id = ?2", uid, heir)
    _run(
        f"INSERT INTO claim (uid, owner_id, kind, {place}) SELECT uid, 0, ?2, {place} FROM {table} {one}",
        uid,
        table,
    )
    _run(f"UPDATE {table} SET ({place}) = ({', '.join('?' * len(heirs))}) WHERE uid = ?", *heirs, uid)
    _run("UPDATE claim SET owner_id = ? WHERE uid = ?", heir, uid)
    return {heir, *(holder for (holder,) in _run("SELECT session_id FROM claim WHERE uid = ?", uid))}


class _Ages:
    """A total order of sessions, so that settling ends, and ends the same way."""

    def __init__(self) -> None:
        self._births: dict[int, tuple[int, int]] = {}
        self._histories: dict[int, list[int]] = {}

    def is_older(self, one: int, other: int) -> bool:
        if self._birth(one) != self._birth(other):
            return self._birth(one) < self._birth(other)
        # Copies can keep their times. The original then stops first, or goes its own way first.
        return (self._history(one), one) < (self._history(other), other)

    def _birth(self, session: int) -> tuple[int, int]:
        """When it was made, and never before the session that it says it came from."""
        if session not in self._births:
            self._births[session] = birth = (-1, 0)  # for a missing ancestor, and to end a cycle
            if found := merged_facts(session):
                harness, facts = found
                birth = (_NEVER if facts.born is None else facts.born, 0)
                if origin := facts.forked_from or facts.parent:
                    born, depth = self._birth(session_id(harness, origin))
                    birth = max(birth, (born, depth + 1))
            self._births[session] = birth
        return self._births[session]

    def _history(self, session: int) -> list[int]:
        """The times of its records, own or copied."""
        if session not in self._histories:
            parts = [
                f"SELECT ifnull(at, 0) FROM {name} WHERE session_id = ?1" for name in (*RECORDS, "claim")
            ]
            self._histories[session] = sorted(at for (at,) in _run(" UNION ALL ".join(parts), session))
        return self._histories[session]

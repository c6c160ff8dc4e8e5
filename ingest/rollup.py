"""Rebuilds session rows from their records, inside the caller's transaction."""

import json
import re
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from ingest.context import touch
from ingest.copies import copied_from
from ingest.facts import merged_facts
from ingest.rows import session_id
from models.evidence import RECORDS, TOKEN_KEYS
from models.store import evidence

TITLE = 120
FIRST_PROMPT = 500
DEEPEST = 64
# As in "Implement the following plan:" above a heading, which says more.
_LEAD_IN = re.compile(r"\A[^\n]{1,40}:\s*\n#+ ")

_ALL_TOKENS = " + ".join(f"ifnull({key}, 0)" for key in TOKEN_KEYS)
# Hook and limit records can be written long after the work, so events do not lengthen a session.
_TIMED = ("turn", "call", "request")
_FIGURES = {
    ("first_turn", "last_turn", "prompts", "turns"): """
        SELECT min(at), max(at), total(kind = 'prompt'), total(kind IN ('prompt', 'assistant'))
        FROM turn WHERE session_id = ?1""",
    ("first_call", "last_call", "tool_calls", "tool_errors"): """
        SELECT min(at), max(at + ifnull(duration_ms, 0)), total(parent_uid IS NULL),
            total(parent_uid IS NULL AND status IN ('error', 'blocked', 'cancelled'))
        FROM call WHERE session_id = ?1""",
    ("first_request", "last_request"): "SELECT min(at), max(at) FROM request WHERE session_id = ?1",
    ("compactions", "last_end"): """
        SELECT total(kind = 'compaction'), max(iif(kind = 'end', ifnull(at, 1e18), NULL))
        FROM event WHERE session_id = ?1""",
    ("requests", *TOKEN_KEYS, "estimated_tokens", "usd", "unpriced_tokens"): f"""
        SELECT total(requests), sum(input), sum(output), sum(cache_read), sum(cache_write),
            sum(estimated_tokens), sum(usd), total(iif(usd IS NULL, {_ALL_TOKENS}, 0))
        FROM subtotal WHERE session_id = ?1""",
    ("model",): """
        SELECT model FROM request WHERE session_id = ?1 AND model IS NOT NULL
        GROUP BY model ORDER BY total(purpose IS NULL) DESC, max(seq) DESC LIMIT 1""",
    ("first_prompt",): f"""
        SELECT substr(text, 1, {FIRST_PROMPT}) FROM turn
        WHERE session_id = ?1 AND kind IN ('prompt', 'brief') ORDER BY seq LIMIT 1""",
}
_THESE = "session_id IN (SELECT value FROM json_each(?))"
_ALIKE = "session_id, model, branch, purpose, unpriced_reason"
_SUBTOTALS = f"""
    INSERT INTO subtotal SELECT NULL, {_ALIKE}, count(*), sum(input), sum(output), sum(cache_read),
        sum(cache_write), sum(estimated_tokens), sum(usd), sum(saved_usd)
    FROM request WHERE {_THESE} GROUP BY {_ALIKE}"""
_LAST_FILES = [
    f"SELECT file_id FROM {table} WHERE session_id = ? ORDER BY seq DESC LIMIT 1"
    for table in (*RECORDS, "claim")
]

_FAMILIES = f"""
    WITH RECURSIVE up(id, parent_id, depth) AS (
        SELECT id, parent_id, 0 FROM session
        WHERE id IN (SELECT value FROM json_each(?1)) OR parent_id IN (SELECT value FROM json_each(?1))
        UNION SELECT s.id, s.parent_id, depth + 1 FROM session s JOIN up ON s.id = up.parent_id
        WHERE depth < {DEEPEST}
    ), family(id) AS (
        SELECT id FROM up UNION SELECT s.id FROM session s JOIN family ON s.parent_id = family.id
    )
    SELECT id, parent_id, usd, root_id, subagents, total_usd FROM session WHERE id IN family ORDER BY id"""


def roll_up(sessions: Iterable[int]) -> None:
    """Also raises their revision, so that the derived stages see them."""
    ids = set(sessions)
    revision = touch()
    cursor = evidence.cursor()
    sql = (
        "SELECT parent_id FROM session WHERE id IN (SELECT value FROM json_each(?)) AND parent_id IS NOT NULL"
    )
    parents = {parent for (parent,) in cursor.execute(sql, (json.dumps(list(ids)),))}
    add_up_requests(ids)
    for id in ids:
        if row := _session_row(cursor, id):
            row["revision"] = revision
            cursor.execute(_upsert_sql(tuple(row)), list(row.values()))
        else:
            _remove(cursor, id)
    _link_families(cursor, ids | parents, revision)


@cache
def _upsert_sql(columns: tuple[str, ...]) -> str:
    # The git stage knows the project better, and a new row is its own root until it is linked.
    updates = (f"{name} = excluded.{name}" for name in columns if name not in ("id", "project", "root_id"))
    values = f"({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    return f"INSERT INTO session {values} ON CONFLICT DO UPDATE SET {', '.join(updates)}"


def add_up_requests(sessions: Collection[int]) -> None:
    for sql in f"DELETE FROM subtotal WHERE {_THESE}", _SUBTOTALS:
        evidence.cursor().execute(sql, (json.dumps(list(sessions)),))


def _session_row(cursor: Any, id: int) -> dict[str, Any] | None:
    """None for a session with nothing in it, such as a title whose transcript was never seen."""
    files = (found[0][0] for sql in _LAST_FILES if (found := cursor.execute(sql, (id,)).fetchall()))
    file_id, known = next(files, None), merged_facts(id)
    if file_id is None or known is None:
        return None
    harness, facts = known
    row: dict[str, Any] = {}
    for names, sql in _FIGURES.items():
        found = cursor.execute(sql, (id,)).fetchall()
        row.update(zip(names, found[0] if found else [None], strict=True))
    for name, end, pick in ("started_at", "first", min), ("ended_at", "last", max):
        times = [row.pop(f"{end}_{table}") for table in _TIMED]
        row[name] = pick((at for at in times if at is not None), default=facts.born)
    last_end = row.pop("last_end")
    parent = session_id(harness, facts.parent) if facts.parent else None
    origin = session_id(harness, facts.forked_from) if facts.forked_from else None
    origin = origin or (None if parent else copied_from(id))
    return row | {
        "id": id,
        "harness": harness,
        "source": facts.source or harness,
        "native_id": facts.id or facts.key,
        "parent_id": None if parent == id else parent,
        "root_id": id,
        "forked_from_id": origin,
        "parent": _native_id(parent) or facts.parent,
        "forked_from": _native_id(origin) or facts.forked_from,
        "closed": last_end is not None and last_end >= (row["ended_at"] or 0),
        "project": re.split(r"[/\\]", facts.cwd.rstrip("/\\"))[-1] or None if facts.cwd else None,
        "cwd": facts.cwd,
        "branch": facts.branch,
        "remote": facts.remote,
        "version": facts.version,
        "agent": facts.agent,
        "spawned_by": facts.spawned_by,
        "file_id": file_id,
        "title": _title(facts.title, row["first_prompt"]),
    }


def _title(recorded: str | None, first_prompt: str | None) -> str | None:
    line = " ".join((recorded or _LEAD_IN.sub("", first_prompt or "")).split())
    return line[: TITLE - 1].rstrip() + "…" if len(line) > TITLE else line or None


def _native_id(session: int | None) -> str | None:
    known = None if session is None else merged_facts(session)
    return known[1].id or known[1].key if known else None


def _remove(cursor: Any, id: int) -> None:
    """The session's row, and whatever any stage derived from it."""
    if cursor.execute("DELETE FROM session WHERE id = ? RETURNING id", (id,)).fetchall():
        sql = """SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND c.name = 'session_id' AND t.name != 'session_source'"""
        for (table,) in cursor.execute(sql).fetchall():
            cursor.execute(f'DELETE FROM "{table}" WHERE session_id = ?', (id,))


def _link_families(cursor: Any, ids: set[int], revision: int) -> None:
    """Set each relative's root, number of subagents and cost with them."""
    stored = cursor.execute(_FAMILIES, (json.dumps(list(ids)),)).fetchall()
    parent_of = {id: parent for id, parent, *_ in stored}
    roots: dict[int, int] = {}
    costs: dict[int, list[float | None]] = {id: [] for id in parent_of}
    for id, _, usd, *_ in stored:
        line = [id]
        while (parent := parent_of[line[-1]]) in parent_of and parent not in line:
            line.append(parent)
        roots[id] = line[-1]
        for ancestor in line:
            costs[ancestor].append(usd)
    for id, _, _, *old in stored:
        known = [usd for usd in costs[id] if usd is not None]
        new = [roots[id], len(costs[id]) - 1, sum(known) if known else None]
        if new != old:
            cursor.execute(
                "UPDATE session SET root_id = ?, subagents = ?, total_usd = ? WHERE id = ?", (*new, id)
            )
        if new[0] != old[0]:
            # Its parent has just arrived, or left.
            sql = "UPDATE session SET revision = ?, parent = ifnull(?, parent) WHERE id = ?"
            cursor.execute(sql, (revision, _native_id(parent_of[id]), id))

"""What one session's calls say about another's: recoveries, and writes that changed nothing.

Each row names the other session that it rests on. So after a change, only the rows near it in time or
resting on a changed or forgotten session are looked at again. Call these inside a transaction.
"""

import json
from bisect import bisect_right
from collections import defaultdict
from typing import Any

from peewee import Field, fn

from models import clock
from models.calls import FAILED, CallFact, FileWrite
from models.evidence import Session
from models.store import among, evidence

RECOVERY_WINDOW = 72 * clock.HOUR

_NEIGHBOUR = """
    FROM file_write AS other WHERE other.path = file_write.path AND other.at {0}= file_write.at
    AND (other.at, other.session_id, other.position)
        {0} (file_write.at, file_write.session_id, file_write.position)
    ORDER BY other.at {1}, other.session_id {1}, other.position {1} LIMIT 1
"""
_MARK_UNCHANGED = f"""
    WITH moved AS (SELECT value FROM json_each(?))
    UPDATE file_write SET (unchanged, after_session_id) = (
        SELECT coalesce(max(hash = file_write.hash), 0), nullif(max(session_id), file_write.session_id)
        FROM (SELECT other.hash, other.session_id {_NEIGHBOUR.format("<", "DESC")})
    )
    WHERE hash IS NOT NULL AND id IN (
        SELECT id FROM file_write WHERE session_id IN moved
        UNION SELECT id FROM file_write WHERE after_session_id IN moved
        UNION SELECT (SELECT other.id {_NEIGHBOUR.format(">", "ASC")})
            FROM file_write WHERE session_id IN moved
    )
"""


def mark_unchanged(sessions: list[int]) -> None:
    evidence.execute_sql(_MARK_UNCHANGED, [json.dumps(sessions + _gone(FileWrite.after_session_id))])


def link_recoveries(sessions: list[int]) -> set[int]:
    """Give failures that their own session never fixed a fix in another. Returns the sessions altered."""
    failures = _open_failures(sessions)
    worked = _successes(failures)
    altered, updates = set(), []
    for id, session, at, signature, fix_uid, fix_session, place in failures:
        later = worked.get((place, signature), [])
        start = bisect_right(later, at, key=lambda success: success[0])
        fix = next((later[n] for n in range(start, len(later)) if later[n][2] != session), None)
        found = fix[1:] if fix and fix[0] - at <= RECOVERY_WINDOW else (None, None)
        if found != (fix_uid, fix_session):
            altered.add(session)
            updates.append((*found, "session" if found[0] else None, id))
    sql = "UPDATE call_fact SET fix_uid = ?, fix_session_id = ?, fix_needed = ? WHERE id = ?"
    evidence.cursor().executemany(sql, updates)
    return altered


def _gone(field: Field) -> list[int]:
    query = field.model.select(field).distinct().where(field.is_null(False))
    return list(query.where(field.not_in(Session.select(Session.id))).scalars())


def _place() -> Any:
    """A session's repository. Work outside any is filed under one name, so there its folder counts."""
    return fn.coalesce(fn.nullif(Session.project, "general"), Session.cwd, Session.id)


def _open_failures(sessions: list[int]) -> set[tuple[Any, ...]]:
    fact = CallFact
    query = fact.select(
        fact.id, fact.session_id, fact.at, fact.signature, fact.fix_uid, fact.fix_session_id, _place()
    )
    query = query.join(Session, on=Session.id == fact.session_id)
    found = set(
        evidence.execute(query.where(among(fact.fix_session_id, sessions + _gone(fact.fix_session_id))))
    )
    span = fact.select(fn.min(fact.at), fn.max(fact.at)).where(among(fact.session_id, sessions))
    first, last = span.scalar(as_tuple=True)
    if first is not None:
        places = Session.select(_place()).where(among(Session.id, sessions))
        near = FAILED & fact.at.between(first - RECOVERY_WINDOW, last) & _place().in_(places)
        found.update(
            evidence.execute(query.where(near & (fn.coalesce(fact.fix_needed, "session") == "session")))
        )
    return found


def _successes(failures: set[tuple[Any, ...]]) -> dict[tuple[Any, str], list[tuple[int, str, int]]]:
    """The time, uid and session of each call that might be a fix, in order, by place and signature."""
    worked = defaultdict(list)
    if failures:
        times, signatures = [failure[2] for failure in failures], {failure[3] for failure in failures}
        query = (
            CallFact.select(_place(), CallFact.signature, CallFact.at, CallFact.uid, CallFact.session_id)
            .join(Session, on=Session.id == CallFact.session_id)
            .where(CallFact.at.between(min(times), max(times) + RECOVERY_WINDOW))
            .where((CallFact.status == "ok") & among(CallFact.signature, signatures))
        )
        for place, signature, *success in evidence.execute(query):
            worked[place, signature].append(tuple(success))
    return {key: sorted(found) for key, found in worked.items()}

"""What the sources say of a session, kept per source so that read order cannot matter."""

import msgspec

from ingest.records import Session
from models.store import evidence

_DECODER = msgspec.json.Decoder(Session)


def save_facts(session: int, file_id: int, facts: Session) -> None:
    row = (session, file_id, msgspec.json.encode(facts).decode())
    evidence.cursor().execute("INSERT OR REPLACE INTO session_source VALUES (?, ?, ?)", row)


def facts_by_file(session: int) -> dict[int, Session]:
    sql = "SELECT file_id, facts FROM session_source WHERE session_id = ?"
    return {file_id: _DECODER.decode(facts) for file_id, facts in evidence.cursor().execute(sql, (session,))}


def merged_facts(session: int) -> tuple[str, Session] | None:
    """The harness, and each fact from the first source that has it. A sidecar's title wins."""
    sql = """SELECT harness, facts FROM session_source JOIN source_file ON source_file.id = file_id
             WHERE session_id = ? ORDER BY path"""
    found = evidence.cursor().execute(sql, (session,)).fetchall()
    if not found:
        return None
    sources = [_DECODER.decode(facts) for _, facts in found]
    merged, *others = sorted(sources, key=lambda s: (s.fallback, s.born is None, s.born or 0))
    for other in others:
        if other.title and other.born is None and not other.fallback:
            merged.title = other.title
        for name in Session.__struct_fields__:
            if getattr(merged, name) is None:
                setattr(merged, name, getattr(other, name))
    return found[0][0], merged

"""What happens at the start of a session, at each prompt, and at its end."""

import hashlib
import sqlite3
import time

from ax_tui.cards import feedback, gate, packer, retrieval, scopes, store
from ax_tui.hooks.event import Event
from models import clock

PROMPT_SECONDS = 0.15
EMBED_SECONDS = 0.1
SEARCH_SECONDS = 0.03  # kept back from the endpoint, so that a slow one still leaves BM25 its turn
NO_CARDS = "ax has no knowledge cards yet."


def at_start(db: sqlite3.Connection, event: Event) -> str:
    source, config = event.raw.get("source"), store.config(db)
    with store.writing(db):
        for table in ("injection", "sent", "claim", "skip", "session"):
            db.execute(f"DELETE FROM {table} WHERE at < ?", [clock.now() - store.KEEP_DAYS * clock.DAY])
        _note_session(db, event)
        if source in ("resume", "fork"):  # the conversation still holds what it was sent
            return ""
        if source in ("compact", "clear"):
            db.execute("DELETE FROM sent WHERE session = ?", [event.session_id])
            db.execute("UPDATE session SET last_terms = '' WHERE id = ?", [event.session_id])
        if not db.execute("SELECT 1 FROM card").fetchone():
            return NO_CARDS
        hits = retrieval.baseline(db, scopes.here(event.cwd))
        packed = packer.pack(
            hits, config.baseline_budget, _sent(db, event), config.pointer_lines, opening=True
        )
        _log(db, event, packed, "start")
    return packed.text


def at_prompt(db: sqlite3.Connection, event: Event, deadline: float) -> str:
    """`deadline` is on the monotonic clock. Past it, nothing is sent and nothing is noted as sent."""
    config, prompt = store.config(db), event.prompt.encode(errors="replace").decode()
    last = db.execute("SELECT last_terms FROM session WHERE id = ?", [event.session_id]).fetchone()
    # A subagent shares its parent's session id, so what it was sent would be kept from the parent.
    by_agent = "automatic" if event.raw.get("agent_id") else None
    reason = by_agent or gate.skip_reason(prompt, last[0] if last else "", config.extra_acks)
    hits = []
    if not reason:
        query, vector = gate.searched(prompt), None
        if config.embedding_url:  # a local model takes too long to load
            began = time.monotonic()
            from ax_tui.cards import embeddings, endpoint  # noqa: F401

            deadline += time.monotonic() - began  # start-up, like the other imports; the alarm bounds it
            limit = min(time.monotonic() + EMBED_SECONDS, deadline - SEARCH_SECONDS)
            vector = embeddings.query_vector(db, config, query, limit)
        hits = retrieval.unchanged(db, retrieval.search(db, config, query, scopes.here(event.cwd), vector))
    with store.writing(db):
        _note_session(db, event)
        if reason:
            db.execute("INSERT INTO skip VALUES (?, ?)", [clock.now(), reason])
        if reason in (None, "novelty"):
            terms = gate.fingerprint(prompt)
            db.execute("UPDATE session SET last_terms = ? WHERE id = ?", [terms, event.session_id])
        packed = packer.pack(hits, config.push_budget, _sent(db, event), config.pointer_lines)
        _log(db, event, packed, "prompt", hashlib.sha256(prompt.encode()).hexdigest()[:16])
        if time.monotonic() > deadline:
            raise TimeoutError("the search took too long, so no card was sent")
    return packed.text


def at_end(db: sqlite3.Connection, event: Event) -> None:
    """The next refresh looks for the cards that the session used."""
    with store.writing(db):
        db.execute("UPDATE session SET ended = 1 WHERE id = ?", [event.session_id])
        if feedback.claim(db, event.session_id, "pointers"):
            abandoned = db.execute(
                """SELECT card FROM injection LEFT JOIN feedback USING (card) WHERE session = ? GROUP BY card
                HAVING max(level) = ? AND ifnull(max(expanded_at), -1) < min(injection.at)""",
                [event.session_id, packer.POINTER],
            )
            for (card,) in abandoned.fetchall():
                feedback.add(db, card, feedback.Counters(downvoted=feedback.ABANDONED))


def _note_session(db: sqlite3.Connection, event: Event) -> None:
    sql = "INSERT INTO session (id, at) VALUES (?, ?) ON CONFLICT DO UPDATE SET at = excluded.at, ended = 0"
    db.execute(sql, [event.session_id, clock.now()])


def _sent(db: sqlite3.Connection, event: Event) -> dict[str, int]:
    return dict(db.execute("SELECT card, level FROM sent WHERE session = ?", [event.session_id]).fetchall())


def _log(
    db: sqlite3.Connection, event: Event, packed: packer.Packed, moment: str, prompt_hash: str | None = None
) -> None:
    session, now, cwd = event.session_id, clock.now(), event.cwd.encode(errors="replace").decode()
    for piece in packed.pieces:
        db.execute("REPLACE INTO sent VALUES (?, ?, ?, ?)", [session, piece.card, piece.level, now])
        db.execute(
            "INSERT INTO injection VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [session, now, moment, piece.card, piece.level, piece.tokens, cwd, event.harness, prompt_hash],
        )

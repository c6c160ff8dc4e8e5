"""Credits a card when the agent's replies show that it was used."""

import re
import sqlite3
from collections.abc import Iterable

from ax_tui.cards import feedback, packer, store, text
from models import clock
from models.evidence import Session, Turn
from models.store import among

RUN = 5
LONG_WORD = 6
_NOT_PROSE = r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|(?<!\S)\S*?(?:[/\\]|\w\.\w)\S*"


def phrases(texts: Iterable[str]) -> set[tuple[str, ...]]:
    """Every run of five words of prose that holds a long one. Code, URLs and paths break a run."""
    found = set()
    for whole in texts:
        for prose in re.split(_NOT_PROSE, whole):
            words = text.words(prose)
            runs = (tuple(words[start : start + RUN]) for start in range(len(words) - RUN + 1))
            found |= {run for run in runs if any(len(word) >= LONG_WORD for word in run)}
    return found


def credit_sessions(db: sqlite3.Connection) -> int:
    """Read each session that was sent cards, once it has ended or gone idle, and again if it grows."""
    sql = "SELECT * FROM session WHERE id IN (SELECT session FROM injection WHERE level > ?)"
    waiting = {row["id"]: row for row in db.execute(sql, [packer.POINTER])}
    query = Session.select(Session.id, Session.native_id, Session.revision, Session.ended_at)
    credited = 0
    for session in list(query.where(among(Session.native_id, waiting))) if waiting else ():
        own = waiting[session.native_id]
        over = own["ended"] or clock.now() - (session.ended_at or 0) > clock.IDLE
        if over and own["read_revision"] != session.revision:
            used = _used(db, session)
            with store.writing(db):
                db.execute("UPDATE session SET read_revision = ? WHERE id = ?", [session.revision, own["id"]])
                for card in used:
                    # A claim for each card, so that one first used after a resume still earns its credit.
                    if feedback.claim(db, own["id"], f"used {card}"):
                        feedback.add(db, card, feedback.Counters(referenced=feedback.USED))
                        credited += 1
    return credited


def _used(db: sqlite3.Connection, session: Session) -> list[str]:
    cards = db.execute(
        """SELECT id, title, summary, body, max(level) AS level, min(at) AS at
        FROM injection JOIN card ON id = injection.card
        WHERE session = ? AND level > ? AND status = 'confirmed' GROUP BY id""",
        [session.native_id, packer.POINTER],
    ).fetchall()
    said = (Turn.session_id == session.id) & Turn.kind.in_(("prompt", "assistant"))
    turns = list(Turn.select(Turn.kind, Turn.at, Turn.text).where(said).tuples())
    typed = phrases(words for kind, _, words in turns if kind == "prompt")
    replies = [(at, phrases([words])) for kind, at, words in turns if kind == "assistant"]
    used = []
    for card in cards:
        shown = card["body"] if card["level"] == packer.BODY and card["body"] else card["summary"]
        own = phrases([card["title"], shown]) - typed
        if any(own & reply for at, reply in replies if at is None or at >= card["at"]):
            used.append(card["id"])
    return used

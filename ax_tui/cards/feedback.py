"""The three counters of each card, which fade with time, and the claims that keep credit from repeating."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from models import clock

HALF_LIFE = 14 * clock.DAY
USED = 0.5
ABANDONED = 0.1


class Counters(NamedTuple):
    expanded: float = 0
    referenced: float = 0
    downvoted: float = 0

    @property
    def positive(self) -> float:
        return 3 * self.expanded + 5 * self.referenced

    @property
    def negative(self) -> float:
        return 5 * self.downvoted

    @property
    def utility(self) -> float:
        return min(1.5, max(0.5, 2 * (self.positive + 1) / (self.positive + self.negative + 2)))

    def pull_rate(self, injections: int) -> float | None:
        return min(1, (self.expanded + self.referenced) / injections) if injections else None

    def bucket(self, injections: int, tokens: int) -> str:
        """For display only."""
        if round(self.negative, 6) > max(self.positive, 1):
            return "noisy"
        if self.positive > 0:
            return "helpful"
        return "expensive" if injections >= 3 and tokens >= 1500 else "uncertain"


def read(db: sqlite3.Connection, cards: Iterable[str]) -> dict[str, Counters]:
    """As they stand now."""
    found = dict.fromkeys(cards, Counters())
    sql = "SELECT * FROM feedback WHERE card IN (SELECT value FROM json_each(?))"
    for row in db.execute(sql, [json.dumps(list(found))]):
        left = 0.5 ** (max(0, clock.now() - row["at"]) / HALF_LIFE)
        found[row["card"]] = Counters(*(row[name] * left for name in Counters._fields))
    return found


def add(db: sqlite3.Connection, card: str, more: Counters) -> None:
    """Inside a transaction."""
    sums = [old + new for old, new in zip(read(db, [card])[card], more, strict=True)]
    db.execute(
        """REPLACE INTO feedback
        VALUES (?, ?, ?, ?, ?, ifnull(?, (SELECT expanded_at FROM feedback WHERE card = ?)))""",
        [card, *sums, clock.now(), clock.now() if more.expanded else None, card],
    )


def claim(db: sqlite3.Connection, session: str, what: str) -> bool:
    """True for the first caller alone. Take it in the transaction that applies it."""
    return (
        db.execute("INSERT OR IGNORE INTO claim VALUES (?, ?, ?)", [session, what, clock.now()]).rowcount > 0
    )

"""What the log says of each card, and of all of them."""

import json
import sqlite3
from collections import Counter
from typing import Any

from ax_tui.cards import feedback, packer, store, text
from models import clock
from models.views.registry import Row

MOST_NAMED = 10


def window_start() -> int:
    return clock.now() - store.KEEP_DAYS * clock.DAY


def card_rows(db: sqlite3.Connection, id: str | None = None) -> list[Row]:
    cards = db.execute(
        """SELECT card.*, ifnull(injections, 0) AS injections, ifnull(tokens, 0) AS tokens, last_injected
        FROM card LEFT JOIN (
            SELECT card, count(*) AS injections, sum(tokens) AS tokens, max(at) AS last_injected
            FROM injection WHERE at >= ? GROUP BY card
        ) AS log ON log.card = id WHERE id = ifnull(?, id) ORDER BY id""",
        [window_start(), id],
    ).fetchall()
    counters = feedback.read(db, (card["id"] for card in cards))
    return [_row(card, counters[card["id"]]) for card in cards]


def _row(card: sqlite3.Row, counters: feedback.Counters) -> Row:
    plain = ("id", "short_id", "type", "title", "summary", "status", "key", "observations", "path")
    return {
        **{name: card[name] for name in (*plain, "injections", "tokens", "last_injected")},
        "scope": json.loads(card["scopes"]),
        "baseline": bool(card["baseline"]),
        "provenance": card["provenance"] or None,
        "bucket": counters.bucket(card["injections"], card["tokens"]),
        "body_tokens": text.tokens(card["body"] or card["summary"]),
        **{name: round(value, 3) for name, value in counters._asdict().items()},
        "utility": round(counters.utility, 3),
        "pull_rate": counters.pull_rate(card["injections"]),
        "_body": card["body"],
    }


def totals(db: sqlite3.Connection) -> dict[str, Any]:
    cards, since = card_rows(db), [window_start()]
    live = [card for card in cards if card["status"] == "confirmed"]
    sessions = db.execute("SELECT count(*) FROM session WHERE at >= ?", since).fetchone()[0]
    log = db.execute(
        "SELECT at, event, level, tokens FROM injection WHERE at >= ? ORDER BY at", since
    ).fetchall()
    injections: Counter[tuple[str, int]] = Counter()
    tokens: Counter[tuple[str, int]] = Counter()
    days: Counter[str] = Counter()
    for at, event, level, spent in log:
        injections[event, level] += 1
        tokens[event, level] += spent
        days[f"{clock.local(at):%Y-%m-%d}"] += spent
    skips = db.execute("SELECT reason, count(*) FROM skip WHERE at >= ? GROUP BY 1 ORDER BY 2 DESC", since)
    pulls = Counter({card["id"]: round(card["expanded"] + card["referenced"], 3) for card in cards})
    everything = sessions * sum(card["body_tokens"] for card in live)
    return {
        "days": store.KEEP_DAYS,
        "sessions": sessions,
        "injections": len(log),
        "tokens": tokens.total(),
        "saving_upper_bound": max(0, everything - tokens.total()),
        "tokens_by_day": dict(days),
        "skips": dict(skips.fetchall()),
        "cards_by_type": dict(Counter(card["type"] for card in cards).most_common()),
        "cards_by_status": dict(Counter(card["status"] for card in cards).most_common()),
        "buckets": dict(Counter(card["bucket"] for card in live).most_common()),
        "top_pulled": dict((+pulls).most_common(MOST_NAMED)),
        "stale": [card["id"] for card in live if not card["injections"]],
        "rows": [
            {
                "event": event,
                "level": packer.LEVELS[level],
                "injections": times,
                "tokens": tokens[event, level],
            }
            for (event, level), times in sorted(injections.items())
        ],
    }

"""Finding and ranking the cards for a text."""

import json
import re
import sqlite3
from array import array
from collections.abc import Iterable, Sequence
from itertools import islice
from operator import mul

from ax_tui.cards import feedback, store, text
from ax_tui.cards.config import Config

MOST_TERMS = 24
TOP = 50
KEPT = 12
FUSION = 60
SCOPE_BONUS = 0.004  # for each rank
FIRST_PINS = 2
PIN_BONUS = 0.01
MOST_PATHS = 20
# Prompts on any subject hold these, so they alone do not make a card relevant.
_EVERYDAY = "add new first last change update keep read file code work check plan fix create start"
EVERYDAY = frozenset(map(text.stem, _EVERYDAY.split()))

Vector = Sequence[float]  # of length 1


class Hit:
    def __init__(self, card: sqlite3.Row, scope_rank: int) -> None:
        self.card, self.scope_rank = card, scope_rank
        self.id: str = card["id"]
        self.pinned = False
        self.bm25_rank: int | None = None
        self.cosine: float | None = None
        self.matched: list[str] = []
        self.utility = 1.0
        self.score = 0.0


def eligible(db: sqlite3.Connection, scopes: list[str]) -> dict[int, int]:
    """The confirmed cards that apply here and that no narrower one shadows, each with its scope's rank."""
    rows = db.execute(
        """SELECT number, key, max(rank) FROM scope JOIN card ON number = scope.card
        WHERE status = 'confirmed' AND (scope IN (SELECT value FROM json_each(:here))
            OR rank = 3 AND EXISTS (SELECT 1 FROM json_each(:here) WHERE value GLOB scope))
        GROUP BY scope.card""",
        {"here": json.dumps(scopes)},
    ).fetchall()
    highest: dict[str, int] = {}
    for _, key, rank in rows:
        highest[key] = max(rank, highest.get(key, 0))
    return {number: rank for number, key, rank in rows if key is None or rank == highest[key]}


def baseline(db: sqlite3.Connection, scopes: list[str]) -> list[Hit]:
    """Narrowest scope first."""
    ranks = eligible(db, scopes)
    hits = [
        Hit(card, ranks[card["number"]])
        for card in db.execute("SELECT * FROM card WHERE baseline ORDER BY id")
        if card["number"] in ranks
    ]
    counters = feedback.read(db, (hit.id for hit in hits))
    return sorted(hits, key=lambda hit: (-hit.scope_rank, -counters[hit.id].utility))


def search(
    db: sqlite3.Connection, config: Config, query: str, scopes: list[str], vector: Vector | None = None
) -> list[Hit]:
    ranks, terms = eligible(db, scopes), query_terms(query)
    by_words = _places(_bm25(db, terms, ranks))
    vectors = stored_vectors(db, config, ranks) if vector else {}
    cosines = {number: cosine(vector or (), other) for number, other in vectors.items()}
    by_meaning = _places(sorted(cosines, key=cosines.__getitem__, reverse=True))
    pinned = _pinned(db, query) & ranks.keys()

    hits = []
    sql = "SELECT * FROM card WHERE number IN (SELECT value FROM json_each(?)) ORDER BY id"
    cards = db.execute(sql, [json.dumps([*by_words, *by_meaning, *pinned])]).fetchall()
    counters = feedback.read(db, (card["id"] for card in cards))
    for card in cards:
        number = card["number"]
        hit = Hit(card, ranks[number])
        hit.pinned, hit.bm25_rank, hit.cosine = number in pinned, by_words.get(number), cosines.get(number)
        hit.matched = _matched(terms, card) if hit.bm25_rank else []
        telling = any(text.stem(term) not in EVERYDAY for term in hit.matched)
        named = telling and len(hit.matched) >= min(2, len(terms))
        if hit.pinned or named or (hit.cosine is not None and hit.cosine >= config.cosine_floor):
            fused = sum(
                1 / (FUSION + places[number]) for places in (by_words, by_meaning) if number in places
            )
            hit.utility = counters[hit.id].utility
            hit.score = fused * hit.utility + SCOPE_BONUS * hit.scope_rank
            hits.append(hit)
    return _ordered(hits, vectors)


def query_terms(query: str) -> list[str]:
    """Of too many, those at the start and the end."""
    terms = text.terms(query)
    return terms if len(terms) <= MOST_TERMS else terms[: MOST_TERMS * 2 // 3] + terms[-MOST_TERMS // 3 :]


def cosine(one: Vector, other: Vector) -> float:
    return float(sum(map(mul, one, other))) if len(one) == len(other) else 0.0


def stored_vectors(db: sqlite3.Connection, config: Config, numbers: Iterable[int]) -> dict[int, Vector]:
    sql = """SELECT number, floats FROM card JOIN vector USING (gist_hash)
        WHERE model = ? AND number IN (SELECT value FROM json_each(?))"""
    rows = db.execute(sql, [config.vector_model, json.dumps(list(numbers))])
    return {number: array("f", floats) for number, floats in rows}


def _places(numbers: Iterable[int]) -> dict[int, int]:
    return {number: place for place, number in enumerate(islice(numbers, TOP), 1)}


def _bm25(db: sqlite3.Connection, terms: list[str], ranks: dict[int, int]) -> list[int]:
    # A term is only letters, digits and a space, so the quotes make it plain text.
    match = " OR ".join(f'"{term}"' for term in terms)
    sql = "SELECT rowid FROM card_index WHERE card_index MATCH ? ORDER BY bm25(card_index, 4, 2, 1, 3), rowid"
    return [number for (number,) in db.execute(sql, [match]) if number in ranks] if terms else []


def _matched(terms: list[str], card: sqlite3.Row) -> list[str]:
    """The terms that the card's head holds. Forms of one word count once."""
    starts = {term[:4] for term in terms}
    head = text.terms(f"{card['title']}\n{card['summary']}\n{card['aliases']}")
    near = [word for word in head if word[:4] in starts]
    held = (term for term in terms if any(text.related(term, word) for word in near))
    return list({term[:4]: term for term in held}.values())


def _pinned(db: sqlite3.Connection, query: str) -> set[int]:
    names = (name.rstrip(".!?") for name in re.split(r"""[\s"'`()<>,;:@#]+""", query.replace("\\", "/")))
    paths = [f"/{name}" for name in names if "/" in name or "." in name or name[1:].endswith("file")]
    rows = db.execute(
        """SELECT card FROM pin WHERE kind = 'keyword' AND instr(?, ' ' || value || ' ')
        OR kind = 'glob' AND EXISTS (SELECT 1 FROM json_each(?) AS path WHERE path.value GLOB pin.value)""",
        [f" {' '.join(text.words(query))} ", json.dumps(list(dict.fromkeys(paths))[:MOST_PATHS])],
    )
    return {number for (number,) in rows}


def _ordered(hits: list[Hit], vectors: dict[int, Vector]) -> list[Hit]:
    hits.sort(key=lambda hit: -hit.score)
    pins = [hit for hit in hits if hit.pinned]
    for hit in pins[FIRST_PINS:]:
        hit.score += PIN_BONUS
    chosen = pins[:FIRST_PINS]
    rest = sorted((hit for hit in hits if hit not in chosen), key=lambda hit: -hit.score)[
        : KEPT - len(chosen)
    ]
    if not vectors or not rest:
        return chosen + rest

    best = max(hit.score for hit in hits) or 1

    def worth(hit: Hit) -> float:
        """Less for a card that says what a chosen one says."""
        own = vectors.get(hit.card["number"], ())
        alike = max((cosine(own, vectors.get(other.card["number"], ())) for other in chosen), default=0)
        return 0.7 * hit.score / best - 0.3 * alike

    while rest:
        chosen.append(max(rest, key=worth))
        rest.remove(chosen[-1])
    return chosen


def unchanged(db: sqlite3.Connection, hits: list[Hit]) -> list[Hit]:
    """Without the cards whose files were edited or deleted since the last sync."""
    sql = "SELECT 1 FROM file WHERE path = ? AND stamp = ?"
    paths = [hit.card["path"] for hit in hits]
    return [
        hit
        for hit, path in zip(hits, paths, strict=True)
        if db.execute(sql, [path, store.stamp(path)]).fetchone()
    ]

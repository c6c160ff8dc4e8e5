"""Fits ranked cards into a budget of tokens."""

import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from ax_tui.cards.retrieval import Hit
from ax_tui.cards.text import tokens

POINTER, SUMMARY, BODY = 1, 2, 3
LEVELS = {POINTER: "hook", SUMMARY: "summary", BODY: "body"}
MOST_CARDS = 8
SUMMARIES = 4
LONGEST_BODY = 400
FILLED = 0.9
LONGEST_OUTPUT = 10_000
POINTER_NOTE = "A line that starts with ▸ names a card. ax's expand_card tool gives it in full, by that id."


class Piece(NamedTuple):
    card: str
    level: int
    text: str
    tokens: int


class Packed(NamedTuple):
    pieces: list[Piece]
    text: str


def pack(
    hits: list[Hit], budget: int, sent: Mapping[str, int], pointer_lines: int = 0, *, opening: bool = False
) -> Packed:
    """`sent` has the level at which the session already saw each card; `opening` is for its start."""
    note = [POINTER_NOTE] if opening and pointer_lines else []
    pieces: list[Piece] = []
    for place, hit in enumerate(hits):
        for level in _allowed(hit, place, opening):
            if level == POINTER and sum(piece.level == POINTER for piece in pieces) >= pointer_lines:
                continue
            shown = _shown(hit.card, level)
            whole = _wrapped([*(piece.text for piece in pieces), shown, *note])
            fits = tokens(whole) <= FILLED * budget and len(whole) <= LONGEST_OUTPUT
            if fits and level > sent.get(hit.id, 0) and len(pieces) < MOST_CARDS:
                pieces.append(Piece(hit.id, level, shown, tokens(shown)))
                break
    texts = [*(piece.text for piece in pieces), *note]
    return Packed(pieces, _wrapped(texts) if texts and tokens(_wrapped(texts)) <= budget else "")


def _allowed(hit: Hit, place: int, opening: bool) -> list[int]:
    body, summarised = hit.card["body"], opening or place < SUMMARIES
    # Where the summary is all that the card says, sending it is sending the body, and that happens once.
    if summarised and " ".join(body.split()) in ("", hit.card["summary"]):
        return [BODY, POINTER]
    whole = (place == 0 or hit.pinned) and tokens(body) <= LONGEST_BODY
    return [BODY] * whole + [SUMMARY] * summarised + [POINTER]


def _shown(card: sqlite3.Row, level: int) -> str:
    if level == POINTER:
        shown = f"▸ {card['short_id']} {card['title']}: {card['summary'].partition(chr(10))[0]}".rstrip(": ")
    else:
        said = card["body"] if level == BODY and card["body"] else card["summary"]
        shown = f"[{card['type']}] {card['title']}\n{said}".rstrip()
    return shown.replace("</ctx>", "<\\/ctx>")


def _wrapped(texts: list[str]) -> str:
    return "<ctx>\n" + "\n\n".join(texts) + "\n</ctx>"

"""Full-text search in any script: what goes into an FTS5 index, the query, and the snippet."""

import re
import unicodedata
from functools import cache
from typing import Any

INDEXED_KINDS = ("prompt", "assistant", "brief")

# Scripts written without spaces. Each letter is indexed as a word, and a query becomes a phrase.
# Not a pattern, which takes as long to compile as a search does to run.
_UNSPACED = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF), (0xF900, 0xFAFF), (0xFF66, 0xFF9F), (0x20000, 0x3134F),
)  # fmt: skip
_ASCII = bytes(range(128))
_TERM = re.compile(r'"([^"]+)"|(\S+)')
_WORD = re.compile(r"[^\W_]+")


def indexed(text: str) -> str:
    """Stored indexes delete by this text, so a change here needs a migration that rebuilds them."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text)
    # Most such text has only a dash or an arrow, so only those letters are looked at.
    beyond_ascii = set(text.encode(errors="replace").translate(None, _ASCII).decode())
    spaced = {ord(letter): f" {letter} " for letter in filter(_is_unspaced, beyond_ascii)}
    return text.translate(spaced) if spaced else text


@cache
def _is_unspaced(letter: str) -> bool:
    return any(first <= ord(letter) <= last for first, last in _UNSPACED)


def terms(query: str) -> list[str]:
    """The words of a query; words between double quotes stay together."""
    found = (phrase or word for phrase, word in _TERM.findall(query.replace("\0", " ")))
    return [term for term in found if _WORD.search(term)]


def match_query(words: list[str], *, any_term: bool = False, prefix: bool = False) -> str:
    """FTS5 syntax in which every term is plain text. With `prefix`, the last may be half typed."""
    quoted = ['"' + indexed(word).replace('"', '""') + '"' for word in words] or ['""']
    if prefix:
        quoted[-1] += "*"
    return (" OR " if any_term else " AND ").join(quoted)


def matching_turn_ids(match: str) -> Any:
    """A subquery, as in `Turn.id.in_(matching_turn_ids(match_query(words)))`."""
    from peewee import SQL  # not above, since the card hook imports this module at a prompt

    return SQL("(SELECT rowid FROM turn_index WHERE turn_index MATCH ?)", [match])


def pattern(words: list[str]) -> re.Pattern[str]:
    """Finds in a text, near enough, what the index matched: a term, or the stem of one of its words."""
    stems = [part[: max(4, len(part) - 3)] for word in words for part in _WORD.findall(word) if len(part) > 2]
    choices = [*map(re.escape, words), *(rf"\b{re.escape(stem)}\w*" for stem in stems)]
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)


def snippet(text: str, words: list[str], width: int = 160) -> str:
    """One line of the text around its first match."""
    whole = re.search("|".join(map(re.escape, words)), text, re.IGNORECASE)
    found = whole or pattern(words).search(text)
    start = max(0, found.start() - width // 5) if found else 0
    line = " ".join(text[start : start + width].split())
    return ("…" if start else "") + line + ("…" if start + width < len(text) else "")

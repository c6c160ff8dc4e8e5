"""Full-text search in any script: what goes into an FTS5 index, the query, and the snippet."""

import re
import unicodedata
from typing import Any

INDEXED_KINDS = ("prompt", "assistant", "brief")

# Scripts written without spaces. Each letter is indexed as a word, and a query becomes a phrase.
# Left to `re` to compile at first use, since that takes as long as a search.
_UNSPACED = (
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003134f])"
)
_ASCII = bytes(range(128))
_TERM = re.compile(r'"([^"]+)"|(\S+)')
_WORD = re.compile(r"[^\W_]+")


def indexed(text: str) -> str:
    """Stored indexes delete by this text, so a change here needs a migration that rebuilds them."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text)
    # Most such text has only a dash or an arrow, and the pattern is slow over all the rest.
    beyond_ascii = text.encode(errors="replace").translate(None, _ASCII).decode()
    return " ".join(re.split(_UNSPACED, text)) if re.search(_UNSPACED, beyond_ascii) else text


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

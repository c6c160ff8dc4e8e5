"""Word lists that the config file can extend:

    [words]
    environment_blocker = ["vpn is down"]

A phrase matches whole words in any letter case, and `*` in it stands for up to 80 characters of a line.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from importlib import import_module

from ingest.sieve import sieve
from models.errors import AxError
from models.settings import Settings

# The modules that declare lists. A name in the config file must be in one of them.
OWNERS = ("ingest.derive.closure", "ingest.derive.outcome_words", "ingest.derive.message_words")
LISTS: dict[str, "WordList"] = {}

_WHOLE_WORD = re.compile(r"(?<![a-z0-9_*])[a-z0-9]+(?![a-z0-9_*])")
_ONLY_WORDS = re.sub(rb"[^a-z0-9_]", b" ", bytes(range(256)))


class Phrases:
    """Finds any of some phrases."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = tuple(dict.fromkeys(" ".join(p.lower().split()) for p in phrases if p.strip("* \t\n")))
        # Only the phrases whose longest word is in the text are tried, so a longer list costs no more.
        self._by_word: dict[bytes, list[tuple[str, str]]] = {}
        self._ascii: list[tuple[str, str]] = []
        self._foreign: list[tuple[str, str]] = []
        for phrase in self.phrases:
            entry = _longest_piece(phrase), phrase
            if whole := _WHOLE_WORD.findall(phrase):
                self._by_word.setdefault(max(whole, key=len).encode(), []).append(entry)
            else:
                (self._ascii if phrase.isascii() else self._foreign).append(entry)
        self._words = frozenset(self._by_word)

    def search(self, lowered: str) -> re.Match[str] | None:
        """The earliest match in a text that is already in lower case."""
        tried = self._ascii if lowered.isascii() else self._ascii + self._foreign
        for word in self._words & _words_of(lowered):
            tried = tried + self._by_word[word]
        if not tried:
            return None
        found = [
            match
            for piece, phrase in tried
            if piece in lowered and (match := _pattern(phrase).search(lowered))
        ]
        return min(found, key=re.Match.span) if found else None


def any_of(lists: Iterable[Phrases]) -> Callable[[str], bool]:
    """A quick test of a text in lower case: when it says no, none of these lists will find anything."""
    pieces = (_longest_piece(phrase) for words in lists for phrase in words.phrases)
    return sieve("|".join("".join(rf"\x{{{ord(letter):x}}}" for letter in piece) for piece in pieces))


def _longest_piece(phrase: str) -> str:
    """Plain text that every match of the phrase holds."""
    return max(phrase.split("*"), key=len)


@lru_cache(maxsize=4)
def _words_of(lowered: str) -> frozenset[bytes]:
    return frozenset(lowered.encode("ascii", "replace").translate(_ONLY_WORDS).split())


@cache
def _pattern(phrase: str) -> re.Pattern[str]:
    # Only ASCII letters need a boundary: Japanese and Chinese put no space between words.
    start, end = (edge.isascii() and edge.isalnum() for edge in (phrase[0], phrase[-1]))
    body = ".{0,80}?".join(map(re.escape, phrase.split("*")))
    return re.compile(r"(?<![a-z0-9_])" * start + body + r"(?![a-z0-9_])" * end)


class WordList:
    """Declare one at the top of a module, and call `load` once for each batch of work."""

    def __init__(self, name: str, phrases: Iterable[str]) -> None:
        self.name, self.phrases = name, tuple(phrases)
        LISTS[name] = self

    def load(self, settings: Settings | None = None) -> Phrases:
        added = configured(settings).get(self.name, ()) if settings else ()
        return _phrases((*self.phrases, *added))


@cache
def _phrases(phrases: tuple[str, ...]) -> Phrases:
    return Phrases(phrases)


def configured(settings: Settings) -> Mapping[str, list[str]]:
    added = settings.section("words", dict[str, list[str]])
    if not added.keys() <= LISTS.keys():
        for module in OWNERS:
            import_module(module)
    for name in added.keys() - LISTS.keys():
        valid = ", ".join(sorted(LISTS))
        raise AxError(f"{settings.config_file}: words.{name}: ax has no such list. Choose from {valid}.")
    return added

"""Word lists that the config file can extend:

    [words]
    environment_blocker = ["vpn is down"]

A phrase matches whole words in any letter case, and `*` in it stands for up to 80 characters of a line.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import import_module

from models.errors import AxError
from models.settings import Settings

# The modules that declare lists. A name in the config file must be in one of them.
OWNERS = ("ingest.derive.closure", "ingest.derive.outcome_words", "ingest.derive.message_words")
LISTS: dict[str, "WordList"] = {}


class Phrases:
    """Finds any of some phrases."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = tuple(dict.fromkeys(" ".join(p.lower().split()) for p in phrases if p.strip("* \t\n")))
        # Looking for a phrase's longest piece first is many times as fast as one big pattern.
        self._pieces = [(max(phrase.split("*"), key=len), phrase) for phrase in self.phrases]

    def search(self, lowered: str) -> re.Match[str] | None:
        """The earliest match in a text that is already in lower case."""
        found = [
            match
            for piece, phrase in self._pieces
            if piece in lowered and (match := _pattern(phrase).search(lowered))
        ]
        return min(found, key=re.Match.start, default=None)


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

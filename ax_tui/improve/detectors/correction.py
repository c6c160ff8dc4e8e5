"""`correction:` a preference that the user has had to state in several sessions.

Two sentences state the same one when they share a term: two telling words side by side, or one that a
short sentence is plainly about. The name of a tool is such a word in any language.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ax_tui.improve.detectors.findings import LEAST_SESSIONS, Finding, share
from ax_tui.improve.detectors.phrases import content, sentences
from ax_tui.improve.untrusted import quote
from ingest.derive.message_words import TOOLS
from models.samples import Message, Sample

LONGEST = 200
FIRST_SENTENCES = 6
SHORT = 4  # telling words

# How people ask for a way of working, as against reporting a fault.
_PREFERS = re.compile(
    r"(?:^|[,:] |\b(?:please|pls|just|and|but|so|we|you|should|must|to) )"
    r"(?:use|prefer|avoid|stop|quit|keep|stick|always|never|don'?t|do not|no more|no need|only)\b"
    r"(?! (?:know|think|see|understand|get|worry|mind|care|have|seem|work|going|trying|it up)\b)"
    r"(?<!stop(?= the))"
    r"|\b(?:instead of|rather than|i prefer|i'd prefer|i don't want|i told you|i said|must not|shouldn't be"
    r"|you should(?:n't| not)|from now on|next time|remember to|before (?:you|\w+ing))\b"
    r"|\bwhy (?:are|aren't|did|didn't|do|don't) (?:you|we)\b|, not \w"
    r"|^(?:(?:once )?again|(?:as|like) i said)[:,] "
    r"|^no [\w`-]+(?: [\w`-]+)?(?:,| please|[.!]*$| in )"
    r"|\b(?:usa|usar|uses|utiliza|utilices|nunca|siempre|en vez de|en lugar de|no (?:añadas|pongas|hagas)"
    r"|sempre|não (?:use|faça)|em vez de|utilise[rz]?|jamais|toujours(?! pas)|au lieu d[eu]|plutôt|pas de"
    r"|benutze|verwende|nutze|immer(?! noch)|niemals|(?:an)?statt|bitte (?:kein|nicht)\w*"
    r"|используй\w*|всегда|никогда|вместо|не надо|gebruik|in plaats van|istället|invece|zamiast)\b"
    r"|使って|使わない|使用して|ないで|やめて|ではなく|じゃなく|代わりに|必ず|常に|禁止"
    r"|不要|别|请用|应该用|总是|而不是|사용|하지 마|말고|대신"
)
_REFUSES = re.compile(
    r"\b(?:don'?t|do not|never|stop|avoid|not|no more|instead of|rather than|why are you)\b"
)
_UNDOES = re.compile(
    r"(?:please |pls )?(?:remove|replace|drop|delete|get rid of|take out|switch) |you .* again", re.I
)
# Where a request applies is not what it asks for.
_PLACE = re.compile(r"^(?:in|on|for) [^,]{1,60},|\b(?:in|on|for|of) (?:this|that|these|those) \w+", re.I)
_TOOLS = frozenset(word for tool in TOOLS.phrases for word in content(tool))


class Statement(NamedTuple):
    message: Message
    text: str
    words: tuple[str, ...]
    explicit: bool  # it asks for a way of working
    objects: bool  # it does that, or finds fault. Any other can only add to what those show
    reacts: bool  # the agent had already done something

    @property
    def terms(self) -> frozenset[str]:
        return _terms(self.words)


@lru_cache(maxsize=4096)
def _terms(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset([*words, *map(" ".join, pairwise(words))])


@lru_cache(maxsize=4096)
def _read(text: str) -> list[tuple[str, tuple[str, ...], bool, bool]]:
    """Each sentence, its words, whether it asks for a way of working, and whether for something undone."""
    said = [part for part in sentences(text)[:FIRST_SENTENCES] if len(part) <= LONGEST]
    return [(part, content(_PLACE.sub("", part)), _prefers(part), bool(_UNDOES.match(part))) for part in said]


def _prefers(sentence: str) -> bool:
    return _PREFERS.search(sentence.lower().replace("’", "'")) is not None


def statements(sample: Sample) -> list[Statement]:
    """Oldest first."""
    found, begun = [], set()
    for message in sample.messages:
        declines = message.origin == "decline"
        reacts = bool(message.corrects) or declines or message.session_id in begun
        begun.add(message.session_id)
        complains = message.signal in ("user_friction", "debug_fix")
        for text, words, explicit, undoes in [] if message.text.startswith("/") else _read(message.text):
            objects = explicit or (bool(message.corrects) and not complains)
            if objects or (reacts and (undoes or (not complains and len(words) <= SHORT))):
                found.append(Statement(message, text, words, explicit or declines, objects, reacts))
    return found


def find(sample: Sample) -> Iterator[Finding]:
    by_term = defaultdict(list)
    for statement in statements(sample):
        for term in statement.terms:
            by_term[term].append(statement)
    spread = {term: _sessions(sample, said) for term, said in by_term.items()}
    texts = Counter(message.text for message in sample.messages)
    mentions: Counter[str] = Counter()
    for text, times in texts.items():
        mentions.update(dict.fromkeys(_terms(content(text)), times))
    used: set[Statement] = set()
    for term in sorted(by_term, key=lambda term: (-spread[term], " " not in term, term)):
        if spread[term] >= LEAST_SESSIONS and not used.issuperset(by_term[term]):
            said = _agreeing(term, by_term[term])
            # A word that fills ordinary requests too is a part of the project, not a preference about it.
            telling = term in _TOOLS or 2 * sum(statement.objects for statement in said) > mentions[term]
            if telling and _holds(sample, term, said):
                used.update(said)
                yield _finding(sample, term, said)


def _sessions(sample: Sample, said: list[Statement]) -> int:
    return len(sample.sessions(statement.message for statement in said))


@lru_cache(maxsize=4096)
def _refused(term: str, sentence: str) -> bool | None:
    """Whether it asks for less of the term; None unless it says so in plain English."""
    text = sentence.lower().replace("’", "'")
    lead = re.split(r"[,;:]| but ", text[: max(0, text.find(term.split()[0]))])[-1]
    if "?" in text or not text.isascii() or "without" in lead:
        return None
    if _REFUSES.search(lead):
        return True
    return False if re.search(r"\b(?:use|prefer|always)\b", lead) else None


def _agreeing(term: str, said: list[Statement]) -> list[Statement]:
    """Without those that ask for the opposite of the latest."""
    sides = [_refused(term, statement.text) for statement in said]
    latest = next((side for side in reversed(sides) if side is not None), None)
    return [statement for statement, side in zip(said, sides, strict=True) if side in (None, latest)]


def _holds(sample: Sample, term: str, said: list[Statement]) -> bool:
    objecting = [statement for statement in said if statement.objects]
    if " " not in term:
        # One word says less than two, so it must be what a request is plainly about.
        plain = term in _TOOLS
        objecting = [s for s in objecting if s.explicit and (plain or len(set(s.words)) <= SHORT)]
    reacting = [statement for statement in said if statement.reacts]
    return (
        _sessions(sample, said) >= LEAST_SESSIONS
        and min(_sessions(sample, objecting), _sessions(sample, reacting)) >= 2
        and any(statement.explicit for statement in objecting)
    )


def _finding(sample: Sample, term: str, said: list[Statement]) -> Finding:
    cases = list(dict.fromkeys(statement.message for statement in said))
    latin = 2 * sum(message.text[:40].isascii() for message in sample.messages) > len(sample.messages)
    best = _best_words(term, said, latin)
    words = [quote(text, LONGEST) for text in best]
    return Finding(
        trigger=f"correction:{term}",
        title=f"You keep saying {quote(best[0], 70)}",
        hypothesis=f"You had to say this in {share(sample, cases)}.",
        wordings=[
            f"The user has had to repeat this, so follow it without being told: {text}" for text in words
        ],
        matcher={"kind": "correction", "terms": [term]},
        cases=cases,
    )


def _best_words(term: str, said: list[Statement], latin: bool) -> list[str]:
    """Orders before questions, in the usual script, then those that say most of what the others say."""

    usual = Counter(word for statement in said for word in set(statement.words))

    def merit(statement: Statement) -> tuple[object, ...]:
        shared = sum(usual[word] - 1 for word in set(statement.words))
        asks = statement.text.endswith(("?", "？"))
        foreign = latin and not re.match(r"[\0-\u024f\u2010-\u2027]*$", statement.text)
        return not statement.explicit, asks, foreign, -shared, len(statement.text), statement.text

    return list(dict.fromkeys(_clause(term, statement.text) for statement in sorted(said, key=merit)))[:3]


def _clause(term: str, text: str) -> str:
    """The sentence without opening clauses that are about something else."""
    head, comma, rest = text.partition(", ")
    if comma and not _prefers(head) and term.split()[0] not in content(head):
        return _clause(term, rest) if _prefers(rest) else text
    return text

"""What a message is: pure functions of its text and its place in the session.

classify_prompt("why are you still using npm?").corrects  # True
"""

import re
from typing import NamedTuple

from ingest.derive import fault_cues
from ingest.derive import message_words as lists
from ingest.derive.moods import Moods, moods
from ingest.derive.prose import sentences
from ingest.derive.words import Phrases, any_of
from models.settings import Settings

_COMMAND = re.compile(r"\s*/[\w:-]*(?:\s|$)")
_PUNCTUATION = re.compile(r"[\W_]+")
_DIRECTION = re.compile(
    r"\b(?:(don't|do not|never|stop|not|no)\s+)?(?:use|using|prefer|switch to)\s+(?:the\s+)?(\w[\w.+-]*\w)"
)
# The ends of a reply say what was done and what comes next.
REPLY_END = 240
SHORT = 160
# The weight of cues that makes a correction of a message with no telling phrase.
ENOUGH = 7
PASTE_READ = 1500


class Signal(NamedTuple):
    act: str
    polarity: str | None = None
    signal: str | None = None
    confidence: float | None = None

    @property
    def corrects(self) -> bool:
        return self.polarity in ("revise", "reject")

    @property
    def reacts(self) -> bool:
        return self.corrects or self.polarity == "accept"


class Situation(NamedTuple):
    opening: bool = False  # the agent has done nothing yet
    interrupted: bool = False  # the person has just stopped it
    declined: bool = False  # the text is the reason for refusing a call
    asked: bool = False  # its last reply ends with a question
    edited: bool = False  # it has changed a file since the previous prompt
    has_edited: bool = False  # it has changed one at any time in the session


REQUEST = Signal("request")
APPROVAL = Signal("approval", "accept", "approval", 0.92)
HINTED = Signal("correction", "revise", "generic_correction", 0.6)
REFUSED = Signal("correction", "revise", "generic_correction", 0.78)
FAULTED = Signal("rejection", "reject", "user_friction", 0.7)
DECLINED = Signal("correction", "revise", "revise_direction", 0.82)
_CORRECTIONS = (
    (lists.WRONG_TARGET, 0.9),
    (lists.STOP_DOING, 0.86),
    (lists.SIMPLIFY, 0.84),
    (lists.FACTUAL, 0.84),
    (lists.REVISE, 0.82),
    (lists.CHALLENGE, 0.8),
    (lists.GENERIC, 0.78),
)
_EXPLORING = {"exploration": "exploration", "uncertainty": "clarification"}


class Classifier:
    """The rules, with the word lists that the settings extend."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._corrections = [
            (words.load(settings), Signal("correction", "revise", words.name, confidence))
            for words, confidence in _CORRECTIONS
        ]
        self._corrections.append(
            (lists.FRICTION.load(settings), Signal("rejection", "reject", "user_friction", 0.82))
        )
        self._requests = [
            (words.load(settings), _request(name, confidence))
            for name, confidence, words in lists.REQUEST_WORDS
        ]
        self._replies = [
            (words.load(settings), Signal("assistant", None, name, confidence))
            for name, confidence, words in lists.REPLY_WORDS
        ]
        self._may_be_telling = any_of(words for words, _ in self._replies)
        self._negation, self._doubt = lists.NEGATION.load(settings), lists.DOUBT.load(settings)
        self._demand, self._opinion = lists.DEMAND.load(settings), lists.OPINION.load(settings)
        self._harmless, self._proof = lists.HARMLESS.load(settings), lists.PROOF.load(settings)
        self._refusal, self._fault = lists.REFUSAL.load(settings), lists.FAULT.load(settings)
        self._halts = lists.HALTS.load(settings)
        self._tools = frozenset(lists.TOOLS.load(settings).phrases)
        approvals = sorted(map(_bare, lists.APPROVAL.load(settings).phrases), key=len, reverse=True)
        self._approval = re.compile(f"(?>(?:{'|'.join(map(re.escape, filter(None, approvals)))}) )++")

    def prompt(self, text: str, **situation: bool) -> Signal:
        """`situation` holds any of the fields of Situation."""
        now = Situation(**situation)
        if _COMMAND.match(text):
            return REQUEST
        if len(text) < 80 and "?" not in text and self._approval.fullmatch(_bare(text.lower()) + " "):
            return REQUEST if now.opening else APPROVAL
        said = sentences(text)
        found = None if now.opening else self._correction(text, said, now)
        return found or (DECLINED if now.declined else _first(self._requests, said) or REQUEST)

    def reply(self, text: str) -> Signal | None:
        if len(text) > 2 * REPLY_END:
            text = f"{text[:REPLY_END]}\n{text[-REPLY_END:]}"
        lowered = text.lower().replace("’", "'")
        return _first(self._replies, lowered) if self._may_be_telling(lowered) else None

    def direction(self, text: str) -> str | None:
        """`use pnpm` or `avoid npm`, where the message names a tool in that way."""
        for refusal, name in _DIRECTION.findall(text[:2000].lower().replace("`", "").replace("’", "'")):
            if name in self._tools:
                return f"{'avoid' if refusal else 'use'} {name}"
        return None

    def demands_proof(self, text: str) -> bool:
        return self._proof.search(sentences(text)) is not None

    def halts(self, text: str) -> bool:
        return self._halts.search(sentences(text)) is not None

    def _correction(self, text: str, said: str, now: Situation) -> Signal | None:
        while harmless := self._harmless.search(said):
            said = f"{said[: harmless.start()]}\0{said[harmless.end() :]}"
        read = moods(said)
        said = read.whole
        if fault_cues.OTHERS_WORDS.search(said, 0, 60) and "you" not in said:
            return None
        if found := _first(self._corrections, said):
            # After an order for new work, "don't use..." is one of its terms; "you forgot..." is not.
            first, _, rest = said.partition("\n")
            if not read.moves_on or "you" in rest or _first(self._corrections, first):
                return found
        if not now.asked and self._refusal.search(said):
            return REFUSED
        return None if read.moves_on else self._implied(text, read, now)

    def _implied(self, text: str, said: Moods, now: Situation) -> Signal | None:
        """A correction that has no telling phrase, going by its grammar and situation."""
        agrees = fault_cues.AGREES.match(text, 0, PASTE_READ)
        if agrees and len(text) <= SHORT // 2:
            return None
        worked = now.edited or now.has_edited
        reported = worked and self._fault.search(said.statements)
        pasted = worked and fault_cues.PASTED_ERROR.search(text, 0, PASTE_READ)
        signs = (
            (4, reported),
            (1, reported and len(said.whole) <= SHORT // 2),
            (3, pasted),
            (2, self._negation.search(said.whole)),
            (2, self._doubt.search(said.whole)),
            (1, self._demand.search(said.statements)),
            (2, self._opinion.search(said.statements)),
            (2, fault_cues.OBJECTS.match(text)),
            (2, worked and fault_cues.BUT.match(text)),
            (3, now.edited and fault_cues.PICTURE.search(text, 0, PASTE_READ)),
            (-1, agrees),
            (2, worked),
            # What is stated straight after an edit is mostly about that edit.
            (2, now.edited and (said.opener.count(" ") >= 2 or reported)),
            (2, now.interrupted),
            (6, now.interrupted and fault_cues.REDIRECTS.match(said.whole)),
            (-2, now.asked),
            (-1, said.orders),
            (-1, len(said.whole) > SHORT),
        )
        cues = fault_cues.weight(said, worked=worked, edited=now.edited, interrupted=now.interrupted)
        if cues + sum(weight for weight, found in signs if found) < ENOUGH:
            return None
        return FAULTED if reported or pasted else HINTED


def classify_prompt(text: str, **situation: bool) -> Signal:
    """With the built-in word lists. For many messages, keep a Classifier."""
    return Classifier().prompt(text, **situation)


def _request(name: str, confidence: float) -> Signal:
    act = _EXPLORING.get(name)
    return Signal(act or "request", "explore" if act else None, name, confidence)


def _first(rules: list[tuple[Phrases, Signal]], text: str) -> Signal | None:
    for words, signal in rules:
        if words.search(text):
            return signal
    return None


def _bare(text: str) -> str:
    return _PUNCTUATION.sub(" ", text).strip()

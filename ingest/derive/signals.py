"""The `signals` stage: each message's signal, what a reaction is about, and the n-grams of prompts."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

from peewee import Case, Value

from ingest.context import Context, Derived
from ingest.derive import message_words
from ingest.derive.messages import Classifier, Signal
from ingest.derive.prose import own_words
from models.calls import CallFact
from models.evidence import Call, Event, Session, Turn
from models.formats import clip
from models.messages import MessageSignal, Ngram, ReactionEvent
from models.settings import Settings
from models.store import among, evidence

EXCERPT = 240
TABLES = (MessageSignal, ReactionEvent, Ngram)

_CLAUSE_END = re.compile(r"[.,;:?!](?:\s|$)|[\n…。、()\[\]{}\"]")
_WORD = re.compile(r"[^\W_]\w*(?:['.-]\w+)*")


class Step(NamedTuple):
    seq: int
    kind: str  # prompt, assistant, interrupt, failure, edit or call
    uid: str
    at: int | None
    text: str | None  # for a failure, what the person typed when declining the call


def run(context: Context) -> int:
    return context.derive(compute, TABLES)


def compute(settings: Settings, sessions: list[int]) -> Derived:
    classifier, phrases = Classifier(settings), _Phrases(settings)
    # A fork's first prompt answers the history that it copied.
    forks = Session.select(Session.id).where(
        among(Session.id, sessions) & Session.forked_from_id.is_null(False)
    )
    forked = set(forks.scalars())
    ngrams = []
    for session, steps in _steps(sessions).items():
        walk = _Walk(session, classifier, begun=session in forked)
        for step in sorted(steps):
            walk.add(step)
        yield MessageSignal, walk.signals
        yield ReactionEvent, walk.events
        ngrams += phrases.count(session, walk.prompts)
    yield Ngram, sorted(ngrams)  # in the table's order, they go in sooner


def _steps(sessions: list[int]) -> dict[int, list[Step]]:
    turns = Turn.select(Turn.session_id, Turn.seq, Turn.kind, Turn.uid, Turn.at, Turn.text)
    turns = turns.where(among(Turn.session_id, sessions) & Turn.kind.in_(["prompt", "assistant"]))
    # Joined to "", the kind cannot lead SQLite to the index that spans all sessions.
    stops = Event.select(Event.session_id, Event.seq, Event.kind, Event.uid, Event.at, Value(None))
    stops = stops.where(among(Event.session_id, sessions) & (Event.kind.concat("") == "interrupt"))
    fact = CallFact
    edited = fact.action.in_(["edit", "write"])
    kind = Case(None, [(fact.failed, "failure"), (edited, "edit")], "call")
    reason = Case(None, [(fact.failed, Call.select(Call.feedback).where(Call.id == fact.call_id))])
    calls = fact.select(fact.session_id, fact.seq, kind, fact.uid, fact.at, reason)
    calls = calls.where(among(fact.session_id, sessions) & (fact.failed | edited | (fact.position == 0)))
    steps = defaultdict(list)
    for query in (turns, stops, calls):
        for row in evidence.execute(query):
            steps[row[0]].append(Step._make(row[1:]))
    return steps


class _Prompt(NamedTuple):
    step: Step
    corrects: bool
    after_failure: bool
    before_edit: bool = False


class _Walk:
    """Goes through one session in order."""

    def __init__(self, session: int, classifier: Classifier, *, begun: bool) -> None:
        self.session, self.classifier = session, classifier
        self.begun, self.interrupted, self.asked = begun, False, False
        self.has_edited = False
        self.reply: str | None = None
        self.failure: str | None = None
        self.signals: list[tuple[Any, ...]] = []
        self.events: list[tuple[Any, ...]] = []
        self.prompts: list[_Prompt] = []

    def add(self, step: Step) -> None:
        if step.kind == "prompt":
            # Stopping the agent to send a fuller version of one's prompt finds no fault with it.
            if self.prompts and (step.text or "").startswith(self.prompts[-1].step.text or "\0"):
                self.interrupted = False
            signal = self._said(step, "prompt")
            self.prompts.append(_Prompt(step, signal.corrects, self.failure is not None))
            self.failure, self.interrupted, self.asked = None, False, False
        elif step.kind == "interrupt":
            self.interrupted = True
        else:
            self.begun = True
            self._acted(step)

    def _acted(self, step: Step) -> None:
        if step.kind == "assistant":
            self.reply, self.interrupted = step.uid, False
            self.asked = (step.text or "").rstrip(" \n*").endswith(("?", "？"))
            if signal := self.classifier.reply(step.text or ""):
                self._keep(step, "assistant", signal)
        elif step.kind == "failure":
            self.failure = step.uid
            if step.text:
                self._said(step, "decline")
        elif step.kind == "edit" and self.prompts and not self.prompts[-1].before_edit:
            self.has_edited = True
            self.prompts[-1] = self.prompts[-1]._replace(before_edit=True)

    def _said(self, step: Step, origin: str) -> Signal:
        text, declined = step.text or "", origin == "decline"
        signal = self.classifier.prompt(
            text,
            opening=not self.begun,
            interrupted=self.interrupted,
            declined=declined,
            asked=self.asked,
            has_edited=self.has_edited,
            edited=bool(self.prompts) and self.prompts[-1].before_edit,
        )
        halts = self.begun and not (self.interrupted or declined) and self.classifier.halts(text)
        self._keep(step, origin, signal, halts=halts)
        if about := self._about(text, signal):
            self.events.append((self.session, step.uid, step.seq, step.at, *about, self.reply, self.failure))
        return signal

    def _keep(self, step: Step, origin: str, signal: Signal, *, halts: bool = False) -> None:
        line = " ".join((step.text or "")[: 2 * EXCERPT].split())
        excerpt = clip(line, EXCERPT)
        reacts_to = self.reply if signal.reacts else None
        place = (self.session, step.uid, step.seq, step.at)
        self.signals.append((*place, origin, *signal, signal.corrects, halts, reacts_to, excerpt))

    def _about(self, text: str, signal: Signal) -> tuple[str, str, str, str, float, str | None] | None:
        polarity = signal.polarity if signal.polarity and signal.reacts else "revise"
        if direction := self.classifier.direction(text):
            confidence = 0.9 if self.failure else 0.82
            return "direction", "environment_setup", polarity, "repo_preference", confidence, direction
        if self.begun and self.classifier.demands_proof(text):
            return "direction", "verification", polarity, "session_preference", 0.78, "show proof"
        if signal.corrects:
            return "correction", "wrong_output", polarity, "session_preference", 0.76, None
        return ("approval", "unknown", polarity, "one_off", 0.82, None) if signal.reacts else None


class _Phrases:
    def __init__(self, settings: Settings) -> None:
        self.stop_words = frozenset(message_words.STOP_WORDS.load(settings).phrases)
        self.checks = message_words.CHECKS.load(settings)

    def count(self, session: int, prompts: list[_Prompt]) -> list[tuple[Any, ...]]:
        uses = defaultdict(list)
        for step, *near in prompts:
            words = own_words(step.text or "")
            use = (step.at, 1, *near, self.checks.search(words) is not None)
            for run in self._runs(words):
                uses[run].append(use)
        return [(run, session, *_added(found)) for run, found in uses.items()]

    def _runs(self, text: str) -> set[str]:
        runs: set[str] = set()
        for clause in _CLAUSE_END.split(text):
            words = [
                w
                for w in _WORD.findall(clause)
                if len(w) > 1 and w not in self.stop_words and not w[0].isdigit()
            ]
            runs.update(map(" ".join, pairwise(words)))
            runs.update(map(" ".join, zip(words, words[1:], words[2:], strict=False)))
        return runs


def _added(uses: list[tuple[Any, ...]]) -> tuple[Any, ...]:
    """The counters summed, then the first and last time."""
    if len(uses) == 1:
        at, *counts = uses[0]
        return *counts, at, at
    times, *columns = zip(*uses, strict=True)
    known = [at for at in times if at is not None]
    return *map(sum, columns), min(known, default=None), max(known, default=None)

"""Tier 2: a model says which of two texts is better. It is asked in both orders, since models favour one."""

import hashlib
import json
from collections.abc import Callable
from itertools import combinations, permutations
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from ax_tui import model_call
from ax_tui.compare.material import Passage
from ax_tui.compare.of_runs import cost
from ax_tui.compare.quality import Scores
from ax_tui.history import runs
from ingest.pricing.pricer import Pricer
from ingest.redact import mask, outgoing
from models import formats
from models.compare import Judgement
from models.comparison import Comparison, Judged
from models.history import ModelUse
from models.settings import Settings

STEP = "judge"
LETTERS_PER_TOKEN = 4
ANSWER_TOKENS = 80
LONGEST_REASON = 400
INSTRUCTIONS = """Two texts follow, A and B, each with the evidence that it should rest on.
Say which would help a coding agent or its user more: true to its evidence, specific, easy to act on, and no
longer than it needs to be. Their order and their own claims of merit mean nothing.
Answer as JSON: `winner` (A, B or tie), `reasoning` (one sentence) and `confidence` (from 0 to 1)."""


class Answer(BaseModel):
    winner: Literal["A", "B", "tie"]
    reasoning: str
    confidence: float = Field(ge=0, le=1)


class Key(NamedTuple):
    item: str
    first_hash: str
    second_hash: str
    judge: str


def judge(
    settings: Settings, comparison: Comparison, passages: list[Passage], agree: Callable[[str], bool]
) -> Scores:
    """`agree` is told what the calls will cost before any is made."""
    try:
        provider, model = model_call.chosen(settings)
    except model_call.ModelError as error:
        comparison.notes.append(f"The judge was skipped. {error}")
        return {}
    name = f"{provider}:{model or 'default'}"
    questions = {
        _key(passage, first, second, name): _question(settings, passage, first, second)
        for passage in passages
        for first, second in permutations(range(len(passage.texts)), 2)
        if passage.texts[first] != passage.texts[second]
    }
    new = {key: question for key, question in questions.items() if not _cached(key)}
    if new and not agree(_estimate(settings, provider, model, list(new.values()))):
        comparison.notes.append("The judge was skipped, as you chose.")
        return {}
    if new:
        _ask(settings, comparison, new)
    if cached := len(questions) - len(new):
        comparison.notes.append(f"{formats.count(cached, 'answer')} of the judge came from the cache.")
    return {"judge_win_rate": {p.item: _win_rates(comparison, p, name) for p in passages}}


def _key(passage: Passage, first: int, second: int, judge: str) -> Key:
    item = " ".join(dict.fromkeys(passage.contexts[place].key for place in (first, second)))
    one, other = (hashlib.sha256(passage.texts[place].encode()).hexdigest() for place in (first, second))
    return Key(item, one, other, judge)


def _cached(key: Key) -> Judgement | None:
    found: Judgement | None = Judgement.get_or_none(**key._asdict())
    return found


def _question(settings: Settings, passage: Passage, first: int, second: int) -> str:
    def entry(place: int) -> dict[str, object]:
        context = passage.contexts[place]
        return {"text": passage.texts[place], "about": context.trigger, "evidence": list(context.anchors)}

    # Masked before it is JSON, whose escapes could hide a secret's shape.
    data = outgoing({"kind": passage.about, "A": entry(first), "B": entry(second)}, settings.home)
    return json.dumps(data, ensure_ascii=False, indent=1)


def _estimate(settings: Settings, provider: str, model: str | None, questions: list[str]) -> str:
    prompts = [(len(INSTRUCTIONS) + len(question)) // LETTERS_PER_TOKEN for question in questions]
    # Where the config names no model, the one that judged last is the best guess.
    earlier = ModelUse.select(ModelUse.model).where((ModelUse.step == STEP) & (ModelUse.provider == provider))
    model = model or earlier.order_by(ModelUse.id.desc()).scalar()
    each = cost(Pricer(settings, keep=False), model, sum(prompts) // len(prompts), ANSWER_TOKENS)
    price = "at a price that ax does not know" if each is None else formats.usd(each * len(prompts))
    tokens = formats.short(sum(prompts) + ANSWER_TOKENS * len(prompts))
    told = f"The judge needs {formats.count(len(prompts), 'call')} to {model or provider}"
    told += f": about {tokens} tokens, {price}."
    return told if provider == "endpoint" else f"{told} `{provider}` adds its own instructions to each call."


def _ask(settings: Settings, comparison: Comparison, questions: dict[Key, str]) -> None:
    """Each answer is stored as it comes, so a failure loses none that was paid for."""
    command = "history compare" if comparison.subject == "runs" else "sessions compare"
    flags = {"quality": "full", "columns": [side.id for side in comparison.sides]}
    with runs.record(settings, command, flags=flags) as run:
        malformed = []
        for key, question in questions.items():
            try:
                answer = model_call.ask(run, STEP, INSTRUCTIONS, question, Answer).value
            except model_call.BadReply as error:
                malformed.append(str(error))
                continue
            answer.reasoning = mask(" ".join(answer.reasoning.split()))[:LONGEST_REASON]
            Judgement.replace(**key._asdict(), **answer.model_dump(), run_id=run.id).execute()
        run.results = {"calls": len(questions), "malformed": len(malformed)}
        run.summary = f"Judged {comparison.subject} in {formats.count(len(questions), 'call')}"
        comparison.notes.append(f"The judge's {formats.count(len(questions), 'call')} went to run {run.id}.")
        if malformed:
            run.status, run.error = "partial", malformed[0]
            count = formats.count(len(malformed), "malformed reply", "malformed replies")
            comparison.notes.append(f"{count}; such a pair is left out. {malformed[0]}")


def _win_rates(comparison: Comparison, passage: Passage, judge: str) -> list[float | None]:
    ids = [side.id for side in comparison.sides]
    won: list[list[bool]] = [[] for _ in ids]
    for first, second in combinations(range(len(ids)), 2):
        winner, confidence, reasoning = None, None, "The texts are the same."
        if passage.texts[first] != passage.texts[second]:
            forth = _cached(_key(passage, first, second, judge))
            back = _cached(_key(passage, second, first, judge))
            if not (forth and back):
                continue
            winner = {"A": first, "B": second}.get(forth.winner)
            if winner == {"A": second, "B": first}.get(back.winner):
                confidence, reasoning = (forth.confidence + back.confidence) / 2, forth.reasoning
            else:
                winner, reasoning = None, "The judge changed its mind with the order."
        for place in (first, second):
            won[place].append(winner == place)
        pair, name = [ids[first], ids[second]], None if winner is None else ids[winner]
        comparison.judgements.append(Judged(passage.item, pair, name, confidence, reasoning))
    return [sum(own) / len(own) if own else None for own in won]

"""`routine:` a request typed again and again, which the agent then answers with the same commands."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from ax_tui.improve.detectors import commands
from ax_tui.improve.detectors.differences import ordinary
from ax_tui.improve.detectors.findings import Finding, listed, ranked, share
from ax_tui.improve.detectors.phrases import alike, content
from ax_tui.improve.untrusted import quote
from ingest.shell import Segment
from models.samples import Message, Sample, Step

LEAST_SESSIONS = 5
LONGEST = 400
MOST_WORDS = 16
STUDIED = 20  # of the latest answers
MOST_STEPS = 8
AGREEMENT = 0.6
# They point at the work in hand without changing what is asked for.
_VAGUE = frozenset(content("changes work recent everything current new next another latest usual quick"))


def request(message: Message) -> tuple[str, ...]:
    """What it asks for, as words; nothing for a slash command, a long brief or a plain yes."""
    text = message.text
    if message.origin != "prompt" or message.corrects or message.signal == "approval":
        return ()
    if len(text) > LONGEST or text.lstrip().startswith("/"):
        return ()
    # A number or a link is the request's argument.
    words = content(re.sub(r"https?://\S+|(?<!\S)[^\s\d]*+\d\S*", " ", text))
    return tuple(word for word in words if word not in _VAGUE) if len(words) <= MOST_WORDS else ()


def same_request(one: Sequence[str], other: Sequence[str]) -> bool:
    return len(one) == len(other) > 0 and (sorted(one) == sorted(other) or all(map(alike, one, other)))


def find(sample: Sample) -> Iterator[Finding]:
    spellings = defaultdict(list)
    for message in sample.messages:
        if words := request(message):
            spellings[words].append(message)
    for words in sorted(spellings, key=lambda words: (-len(spellings[words]), words)):
        if len(spellings.get(words, ())) < 2:
            continue
        variants = [other for other in spellings if same_request(words, other)]
        prompts = sorted(
            (m for other in variants for m in spellings.pop(other)), key=lambda m: (m.at or 0, m.uid)
        )
        if len(sample.sessions(prompts)) >= LEAST_SESSIONS and (finding := _finding(sample, words, prompts)):
            yield finding


def _finding(sample: Sample, words: tuple[str, ...], prompts: list[Message]) -> Finding | None:
    answers = sample.answering(prompts)
    by_hand = [
        prompt
        for prompt in prompts
        if not any(step.action == "skill" and step.status == "ok" for step in answers[prompt.uid])
    ]
    studied = [_ran(answers[prompt.uid]) for prompt in by_hand[-STUDIED:]]
    steps = _shared_steps(studied)
    doing = [part.name for part in steps if not commands.looks(part)]
    followed = [p for p in by_hand if any(commands.runs(step.command, doing) for step in answers[p.uid])]
    if len(steps) < 2 or len(sample.sessions(followed)) < LEAST_SESSIONS:
        return None
    typed = ranked(" ".join(prompt.text.split()) for prompt in prompts)[0]
    name = "-".join([word for word in re.findall(r"\b[a-z]+\b", typed.lower()) if content(word)][:5])
    name = name or "-".join(re.findall(r"[a-z0-9]+", doing[-1].lower())) or "routine"
    lines = [f"{number}. {quote(_spelling(part.name, studied), 100)}" for number, part in enumerate(steps, 1)]
    said = quote(typed, 100)
    opening = (
        f"When the user asks {said}, take these steps in order, with the arguments that the work calls for:"
    )
    return Finding(
        # A habit is no fault, so however common it is, it ranks below a sure fix for one.
        counts={"confidence": "medium"},
        trigger=f"routine:{' '.join(words)}",
        title=f"Make {quote(typed, 60)} a skill",
        hypothesis=f"You typed {said}, or nearly, in {share(sample, followed)}, and the agent worked out the "
        f"same steps each time: {listed([part.name for part in steps], 'and')}.",
        wordings=["\n".join([opening, "", *lines, "", "If a step fails, stop and say why."])],
        matcher={"kind": "routine", "request": words, "skills": [name], "work": doing[-1:]},
        cases=followed,
        form="skill",
        payload={
            "name": name,
            "trigger": f"Use when the user asks {said}, or the same in other words.",
            "gap": "The steps are worked out afresh in every session.",
            "behaviour": f"Run {listed([part.name for part in steps], 'and')}.",
            "impact": "The same steps every time, from one short command.",
        },
    )


def _ran(steps: list[Step]) -> dict[str, Segment]:
    """By name, in order. Reading a file is how any request begins, and is no step of this one."""
    worked = (step for step in steps if step.status == "ok" or ordinary(step))
    named = ((part.name, part) for step in worked for part in commands.work(step.command))
    return {name: part for name, part in named if " " in name or not commands.looks(part)}


def _shared_steps(answers: list[dict[str, Segment]]) -> list[Segment]:
    """The commands that most of these answers ran, in their usual order; one example of each."""
    places: dict[str, list[float]] = defaultdict(list)
    examples: dict[str, Segment] = {}
    for ran in answers:
        examples |= ran
        for at, name in enumerate(ran):
            places[name].append((at + 0.5) / len(ran))
    usual = [name for name in places if len(places[name]) >= AGREEMENT * len(answers)]
    return [examples[name] for name in sorted(usual, key=lambda name: (median(places[name]), name))][
        -MOST_STEPS:
    ]


def _spelling(name: str, answers: list[dict[str, Segment]]) -> str:
    """As much of the command as most answers had in common."""
    lines = [ran[name].typed for ran in answers if name in ran]
    best = name
    for length in range(1, 9):
        starts = [tuple(words[:length]) for words in lines if len(words) >= length]
        if not starts or starts.count(usual := ranked(starts)[0]) < AGREEMENT * len(lines):
            break
        if name.split()[-1] in " ".join(usual):
            best = commands.line(usual) + " …" * (
                2 * sum(len(words) > length for words in lines) > len(lines)
            )
    return best

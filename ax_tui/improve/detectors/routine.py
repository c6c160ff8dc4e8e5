"""`routine:` a request typed again and again, which the agent then answers with the same commands."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from ax_tui.improve.detectors import commands
from ax_tui.improve.detectors.findings import Finding, listed, ranked, share
from ax_tui.improve.detectors.phrases import alike, content
from ax_tui.improve.untrusted import quote
from ingest.shell import Segment
from models.samples import Message, Sample, Step

LEAST_SESSIONS = 5
LONGEST = 400
MOST_STEPS = 8
AGREEMENT = 0.6
# They point at the work in hand without changing what is asked for.
_VAGUE = frozenset(content("changes work recent everything current"))


def request(message: Message) -> tuple[str, ...]:
    """What it asks for, as words; nothing for a slash command, a long brief or a plain yes."""
    text = message.text
    if message.origin != "prompt" or message.corrects or message.signal == "approval":
        return ()
    if len(text) > LONGEST or text.lstrip().startswith("/"):
        return ()
    # A number or a link is the request's argument.
    words = content(re.sub(r"https?://\S+|\S*\d\S*", " ", text))
    return tuple(word for word in words if word not in _VAGUE)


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
    steps = shared_steps([answers[prompt.uid] for prompt in by_hand])
    doing = [part.name for part in steps if not commands.looks(part)]
    followed = [p for p in by_hand if set(doing) & {part.name for part in _ran(answers[p.uid])}]
    if len(steps) < 2 or len(sample.sessions(followed)) < LEAST_SESSIONS:
        return None
    typed = ranked(" ".join(prompt.text.split()) for prompt in prompts)[0]
    name = "-".join((re.findall(r"[a-z][a-z0-9]*", typed.lower()) if typed.isascii() else [])[:5])
    name = name or "-".join(re.findall(r"[a-z0-9]+", doing[-1].lower())) or "routine"
    lines = [f"{number}. {quote(_spelling(part, answers), 100)}" for number, part in enumerate(steps, 1)]
    said = quote(typed, 100)
    opening = (
        f"When the user asks {said}, take these steps in order, with the arguments that the work calls for:"
    )
    return Finding(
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


def _ran(steps: list[Step]) -> list[Segment]:
    return [part for step in steps if step.status == "ok" for part in commands.work(step.command)]


def shared_steps(answers: list[list[Step]]) -> list[Segment]:
    """The commands that most of these answers ran, in their usual order; one example of each."""
    places: dict[str, list[float]] = defaultdict(list)
    examples = {}
    for answer in answers:
        # Reading a file is how any request begins, and is no step of this one.
        ran = {part.name: part for part in _ran(answer) if " " in part.name or not commands.looks(part)}
        examples |= ran
        for at, name in enumerate(ran):
            places[name].append((at + 0.5) / len(ran))
    usual = [name for name in places if len(places[name]) >= AGREEMENT * len(answers)]
    return [examples[name] for name in sorted(usual, key=lambda name: (median(places[name]), name))][
        -MOST_STEPS:
    ]


def _spelling(step: Segment, answers: dict[str, list[Step]]) -> str:
    """As much of the command as most answers had in common."""
    lines = [part.typed for answer in answers.values() for part in _ran(answer) if part.name == step.name]
    best = step.name
    for length in range(1, 9):
        starts = [tuple(words[:length]) for words in lines if len(words) >= length]
        if not starts or starts.count(usual := ranked(starts)[0]) < AGREEMENT * len(lines):
            break
        if step.name.split()[-1] in " ".join(usual):
            best = commands.line(usual)
    return best

"""Judges one fix on several machines' sessions. It reads nothing, so it can be simulated."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ax_tui.improve.verdicts import TRIGGERING_HITS, Counts, suggest
from models import experiments
from models.improve import Checkpoint


class Observed(NamedTuple):
    """One session since the fix landed on its machine."""

    baseline: str  # whose "before" it is compared with
    opportunity: bool
    hit: bool
    other: bool = False
    used: bool | None = None


class Pooled(NamedTuple):
    before: Counts
    after: Counts
    triggering: int  # of the hits before, those that led to the proposals


def pool(baselines: Mapping[str, Counts], sessions: Sequence[Observed]) -> Pooled:
    """The sessions after are added up. The counts before are those of an average machine.

    A sum of those would make a fix that does nothing seem to work, in two ways. Those who seldom met the
    problem may be the busier ones afterwards, so each baseline weighs as much as its machine does then. And
    each machine made the proposal at a peak, which more machines do not even out, so together they count as
    no more certain than one.
    """
    uses = [session.used for session in sessions if session.used is not None]
    after = Counts(
        sum(session.hit for session in sessions),
        sum(session.opportunity for session in sessions),
        sum(session.other for session in sessions),
        sum(uses) if uses else None,
    )
    weights = Counter(session.baseline for session in sessions if session.opportunity)
    weights = weights or Counter(baselines.keys())
    shares = [(baselines[name], weight / weights.total()) for name, weight in weights.items()]
    as_certain = 1 / sum(share**2 / counts.opportunities for counts, share in shares)
    size = round(min(as_certain, sum(share * counts.opportunities for counts, share in shares)))
    scaled = [(counts, size * share / counts.opportunities) for counts, share in shares]
    hits = round(sum(counts.hits * scale for counts, scale in scaled))
    others = round(sum(counts.others * scale for counts, scale in scaled))
    triggering = sum(min(TRIGGERING_HITS, counts.hits) * scale for counts, scale in scaled)
    return Pooled(Counts(hits, size, others), after, math.ceil(round(triggering, 6)))


def checkpoints(baselines: Mapping[str, Counts], sessions: Sequence[Observed]) -> list[Checkpoint]:
    """Over exactly the first 3, 10, 30 and 100 sessions, so that looking more often tests nothing new."""
    points: list[Checkpoint] = []
    while (size := experiments.next_checkpoint(points)) and size <= len(sessions):
        before, after, triggering = pool(baselines, sessions[:size])
        found = suggest(before, after, size, triggering=triggering)
        counts = {"hits": after.hits, "opportunities": after.opportunities, "uptake": after.uptake}
        judged = {"p_value": found.p_value, "suggested": found.verdict, "reason": found.reason}
        points.append(Checkpoint(sessions=size, **counts, **judged))
    return points

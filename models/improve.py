"""Proposals, and the experiments that accepting them starts. `ax_tui.improve` writes these tables."""

import math
from typing import Literal

from peewee import BigIntegerField, DoubleField, IntegerField, JSONField, TextField

from models import clock
from models.history import Alternative, Shared
from models.lookup import by_prefix
from models.store import LedgerModel

Form = Literal["guidance", "skill", "subagent", "hook", "automation"]
Confidence = Literal["high", "medium", "low"]
Verdict = Literal["adopted", "ignored", "regressed", "partial", "no_longer_needed"]

# An experiment in any other status is over.
LIVE = ("task_emitted", "scaffolded")


def rank(confidence: str, latest_at: int, frequency: int) -> float:
    """Confidence × recency × volume."""
    days = max(0, clock.now() - latest_at) / clock.DAY
    weight = {"high": 3, "medium": 2, "low": 1}[confidence]
    return weight * max(0.1, 1 / math.log(2 + days)) * (1 + math.log(1 + frequency))


class Proposal(LedgerModel):
    """`ax_tui.improve.proposals.Draft` explains the fields that a detector fills."""

    id = TextField(primary_key=True)  # the first 12 digits of the signature
    signature = TextField()
    form = TextField()
    project = TextField(null=True)  # None: global
    project_root = TextField(null=True)
    harnesses = JSONField(default=list)
    trigger = TextField(null=True)
    matcher = JSONField(default=dict)
    title = TextField()
    hypothesis = TextField()
    confidence = TextField()
    frequency = IntegerField()
    sessions = IntegerField()
    examined = IntegerField()
    latest_at = BigIntegerField()
    evidence = JSONField(default=list)
    waste = JSONField(default=dict)
    payload = JSONField(default=dict)
    safety = JSONField(default=dict)
    target = TextField(null=True)
    beside = TextField(null=True)
    baseline = JSONField(default=dict)  # frequency, sessions, examined and more, as they first were
    status = TextField(default="open")  # open, accepted, rejected
    reason = TextField(null=True)  # for rejecting it
    wording_id = IntegerField(null=True)  # the current Alternative
    run_id = IntegerField(null=True)  # that created it
    created_at = BigIntegerField(default=clock.now)

    @property
    def score(self) -> float:
        return rank(self.confidence, self.latest_at, self.frequency)

    def wording(self) -> Alternative:
        found: Alternative = Alternative.get_by_id(self.wording_id)
        return found

    def experiment(self) -> "Experiment | None":
        """The latest, live or not."""
        query = Experiment.select().where(Experiment.proposal_id == self.id)
        found: Experiment | None = query.order_by(Experiment.id.desc()).first()
        return found


class Experiment(Shared):
    """One wording of an accepted proposal on trial. A proposal has at most one that is live.

    `ax_tui.improve.lifecycle` starts, lands and ends it. `before` stays None until the checkpoints
    freeze it, from the sessions that precede `landed_at`. A locked verdict leaves the status as it is.
    """

    proposal_id = TextField()
    alternative_id = IntegerField(null=True)
    run_id = IntegerField(null=True)
    status = TextField()  # task_emitted, scaffolded, rolled_back, superseded (by another wording)
    target = TextField(null=True)  # the file that holds its marker, or is meant to
    brief = TextField(null=True)  # the path of its task brief, until it lands
    noted = JSONField(default=dict)  # the target's unit when the brief was written: state, text, file
    landed_at = BigIntegerField(null=True)
    ended_at = BigIntegerField(null=True)
    before = JSONField(null=True)  # hits, opportunities and whatever else the checkpoints freeze
    verdict = TextField(null=True)  # set once, by a person
    locked_at = BigIntegerField(null=True)


class Checkpoint(Shared):
    """An experiment measured over exactly its first `sessions` eligible sessions."""

    experiment_id = IntegerField()
    run_id = IntegerField(null=True)
    sessions = IntegerField()  # 3, 10, 30, 100
    hits = IntegerField()
    opportunities = IntegerField()
    uptake = DoubleField(null=True)
    p_value = DoubleField(null=True)
    suggested = TextField(null=True)  # a Verdict; None: not enough evidence
    reason = TextField(default="")  # in words, with the counts
    details = JSONField(default=dict)


def find_proposal(prefix: str) -> Proposal:
    return by_prefix(Proposal, Proposal.id, prefix, "proposal")

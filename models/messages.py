"""What is derived from speech, and each session's health.

`signals` fills MessageSignal, ReactionEvent and Ngram, `turn-analysis` the skill mentions, and
`session-health` the rest. Nothing stored depends on the clock.
"""

from typing import Literal

from peewee import SQL, BigIntegerField, BooleanField, CompositeKey, DoubleField, IntegerField, TextField

from models.store import EvidenceModel

Pressure = Literal["unknown", "low", "medium", "high"]


class MessageSignal(EvidenceModel):
    """Everything that a person typed, with or without a signal, and each reply that has one.

    A row with `reacts_to` is a reaction. The whole text is in Turn.text, or Call.feedback for a decline.
    """

    session_id = BigIntegerField()
    uid = TextField()  # Turn.uid; Call.uid for a decline
    seq = BigIntegerField()
    at = BigIntegerField(null=True)
    origin = TextField()  # prompt, decline (the reason typed when refusing a call) or assistant
    # correction, rejection, approval, exploration, clarification, request or assistant
    act = TextField()
    polarity = TextField(null=True)  # revise, reject, accept or explore
    signal = TextField(null=True)  # a key of SIGNALS
    confidence = DoubleField(null=True)
    corrects = BooleanField()  # a correction or a rejection. Say `.where(CORRECTS)` to use its index
    halts = BooleanField()  # it opens with stop or the like, and follows no recorded interruption
    reacts_to = TextField(null=True)  # Turn.uid of the reply that it accepts, revises or rejects
    excerpt = TextField()  # on one line, cut

    class Meta:
        primary_key = CompositeKey("session_id", "uid")


# Spelled without a bound value, as SQLite needs to choose the partial index.
CORRECTS = SQL("corrects")

# Each signal's label and meaning.
SIGNALS = {
    "wrong_target": ("Wrong target", "The agent worked on the wrong thing, or in the wrong place."),
    "stop_doing": ("Stop doing that", "The agent was told to stop, undo or never do something."),
    "simplify_output": ("Too much", "The result was too long, too complex or not needed."),
    "factual_clarification": ("Wrong fact", "The agent had a fact wrong, or misread what was meant."),
    "revise_direction": ("Another way", "The agent was told to go about it differently."),
    "challenge": ("Challenged", "A question that doubts what the agent did."),
    "generic_correction": ("Other correction", "Any other correction."),
    "user_friction": ("Still not right", "The result failed again, or patience ran out."),
    "approval": ("Approval", "A plain yes or thanks."),
    "exploration": ("Exploring", "An idea offered for discussion."),
    "uncertainty": ("Unsure", "The person was unsure or confused."),
    "needs_verification": ("Asks for a check", "A request to test or verify."),
    "debug_fix": ("Asks for a fix", "A request to fix or debug."),
    "planning": ("Asks for a plan", "A request to plan or design."),
    "query_request": ("Asks for facts", "A request to find or explain something."),
    "ui_improvement": ("Asks for a restyle", "A request to change how something looks."),
    "agent_blocked": ("Agent blocked", "The agent said that it could not go on."),
    "verification_intent": ("Will check", "The agent announced a check."),
    "verification_claim": ("Claims a pass", "The agent said that checks passed."),
    "implementation_update": ("Reports a change", "The agent said that it changed something."),
}


class ReactionEvent(EvidenceModel):
    """What a message is about. Join MessageSignal on session and uid for its text."""

    session_id = BigIntegerField()
    uid = TextField()
    seq = BigIntegerField()
    at = BigIntegerField(null=True)
    type = TextField()  # direction, correction or approval
    target = TextField()  # environment_setup, verification, wrong_output or unknown
    polarity = TextField()
    # repo_preference, session_preference or one_off. The views say global_preference where the same
    # `direction` was given in two projects.
    durability = TextField()
    confidence = DoubleField()
    direction = TextField(null=True)  # `use pnpm`, `avoid npm`
    reply_uid = TextField(null=True)  # Turn.uid of the reply before it
    failure_uid = TextField(null=True)  # Call.uid of the latest failure since the previous prompt

    class Meta:
        primary_key = CompositeKey("session_id", "uid")


class SkillMention(EvidenceModel):
    """A skill proposed: a reply names it, and it is not invoked before the next prompt."""

    session_id = BigIntegerField()
    turn_uid = TextField()
    skill = TextField()  # Skill.name
    at = BigIntegerField(null=True)

    class Meta:
        primary_key = CompositeKey("session_id", "turn_uid", "skill")


class SoughtSkill(EvidenceModel):
    """A name that all stored replies have been searched for."""

    name = TextField(primary_key=True)


class Ngram(EvidenceModel):
    """A run of two or three words, in the prompts of one session. Each prompt counts once."""

    text = TextField()
    session_id = BigIntegerField()
    count = IntegerField()
    corrections = IntegerField()
    after_failure = IntegerField()
    before_edit = IntegerField()
    about_checks = IntegerField()
    first_at = BigIntegerField(null=True)
    last_at = BigIntegerField(null=True)

    class Meta:
        primary_key = CompositeKey("text", "session_id")


class SessionHealth(EvidenceModel):
    """One row for each session, without its subagents. Turns and token buckets are in Session."""

    session_id = BigIntegerField(primary_key=True)
    epoch = TextField(null=True)
    calls = IntegerField()  # rows of CallFact
    failures = IntegerField()
    corrections = IntegerField()
    interruptions = IntegerField()
    dispatches = IntegerField()  # of subagents
    plan_snapshots = IntegerField()
    prompt_tokens = BigIntegerField(null=True)  # input, cache reads and cache writes
    tokens = BigIntegerField(null=True)  # those and output
    largest_prompt = BigIntegerField(null=True)  # of one request
    read_ratio = DoubleField(null=True)
    write_ratio = DoubleField(null=True)
    cache_misses = IntegerField()  # requests that paid again for most of a context already sent
    paused_misses = IntegerField()  # those that came after a pause of five minutes or more
    missed_tokens = BigIntegerField()  # what they sent again
    pressure = TextField()  # a Pressure
    edits = IntegerField()  # calls that changed code: prose and files outside the project are left out
    verifications = IntegerField()  # commands that test, check, lint or build
    unverified_edits = IntegerField()  # the edits after the last of those
    last_edit_seq = BigIntegerField(null=True)
    last_edit_at = BigIntegerField(null=True)
    last_verification_at = BigIntegerField(null=True)


class EpochSign(EvidenceModel):
    """A session's first use of a skill that opens an epoch."""

    session_id = BigIntegerField()
    epoch = TextField()
    at = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("session_id", "epoch")


class Epoch(EvidenceModel):
    """A named period that has begun. It lasts until the next."""

    name = TextField(primary_key=True)
    starts_at = BigIntegerField()

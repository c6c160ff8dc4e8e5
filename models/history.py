"""What ax did. `ax_tui.history` writes these tables. Times are milliseconds."""

from functools import cache

from peewee import AutoField, BigIntegerField, IntegerField, JSONField, TextField

from models import clock
from models.errors import NotFound
from models.store import LedgerModel


def new_uid() -> str:
    import uuid

    return str(uuid.uuid4())


@cache
def user_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container user with no account
        return "unknown"


@cache
def host_name() -> str:
    import platform

    return platform.node()


class Shared(LedgerModel):
    """A row that a team store can hold. `id` is local and never reused; `uid` is unique everywhere."""

    id = AutoField()
    uid = TextField(default=new_uid)
    user = TextField(default=user_name)
    host = TextField(default=host_name)
    at = BigIntegerField(default=clock.now)


class Run(Shared):
    """One command that changed something. `at` is its start."""

    command = TextField()  # as typed, without `ax`: "improve accept"
    scope = JSONField(default=dict)  # any of project, since, stages
    settings = JSONField(default=dict)  # flags, thresholds and versions
    status = TextField(default="running")  # running, ok, partial, failed, interrupted
    ended_at = BigIntegerField(null=True)
    duration_ms = BigIntegerField(null=True)
    steps = JSONField(default=dict)  # milliseconds by step
    summary = TextField(default="")
    results = JSONField(default=dict)  # counts by name
    error = TextField(null=True)
    parent_id = IntegerField(null=True)  # the run that this one reviews or rolls back


class ModelUse(LedgerModel):
    """One call of a model, charged to a step of a run."""

    id = AutoField()
    run_id = IntegerField()
    step = TextField()
    provider = TextField()
    model = TextField(null=True)
    prompt_tokens = BigIntegerField(null=True)  # cached ones included
    output_tokens = BigIntegerField(null=True)


class AppEvent(Shared):
    type = TextField()  # such as run.started, proposal.accepted, apply.done, hook.installed
    status = TextField(default="ok")
    run_id = IntegerField(null=True)
    details = JSONField(default=dict)


class ApplyEvent(Shared):
    """One change to one unit of a user's file.

    `prior`, `new`, `file_before` and `file_after` are the user's own text, unmasked: they never leave
    the machine. None means absent, except that `prior` means nothing when `prior_state` is unknown.
    """

    run_id = IntegerField()
    path = TextField()  # with links resolved
    unit = TextField()  # block, hook, file
    key = TextField()  # which block or hook entry; empty for a whole file
    prior_state = TextField()  # text, absent, unknown
    prior = TextField(null=True)
    new = TextField(null=True)
    file_before = TextField(null=True)
    file_after = TextField(null=True)
    mode = IntegerField(null=True)  # the file's permissions before the change
    root = TextField(null=True)  # the folder that must exist for the file to be written
    made_folders = JSONField(default=list)  # deepest first
    origin = TextField(default="written")  # written by ax, or observed by lint
    state = TextField()  # pending (until the write is confirmed), applied, rolled_back
    error = TextField(null=True)  # of the last rollback that failed
    proposal_id = TextField(null=True)
    alternative_id = IntegerField(null=True)
    undoes_id = IntegerField(null=True)  # the event that this one rolled back


class Alternative(Shared):
    """One candidate text for an item. Its text never changes, and is stored once for the item."""

    kind = TextField()  # of the item: proposal, retro
    item = TextField()  # Proposal.id, or Retro.session_id as text
    run_id = IntegerField(null=True)
    rank = IntegerField()  # from 1, in the order stored
    origin = TextField()  # template, agent, user
    confidence = TextField(null=True)  # high, medium, low
    model = TextField(null=True)
    tokens = BigIntegerField(null=True)  # that the model used for it
    text = TextField()
    data = JSONField(default=dict)  # of a retro: tried, worked, failed, next, source
    decision = TextField(default="unevaluated")  # unevaluated, chosen, passed_over


class Decision(Shared):
    """What a person made of an item. Only ever added to."""

    run_id = IntegerField(null=True)
    kind = TextField()
    item = TextField()
    choice = TextField()  # accepted, rejected, skipped, reopened
    alternative_id = IntegerField(null=True)
    reason = TextField(null=True)


def find_run(number: int) -> Run:
    run: Run | None = Run.get_or_none(Run.id == number) if abs(number) < 1 << 63 else None
    if not run:
        raise NotFound(f"There is no run {number}. `ax history list` shows them.")
    return run


def items_of(run: int) -> list[tuple[str, str]]:
    """The kind and id of each proposal and retro that a run worded, decided or wrote."""
    find_run(run)
    worded = Alternative.select(Alternative.kind, Alternative.item).where(Alternative.run_id == run)
    decided = Decision.select(Decision.kind, Decision.item).where(Decision.run_id == run)
    written = ApplyEvent.select(ApplyEvent.proposal_id).where(ApplyEvent.run_id == run)
    found = [*worded.order_by(Alternative.id).tuples(), *decided.order_by(Decision.id).tuples()]
    return list(dict.fromkeys([*found, *(("proposal", id) for id in written.scalars() if id)]))

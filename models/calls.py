"""What is derived from calls: one narrow row each, their writes, tasks and instructions.

The `outcomes` stage fills CallFact and FileWrite, and `tasks` the other two. Nothing stored depends on
the clock: `call_status` and `task_status` add that when a view asks.
"""

from typing import Any, Literal

from peewee import SQL, AutoField, BigIntegerField, BooleanField, Case, CompositeKey, IntegerField, TextField

from models import clock
from models.evidence import Session
from models.store import EvidenceModel

Outcome = Literal[
    "success", "search_miss", "guardrail", "environment_blocker", "expected_feedback",
    "product_bug_signal", "workflow_error", "unknown",
]  # fmt: skip
CallStatus = Literal["ok", "error", "blocked", "cancelled", "started", "unanswered", "unrecorded"]
CallKind = Literal["remote_call", "fs_change", "fs_read", "exec", "other"]
TaskStatus = Literal["failed", "partial", "abandoned", "no_action", "achieved", "open"]


class CallFact(EvidenceModel):
    """A call. A script's child calls stand in its place, unless the script itself broke."""

    id = AutoField()
    call_id = IntegerField()  # Call.id: join on it for the command line, input or output
    uid = TextField()  # the action_id. Not indexed here: look it up in Call
    session_id = BigIntegerField()
    seq = BigIntegerField()
    position = IntegerField()  # 0, 1, 2... within its session, without ties
    at = BigIntegerField(null=True)
    tool = TextField()
    action = TextField()  # as in Call: shell, read, edit...
    status = TextField()  # as in Call, except that a hidden failure is `error` and a search miss `ok`
    failed = BooleanField()  # `error` or `blocked`. Say `.where(FAILED)` to use its index
    hidden = BooleanField()  # it failed though its exit code says not, as in `pytest | tail`
    refused_by = TextField(null=True)  # rule, user, or unattributed (an error that reads as a refusal)
    outcome = TextField(null=True)  # an Outcome; None without a result, or when cancelled
    exit_code = IntegerField(null=True)
    signature = TextField()  # the kind of work: `exec:pytest:tests`, `fs:write:src/app.py`
    command = TextField(null=True)  # normalised: `git push`. None unless it ran a command line
    intent = TextField(null=True)  # the model's own description of the call
    verifies = BooleanField()  # it runs tests, a type check, a linter or a build
    cause = TextField(null=True)  # of a failure: `error_line` without what varies, for grouping
    error_line = TextField(null=True)  # of a failure: the line of output that names the error
    kind = TextField()  # a CallKind
    via = TextField(null=True)  # of a remote call: the MCP server, or `direct`
    channel = TextField(null=True)  # http, ssh, git, mcp, db, package, cloud or raw
    host = TextField(null=True)
    environment = TextField(null=True)  # production, staging, dev or local, where the host's name says
    duration_ms = BigIntegerField(null=True)
    reply_bytes = BigIntegerField(null=True)
    input_hash = TextField()  # equal for the same tool with the same arguments
    goal_id = TextField(null=True)  # Instruction.uid, which is the prompt's Turn.uid
    task_id = TextField(null=True)  # Task.uid; None for a call that edits the plan
    # Milliseconds since the same call last worked, if nothing since could have changed its answer.
    repeat_gap = BigIntegerField(null=True)
    fix_uid = TextField(null=True)  # of a recovered failure: the first later call of its kind that worked
    fix_needed = TextField(null=True)  # what that took: `retry`, a new `instruction` or another `session`
    fix_session_id = BigIntegerField(null=True)  # that other session


# Spelled without a bound value, as SQLite needs to choose the partial index.
FAILED = SQL("failed")


class FileWrite(EvidenceModel):
    """A file that a successful call changed, by a tool or in a command line."""

    id = AutoField()
    call_id = IntegerField()
    session_id = BigIntegerField()
    position = IntegerField()  # of the call
    at = BigIntegerField(null=True)
    tool = TextField()
    path = TextField()  # absolute where a cwd was recorded
    deleted = BooleanField()
    size = BigIntegerField(null=True)  # of the whole file afterwards, where known
    hash = TextField(null=True)
    unchanged = BooleanField()  # the write before it, in any session, left the same content
    after_session_id = BigIntegerField(null=True)  # where that write was, if in another session


class Task(EvidenceModel):
    """A plan item, or a run of calls with one purpose."""

    uid = TextField()
    session_id = BigIntegerField()
    seq = BigIntegerField()
    at = BigIntegerField(null=True)
    label = TextField()
    source = TextField()  # of the label: plan, intent (a call's description) or signature
    declared = TextField(null=True)  # by the plan: pending, in_progress, completed or dropped
    goal_id = TextField(null=True)
    first_uid = TextField(null=True)  # its first call
    calls = IntegerField()
    ok = IntegerField()
    failures = IntegerField()
    fixed = IntegerField()  # failures that were recovered
    duration_ms = BigIntegerField(null=True)
    outcome = TextField(null=True)  # achieved, partial or failed; None when no call has a result
    overstated = BooleanField()  # declared completed, though it failed or an error was never recovered
    note = TextField(null=True)  # the last unrecovered error

    class Meta:
        primary_key = CompositeKey("session_id", "uid")


class Instruction(EvidenceModel):
    """A prompt or a brief, and the calls up to the next. Its text is in the Turn with this uid."""

    uid = TextField()  # the goal_id
    session_id = BigIntegerField()
    seq = BigIntegerField()
    at = BigIntegerField(null=True)
    kind = TextField()  # prompt or brief
    calls = IntegerField()
    ok = IntegerField()
    remote_calls = IntegerField()
    file_changes = IntegerField()
    failures = IntegerField()
    fixed = IntegerField()
    outcome = TextField(null=True)  # as in Task
    last = BooleanField()  # of its session

    class Meta:
        primary_key = CompositeKey("session_id", "uid")


def running_sessions() -> Any:
    recent = Session.ended_at > clock.now() - clock.IDLE
    return Session.select(Session.id).where(recent & ~Session.closed)


def call_status() -> Any:
    """A CallStatus: a call with no result is `unanswered` once its session has ended."""
    lost = (CallFact.status == "started") & CallFact.session_id.not_in(running_sessions())
    return Case(None, [(lost, "unanswered")], CallFact.status)


def task_status() -> Any:
    """A TaskStatus."""
    cases = [
        (Task.outcome.is_null(False), Task.outcome),
        (Task.session_id.in_(running_sessions()), "open"),
        (Task.declared.in_(["in_progress", "dropped"]), "abandoned"),
    ]
    return Case(None, cases, "no_action")


def instruction_status() -> Any:
    """A TaskStatus other than `abandoned`."""
    waiting = Instruction.last & Instruction.session_id.in_(running_sessions())
    return Case(
        None, [(Instruction.outcome.is_null(False), Instruction.outcome), (waiting, "open")], "no_action"
    )

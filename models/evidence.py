"""The tables that transcripts fill. `ingest.records` explains their kinds and statuses.

Times are milliseconds, None where the harness recorded none. A record's `uid` comes from the source
and survives every re-ingest; its `id` does not, so nothing outside this store may keep an `id`.
"""

from peewee import (
    AutoField,
    BigIntegerField,
    BlobField,
    BooleanField,
    CompositeKey,
    DoubleField,
    IntegerField,
    JSONField,
    TextField,
)

from models.store import EvidenceModel

# Each has a reader of that name in `ingest.sources`.
HARNESSES = ("claude", "codex", "pi", "gemini", "opencode", "cursor")
TOKEN_KEYS = ("input", "output", "cache_read", "cache_write")


class SourceFile(EvidenceModel):
    """A transcript or database, and how far it has been read."""

    id = AutoField()
    harness = TextField()
    path = TextField()
    home = TextField()
    size = BigIntegerField()  # -1 until it has been read to its end
    mtime_ns = BigIntegerField()
    version = IntegerField()  # of the reader
    bad_lines = IntegerField()
    problems = JSONField()
    unknown = JSONField()
    error = TextField(null=True)
    failures = IntegerField()  # in a row
    retry_at = BigIntegerField(null=True)
    cursor = BlobField(null=True)


class Session(EvidenceModel):
    """Figures are the session's own: without its subagents, and without the history that it copied."""

    id = BigIntegerField(primary_key=True)  # a hash of harness and key, so it survives a re-ingest
    harness = TextField()
    source = TextField()
    native_id = TextField()  # the id that users see
    parent_id = BigIntegerField(null=True)  # that session may be missing from the store
    root_id = BigIntegerField()  # its topmost stored ancestor, else itself
    forked_from_id = BigIntegerField(null=True)
    parent = TextField(null=True)  # the native ids of those two, known even where they are not stored
    forked_from = TextField(null=True)
    started_at = BigIntegerField(null=True)
    ended_at = BigIntegerField(null=True)  # last activity
    closed = BooleanField()  # the harness recorded its end
    project = TextField(null=True)
    project_root = TextField(null=True)
    repository_id = IntegerField(null=True)
    checkout_id = IntegerField(null=True)
    cwd = TextField(null=True)
    branch = TextField(null=True)
    remote = TextField(null=True)
    model = TextField(null=True)  # the one with the most requests
    version = TextField(null=True)
    agent = TextField(null=True)
    spawned_by = TextField(null=True)
    prompts = IntegerField()
    turns = IntegerField()  # prompts and replies
    tool_calls = IntegerField()  # without child calls
    tool_errors = IntegerField()  # as the harness flagged them
    compactions = IntegerField()
    requests = IntegerField()
    subagents = IntegerField()  # at any depth
    input = BigIntegerField(null=True)
    output = BigIntegerField(null=True)
    cache_read = BigIntegerField(null=True)
    cache_write = BigIntegerField(null=True)
    estimated_tokens = BigIntegerField(null=True)
    unpriced_tokens = BigIntegerField()
    usd = DoubleField(null=True)
    total_usd = DoubleField(null=True)  # with its subagents
    revision = IntegerField()  # of the store, when this session last changed
    file_id = IntegerField(null=True)
    title = TextField(null=True)  # the harness's, else the start of the first prompt
    first_prompt = TextField(null=True)  # cut


class SessionSource(EvidenceModel):
    """What one source says of one session: an `ingest.records.Session` as JSON."""

    session_id = BigIntegerField()
    file_id = IntegerField()
    facts = TextField()

    class Meta:
        primary_key = CompositeKey("session_id", "file_id")


class Forgotten(EvidenceModel):
    """A session that must never be read again."""

    id = BigIntegerField(primary_key=True)


class Record(EvidenceModel):
    id = AutoField()
    uid = TextField()  # shown as action_id or goal_id
    session_id = BigIntegerField()
    file_id = IntegerField()
    seq = BigIntegerField()  # orders a session's records across all five tables; ties occur
    at = BigIntegerField(null=True)


class Turn(Record):
    kind = TextField()
    text = TextField()  # whole for a prompt or a reply; else cut


class Call(Record):
    tool = TextField()
    action = TextField()
    status = TextField()
    refused_by = TextField(null=True)
    exit_code = IntegerField(null=True)
    duration_ms = BigIntegerField(null=True)
    reply_bytes = BigIntegerField(null=True)
    unsandboxed = BooleanField()
    native_id = TextField(null=True)
    parent_uid = TextField(null=True)  # the script call that made this one
    request_uid = TextField(null=True)
    child_id = BigIntegerField(null=True)  # the subagent session that it started
    commit_sha = TextField(null=True)
    input_hash = TextField()  # of the tool and its whole arguments, apart from the description
    cwd = TextField(null=True)
    target = TextField(null=True)
    description = TextField(null=True)
    feedback = TextField(null=True)
    command = TextField(null=True)  # whole
    input = JSONField()  # the other arguments, long texts cut
    output = TextField(null=True)  # its two ends
    diff = TextField(null=True)  # cut


class Request(Record):
    model = TextField(null=True)
    provider = TextField(null=True)
    speed = TextField(null=True)
    purpose = TextField(null=True)
    branch = TextField(null=True)
    input = BigIntegerField(null=True)
    output = BigIntegerField(null=True)
    cache_read = BigIntegerField(null=True)
    cache_write = BigIntegerField(null=True)
    cache_write_1h = BigIntegerField()
    reasoning = BigIntegerField()
    web_searches = IntegerField()
    estimated_tokens = BigIntegerField(null=True)
    usd = DoubleField(null=True)
    saved_usd = DoubleField(null=True)  # by the cache, against the same tokens as fresh input
    unpriced_reason = TextField(null=True)


class Subtotal(EvidenceModel):
    """The sum of a session's requests that are alike, so that a report on all time need not add them up."""

    id = AutoField()
    session_id = BigIntegerField()
    model = TextField(null=True)
    branch = TextField(null=True)
    purpose = TextField(null=True)
    unpriced_reason = TextField(null=True)
    requests = IntegerField()
    input = BigIntegerField(null=True)
    output = BigIntegerField(null=True)
    cache_read = BigIntegerField(null=True)
    cache_write = BigIntegerField(null=True)
    estimated_tokens = BigIntegerField(null=True)
    usd = DoubleField(null=True)
    saved_usd = DoubleField(null=True)


class Event(Record):
    kind = TextField()
    name = TextField(null=True)
    status = TextField(null=True)
    text = TextField(null=True)
    data = JSONField()


class FileUse(Record):
    """A file that a successful call read, searched or changed; `seq` and `at` are the call's."""

    call_uid = TextField()
    path = TextField()  # absolute where a cwd was recorded
    relation = TextField()
    added = IntegerField(null=True)
    removed = IntegerField(null=True)
    size = BigIntegerField(null=True)  # of the whole file after a write, where known
    hash = TextField(null=True)


RECORDS: dict[str, type[Record]] = {
    "turn": Turn,
    "call": Call,
    "request": Request,
    "event": Event,
    "file_use": FileUse,
}


class Claim(EvidenceModel):
    """A session's copy of a record that another session owns."""

    uid = TextField()
    session_id = BigIntegerField()
    owner_id = BigIntegerField()
    kind = TextField()  # a key of RECORDS
    file_id = IntegerField()
    seq = BigIntegerField()
    at = BigIntegerField(null=True)
    child_id = BigIntegerField(null=True)  # of a call: each holder takes the subagent for its own

    class Meta:
        primary_key = CompositeKey("uid", "session_id")


class Mark(EvidenceModel):
    """How far a stage has got: the version of its rules, and the last revision that it has seen."""

    name = TextField(primary_key=True)
    version = TextField()
    revision = IntegerField()

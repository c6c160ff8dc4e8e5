"""Records made fit to store: masked, cut, and given their lasting ids. This runs in the pool."""

import ntpath
import posixpath
from hashlib import blake2b
from typing import Any, TypedDict

import msgspec
from msgspec import Struct

from ingest import records
from ingest.redact import excerpt, mask_data

EXCERPT = 1200
FAILURE_EXCERPT = 2400
READ_EXCERPT = 450  # a file that was read says nothing of how the call went
SPEECH = 4_000_000  # more than any model's context holds
BRIEF = 8000  # an agent's brief to another can hold a whole history
COMMAND = 200_000  # every later stage parses it, so it needs a bound
DIFF = 3000
ARGUMENT = 300
ARGUMENTS = 8000
LABEL = 500
# Beyond this a number is damage, and a sum of such would overflow SQLite.
LARGEST = 1 << 44

_encode = msgspec.json.Encoder().encode


class Row(Struct, gc=False, array_like=True):
    """The fields are the table's columns, in `models.evidence`."""

    uid: str
    session_id: int
    file_id: int
    seq: int
    at: int | None

    def outdates(self, old: "Row") -> bool:
        """Whether this should replace an earlier sight of the same record."""
        return True


class TurnRow(Row):
    kind: str
    text: str


class CallRow(Row):
    tool: str
    action: str
    status: str
    refused_by: str | None
    exit_code: int | None
    duration_ms: int | None
    reply_bytes: int | None
    unsandboxed: bool
    native_id: str | None
    parent_uid: str | None
    request_uid: str | None
    child_id: int | None
    commit_sha: str | None
    input_hash: str
    cwd: str | None
    target: str | None
    description: str | None
    feedback: str | None
    command: str | None
    input: str
    output: str | None
    diff: str | None

    def outdates(self, old: Any) -> bool:
        return self.status != "started" or old.status == "started"


class RequestRow(Row):
    model: str | None
    provider: str | None
    speed: str | None
    purpose: str | None
    branch: str | None
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    cache_write_1h: int
    reasoning: int
    web_searches: int
    estimated_tokens: int | None
    usd: float | None = None
    saved_usd: float | None = None
    unpriced_reason: str | None = None

    def outdates(self, old: Any) -> bool:
        return (self.output or 0) >= (old.output or 0)


class EventRow(Row):
    kind: str
    name: str | None
    status: str | None
    text: str | None
    data: str


class FileUseRow(Row):
    call_uid: str
    path: str
    relation: str
    added: int | None
    removed: int | None
    size: int | None
    hash: str | None


ROW_TYPES: dict[str, type[Row]] = {
    "turn": TurnRow,
    "call": CallRow,
    "request": RequestRow,
    "event": EventRow,
    "file_use": FileUseRow,
}


class Tables(TypedDict):
    """Rows by uid."""

    turn: dict[str, TurnRow]
    call: dict[str, CallRow]
    request: dict[str, RequestRow]
    event: dict[str, EventRow]
    file_use: dict[str, FileUseRow]


class SessionRows(Struct):
    """What one batch holds of one session."""

    id: int
    facts: records.Session
    replaces: bool
    rows: Tables


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


def record_uid(harness: str, table: str, key: str) -> str:
    return digest(f"{harness}\0{table}\0{key}".encode())


def session_id(harness: str, key: str) -> int:
    return int(record_uid(harness, "session", key), 16) >> 1


def to_rows(harness: str, batch: records.Batch) -> list[SessionRows]:
    facts = {session.key: session for session in batch.sessions}
    # A call that started and finished in this batch is here twice; only the last needs the work.
    latest: dict[str, dict[tuple[type, str], records.Record]] = {key: {} for key in (*facts, *batch.replaces)}
    for record in batch.records:
        known = latest.setdefault(record.session, {})
        old = known.get((type(record), record.key))
        if old is None or not _is_older(record, old):
            known[type(record), record.key] = record
    replaced = set(batch.replaces)
    made = []
    for key, known in latest.items():
        session = facts.get(key) or records.Session(key)
        masked = {
            name: _label(getattr(session, name)) for name in ("title", "cwd", "branch", "remote", "agent")
        }
        builder = _Builder(harness, session_id(harness, key), session.cwd)
        for record in known.values():
            builder.add(record)
        made.append(
            SessionRows(builder.id, msgspec.structs.replace(session, **masked), key in replaced, builder.rows)
        )
    return made


def _is_older(new: Any, old: Any) -> bool:
    if isinstance(new, records.Request):
        return (new.output or 0) < (old.output or 0)
    return isinstance(new, records.Call) and new.status == "started" and old.status != "started"


def _label(text: str | None, limit: int = LABEL) -> str | None:
    return text and excerpt(text, limit)


def _excerpt_size(call: records.Call) -> int:
    if call.status != "ok":
        return FAILURE_EXCERPT
    return READ_EXCERPT if call.action == "read" and not call.command else EXCERPT


def _number(value: int | None) -> int | None:
    return value if value is not None and 0 <= value < LARGEST else None


class _Builder:
    def __init__(self, harness: str, id: int, cwd: str | None) -> None:
        self.harness, self.id, self.cwd = harness, id, cwd
        self.rows: Any = {table: {} for table in ROW_TYPES}
        self._names: dict[str | None, str | None] = {}

    def add(self, record: records.Record) -> None:
        if isinstance(record, records.Call):
            self._call(record)
        elif isinstance(record, records.Request):
            self._request(record)
        elif isinstance(record, records.Turn):
            limit = {"prompt": SPEECH, "assistant": SPEECH, "brief": BRIEF}.get(record.kind, LABEL)
            text = excerpt(record.text, limit)
            self._put("turn", record, record.key, record.kind, text)
        elif isinstance(record, records.Event):
            data = _encode(mask_data(record.data, 8 * EXCERPT)).decode() if record.data else "{}"
            name, said = self._name(record.name), _label(record.text, EXCERPT)
            self._put("event", record, record.key, record.kind, name, record.status, said, data)

    def _put(self, table: str, record: records.Record, key: str, *values: Any) -> str:
        uid = record_uid(self.harness, table, key)
        self.rows[table][uid] = ROW_TYPES[table](uid, self.id, 0, record.seq, record.at, *values)
        return uid

    def _name(self, text: str | None) -> str | None:
        """A short text that recurs, masked once."""
        if text not in self._names:
            self._names[text] = _label(text)
        return self._names[text]

    def _request(self, r: records.Request) -> None:
        names = map(self._name, (r.model, r.provider, r.speed, r.purpose, r.branch))
        tokens = map(_number, (r.input, r.output, r.cache_read, r.cache_write))
        parts = (_number(part) or 0 for part in (r.cache_write_1h, r.reasoning, r.web_searches))
        self._put("request", r, r.key, *names, *tokens, *parts, _number(r.estimated_tokens))

    def _call(self, call: records.Call) -> None:
        arguments = {name: value for name, value in call.input.items() if name != "description"}
        identity = digest(_encode((call.tool, call.command, arguments)))
        if call.action == "plan" and call.status == "ok":
            arguments = {}  # its event holds the plan
        elif call.command:
            arguments = {name: value for name, value in arguments.items() if value != call.command}
        stored = _encode(mask_data(arguments, ARGUMENT)).decode() if arguments else "{}"
        if len(stored) > ARGUMENTS:
            stored = _encode({"arguments": excerpt(stored, ARGUMENTS // 2)}).decode()
        output = call.output
        uid = self._put(
            "call",
            call,
            call.key,
            self._name(call.tool),
            call.action,
            call.status,
            call.refused_by,
            call.exit_code if abs(call.exit_code or 0) < LARGEST else None,
            _number(call.duration_ms),
            None if output is None else len(output if output.isascii() else output.encode()),
            call.unsandboxed,
            call.native_id,
            call.parent and record_uid(self.harness, "call", call.parent),
            call.request and record_uid(self.harness, "request", call.request),
            session_id(self.harness, call.child) if call.child else None,
            call.commit,
            identity,
            self._name(call.cwd),
            self._name(call.target),
            _label(call.description),
            _label(call.feedback, 4 * EXCERPT),
            call.command and excerpt(call.command, COMMAND),
            stored,
            _label(output, _excerpt_size(call)),
            _label(call.diff, DIFF),
        )
        if call.status in ("ok", "unrecorded"):
            for number, use in enumerate(call.files):
                content = None if use.content is None else use.content.encode()
                whole = (None, None) if content is None else (len(content), digest(content))
                path = self._name(absolute(use.path, call.cwd or self.cwd))
                lines = _number(use.added), _number(use.removed)
                self._put("file_use", call, f"{call.key}\0{number}", uid, path, use.relation, *lines, *whole)


def absolute(path: str, cwd: str | None) -> str:
    """By the rules of the machine that recorded it, which need not be this one."""
    rules = ntpath if ":" in (path[1:2], (cwd or "")[1:2]) and not path.startswith("/") else posixpath
    joined: str = rules.normpath(rules.join(cwd or "", path))
    return joined

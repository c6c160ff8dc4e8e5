"""Records made fit to store: masked, cut, and given their lasting ids. This runs in the pool."""

import ntpath
import posixpath
from collections import defaultdict
from functools import lru_cache
from hashlib import blake2b
from typing import Any, TypedDict

import msgspec
from msgspec import Struct

from ingest import records
from ingest.redact import excerpt, mask_data, may_hold_secret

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

_TURNS = {"prompt": SPEECH, "assistant": SPEECH, "brief": BRIEF}
_HASH = blake2b(digest_size=8)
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
    made = _HASH.copy()  # quicker than setting one up
    made.update(data)
    return made.hexdigest()


def record_uid(harness: str, table: str, key: str) -> str:
    return digest(f"{harness}\0{table}\0{key}".encode())


def session_id(harness: str, key: str) -> int:
    return int(record_uid(harness, "session", key), 16) >> 1


def to_rows(harness: str, batch: records.Batch) -> list[SessionRows]:
    facts = {session.key: session for session in batch.sessions}
    # A call that started and finished in this batch is here twice; only the last needs the work.
    latest: dict[str, dict[tuple[type, str], records.Record]] = defaultdict(dict)
    latest.update((key, {}) for key in (*facts, *batch.replaces))
    for record in batch.records:
        known, identity = latest[record.session], (type(record), record.key)
        old = known.setdefault(identity, record)
        if old is not record and not _is_older(record, old):
            known[identity] = record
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


class _Names(dict[str | None, str | None]):
    """Short texts that recur, each masked once."""

    def __missing__(self, text: str | None) -> str | None:
        masked = self[text] = _label(text)
        return masked


class _Builder:
    def __init__(self, harness: str, id: int, cwd: str | None) -> None:
        self.harness, self.id, self.cwd = harness, id, cwd
        self.rows: Tables = {"turn": {}, "call": {}, "request": {}, "event": {}, "file_use": {}}
        self._names = _Names()

    def add(self, record: records.Record) -> None:
        if isinstance(record, records.Call):
            self._call(record)
        elif isinstance(record, records.Request):
            self._request(record)
        elif isinstance(record, records.Turn):
            self._turn(record)
        elif isinstance(record, records.Event):
            self._event(record)

    def _turn(self, turn: records.Turn) -> None:
        uid = record_uid(self.harness, "turn", turn.key)
        text = excerpt(turn.text, _TURNS.get(turn.kind, LABEL))
        self.rows["turn"][uid] = TurnRow(uid, self.id, 0, turn.seq, turn.at, turn.kind, text)

    def _event(self, e: records.Event) -> None:
        uid = record_uid(self.harness, "event", e.key)
        data = _masked_json(e.data, 8 * EXCERPT)
        name, said = self._names[e.name], _label(e.text, EXCERPT)
        self.rows["event"][uid] = EventRow(uid, self.id, 0, e.seq, e.at, e.kind, name, e.status, said, data)

    def _request(self, r: records.Request) -> None:
        uid, names = record_uid(self.harness, "request", r.key), self._names
        self.rows["request"][uid] = RequestRow(
            uid, self.id, 0, r.seq, r.at,
            names[r.model], names[r.provider], names[r.speed], names[r.purpose], names[r.branch],
            _number(r.input), _number(r.output), _number(r.cache_read), _number(r.cache_write),
            _number(r.cache_write_1h) or 0, _number(r.reasoning) or 0, _number(r.web_searches) or 0,
            _number(r.estimated_tokens),
        )  # fmt: skip

    def _call(self, call: records.Call) -> None:
        uid, names, output = record_uid(self.harness, "call", call.key), self._names, call.output
        identity, arguments = _arguments(call)
        self.rows["call"][uid] = CallRow(
            uid,
            self.id,
            0,
            call.seq,
            call.at,
            names[call.tool] or "",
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
            names[call.cwd],
            names[call.target],
            _label(call.description),
            _label(call.feedback, 4 * EXCERPT),
            _label(call.command, COMMAND),
            arguments,
            _label(output, _excerpt_size(call)),
            _label(call.diff, DIFF),
        )
        if call.status in ("ok", "unrecorded"):
            for number, use in enumerate(call.files):
                self._file_use(call, uid, number, use)

    def _file_use(self, call: records.Call, call_uid: str, number: int, use: records.FileUse) -> None:
        uid = record_uid(self.harness, "file_use", f"{call.key}\0{number}")
        content = None if use.content is None else use.content.encode()
        whole = (None, None) if content is None else (len(content), digest(content))
        path = self._names[absolute(use.path, call.cwd or self.cwd)] or ""
        lines = _number(use.added), _number(use.removed)
        self.rows["file_use"][uid] = FileUseRow(
            uid, self.id, 0, call.seq, call.at, call_uid, path, use.relation, *lines, *whole
        )


def _arguments(call: records.Call) -> tuple[str, str]:
    """A digest by which an equal call is known, and the arguments that no other column holds."""
    arguments = call.input.copy()
    arguments.pop("description", None)
    identity = digest(_encode((call.tool, call.command, arguments)))
    if call.action == "plan" and call.status == "ok":
        arguments = {}  # its event holds the plan
    elif call.command:
        arguments = {name: value for name, value in arguments.items() if value != call.command}
    stored = _masked_json(arguments, ARGUMENT)
    if len(stored) > ARGUMENTS:
        stored = _encode({"arguments": excerpt(stored, ARGUMENTS // 2)}).decode()
    return identity, stored


def _masked_json(data: dict[str, Any], limit: int) -> str:
    """With each string cut to the limit."""
    whole = _encode(data)
    if len(whole) <= limit and not may_hold_secret(text := whole.decode()):
        return text
    return _encode(mask_data(data, limit)).decode()


@lru_cache(maxsize=256)
def absolute(path: str, cwd: str | None) -> str:
    """By the rules of the machine that recorded it, which need not be this one."""
    rules = ntpath if ":" in (path[1:2], (cwd or "")[1:2]) and not path.startswith("/") else posixpath
    joined: str = rules.normpath(rules.join(cwd or "", path))
    return joined

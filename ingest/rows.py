"""Records made fit to store: masked, cut, and given their lasting ids. This runs in the pool."""

import ntpath
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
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
    turn: list[TurnRow]
    call: list[CallRow]
    request: list[RequestRow]
    event: list[EventRow]
    file_use: list[FileUseRow]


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
    return _uid_maker(harness, table)(key)


@cache
def _uid_maker(harness: str, table: str) -> Callable[[str], str]:
    begun = blake2b(f"{harness}\0{table}\0".encode(), digest_size=8)

    def uid(key: str) -> str:
        made = begun.copy()
        made.update(key.encode())
        return made.hexdigest()

    return uid


def session_id(harness: str, key: str) -> int:
    return int(record_uid(harness, "session", key), 16) >> 1


def to_rows(harness: str, batch: records.Batch) -> list[SessionRows]:
    facts = {session.key: session for session in batch.sessions}
    # A call that started and finished in this batch is here twice; only the last needs the work.
    latest: dict[str, dict[type, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    latest.update((key, defaultdict(dict)) for key in (*facts, *batch.replaces))
    for record in batch.records:
        known = latest[record.session][type(record)]
        if record.key not in known or not _is_older(record, known[record.key]):
            known[record.key] = record
    replaced = set(batch.replaces)
    made = []
    for key, by_type in latest.items():
        session = facts.get(key) or records.Session(key)
        masked = {
            name: _label(getattr(session, name)) for name in ("title", "cwd", "branch", "remote", "agent")
        }
        id = session_id(harness, key)
        builder, calls = _Builder(harness, id, session.cwd), by_type[records.Call].values()
        rows: Tables = {
            "turn": builder.turns(by_type[records.Turn].values()),
            "call": builder.calls(calls),
            "request": builder.requests(by_type[records.Request].values()),
            "event": builder.events(by_type[records.Event].values()),
            "file_use": list(builder.file_uses(calls)),
        }
        made.append(SessionRows(id, msgspec.structs.replace(session, **masked), key in replaced, rows))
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
        self._names = _Names()

    def turns(self, turns: Iterable[records.Turn]) -> list[TurnRow]:
        uid = _uid_maker(self.harness, "turn")
        return [
            TurnRow(uid(t.key), self.id, 0, t.seq, t.at, t.kind, excerpt(t.text, _TURNS.get(t.kind, LABEL)))
            for t in turns
        ]

    def events(self, events: Iterable[records.Event]) -> list[EventRow]:
        uid, names = _uid_maker(self.harness, "event"), self._names
        return [
            EventRow(
                uid(e.key), self.id, 0, e.seq, e.at, e.kind, names[e.name], e.status,
                _label(e.text, EXCERPT), _masked_json(e.data, 8 * EXCERPT),
            )
            for e in events
        ]  # fmt: skip

    def requests(self, requests: Iterable[records.Request]) -> list[RequestRow]:
        uid, names = _uid_maker(self.harness, "request"), self._names
        return [
            RequestRow(
                uid(r.key), self.id, 0, r.seq, r.at,
                names[r.model], names[r.provider], names[r.speed], names[r.purpose], names[r.branch],
                _number(r.input), _number(r.output), _number(r.cache_read), _number(r.cache_write),
                _number(r.cache_write_1h) or 0, _number(r.reasoning) or 0, _number(r.web_searches) or 0,
                _number(r.estimated_tokens),
            )
            for r in requests
        ]  # fmt: skip

    def calls(self, calls: Iterable[records.Call]) -> list[CallRow]:
        uid, request_uid = _uid_maker(self.harness, "call"), _uid_maker(self.harness, "request")
        names, rows = self._names, []
        for call in calls:
            identity, arguments = _arguments(call)
            output = call.output
            row = CallRow(
                uid(call.key),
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
                call.parent and uid(call.parent),
                call.request and request_uid(call.request),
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
            rows.append(row)
        return rows

    def file_uses(self, calls: Iterable[records.Call]) -> Iterator[FileUseRow]:
        uid, call_uid = _uid_maker(self.harness, "file_use"), _uid_maker(self.harness, "call")
        for call in (call for call in calls if call.files and call.status in ("ok", "unrecorded")):
            for number, use in enumerate(call.files):
                content = None if use.content is None else use.content.encode()
                whole = (None, None) if content is None else (len(content), digest(content))
                path = self._names[absolute(use.path, call.cwd or self.cwd)] or ""
                yield FileUseRow(
                    uid(f"{call.key}\0{number}"), self.id, 0, call.seq, call.at, call_uid(call.key),
                    path, use.relation, _number(use.added), _number(use.removed), *whole,
                )  # fmt: skip


def _arguments(call: records.Call) -> tuple[str, str]:
    """A digest by which an equal call is known, and the arguments that no other column holds."""
    arguments = call.input.copy()
    arguments.pop("description", None)
    identity = digest(_encode((call.tool, call.command, arguments)))
    if call.action == "plan" and call.status == "ok":
        arguments = {}  # its event holds the plan
    elif call.command:
        arguments = {name: value for name, value in arguments.items() if value != call.command}
    stored = _masked_json(arguments, ARGUMENT) if arguments else "{}"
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

"""What a reader hands over: records that no longer show which harness wrote them.

Times are milliseconds since the epoch, and None when the harness recorded none. Text is given
whole and unmasked; `ingest.rows` masks and cuts it.

A `key` is a record's identity within its harness and kind. It comes from the source, never from
read order, and is equal in two sessions exactly when one copied the record from the other: the
writer then keeps it in the session that was born first. Records are always whole, and a key given
again replaces the earlier record.
"""

from typing import Any, Literal

from msgspec import Struct, field

# prompt: typed by a person. brief: a task that an agent wrote (for a subagent, or a plan handed
# to a new session). context: injected under the user role. control: a built-in command or notice.
TurnKind = Literal["prompt", "assistant", "brief", "context", "control"]

# What a tool does, whatever its harness calls it. script: code that makes child calls.
# poll: waits for, or types into, something already running.
Action = Literal[
    "shell", "read", "edit", "write", "search", "web", "mcp",
    "subagent", "plan", "skill", "script", "poll", "other",
]  # fmt: skip

# cancelled: dropped because a sibling call failed. unrecorded: the store keeps no results.
Status = Literal["started", "ok", "error", "blocked", "cancelled", "unrecorded"]

EventKind = Literal["compaction", "plan", "skill", "hook", "limit", "interrupt", "api_error", "end"]


class Session(Struct, omit_defaults=True):
    """What one source knows of a session. Sources are merged, so a sidecar may give only a title."""

    key: str
    id: str | None = None  # the harness's own id, where that is not the key
    parent: str | None = None  # key of the session that spawned this subagent
    forked_from: str | None = None  # key; the writer also infers it from copied records
    born: int | None = None  # when it was made, as late as can be shown: after all that it copied
    cwd: str | None = None
    branch: str | None = None
    remote: str | None = None
    title: str | None = None  # only one that the harness recorded
    agent: str | None = None  # a subagent's type
    spawned_by: str | None = None  # `native_id` of the parent's call
    version: str | None = None  # of the harness
    source: str | None = None  # where it differs from the harness's name
    fallback: bool = False  # a poorer copy: its records count only while no other source gives any


class Record(Struct, kw_only=True, omit_defaults=True, gc=False):
    session: str
    key: str
    seq: int  # place in the session; one count runs through all kinds of record
    at: int | None = None


class Turn(Record, kw_only=True):
    kind: TurnKind
    text: str


class FileUse(Struct, omit_defaults=True, gc=False):
    path: str  # as recorded; a relative one is joined to the call's cwd
    relation: Literal["read", "searched", "edited", "deleted"]
    added: int | None = None
    removed: int | None = None
    content: str | None = None  # the whole file after a write, where known; kept as size and hash


class Call(Record, kw_only=True):
    tool: str  # the harness's name for it; `mcp__server__tool` for MCP
    action: Action = "other"
    native_id: str | None = None
    parent: str | None = None  # key of the script call that made this one
    request: str | None = None  # key of the request that asked for it
    input: dict[str, Any] = {}
    command: str | None = None  # a shell command line, as the model wrote it
    target: str | None = None  # the path, pattern, URL, skill or subagent type that it names
    description: str | None = None  # the model's own words for the call's purpose
    cwd: str | None = None
    unsandboxed: bool = False  # it asked to run outside the sandbox
    status: Status = "started"
    refused_by: Literal["rule", "user"] | None = None
    feedback: str | None = None  # what the person typed when declining it
    exit_code: int | None = None
    duration_ms: int | None = None
    output: str | None = None  # what the model received
    diff: str | None = None  # unified
    commit: str | None = None  # a sha that the harness itself recorded for this call
    child: str | None = None  # key of the subagent session that it started
    files: list[FileUse] = []  # kept only when the call succeeded


class Request(Record, kw_only=True):
    """One API reply. The four buckets are disjoint, and all None when the harness kept no counts."""

    model: str | None = None
    provider: str | None = None
    input: int | None = None
    output: int | None = None  # reasoning included
    cache_read: int | None = None
    cache_write: int | None = None
    cache_write_1h: int = 0  # part of cache_write
    reasoning: int = 0  # part of output
    web_searches: int = 0
    speed: str | None = None  # a recorded tier other than the standard one: fast, priority, flex
    estimated_tokens: int | None = None  # text bytes / 4, only where there are no counts
    purpose: str | None = None  # outside the main loop: compaction, advisor, subagent, title
    branch: str | None = None


class Event(Record, kw_only=True):
    """Something that is neither speech nor a call.

    compaction  name: the trigger; data: tokens_before
    plan        the whole list at that moment; data: items [{text, status}], where status is
                pending, in_progress or completed; or text, for a plan in prose
    skill       name: the skill; status: called (by the model), typed (by a person), read (its file)
    hook        name: the command, if recorded; status: ok, blocked, error, timeout, context;
                text: its message; data: event, duration_ms, call (a native id)
    limit       name: the window; data: used_percent, window_minutes, resets_at, plan
    interrupt, api_error (text), end (the harness recorded the session's end)
    """

    kind: EventKind
    name: str | None = None
    status: str | None = None
    text: str | None = None
    data: dict[str, Any] = {}


class Batch(Struct):
    """One bounded piece of a source. It is committed together with its cursor."""

    sessions: list[Session] = []  # all that this source knows of each, so far
    records: list[Record] = []
    replaces: list[str] = []  # sessions given again from their start: drop what this source gave
    rewritten: bool = False  # a file of lines began again with other content: its other sessions go too
    cursor: bytes | None = None  # msgpack, in which any bytes are JSON; handed back to the next `read`
    more: bool = False  # call `read` again now
    bytes_read: int = 0
    bad_lines: int = 0
    problems: list[str] = []  # the first few bad lines, each with its place and cause
    unknown: dict[str, int] = field(default_factory=dict)  # record types never seen before

    def skip(self, problem: str) -> None:
        """Count one bad line or row."""
        self.bad_lines += 1
        if len(self.problems) < 3:
            self.problems.append(problem)

    def count_unknown(self, kind: str) -> None:
        self.unknown[kind] = self.unknown.get(kind, 0) + 1

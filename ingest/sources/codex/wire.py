"""The fields of a rollout line that ax uses, across all generations of the format."""

from functools import cache
from typing import Annotated, Any, TypeVar, cast, get_args

import msgspec
from msgspec import Meta, Struct

from ingest.sources.jsonl import BadLine, decode

T = TypeVar("T", bound=Struct)
Count = Annotated[int, Meta(ge=0, le=10**13)]


class Usage(Struct, frozen=True, gc=False):
    input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_output_tokens: Count | None = None

    def counts(self) -> tuple[int, ...]:
        return tuple([count or 0 for count in msgspec.structs.astuple(self)])


class Counters(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Window(Struct, gc=False):
    used_percent: float | None = None
    window_minutes: Count | None = None
    resets_at: Count | None = None
    resets_in_seconds: Count | None = None


class Limits(Struct, gc=False):
    limit_id: str | None = None
    plan_type: str | None = None
    primary: Window | None = None
    secondary: Window | None = None


class Duration(Struct, gc=False):
    secs: Count = 0
    nanos: Count = 0


class Provenance(Struct, gc=False):
    content_item_kinds: list[str] | None = None


class Base(Struct, gc=False):
    end_ordinal_exclusive: Count = 0


class Payload(Struct, gc=False):
    """One shape serves records, events and items: a field means the same wherever it appears."""

    type: str | None = None
    id: str | None = None
    turn_id: str | None = None
    thread_id: str | None = None
    started_at: Count | None = None
    item: "Payload | None" = None
    # The header and settings.
    timestamp: str | None = None
    session_id: str | None = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    history_mode: str | None = None
    history_base: Base | None = None
    subagent_history_start_ordinal: Count | None = None
    source: Any = None
    git: Any = None
    cwd: str | None = None
    cli_version: str | None = None
    model: str | None = None
    model_provider: str | None = None
    model_provider_id: str | None = None
    service_tier: str | msgspec.UnsetType | None = msgspec.UNSET
    thread_settings: "Payload | None" = None
    thread_name: str | None = None
    # Usage.
    response_id: str | None = None
    compaction_response_id: str | None = None
    usage: Usage | None = None
    info: Counters | None = None
    rate_limits: Limits | None = None
    # Speech.
    role: str | None = None
    author: str | None = None
    content: Any = None
    message: str | None = None
    text: str | None = None
    reason: str | None = None
    error: Any = None
    origin: Provenance | None = msgspec.field(name="internal_chat_message_metadata_passthrough", default=None)
    # Calls and their outcomes.
    call_id: str | None = None
    event_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Any = None
    input: str | None = None
    action: Any = None
    query: str | None = None
    output: Any = None
    command: Any = None
    parsed_cmd: Any = None
    status: str | None = None
    success: bool | None = None
    exit_code: Annotated[int, Meta(ge=-(2**32), le=2**32)] | None = None
    aggregated_output: str | None = None
    stdout: str | None = None
    stderr: str | None = None
    duration: Duration | None = None
    changes: Any = None
    server: str | None = None
    tool: str | None = None
    invocation: "Payload | None" = None
    result: Any = None
    kind: str | None = None
    agent_thread_id: str | None = None


class Line(Struct, gc=False):
    type: str | None = None
    timestamp: str | float | None = None
    ordinal: Count | None = None
    payload: Payload | None = None
    record_type: str | None = None


class FlawedLine(Line):
    """One with a token count that could not be read."""

    flaw: str = ""


_LINE = msgspec.json.Decoder(Line)
_PAYLOAD = msgspec.json.Decoder(Payload)
_ANY = msgspec.json.Decoder()

_RAW_ITEMS = {
    "message", "reasoning", "function_call", "function_call_output", "local_shell_call",
    "custom_tool_call", "custom_tool_call_output", "web_search_call",
}  # fmt: skip


def read_line(raw: bytes) -> Line:
    """A line of any generation. The oldest have no envelope, and are given one."""
    line = _read(_LINE, Line, raw)
    if line.payload is None:
        if line.type in _RAW_ITEMS:
            line.type, line.payload = "response_item", _read(_PAYLOAD, Payload, raw)
        elif line.type is None and line.record_type is None:
            line.type, line.payload = "session_meta", _read(_PAYLOAD, Payload, raw)
            if not (line.payload.id and line.payload.timestamp):
                raise BadLine("the record has no type")
    return line


def _read(decoder: msgspec.json.Decoder[T], shape: type[T], raw: bytes) -> T:
    try:
        return decode(decoder, raw)
    except msgspec.ValidationError:
        value = decode(_ANY, raw)
    if not isinstance(value, dict):
        raise BadLine("the line is not a JSON object")
    flaws: list[str] = []
    found = _sound_fields(shape, value, flaws)
    if flaws and isinstance(found, Line):
        return cast(T, FlawedLine(**msgspec.structs.asdict(found), flaw=flaws[0]))
    return found


def _sound_fields(shape: type[T], value: dict[str, Any], flaws: list[str]) -> T:
    """Leaves out each field of an unexpected type, so that it does not cost the rest of its line."""
    fields = {}
    for field in _fields(shape):
        if field.encode_name not in value:
            continue
        given = value[field.encode_name]
        try:
            fields[field.name] = msgspec.convert(given, field.type, strict=False)
        except msgspec.ValidationError:
            inner = next(iter(get_args(field.type)), None)
            if isinstance(given, dict) and isinstance(inner, type) and issubclass(inner, Struct):
                fields[field.name] = _sound_fields(inner, given, flaws)
            elif Usage in (shape, inner):
                flaws.append(f"{field.name} is {str(given)[:40]!r}, not a token count")
    return shape(**fields)


@cache
def _fields(shape: type[Struct]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(shape)


def json_object(text: object) -> dict[str, Any] | None:
    """An object, or the one that a string holds as JSON."""
    if isinstance(text, str) and text.startswith("{"):
        try:
            text = decode(_ANY, text)
        except (ValueError, msgspec.DecodeError):
            return None
    return text if isinstance(text, dict) else None


def string(value: object, *path: str) -> str | None:
    """The text at a path through nested objects, if there is any."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) and value else None


def texts(content: object) -> list[str]:
    """The text parts of a message or an output."""
    if isinstance(content, dict):
        content = content.get("content")
    if isinstance(content, list):
        return [text for part in content if (text := string(part, "text"))]
    return [content] if isinstance(content, str) else []

"""The fields of a transcript line that ax uses. Whatever is not named here is never decoded."""

import re
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta as Limits
from msgspec import Raw, Struct

from ingest.sources.jsonl import BadLine, decode

T = TypeVar("T")
Count = Annotated[int, Limits(ge=0, le=10**12)] | None
MAX_ODD_FIELDS = 20


class Api(Struct, gc=False):
    """Written by the API, in snake_case."""


class Own(Struct, gc=False, rename="camel"):
    """Written by Claude Code, in camelCase."""


class CacheWrites(Api):
    ephemeral_5m_input_tokens: Count = None
    ephemeral_1h_input_tokens: Count = None


class OutputDetails(Api):
    thinking_tokens: Count = None


class ServerTools(Api):
    web_search_requests: Count = None


class Usage(Api):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    cache_creation: CacheWrites | None = None
    output_tokens_details: OutputDetails | None = None
    server_tool_use: ServerTools | None = None
    speed: str | None = None
    service_tier: str | None = None
    iterations: "list[Usage] | None" = None
    type: str | None = None  # of an iteration
    model: str | None = None  # of an iteration


class Part(Api):
    type: str | None = None
    text: str | None = None


class Block(Part):
    id: str | None = None
    name: str | None = None
    input: dict[str, Any] | None = None
    tool_use_id: str | None = None
    is_error: bool | None = None
    content: str | list[Part] | Part | None = None


class Message(Api):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    usage: Usage | None = None


class Exchange(Own):
    model: str | None = None
    request_id: str | None = None
    usage: Usage | None = None


class Attachment(Own):
    """Its many types give one name different meanings, so most fields may hold anything."""

    type: str | None = None
    content: Raw = Raw()
    prompt: Any = None
    command_mode: Any = None
    origin: Any = None
    is_meta: Any = None
    source_uuid: str | None = msgspec.field(default=None, name="source_uuid")
    hook_event: str | None = None
    tool_use_id: str | None = msgspec.field(default=None, name="toolUseID")
    command: Any = None
    blocking_error: Any = None
    message: Any = None
    stdout: Any = None
    stderr: Any = None
    exit_code: Any = None
    duration_ms: Any = None
    timed_out: Any = None
    source: Any = None
    sent: Exchange | None = None
    came: Exchange | None = None


class Progress(Own):
    type: str | None = None
    agent_id: str | None = None
    message: "Line | str | None" = None
    hook_event: str | None = None
    command: Any = None


class Mark(Own):
    """Any of the small objects on a line: `origin`, `forkedFrom`, `permissionDecision`."""

    kind: str | None = None
    session_id: str | None = None
    source: str | None = None


class Compaction(Own):
    trigger: str | None = None
    pre_tokens: Count = None


class HookInfo(Own):
    command: str | None = None
    duration_ms: Any = None


class Line(Own):
    type: str | None = None
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: str | float | None = None
    session_id: str | None = None
    request_session_id: str | None = None
    forked_from: Mark | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    message: Message | None = None
    request_id: str | None = None
    attribution_agent: str | None = None
    is_api_error_message: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    origin: Mark | None = None
    plan_content: str | None = None
    tool_use_result: Raw = Raw()
    tool_denial_kind: str | None = None
    permission_decision: Mark | None = None
    attachment: Attachment | None = None
    data: Progress | None = None
    tool_use_id: str | None = msgspec.field(default=None, name="toolUseID")
    parent_tool_use_id: str | None = msgspec.field(default=None, name="parentToolUseID")
    content: Any = None
    error: Any = None
    compact_metadata: Compaction | None = None
    hook_infos: list[HookInfo] | None = None
    hook_errors: list[str] | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    summary: Any = None
    leaf_uuid: str | None = None


class Meta(Own):
    agent_type: str | None = None
    description: str | None = None
    tool_use_id: str | None = None


LINE = msgspec.json.Decoder(Line, strict=False)
ANYTHING = msgspec.json.Decoder()
_PATH_STEP = re.compile(r"\.(\w+)|\[(\d+)\]")


def tolerant(decoder: msgspec.json.Decoder[T], raw: bytes | Raw) -> tuple[T, str | None]:
    """Decode, leaving out each field of the wrong type. Also returns what was wrong with the first."""
    flaw, tree = None, None
    for _ in range(MAX_ODD_FIELDS):
        try:
            return decode(decoder, raw), flaw
        except msgspec.ValidationError as error:
            flaw = flaw or str(error)
            steps = [name or int(n) for name, n in _PATH_STEP.findall(str(error).partition(" - at `$")[2])]
        if not steps:
            break
        holder = tree = tree or decode(ANYTHING, raw)
        try:
            for step in steps[:-1]:
                holder = holder[step]
            del holder[steps[-1]]
        except (LookupError, TypeError):
            break  # the field was given twice
        raw = msgspec.json.encode(tree)
    raise BadLine(flaw)


def text_of(value: object) -> str | None:
    """A value that ought to be text."""
    return value if isinstance(value, str) and value else None

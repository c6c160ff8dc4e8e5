"""Token counts of one reply."""

from ingest.records import Request
from ingest.sources.claude.lines import Usage

# Iterations that the reply's own counts leave out.
EXTRA_PURPOSES = {"advisor_message": "advisor", "compaction": "compaction"}


def with_usage(request: Request, usage: Usage) -> Request:
    request.input = usage.input_tokens or 0
    request.output = usage.output_tokens or 0
    request.cache_read = usage.cache_read_input_tokens or 0
    request.cache_write = usage.cache_creation_input_tokens or 0
    if split := usage.cache_creation:
        hour = split.ephemeral_1h_input_tokens or 0
        if usage.cache_creation_input_tokens is None:
            request.cache_write = hour + (split.ephemeral_5m_input_tokens or 0)
        request.cache_write_1h = min(hour, request.cache_write)
    if usage.output_tokens_details:
        request.reasoning = min(usage.output_tokens_details.thinking_tokens or 0, request.output)
    if usage.server_tool_use:
        request.web_searches = usage.server_tool_use.web_search_requests or 0
    for tier in usage.service_tier, usage.speed:
        if tier and tier != "standard":
            request.speed = tier
    return request


def extra_requests(main: Request, iterations: list[Usage]) -> list[Request]:
    """The calls that the server made on the side while it wrote a reply."""
    return [
        with_usage(
            Request(
                session=main.session,
                key=f"{main.key}:{number}",
                seq=main.seq,
                at=main.at,
                model=usage.model or main.model,
                purpose=EXTRA_PURPOSES[usage.type],
                branch=main.branch,
            ),
            usage,
        )
        for number, usage in enumerate(iterations)
        if usage.type in EXTRA_PURPOSES
    ]

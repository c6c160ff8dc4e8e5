"""The bubbles of an editor chat. Each piece of text, reasoning or tool call has its own."""

from collections.abc import Iterable

import msgspec

from ingest.records import Call, Session
from ingest.sources import common_tools as tools
from ingest.sources.cursor.chat import Memory, add_todos
from ingest.sources.loose import Json, Log, Usage, embedded, first, integer, obj, size, string

USER, ASSISTANT = 1, 2


def add_bubbles(log: Log, session: Session, bubbles: Iterable[Json], model: str | None) -> None:
    """`model` is the chat's latest choice, which serves until a bubble names one."""
    memory = Memory(model=model)
    log.at = session.born
    reply: str | None = None  # key of the current turn's first answer
    counted = False

    def end_turn() -> None:
        # Counts stand on one bubble of a turn, if on any: only a turn without them is estimated.
        if reply and not counted:
            log.request(reply, Usage(), memory.unbilled, model=memory.model)
        memory.unbilled = 0

    for number, bubble in enumerate(bubbles):
        kind, text = bubble.get("type"), string(bubble.get("text"))
        if kind == USER:
            end_turn()
            reply, counted = None, False
        elif kind != ASSISTANT:
            log.batch.count_unknown(f"bubble/{str(kind)[:20]}")
            continue
        bubble_id = first(bubble, "bubbleId") or number
        log.place = f"bubble {bubble_id}"
        at = log.time(bubble.get("createdAt") or _timing(bubble))
        # A bubble with the same id and time in another chat is a copy.
        key, log.at = f"{bubble_id}:{at or session.key}", at or log.at
        memory.model = first(obj(bubble.get("modelInfo")), "modelName") or memory.model
        memory.unbilled += size(text, string(obj(bubble.get("thinking")).get("text")))
        if kind == USER:
            log.turn(key, "brief" if session.parent or session.agent else "prompt", text)
            continue
        reply = reply or key
        usage = Usage(*log.counts(obj(bubble.get("tokenCount")), "inputTokens", "outputTokens"))
        counted |= log.request(key, usage, model=memory.model) is not None
        log.turn(key, "assistant", text)
        if first(tool := obj(bubble.get("toolFormerData")), "name"):
            call = _call(log, key, tool, memory)
            memory.unbilled += size(call.output, str(call.input))
    end_turn()


def _timing(bubble: Json) -> float | None:
    """Some versions count these from the editor's start, which is no date."""
    timing = obj(bubble.get("timingInfo"))
    times = (timing.get(name) for name in ("clientStartTime", "clientRpcSendTime", "clientEndTime"))
    return next((time for time in times if isinstance(time, int | float) and time > 1e12), None)


def _call(log: Log, key: str, tool: Json, memory: Memory) -> Call:
    arguments = embedded(tool.get("params")) | embedded(tool.get("rawArgs"))
    call = tools.start(log, key, string(tool.get("name")), arguments, first(tool, "toolCallId"))
    result, status = embedded(tool.get("result")), tool.get("status")
    error = first(embedded(tool.get("error")), "modelVisibleErrorMessage", "clientVisibleErrorMessage")
    call.output = error or first(result, "output", "contents") or first(tool, "error")
    if call.action == "shell":
        call.exit_code = integer(result.get("exitCodeV2", result.get("exitCode")))
    elif result and not call.output:
        call.output = msgspec.json.encode(result).decode()
    if call.action == "subagent":
        call.child = first(result, "agentId")
    if result.get("rejected") is True or status == "rejected":
        call.status, call.refused_by = "blocked", "user"
    elif status == "cancelled":
        call.status = "cancelled"
    elif status == "error" or call.exit_code:
        call.status = "error"
    elif status == "completed":
        tools.succeed(log, call)
        if call.action == "plan":
            add_todos(log, call, memory)
    return call

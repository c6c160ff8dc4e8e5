"""The messages of an OpenCode session, whichever store they came from."""

import hashlib
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from ingest.records import Call, Session
from ingest.sources import common_tools as tools
from ingest.sources.loose import Json, Log, Usage, first, integer, obj, objects, size, string

_PARTS = {
    "text", "reasoning", "tool", "step-start", "step-finish", "patch", "snapshot", "compaction",
    "subtask", "file", "agent", "retry",
}  # fmt: skip


class Message(NamedTuple):
    id: str
    at: int | None
    data: Json
    parts: list[Json]


def add_session(
    log: Log, session: Session, messages: list[Message], leave: Container[str] = (), family: str | None = None
) -> None:
    """Add a session, without the messages whose ids are in `leave`. A subagent's fork is of its `family`.

    Nothing that was read before is taken back: undo deletes rows, but they were paid for.
    """
    before, family = len(log.batch.records), family or _family(session, messages)
    began = next((message.at for message in messages if message.at), 0)
    repeats: Counter[str] = Counter()
    by_person = False
    for message in messages:
        role = string(message.data.get("role"))
        key = f"{family}:{role}:{message.at or message.id}"
        repeats[key] += 1
        key += f":{repeats[key]}"
        # Places follow the clock, so what is said after an undo still comes after what was undone.
        log.seq = max(log.seq, ((message.at or 0) - began) // 1000)
        log.at, log.place = message.at, f"message {message.id}"
        if message.id in leave:
            continue
        log.check_types(message.parts, _PARTS)
        if role == "user":
            _user(log, key, message, session)
            by_person = not _said(message)
        elif role == "assistant":
            _reply(log, key, message, by_person)
        else:
            log.batch.count_unknown(f"message/{role}")
        if session.parent:
            session.agent = session.agent or first(message.data, "agent", "mode")
    if len(log.batch.records) > before:
        if session.title and session.title.startswith(("New session - 20", "Child session - 20")):
            session.title = None
        log.batch.sessions.append(session)


def _family(session: Session, messages: list[Message]) -> str:
    """What a session shares with its forks, whose copies have new ids but the same times and text."""
    if session.parent or not messages:
        return session.key  # subagents may start in the same millisecond, with the same brief
    opening = messages[0]
    words = "".join(_said(opening)[:1]) if opening.data.get("role") == "user" else ""
    return hashlib.blake2b(f"{opening.at}:{words}".encode(), digest_size=6).hexdigest()


def _said(message: Message) -> list[str]:
    return [
        text
        for part in message.parts
        if part.get("type") == "text" and not part.get("synthetic") and not part.get("ignored")
        if (text := string(part.get("text")))
    ]


def _user(log: Log, key: str, message: Message, session: Session) -> None:
    text = "\n".join(_said(message))
    for part in message.parts:
        if part.get("type") == "compaction":
            log.event(key, "compaction", name="auto" if part.get("auto") else "manual")
        elif part.get("type") == "subtask" and not text:
            command = first(part, "command")
            text = f"/{command}" if command else string(part.get("prompt"))
            if command:
                log.event(key, "skill", name=command, status="typed")
        elif part.get("type") == "file" and not text:
            text = f"[{first(part, 'filename') or 'file'}]"
    log.turn(key, "brief" if session.parent else "prompt", text)


def _reply(log: Log, key: str, message: Message, by_person: bool) -> None:
    data, usage = message.data, _usage(log, obj(message.data.get("tokens")))
    calls = [part for part in message.parts if part.get("type") == "tool"]
    asked_model = any(usage) or any(part.get("type") == "step-start" for part in message.parts)
    if by_person and not asked_model and [part.get("tool") for part in calls] == ["bash"]:
        log.turn(key, "control", f"!{string(obj(obj(calls[0].get('state')).get('input')).get('command'))}")
        return
    text, summary, error = "\n".join(_said(message)), data.get("summary") is True, obj(data.get("error"))
    # Usage comes last, so a reply that is still running has none yet.
    ended = error or data.get("finish") or obj(data.get("time")).get("completed")
    request = log.request(
        key,
        usage,
        size(text) if ended else 0,
        model=first(data, "modelID"),
        provider=first(data, "providerID"),
        purpose="compaction" if summary else None,
    )
    log.turn(key, "context" if summary else "assistant", text)
    for number, part in enumerate(calls):
        _call(log, f"{key}:{first(part, 'callID') or number}", part, message).request = request
    if error.get("name") == "MessageAbortedError":
        log.event(key, "interrupt")
    elif error:
        log.event(key, "api_error", text=first(obj(error.get("data")), "message") or first(error, "name"))


def _usage(log: Log, tokens: Json) -> Usage:
    fresh, output, reasoning, total = log.counts(tokens, "input", "output", "reasoning", "total")
    read, write = log.counts(obj(tokens.get("cache")), "read", "write")
    # Only the total shows whether this version counted reasoning as output.
    if total != fresh + output + read + write:
        output += reasoning
    return Usage(fresh, output, read, write, reasoning=min(reasoning, output))


def _call(log: Log, key: str, part: Json, message: Message) -> Call:
    state, tool = obj(part.get("state")), string(part.get("tool"))
    arguments, found, times = obj(state.get("input")), obj(state.get("metadata")), obj(state.get("time"))
    began, ended = log.time(times.get("start")), log.time(times.get("end"))
    log.at = began or log.at
    name = first(arguments, "tool") or tool if tool == "invalid" else tool
    call = tools.start(log, key, name, arguments, first(part, "callID"))
    call.cwd = call.cwd or first(obj(message.data.get("path")), "cwd")
    call.duration_ms = ended - began if began and ended else None
    if call.action == "subagent":
        call.child = first(found, "sessionId", "sessionID")
    if state.get("status") == "error":
        _failed(call, string(state.get("error")))
    elif state.get("status") == "completed":
        call.output = string(state.get("output"))
        call.exit_code = integer(found.get("exit")) if call.action == "shell" else None
        tail = call.output[-400:] if call.action == "shell" and call.exit_code is None else ""
        if tool == "invalid" or call.exit_code or "exceeding timeout" in tail or "User aborted" in tail:
            call.status = "error"
        else:
            tools.succeed(log, call, first(found, "diff"))
            if call.action == "plan":
                tools.plan(log, key, objects(found.get("todos") or arguments.get("todos")))
    return call


def _failed(call: Call, error: str) -> None:
    call.status, call.output = "error", error
    said = error.removeprefix("Error: ")
    if said.startswith("The user rejected permission"):
        call.status, call.refused_by = "blocked", "user"
        call.feedback = said.partition("following feedback:")[2].strip() or None
    elif said.startswith("The user has specified a rule"):
        call.status, call.refused_by = "blocked", "rule"

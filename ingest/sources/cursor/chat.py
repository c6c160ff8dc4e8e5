"""Messages as Cursor's CLI store and its transcripts have them: a role and blocks, with no usage."""

import re

import msgspec

from ingest.records import Call, Session
from ingest.sources import common_tools as tools
from ingest.sources.loose import Json, Log, Usage, first, obj, objects, size, string, texts

_BLOCKS = {
    "text", "image", "file", "thinking", "reasoning", "redacted-reasoning",
    "tool_use", "tool_result", "tool-call", "tool-result",
}  # fmt: skip
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(
    rf"({'|'.join(_MONTHS)})[a-z]*\.? (\d\d?), (\d{{4}}),?(?: at)? (\d\d?):(\d\d)(:\d\d)?\s*([ap]m)?"
    r"\s*\((?:utc|gmt)(?:([-+])(\d\d?):?(\d\d)?)?\)"
)
_TAGGED = re.compile(r"\s*<([a-z][a-z_-]*)[\s>]")
_SHELL = re.compile(r"Exit code: (-?\d{1,10})\s+(?:Command output:\s+```\n)?")


class Memory(msgspec.Struct):
    """What one message leaves for the next."""

    at: int | None = None
    model: str | None = None
    unbilled: int = 0  # bytes of text that no estimate covers yet
    todos: dict[str, dict[str, str]] = {}


def add_todos(log: Log, call: Call, memory: Memory) -> None:
    """A plan tool's list or prose. A merging call gives only the items that changed."""
    if text := first(call.input, "plan"):
        log.event(f"{call.key}:prose", "plan", text=text)
    if todos := objects(call.input.get("todos")):
        if call.input.get("merge") is not True:
            memory.todos.clear()
        for number, todo in enumerate(todos):
            item = memory.todos.setdefault(str(todo.get("id", number)), {})
            item.update({name: value for name in ("content", "status") if (value := first(todo, name))})
        tools.plan(log, call.key, list(memory.todos.values()))


def between(text: str, tag: str) -> str | None:
    _, opened, rest = text.partition(f"<{tag}>")
    return (rest.rpartition(f"</{tag}>")[0] or rest) if opened else None


class Chat:
    def __init__(self, log: Log, session: Session, memory: Memory, has_results: bool) -> None:
        self.log = log
        self.session = session
        self.memory = memory
        self.has_results = has_results
        self.open_calls: dict[str, Call] = {}

    def add(self, key: str, role: str, message: Json) -> None:
        self.log.at = self.memory.at
        self.log.check_types(message.get("content"), _BLOCKS)
        if _options(message).get("isSummary"):
            self.log.event(key, "compaction")
        elif role == "user":
            self._user(key, "\n".join(texts(message.get("content"))))
        elif role == "assistant":
            self._reply(key, message)
        elif role == "tool":
            for block in objects(message.get("content")):
                self._result(block, obj(_options(message).get("highLevelToolCallResult")))
        elif role != "system":
            self.log.batch.count_unknown(role or "(no role)")

    def _user(self, key: str, text: str) -> None:
        context = text.partition("<user_query>")[0]
        if stamp := between(context, "timestamp"):
            self.log.at = self.memory.at = self.log.time(_iso(stamp)) or self.memory.at
        if root := re.search(r"^Workspace Path: (.+)", between(context, "user_info") or "", re.MULTILINE):
            self.session.cwd = self.session.cwd or root[1].strip()
        self.memory.unbilled += size(text)
        typed = between(text, "user_query")
        if typed is None and (tag := _TAGGED.match(text)) and f"</{tag[1]}>" in text:
            return  # only what Cursor added
        self.log.turn(key, "brief" if self.session.parent else "prompt", text if typed is None else typed)

    def _reply(self, key: str, message: Json) -> None:
        log, memory, blocks = self.log, self.memory, objects(message.get("content"))
        for source in (message, *blocks):
            memory.model = first(_options(source), "modelName") or memory.model
        text = "\n".join(texts(message.get("content"))).replace("[REDACTED]", "")
        asked = [block for block in blocks if block.get("type") in ("tool_use", "tool-call")]
        guess = memory.unbilled + size(
            text, *(str(block.get("input") or block.get("args")) for block in asked)
        )
        request, memory.unbilled = log.request(key, Usage(), guess, model=memory.model), 0
        log.turn(key, "assistant", text)
        for number, block in enumerate(asked):
            given, native_id = block.get("input") or block.get("args"), first(block, "toolCallId", "id")
            arguments = {"input": given} if isinstance(given, str) else obj(given)  # a patch is bare text
            call = tools.start(
                log, f"{key}:{number}", first(block, "toolName", "name") or "", arguments, native_id
            )
            call.request = request
            if call.action == "plan":
                add_todos(log, call, memory)
            if self.has_results:
                self.open_calls[native_id or ""] = call
            else:
                tools.succeed(log, call)
                call.status = "unrecorded"

    def _result(self, block: Json, outcome: Json) -> None:
        if not (call := self.open_calls.pop(string(block.get("toolCallId")), None)):
            return
        result = block.get("result") or ""
        call.output = "\n".join(texts(result)) or (msgspec.json.encode(result).decode() if result else "")
        self.memory.unbilled += size(call.output)
        if call.action == "shell" and (head := _SHELL.match(call.output)):
            call.exit_code, rest = int(head[1]), call.output[head.end() :]
            call.output = rest.rpartition("```")[0] or rest
        if "rejected" in obj(outcome.get("output")):
            call.status, call.refused_by = "blocked", "user"
        elif outcome.get("isError") or block.get("isError") or call.exit_code:
            call.status = "error"
        else:
            tools.succeed(self.log, call)


def _options(source: Json) -> Json:
    return obj(obj(source.get("providerOptions")).get("cursor"))


def _iso(stamp: str) -> str:
    """`Thursday, Sep 10, 2026, 1:05 PM (UTC+2)` in ISO 8601; any other spelling is left as it is."""
    if not (found := _TIME.search(" ".join(stamp[:200].lower().split()))):
        return stamp
    month, day, year, hour, minute, second, half, sign, hours, minutes = found.groups()
    hour = int(hour) % 12 + (12 if half == "pm" else 0) if half else int(hour)
    offset = f"{sign or '+'}{int(hours or 0):02}:{minutes or '00'}"
    return f"{year}-{_MONTHS.index(month) + 1:02}-{int(day):02}T{hour:02}:{minute}{second or ''}{offset}"

"""The entries of a Pi session file."""

import re
import zlib
from collections.abc import Iterator

import msgspec

from ingest.records import Batch, Call, Session
from ingest.sources import common_tools as tools
from ingest.sources.base import walk
from ingest.sources.jsonl import LineParser
from ingest.sources.loose import Json, Log, Usage, first, integer, obj, objects, parse, size, string, texts
from ingest.sources.pi.tree import Model, id_in, model_at, model_of, origin_of, parent_of

MAX_OPEN_CALLS = 128
_UNUSED = {
    "thinking_level_change", "context_edit", "custom", "custom_message", "label", "mode_change",
    "service_tier_change", "ttsr_injection", "mcp_tool_selection",
}  # fmt: skip
_UNUSED_ROLES = {
    "system", "developer", "custom", "hookMessage", "fileMention", "pythonExecution",
    "branchSummary", "compactionSummary",
}  # fmt: skip
_BLOCKS = {"text", "image", "thinking", "redactedThinking", "toolCall"}
_EXIT = re.compile(r"Command exited with code (-?\d{1,10})\s*$")
_SKILL = re.compile(r'<skill name="([^"]+)"')
_CALL = msgspec.json.Decoder(Call)


class State(msgspec.Struct):
    session: Session | None = None
    title: str | None = None
    seq: int = 0
    tip: str | None = None  # id of the last entry
    model: Model = (None, None)
    switched: bool = False  # the file names more than one model
    jumped: bool = False  # it moved to another branch, where no model has been named since
    open_calls: dict[str, bytes] = {}
    nested: list[int] = []  # the last usage taken from a tool result


class EntryParser(LineParser[State]):
    state_type = State

    def __init__(self, path: str, state: State, batch: Batch) -> None:
        super().__init__(path, state, batch)
        self.log = Log(batch, state.session.key if state.session else "", state.seq)

    def finish(self) -> list[Session]:
        self.state.seq = self.log.seq
        if not self.state.session:
            return []
        return [msgspec.structs.replace(self.state.session, title=self.state.title)]

    def line(self, raw: bytes) -> None:
        entry, state, log = parse(raw), self.state, self.log
        kind, entry_id = string(entry.get("type")), first(entry, "id")
        message = obj(entry.get("message"))
        log.place = f"entry {entry_id or kind}"
        log.at = log.time(entry.get("timestamp") or message.get("timestamp"))
        # Ids are short, and the oldest files have none.
        key = f"{entry_id or _digest(message or entry)}:{log.at}"
        if kind == "session":
            self._begin(entry)
        elif kind in ("title", "title_change", "session_info"):
            state.title = first(entry, "title", "name") or state.title
        elif kind == "session_init" and state.session:
            state.session.agent = first(entry, "agent") or state.session.agent
        elif kind == "model_change":
            if entry.get("role", "default") in ("default", "temporary"):
                self._use(model_of(entry))
        elif kind in ("message", "compaction", "branch_summary", "usage", "model_usage"):
            self._begin({})
            state.jumped |= entry.get("parentId") != state.tip
            if kind == "message":
                self._message(key, message)
            else:
                self._side_call(key, kind, entry)
        elif kind not in _UNUSED:
            self.batch.count_unknown(kind or "(no type)")
        if kind in _UNUSED:
            state.jumped |= entry.get("parentId") != state.tip
        state.tip = entry_id

    def _begin(self, header: Json) -> None:
        """Start the session: from its header, or from the file's name when that line is lost."""
        if self.state.session:
            return
        parent, name = parent_of(self.path), id_in(self.path)
        origin = first(header, "parentSession", "branchedFrom")
        self.state.session = Session(
            key=first(header, "id") or (f"{parent}/{name}" if parent else name),
            parent=parent,
            forked_from=origin_of(origin, self.path) if origin and not parent else None,
            born=self.log.at,
            cwd=first(header, "cwd"),
            agent="advisor" if parent and name.startswith("__advisor") else None,
        )
        self.state.title = self.state.title or first(header, "title")
        self.log.session = self.state.session.key
        self._use(model_of(header))

    def _use(self, model: Model) -> None:
        state = self.state
        if model[1]:
            state.switched |= state.model[1] not in (None, model[1])
            state.model, state.jumped = model, False

    def _usage(self, source: Json) -> Usage:
        usage = obj(source.get("usage"))
        *buckets, reasoning, omp_reasoning = self.log.counts(
            usage,
            "input",
            "output",
            "cacheRead",
            "cacheWrite",
            "cacheWrite1h",
            "reasoning",
            "reasoningTokens",
        )
        return Usage._make([*buckets, reasoning or omp_reasoning])

    def _side_call(self, key: str, kind: str, entry: Json) -> None:
        state, usage = self.state, self._usage(entry)
        if kind == "compaction":
            before = integer(entry.get("tokensBefore"))
            self.log.event(key, "compaction", data={} if before is None else {"tokens_before": before})
        if kind == "usage" and list(usage[:4]) == state.nested:
            state.nested = []  # an extension reported the same spend in both places
            return
        provider, model = model_of(entry)
        if not model and any(usage):
            unsure = state.jumped and state.switched
            provider, model = (unsure and model_at(self.path, string(entry.get("parentId")))) or state.model
        purpose = first(entry, "purpose", "kind") or kind
        self.log.request(key, usage, model=model, provider=provider, purpose=purpose)

    def _message(self, key: str, message: Json) -> None:
        role = string(message.get("role"))
        self.log.check_types(message.get("content"), _BLOCKS)
        if role == "assistant":
            self._reply(key, message)
        elif role == "toolResult":
            self._result(key, message)
        elif role == "user":
            self._user(key, message)
        elif role == "bashExecution":
            self.log.turn(key, "control", f"!{string(message.get('command'))}")
        elif role not in _UNUSED_ROLES:
            self.batch.count_unknown(f"message/{role}")

    def _user(self, key: str, message: Json) -> None:
        content = message.get("content")
        text = "\n".join(texts(content)) or ("[image]" if objects(content) else "")
        if self.state.session and self.state.session.parent:
            self.log.turn(key, "brief", text)
        elif message.get("synthetic") or message.get("attribution") == "agent":
            self.log.turn(key, "context", text)
        elif skill := _SKILL.match(text):
            self.log.turn(key, "prompt", f"/skill:{skill[1]} {text.partition('</skill>')[2].strip()}")
            self.log.event(key, "skill", name=skill[1], status="typed")
        else:
            self.log.turn(key, "prompt", text)

    def _reply(self, key: str, message: Json) -> None:
        log, open_calls, stop = self.log, self.state.open_calls, message.get("stopReason")
        self._use(model_of(message))
        provider, model = model_of(message)
        text, usage = "\n".join(texts(message.get("content"))), self._usage(message)
        asked = [block for block in objects(message.get("content")) if block.get("type") == "toolCall"]
        guess = 0 if any(usage) else size(text, *(str(block.get("arguments")) for block in asked))
        request = log.request(key, usage, guess, model=model, provider=provider)
        log.turn(key, "assistant", text)
        for number, block in enumerate(asked):
            native_id = first(block, "id")
            call = tools.start(
                log, f"{key}:{number}", string(block.get("name")), obj(block.get("arguments")), native_id
            )
            call.request = request
            if native_id and stop not in ("aborted", "error"):  # Pi runs no call of a broken reply
                open_calls[native_id] = msgspec.json.encode(call)
        while len(open_calls) > MAX_OPEN_CALLS:
            del open_calls[next(iter(open_calls))]
        if stop == "aborted":
            log.event(key, "interrupt")
        elif stop == "error":
            log.event(key, "api_error", text=first(message, "errorMessage"))

    def _result(self, key: str, message: Json) -> None:
        details = obj(message.get("details"))
        if "results" in details or "usage" in message:
            self._nested_usage(key, message)
        if not (saved := self.state.open_calls.pop(string(message.get("toolCallId")), None)):
            return
        call = _CALL.decode(saved)
        self.batch.records.append(call)
        call.output = "\n".join(texts(message.get("content")))
        call.duration_ms = integer(message.get("durationMs"))
        if message.get("isError") is True:
            call.status = "error"
            if call.action == "shell" and (code := _EXIT.search(call.output[-80:])):
                call.exit_code = int(code[1])
            return
        tools.succeed(self.log, call, first(details, "patch"))
        if call.action == "shell":
            call.exit_code = 0
        if "todos" in details:
            tools.plan(self.log, key, objects(details["todos"]))
        elif call.action == "plan" and (phases := objects(details.get("phases"))):
            tools.plan(self.log, key, [task for phase in phases for task in objects(phase.get("tasks"))])

    def _nested_usage(self, key: str, result: Json) -> None:
        """Spend that a tool reports, unless it is that of subagents which have files of their own."""
        delegated = result.get("toolName") in ("task", "subagent")
        if delegated and any(walk(self.path.removesuffix(".jsonl"), (".jsonl",))):
            return
        born = self.state.session and self.state.session.born
        if result.get("toolName") == "task" and (self.log.at or 0) < (born or 0):
            return  # copied by a fork: oh-my-pi's subagent files lie beside the original
        spent = [(model_of(source), self._usage(source)) for source in _spenders(result)]
        for number, ((provider, model), usage) in enumerate(spent):
            purpose = "subagent" if delegated else "tool"
            self.log.request(f"{key}:{number}", usage, model=model, provider=provider, purpose=purpose)
        self.state.nested = [sum(usage[bucket] for _, usage in spent) for bucket in range(4)]


def _spenders(result: Json) -> Iterator[Json]:
    """The finest of the places that repeat a tool's usage: each reply, each run, or the whole result."""
    runs = [
        run
        for run in objects(obj(result.get("details")).get("results"))
        if run.keys() & {"usage", "messages"}
    ]
    for run in runs:
        messages = objects(run.get("messages"))
        replies = [message for message in messages if message.get("role") == "assistant"]
        yield from [reply for reply in replies if reply.get("usage")] or [run]
        for message in messages:
            if message.get("role") == "toolResult":
                yield from _spenders(message)
    if not runs and result.get("usage"):
        yield result


def _digest(entry: Json) -> str:
    return f"{zlib.crc32(msgspec.json.encode(entry, order='sorted')):08x}"

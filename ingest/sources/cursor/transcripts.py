"""Cursor's transcripts, which have no results, models or usage. They count where no database has the chat."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ingest.records import Batch, Call, Session
from ingest.sources.base import SourceError
from ingest.sources.cursor.chat import Chat, Memory
from ingest.sources.jsonl import LineParser, read_lines
from ingest.sources.loose import Json, Log, first, obj, parse, read_text, string

_ROLE = re.compile(r"^(user|assistant):[ \t]*$", re.MULTILINE | re.IGNORECASE)
_MARKER = re.compile(r"\[(Thinking|Tool call|Tool result)\] ?(.*)")
_ARGUMENT = re.compile(r" {1,2}(\w+): ?(.*)")
_NAME = re.compile(r"[^/\\]+")


class State(msgspec.Struct):
    lines: int = 0
    seq: int = 0
    born: int | None = None
    cwd: str | None = None
    memory: Memory = msgspec.field(default_factory=Memory)


class TranscriptParser(LineParser[State]):
    state_type = State

    def __init__(self, path: str, state: State, batch: Batch) -> None:
        super().__init__(path, state, batch)
        file = Path(path)
        parent = file.parent.parent.name if file.parent.name == "subagents" else None
        self.session = Session(key=file.stem, parent=parent, cwd=state.cwd, fallback=True)
        self.log = Log(batch, file.stem, state.seq)
        self.chat = Chat(self.log, self.session, state.memory, has_results=False)
        self.slug = next((_slug(p.parent.name) for p in file.parents if p.name == "agent-transcripts"), "")

    def line(self, raw: bytes) -> None:
        self.add(parse(raw))

    def add(self, line: Json) -> None:
        state, log, before = self.state, self.log, len(self.batch.records)
        state.lines += 1
        key, log.place, log.at = f"{log.session}:t{state.lines}", f"message {state.lines}", state.memory.at
        if line.get("type") != "turn_ended":
            self.chat.add(key, first(line, "role", "type") or "", obj(line.get("message")) or line)
        elif line.get("status") == "aborted" or "abort" in string(line.get("error")).lower():
            log.event(key, "interrupt")
        elif line.get("status") == "error":
            log.event(key, "api_error", text=first(line, "error"))
        state.born = state.born or state.memory.at
        for call in self.batch.records[before:]:
            if isinstance(call, Call) and not self.session.cwd:
                self.session.cwd = _project(call.cwd or call.target or "", self.slug)

    def finish(self) -> list[Session]:
        self.state.seq, self.state.cwd, self.session.born = self.log.seq, self.session.cwd, self.state.born
        return [self.session] if self.log.seq else []


def read(path: str, cursor: bytes | None) -> Batch:
    if path.endswith(".jsonl"):
        return read_lines(path, cursor, TranscriptParser)
    batch = Batch(bytes_read=Path(path).stat().st_size)
    stem = Path(path).with_suffix("")
    if stem.with_suffix(".jsonl").exists() or (stem / f"{stem.name}.jsonl").exists():
        return batch  # the same chat, in the newer form
    parser, text = TranscriptParser(path, State(), batch), read_text(path)
    _, *sections = _ROLE.split(text)
    if text.strip() and not sections:
        raise SourceError("it is not a Cursor transcript: no line says user: or assistant:")
    for role, body in zip(sections[::2], sections[1::2], strict=True):
        parser.add({"role": role.lower(), "content": body if role.lower() == "user" else list(_blocks(body))})
    batch.sessions = parser.finish()
    batch.replaces = [session.key for session in batch.sessions]
    return batch


def _blocks(body: str) -> Iterator[Json]:
    """An assistant's part of a text transcript: its words, and markers with indented bodies."""
    said: list[str] = []
    arguments: dict[str, list[str]] = {}
    value: list[str] | None = None  # where an indented line goes; None outside a marker
    calls = []
    for line in body.split("\n"):
        if marker := _MARKER.match(line):
            arguments, value = {}, []
            if marker[1] == "Tool call":
                calls.append((marker[2].strip(), arguments))
        elif value is None or line[:1].strip():
            said.append(line)
            value = None
        elif argument := _ARGUMENT.match(line):
            value = arguments[argument[1]] = [argument[2]]
        else:
            value.append(line)
    yield {"type": "text", "text": "\n".join(said)}
    for name, given in calls:
        yield {"type": "tool_use", "name": name, "input": {k: "\n".join(v).strip() for k, v in given.items()}}


def _project(path: str, slug: str) -> str | None:
    """The start of a recorded path that gives the project's slug, which cannot itself be turned back."""
    if path.startswith("/") or path[1:2] == ":":
        for name in _NAME.finditer(path[:1000]):
            if _slug(path[: name.end()]) == slug:
                return path[: name.end()]
    return None


def _slug(path: str) -> str:
    return re.sub(r"[\W_]+", "-", path).strip("-").lower()

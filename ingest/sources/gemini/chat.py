"""The messages of a Gemini CLI chat. Rewinds and removals are ignored: what they drop was paid for."""

import hashlib
from pathlib import Path

import msgspec

from ingest.records import Batch, Session
from ingest.sources.base import SourceError
from ingest.sources.gemini.calls import FINISHED, add_call
from ingest.sources.jsonl import BadLine, LineParser
from ingest.sources.loose import (
    Json,
    Log,
    Usage,
    first,
    obj,
    objects,
    parse,
    read_json,
    read_text,
    sidecar,
    size,
    string,
    texts,
)

MAX_REMEMBERED = 10_000  # messages; a chat is compressed long before it repeats one this old
ECHO_GAP_MS = 2_000  # the turns that a compression keeps are all written at once
_INJECTED = (
    "<session_context>",
    "<hook_context>",
    "<loaded_context>",
    "System:",
    "I ran the following shell command:",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)
_ATTACHED = "--- Content from referenced files ---"


class Seen(msgspec.Struct, array_like=True):
    seq: int
    at: int | None
    echo: bool = False  # a compression's repeat of an earlier message
    finished_calls: int = 0


class State(msgspec.Struct):
    session: Session | None = None
    project_hash: str = ""
    seq: int = 0
    seen: dict[bytes, Seen] = {}  # any message may be written again, and must keep its place
    echoing: bool = False
    echo_at: int = 0


class ChatParser(LineParser[State]):
    state_type = State

    def __init__(self, path: str, state: State, batch: Batch) -> None:
        super().__init__(path, state, batch)
        self.log = Log(batch, state.session.key if state.session else "")

    def line(self, raw: bytes) -> None:
        self.add(parse(raw))

    def add(self, line: Json) -> None:
        if "$set" in line:
            self._set(obj(line["$set"]))
        elif "$patch" in line or "$rewindTo" in line:
            self.state.echoing = False
        elif "type" in line:
            self._message(line, listed=False)
        elif first(line, "sessionId"):
            self._begin(line)
            self._set(line)
        else:
            self.batch.count_unknown(next(iter(line), "(empty)")[:40])

    def finish(self) -> list[Session]:
        session = self.state.session
        if not session or not self.state.seq:
            return []  # such as the stub that resuming leaves, which must not date the session
        session.cwd = _project(Path(self.path), self.state.project_hash) or session.cwd
        return [session]

    def _begin(self, header: Json) -> Session:
        """Start the session: from its header, or from the file's name when that line is lost."""
        if self.state.session is None:
            path, folders = Path(self.path), header.get("directories")
            nested = path.parent.parent.name == "chats" and path.parent.name != "chats"
            self.log.place = "the header"
            self.state.project_hash = string(header.get("projectHash"))
            self.state.session = Session(
                key=first(header, "sessionId") or path.stem,
                parent=path.parent.name if nested else None,
                agent="subagent" if header.get("kind") == "subagent" and not nested else None,
                born=self.log.time(header.get("startTime")),
                cwd=string(folders[0]) or None if folders and isinstance(folders, list) else None,
            )
            self.log.session = self.state.session.key
        return self.state.session

    def _set(self, fields: Json) -> None:
        session = self.state.session
        if session and not session.parent:  # a subagent's summary is its answer
            session.title = first(fields, "summary") or session.title
        if "messages" in fields:
            for message in objects(fields["messages"]):
                try:
                    self._message(message, listed=True)
                except BadLine as error:
                    self.batch.skip(str(error))
            self.state.echoing = False

    def _message(self, message: Json, listed: bool) -> None:
        """`listed` is a message in a list of all, which adds to an earlier copy but does not replace it."""
        state, log, kind = self.state, self.log, string(message.get("type"))
        if not (message_id := first(message, "id")):
            raise BadLine("a message has no id")
        session = self._begin({})
        log.place = f"message {message_id}"
        digest = hashlib.blake2b(message_id.encode(), digest_size=8).digest()
        known = digest in state.seen
        if not known:
            state.seen[digest] = Seen(
                state.seq, at := log.time(message.get("timestamp")), self._echo(message, at)
            )
            if len(state.seen) > MAX_REMEMBERED:
                del state.seen[next(iter(state.seen))]
        seen = state.seen[digest]
        if seen.echo or (known and listed and kind != "gemini"):
            return
        log.seq, log.at = seen.seq, seen.at
        key = f"{message_id}:{seen.at}"
        if kind == "gemini":
            self._reply(key, message, seen, known and listed)
        elif kind == "user":
            self._user(key, message, session, known)
        elif kind == "error":
            log.event(key, "api_error", text="\n".join(texts(message.get("content"))))
        elif kind == "info" and message.get("content") == "Request cancelled.":
            log.event(key, "interrupt")
        elif kind not in ("info", "warning"):
            self.batch.count_unknown(kind or "(no type)")
        state.seq = max(state.seq, log.seq)

    def _echo(self, message: Json, at: int | None) -> bool:
        """An imported chat has no `$patch` to end the repeats, so a pause or a real reply does too."""
        state = self.state
        if state.echoing:
            paused = at is not None and abs(at - state.echo_at) > ECHO_GAP_MS
            state.echoing = not (paused or message.get("tokens") or message.get("model"))
        state.echo_at = at or state.echo_at
        return state.echoing

    def _user(self, key: str, message: Json, session: Session, known: bool) -> None:
        content = message.get("content")
        if any("functionResponse" in part for part in objects(content)):
            return
        said = [text for text in texts(content) if not text.lstrip().startswith(_INJECTED)]
        text = "\n".join(texts(message.get("displayContent")) or said).partition(_ATTACHED)[0]
        if _is_snapshot(text):
            self.log.event(key, "compaction")
            self.state.echoing = not known
            return
        if not text and any("inlineData" in part for part in objects(content)):
            text = "[image]"
        self.log.turn(key, "brief" if session.parent or session.agent else "prompt", text)

    def _reply(self, key: str, message: Json, seen: Seen, repeated: bool) -> None:
        log, model, calls = self.log, first(message, "model"), objects(message.get("toolCalls"))
        text = "".join(texts(message.get("content")))
        prompt, output, cached, thoughts, tool, total = log.counts(
            obj(message.get("tokens")), "input", "output", "cached", "thoughts", "tool", "total"
        )
        tool_input = tool if total == prompt + output + thoughts + tool else 0
        usage = Usage(max(prompt - cached, 0) + tool_input, output + thoughts, cached, reasoning=thoughts)
        # The request and the text keep their places, whichever of the reply's lines first has them.
        request = log.request(key, usage, size(text) if model and not repeated else 0, model=model)
        log.seq = seen.seq + 1
        if not repeated:
            log.turn(key, "assistant", text)
        log.seq = seen.seq + 2
        finished = sum(call.get("status") in FINISHED for call in calls)
        if finished < seen.finished_calls or (repeated and finished == seen.finished_calls):
            return
        seen.finished_calls = finished
        for number, source in enumerate(calls):
            place = log.seq
            add_call(log, f"{key}:{first(source, 'id') or number}", source).request = request
            log.seq = place + 2  # room for the plan or skill that its result may add


def _is_snapshot(text: str) -> bool:
    """A model wrote it, so other words may stand on one side. A prompt may merely mention the tag."""
    text = text.strip("`\n ")
    return text.startswith("<state_snapshot>") or (
        "<state_snapshot>" in text and text.endswith("</state_snapshot>")
    )


def read_document(path: str) -> Batch:
    """An older chat, which is rewritten whole at each change."""
    document, batch = read_json(path), Batch(bytes_read=Path(path).stat().st_size)
    if not first(document, "sessionId") or not isinstance(document.get("messages"), list):
        raise SourceError("it is not a Gemini CLI chat: it lacks sessionId or messages")
    parser = ChatParser(path, State(), batch)
    parser.add(document)
    batch.sessions = parser.finish()
    return batch


def _project(path: Path, project_hash: str) -> str | None:
    """The project's path, which is kept beside its chats and in a list of all projects."""
    folder = next((parent.parent for parent in path.parents if parent.name == "chats"), path.parent)
    try:
        return read_text(str(folder / ".project_root")).strip()
    except (OSError, SourceError):
        projects = obj(sidecar(str(folder.parent.parent / "projects.json")).get("projects"))
    for root, name in projects.items():
        if name == folder.name or hashlib.sha256(root.encode()).hexdigest() == project_hash:
            return root
    return None

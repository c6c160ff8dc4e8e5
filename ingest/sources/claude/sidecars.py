"""The two small files that Claude Code keeps beside its subagents' transcripts."""

import codecs

import msgspec

from ingest.records import Batch, Request, Session
from ingest.sources.base import open_file
from ingest.sources.claude import layout
from ingest.sources.claude.lines import LINE, Attachment, Meta, tolerant
from ingest.sources.claude.usage import with_usage
from ingest.sources.jsonl import BadLine, LineParser, millis

_META = msgspec.json.Decoder(Meta)


def read_meta(path: str) -> Batch:
    """A subagent's type, its title and the call that started it."""
    with open_file(path) as file:
        raw = file.read()
    batch = Batch(bytes_read=len(raw))
    if not raw.strip():
        return batch  # still being written
    try:
        meta, _ = tolerant(_META, raw.removeprefix(codecs.BOM_UTF8))
    except (ValueError, RecursionError) as error:
        batch.skip(f"not a subagent's description: {error}")
        return batch
    session = layout.subagent(layout.owner(path), layout.agent_id(path) or "")
    session.agent, session.title, session.spawned_by = meta.agent_type, meta.description, meta.tool_use_id
    batch.sessions.append(session)
    return batch


class CallsState(msgspec.Struct):
    models: dict[str, str | None] = {}  # of the latest request, by purpose
    seq: int = 0


class ModelCalls(LineParser[CallsState]):
    """Calls made outside the main loop. One line names the model and a later one gives the usage."""

    state_type = CallsState

    def __init__(self, path: str, state: CallsState, batch: Batch) -> None:
        super().__init__(path, state, batch)
        self.session = layout.owner(path) or ""

    def line(self, raw: bytes) -> None:
        line, flaw = tolerant(LINE, raw)
        call = line.attachment or Attachment()
        purpose = "compaction" if call.source in (None, "compact") else str(call.source)
        if call.sent:
            self.state.models[purpose] = call.sent.model
        if call.came and call.came.usage:
            self.state.seq += 1
            key = call.came.request_id or line.uuid or f"{self.session}:{purpose}:{self.state.seq}"
            request = Request(session=self.session, key=key, seq=self.state.seq, purpose=purpose)
            request.model = self.state.models.get(purpose)
            self.batch.records.append(with_usage(request, call.came.usage))
            request.at = millis(line.timestamp)
        if flaw:
            raise BadLine(flaw)

    def finish(self) -> list[Session]:
        return [Session(self.session)] if self.state.seq else []

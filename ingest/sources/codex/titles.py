"""The index of thread titles."""

import msgspec

from ingest.records import Batch, Session
from ingest.sources.jsonl import LineParser, decode


class _Title(msgspec.Struct):
    id: str
    thread_name: str | None = None


class _NoState(msgspec.Struct):
    pass


_TITLE = msgspec.json.Decoder(_Title)


class TitleParser(LineParser[_NoState]):
    state_type = _NoState

    def __init__(self, path: str, state: _NoState, batch: Batch) -> None:
        super().__init__(path, state, batch)
        self.titles: dict[str, str] = {}

    def line(self, raw: bytes) -> None:
        entry = decode(_TITLE, raw)
        if entry.thread_name:
            self.titles[entry.id] = entry.thread_name

    def finish(self) -> list[Session]:
        return [Session(thread, title=title) for thread, title in self.titles.items()]

"""What the parts of the parser share: the thread's place and settings, and the records made so far."""

from typing import Any, TypeVar

from msgspec import Struct

from ingest.records import Event, EventKind, Record, Session, Turn, TurnKind

R = TypeVar("R", bound=Record)


class Place(Struct):
    session: Session | None = None
    subagent: bool = False
    itemized: bool = False  # every command that ran has an item of its own
    seq: int = 0
    at: int | None = None
    turn: str | None = None
    scope: str = ""  # the turn, or without turn ids the time of the last prompt
    requests: int = 0
    cwd: str | None = None
    model: str | None = None
    provider: str | None = None
    tier: str | None = None


class Thread:
    def __init__(self, place: Place, session: Session) -> None:
        self.place = place
        self.session = place.session = session
        self.id = session.key
        self.records: dict[str, Record] = {}

    def key(self, name: str) -> str:
        # Copied history is dropped while reading, so no key needs to match another thread's.
        return f"{self.id}:{name}"

    def next_seq(self) -> int:
        self.place.seq += 1
        return self.place.seq

    def request_key(self) -> str:
        """Of the reply under way, whose counters come after its calls."""
        return f"{self.id}:{self.place.scope}:r{self.place.requests}"

    def add(self, record: R) -> R:
        """Add a record, or mark it as changed."""
        self.records[record.key] = record
        return record

    def turn(self, kind: TurnKind, text: str) -> Turn:
        seq = self.next_seq()
        key = f"{self.id}:{self.place.scope}:{seq}"
        return self.add(Turn(session=self.id, key=key, seq=seq, at=self.place.at, kind=kind, text=text))

    def event(self, kind: EventKind, **fields: Any) -> Event:
        seq = self.next_seq()
        key = f"{self.id}:{self.place.scope}:{seq}"
        return self.add(Event(session=self.id, key=key, seq=seq, at=self.place.at, kind=kind, **fields))

"""Making records from JSON whose shape cannot be relied on, so that one odd field costs only itself."""

from collections.abc import Container
from typing import Any, NamedTuple

import msgspec

from ingest.records import Batch, Call, Event, EventKind, Request, Turn, TurnKind
from ingest.sources.base import SourceError, open_file
from ingest.sources.jsonl import BadLine, decode, millis

Json = dict[str, Any]

MAX_COUNT = 10**12
MAX_FILE_BYTES = 512 << 20
ANY_JSON: msgspec.json.Decoder[Any] = msgspec.json.Decoder()
UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)


def obj(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    return value if type(value) is int and abs(value) < MAX_COUNT else None


def first(source: Json, *names: str) -> str | None:
    """The first of these fields that holds text."""
    for name in names:
        if (value := source.get(name)) and isinstance(value, str):
            return value
    return None


def texts(content: object) -> list[str]:
    """What was said in a string or a list of blocks, without reasoning."""
    if isinstance(content, str):
        return [content]
    return [
        text
        for block in objects(content)
        if block.get("type", "text") == "text" and not block.get("thought")
        if (text := string(block.get("text")))
    ]


def parse(raw: bytes | str) -> Json:
    """A JSON object; anything else raises one of UNREADABLE."""
    value = decode(ANY_JSON, raw)
    if not isinstance(value, dict):
        raise BadLine("it is not a JSON object")
    return value


def embedded(raw: object) -> Json:
    """An object that may be stored as JSON text; empty when it is neither."""
    try:
        return parse(raw) if raw and isinstance(raw, str | bytes) else obj(raw)
    except UNREADABLE:
        return {}


def read_text(path: str) -> str:
    with open_file(path) as file:
        if file.seek(0, 2) > MAX_FILE_BYTES:
            raise SourceError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
        file.seek(0)
        text = file.read().decode("utf-8-sig", "replace")
    if "\0" in text[:8]:
        raise SourceError("it is not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: str) -> Json:
    try:
        return parse(read_text(path))
    except BadLine as error:
        raise SourceError(str(error)) from None
    except UNREADABLE as error:
        raise SourceError(f"it is not valid JSON: {error}") from None


def sidecar(path: str) -> Json:
    """A JSON file that only adds detail, so that one missing or broken is taken as empty."""
    try:
        return read_json(path)
    except (OSError, SourceError):
        return {}


class Usage(NamedTuple):
    """The buckets of a `Request`."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    reasoning: int = 0


def size(*pieces: str | None) -> int:
    return sum(len(piece.encode()) for piece in pieces if piece)


class Log:
    """Adds one session's records to a batch, in order. They take the time in `at`."""

    def __init__(self, batch: Batch, session: str, seq: int = 0) -> None:
        self.batch = batch
        self.session = session
        self.seq = seq
        self.at: int | None = None
        self.place = session  # where an odd value is said to be

    def next_seq(self) -> int:
        self.seq += 1
        return self.seq

    def time(self, value: object) -> int | None:
        """A time. One that cannot be read is reported and left unknown."""
        try:
            return millis(value if value is None or isinstance(value, str | int | float) else str(value))
        except BadLine as error:
            self.batch.skip(f"{self.place}: {error}")
            return None

    def counts(self, source: Json, *names: str) -> list[int]:
        """Token counts. One that is absent is 0; one that cannot be read is also reported."""
        found = []
        for name in names:
            value = source.get(name) or 0
            if isinstance(value, str) and len(value) < 20 and value.strip().isdecimal():
                value = int(value)
            if not isinstance(value, int | float) or not 0 <= value < MAX_COUNT:
                self.batch.skip(f"{self.place}: {name} is {str(value)[:40]!r}, not a token count")
                value = 0
            found.append(int(value))
        return found

    def check_types(self, blocks: object, known: Container[str]) -> None:
        """Count the blocks of a message whose type has not been seen before."""
        for block in objects(blocks):
            if (kind := string(block.get("type"))) not in known:
                self.batch.count_unknown(f"block/{kind[:40]}")

    def turn(self, key: str, kind: TurnKind, text: str) -> None:
        if text := text.strip():
            turn = Turn(session=self.session, key=key, seq=self.next_seq(), at=self.at, kind=kind, text=text)
            self.batch.records.append(turn)

    def event(self, key: str, kind: EventKind, **fields: Any) -> None:
        self.batch.records.append(
            Event(
                session=self.session,
                key=f"{key}:{kind}",
                seq=self.next_seq(),
                at=self.at,
                kind=kind,
                **fields,
            )
        )

    def call(self, key: str, tool: str, arguments: Json, native_id: str | None) -> Call:
        call = Call(
            session=self.session,
            key=key,
            seq=self.next_seq(),
            at=self.at,
            tool=tool,
            input=arguments,
            native_id=native_id,
        )
        self.batch.records.append(call)
        return call

    def request(self, key: str, usage: Usage, text_bytes: int = 0, **fields: Any) -> str | None:
        """A reply, and its key. All zeros mean that no usage was kept: the text gives an estimate."""
        if any(usage):
            fields.update(usage._asdict())
        elif text_bytes:
            fields["estimated_tokens"] = -(-text_bytes // 4)
        else:
            return None
        self.batch.records.append(
            Request(session=self.session, key=key, seq=self.next_seq(), at=self.at, **fields)
        )
        return key

"""Reading a file of JSON lines from where the last read stopped."""

import codecs
import io
import json
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO, Any, ClassVar, Generic, TypeVar

import msgspec
import zstandard

from ingest.records import Batch, Session
from ingest.sources.base import SourceError, open_file

BATCH_BYTES = 16 << 20
MAX_LINE_BYTES = 96 << 20
CHECKED_BYTES = 512
BUFFER_BYTES = 1 << 16
_NEWLINE = ord("\n")
_parse_time = datetime.fromisoformat

S = TypeVar("S", bound=msgspec.Struct)
T = TypeVar("T")


class BadLine(ValueError):
    """A line that is not what it has to be."""


class LineParser(ABC, Generic[S]):
    """Turns lines into records. Whatever it must remember between lines belongs in `state`."""

    state_type: ClassVar[type[Any]]

    def __init__(self, path: str, state: S, batch: Batch) -> None:
        self.path = path
        self.state = state
        self.batch = batch

    @abstractmethod
    def line(self, raw: bytes) -> None:
        """Add one line's records to the batch. A ValueError counts the line as bad."""

    @abstractmethod
    def finish(self) -> list[Session]:
        """Called once after a batch's last line; returns all that is known of the file's sessions."""


class Cursor(msgspec.Struct, array_like=True):
    offset: int
    line: int
    checksum: int
    state: msgspec.Raw


def read_lines(path: str, saved: bytes | None, parser_type: type[LineParser[Any]]) -> Batch:
    """One batch of a plain or zstd file. A file that was rewritten, not appended to, starts over."""
    cursor = msgspec.msgpack.decode(saved, type=Cursor) if saved else None
    with open_file(path, BUFFER_BYTES) as file:
        if cursor and cursor.checksum != _checksum(file, path, cursor.offset):
            cursor = None
        if cursor:
            start, number = cursor.offset, cursor.line
            state = msgspec.msgpack.decode(cursor.state, type=parser_type.state_type)
        else:
            start, number, state = 0, 0, parser_type.state_type()
        batch = Batch()
        parser = parser_type(path, state, batch)
        with _content(file, path, start) as content:
            offset, number = _feed(content, start, number, parser)
        checksum = _checksum(file, path, offset)
    batch.sessions = parser.finish()
    batch.replaces = [] if cursor else [session.key for session in batch.sessions]
    batch.rewritten = bool(saved and not cursor and batch.sessions)
    batch.bytes_read = offset - start
    packed = msgspec.Raw(msgspec.msgpack.encode(parser.state))
    batch.cursor = msgspec.msgpack.encode(Cursor(offset, number, checksum, packed))
    return batch


def first_line(path: str) -> bytes:
    with open_file(path) as file, _content(file, path, 0) as content:
        return content.readline(MAX_LINE_BYTES).removeprefix(codecs.BOM_UTF8)


def _feed(file: IO[bytes], offset: int, number: int, parser: LineParser[Any]) -> tuple[int, int]:
    batch, stop = parser.batch, offset + BATCH_BYTES
    read_line, parse = file.readline, parser.line
    while raw := read_line(MAX_LINE_BYTES):
        size, ended = len(raw), raw[-1] == _NEWLINE
        if offset == 0:
            if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise SourceError("it is UTF-16; save it as UTF-8")
            raw = raw.removeprefix(codecs.BOM_UTF8)
        if not ended:
            if size == MAX_LINE_BYTES:
                raw, ended = b"", True
                size += _skip_line(file)
                batch.skip(f"line {number + 1}: longer than {MAX_LINE_BYTES >> 20} MB")
            elif offset == 0 and b"}\r{" in raw:
                raise SourceError("its lines end in CR alone; save it with LF line ends")
            elif not _is_json(raw):
                break  # still being written
        offset += size
        if raw and not raw.isspace():
            try:
                parse(raw)
            except RecursionError:
                batch.skip(f"line {number + 1}: nested too deeply")
            except (ValueError, msgspec.DecodeError) as error:
                batch.skip(f"line {number + 1}: {error}")
        number += ended
        if offset >= stop:
            batch.more = True
            break
    return offset, number


def _skip_line(file: IO[bytes]) -> int:
    size = 0
    while piece := file.readline(1 << 20):
        size += len(piece)
        if piece.endswith(b"\n"):
            break
    return size


def _is_json(raw: bytes) -> bool:
    try:
        decode(_NOTHING, raw)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return False
    return True


@contextmanager
def _content(file: IO[bytes], path: str, offset: int) -> Iterator[IO[bytes]]:
    if not path.endswith(".zst"):
        file.seek(offset)
        yield file
        return
    try:
        file.seek(0)
        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
        stream.seek(offset)
        yield io.BufferedReader(stream, BUFFER_BYTES)
    except zstandard.ZstdError as error:
        raise SourceError(str(error)) from None


def _checksum(file: IO[bytes], path: str, offset: int) -> int:
    """Of both ends of what was read; for a compressed file, of both ends of the file."""
    end = os.fstat(file.fileno()).st_size if path.endswith(".zst") else offset
    size = min(end, CHECKED_BYTES)
    file.seek(end - size)
    tail = file.read(size)
    file.seek(0)
    return zlib.crc32(file.read(size) + tail)


class _Object(msgspec.Struct):
    pass


_NOTHING = msgspec.json.Decoder(_Object)


def decode(decoder: msgspec.json.Decoder[T], raw: bytes | msgspec.Raw | str) -> T:
    """Decode JSON, putting U+FFFD for broken UTF-8 and for half an emoji, which msgspec refuses."""
    try:
        return decoder.decode(raw)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeError):
        text = raw if isinstance(raw, str) else bytes(raw).decode(errors="replace")
        try:
            mended = json.dumps(json.loads(text), ensure_ascii=False)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, " if "\n" in text.rstrip() else ""
            raise BadLine(f"it is not valid JSON ({error.msg}: {place}column {error.colno})") from None
        return decoder.decode(mended.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def millis(value: str | float | None) -> int | None:
    """An ISO time (UTC unless it has an offset), or epoch seconds or milliseconds."""
    if not value:
        return None
    try:
        if isinstance(value, str) and not (value.isdecimal() and len(value) in (10, 13)):
            if (moment := _parse_time(value.upper().strip())).tzinfo is None:
                moment = moment.replace(tzinfo=UTC)
        else:
            number = float(value)
            moment = datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
        if not 1970 < moment.year < 3000:
            raise ValueError
    except (ValueError, OverflowError, OSError):
        raise BadLine(f"the time {str(value)[:40]!r} is not an ISO 8601 time") from None
    return round(moment.timestamp() * 1000)

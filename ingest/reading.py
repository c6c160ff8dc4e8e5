"""The pool's half of an ingest: the next piece of each source, as rows."""

import time
from typing import Any, NamedTuple

import msgspec
import zstandard

from ingest.records import Batch
from ingest.redact import mask, mask_data, may_hold_secret
from ingest.rows import SessionRows, to_rows
from ingest.sources import reader_for
from ingest.sources.base import SourceError

_compress = zstandard.ZstdCompressor(level=1).compress


class Job(NamedTuple):
    harness: str
    path: str
    cursor: bytes | None  # as stored: compressed


class Piece(msgspec.Struct):
    batch: Batch  # without its records
    sessions: list[SessionRows] = []
    error: str | None = None
    gone: bool = False
    seconds: float = 0


def read_pieces(jobs: list[Job]) -> list[bytes]:
    """Each is packed at once, while its rows are still in the processor's cache."""
    return [msgspec.msgpack.encode(_read(job)) for job in jobs]


unpack = msgspec.msgpack.Decoder(Piece).decode


def _read(job: Job) -> Piece:
    start = time.perf_counter()
    try:
        batch = reader_for(job.harness).read(job.path, job.cursor and zstandard.decompress(job.cursor))
        sessions = to_rows(job.harness, batch)
    except FileNotFoundError:
        return Piece(Batch(), gone=True)
    except OSError as error:
        return Piece(Batch(), error=error.strerror or str(error))
    except SourceError as error:
        return Piece(Batch(), error=mask(str(error)))
    except Exception as error:  # a fault of ours on one source must not cost the others
        return Piece(Batch(), error=mask(f"ax could not read it ({type(error).__name__}: {error})"))
    batch.records, batch.sessions = [], []
    if batch.cursor:
        batch.cursor = _as_stored(batch.cursor)
    batch.problems = [mask(problem) for problem in batch.problems]
    return Piece(batch, sessions, seconds=time.perf_counter() - start)


def _as_stored(cursor: bytes) -> bytes:
    """A cursor holds titles, and the calls that still wait for their result."""
    if may_hold_secret(cursor.decode("latin-1")):
        cursor = msgspec.msgpack.encode(_masked(msgspec.msgpack.decode(cursor)))
    return _compress(cursor)


def _masked(state: Any) -> Any:
    if isinstance(state, str):
        return mask(state)
    if isinstance(state, (list, tuple)):
        return [part if type(part) is int else _masked(part) for part in state]
    if isinstance(state, dict):
        return {key: _masked(part) for key, part in state.items()}
    if isinstance(state, bytes) and state:
        return msgspec.json.encode(mask_data(msgspec.json.decode(state)))
    return state

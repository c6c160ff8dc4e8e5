"""Telling a thread's own lines from the history that it copied when it was forked or spawned.

The best evidence that the file offers decides: the ordinal where its own history starts; then turn
ids, which hold their time of creation and survive the copy; then times from before the thread's
birth; then the ancestor's file; and without that, the burst in which a copy is written.
"""

import re
import zlib
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from ingest.records import Batch, Session
from ingest.sources.base import SourceError
from ingest.sources.codex.files import rollouts_of
from ingest.sources.codex.wire import Line, Payload, read_line, texts
from ingest.sources.jsonl import LineParser, millis, read_lines

# No model answers this soon after a thread's first line, and no copy pauses this long.
BURST_MS = 1000
CLOCK_SLACK_MS = 600_000
TURN_STARTS = ("task_started", "turn_started")

_UUID7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[89ab]")


class ReplayState(Struct):
    open: bool = False  # copied lines may still come
    ancestor: str = ""
    declared: bool = False  # the file says that it holds a copy
    first_ordinal: int | None = None
    born: int | None = None
    minted: int | None = None  # the time in the thread's id, if it holds one
    burst: int | None = None  # the time of the last line written in one go with the header
    turn: str | None = None
    copied_turn: bool = False
    spoke: bool = False  # something of its own has been seen, though maybe no counter yet
    matched: int = 0  # place reached in the ancestor's marks


def start(head: Payload, parent: str | None, born: int | None, written: int | None) -> ReplayState:
    ancestor = head.forked_from_id or parent
    first = head.subagent_history_start_ordinal
    if first is None and (not ancestor or head.history_base):
        return ReplayState()
    return ReplayState(
        open=True,
        ancestor=ancestor or "",
        declared=bool(head.forked_from_id),
        first_ordinal=first,
        born=born,
        minted=_minted(head.id),
        burst=written or born,
    )


class Replay:
    def __init__(self, state: ReplayState, path: str) -> None:
        self.state = state
        self.path = path

    def copied(self, line: Line, payload: Payload, at: int | None) -> bool:
        state = self.state
        if state.first_ordinal is not None and line.ordinal is not None:
            state.open = line.ordinal < state.first_ordinal
            return state.open
        if payload.turn_id and (line.type == "turn_context" or payload.type in TURN_STARTS):
            self._enter_turn(payload, at)
        if not state.open:
            return False
        if state.copied_turn or (at and state.born and at < state.born):
            return True
        if at and state.burst and 0 < at - state.burst < BURST_MS:
            state.burst = at
        in_burst = bool(at and state.burst and at <= state.burst)
        counts = bool(payload.usage or payload.info)
        mark = _mark(line, payload)
        if mark is None or (state.spoke and not counts):
            return state.declared and in_burst and not state.spoke
        copied = self._in_ancestor(mark) if self._marks else in_burst and (counts or state.declared)
        if not copied:
            state.spoke, state.open = True, not counts
        return copied

    def _enter_turn(self, payload: Payload, at: int | None) -> None:
        """Judge a turn by its id. One that says nothing is left to the other rules."""
        state, minted = self.state, _minted(payload.turn_id)
        if payload.turn_id == state.turn:
            return
        state.turn, state.copied_turn = payload.turn_id, False
        if minted and state.minted and at and state.born:
            age = minted - state.minted
            state.copied_turn = age < 0
            # Its own turn's id is as much younger than the thread's as the line is.
            state.open = not (age > 0 and abs(age - (at - state.born)) < CLOCK_SLACK_MS)
        elif payload.started_at and state.born:
            state.copied_turn = payload.started_at < state.born // 1000

    def _in_ancestor(self, mark: int) -> bool:
        try:
            self.state.matched = self._marks.index(mark, self.state.matched) + 1
        except ValueError:
            return False
        return True

    @cached_property
    def _marks(self) -> list[int]:
        """What the ancestor had written by the time this thread was born."""
        marks: list[int] = []
        born = self.state.born

        class Marks(LineParser[ReplayState]):
            state_type = ReplayState

            def line(self, raw: bytes) -> None:
                line = read_line(raw)
                mark = _mark(line, line.payload) if line.payload else None
                if mark is not None and not (born and (millis(line.timestamp) or 0) > born):
                    marks.append(mark)

            def finish(self) -> list[Session]:
                return []

        for path in rollouts_of(self.state.ancestor, self.path):
            batch = Batch(more=True)
            with suppress(OSError, SourceError):  # reported when that file is read for itself
                while batch.more:
                    batch = read_lines(path, batch.cursor, Marks)
        return marks


def _minted(uuid: str | None) -> int | None:
    found = _UUID7.match(uuid or "")
    return int(found[1] + found[2], 16) if found else None


def _mark(line: Line, payload: Payload) -> int | None:
    """What a copy of this line would keep, for the lines that are counted."""
    item = payload.item or payload
    kept: object
    if payload.info:
        usage = payload.info.total_token_usage or payload.info.last_token_usage
        kept = usage and usage.counts()
    elif line.type == "compacted":
        kept = line.type
    elif item.role in ("user", "assistant") or item.type in ("UserMessage", "AgentMessage"):
        kept = texts(item.content)
    else:
        kept = item.response_id or item.call_id or item.message or (payload.item and item.id)
    return zlib.crc32(repr((item.type, kept)).encode()) if kept else None

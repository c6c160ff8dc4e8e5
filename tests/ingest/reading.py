"""What the tests of the Pi, Gemini CLI, OpenCode and Cursor readers share."""

import copy
import json
import random
from datetime import UTC, datetime

import msgspec
from hypothesis import strategies as st

from ingest.records import Call, Event, Request, Turn
from ingest.sources.base import Machine

T0 = 1_780_000_000_000
JUNK = st.sampled_from(
    [None, True, -1, 1.5, 10**30, "", "x", "\ud83d", "\0", [], [None], [[]], [{}], {}, {"a": 1}, ["x"]]
)
# Ways in which an editor or Windows saves a text file.
SAVED_AS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank-lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "no-last-newline": lambda data: data.rstrip(b"\n"),
}


def iso(seconds):
    return datetime.fromtimestamp(T0 / 1000 + seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(errors="backslashreplace"))
    return path


def write_lines(path, lines):
    return write(path, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))


def machine(home, platform="linux", **env):
    return Machine(home, env, platform)


def found(reader, on):
    folders = [folder for home in reader.homes(on) for folder in reader.folders(home)]
    return sorted(source for folder in folders for source in reader.find(folder))


class Read:
    """The last word of one source on each record, over any number of reads."""

    def __init__(self, reader, path):
        self.reader, self.path, self.cursor = reader, str(path), None
        self.records, self.sessions, self.problems, self.unknown = {}, {}, [], {}
        self.again()

    def again(self):
        while True:
            batch = self.batch = self.reader.read(self.path, self.cursor)
            self.cursor = batch.cursor
            self.records = {k: r for k, r in self.records.items() if r.session not in batch.replaces}
            self.records |= {(type(r), r.session, r.key): r for r in batch.records}
            self.sessions |= {session.key: session for session in batch.sessions}
            self.problems += batch.problems
            self.unknown |= batch.unknown
            if not batch.more:
                return self

    def _of(self, kind):
        return sorted((r for r in self.records.values() if isinstance(r, kind)), key=lambda r: r.seq)

    turns = property(lambda self: [(turn.kind, turn.text) for turn in self._of(Turn)])
    times = property(lambda self: [turn.at for turn in self._of(Turn)])
    calls = property(lambda self: self._of(Call))
    requests = property(lambda self: self._of(Request))
    events = property(lambda self: self._of(Event))
    usage = property(lambda self: [(r.input, r.output, r.cache_read, r.cache_write) for r in self.requests])


def assert_pieces_agree(reader, path):
    """Reading a file as it grows, cut anywhere, ends as reading it at once does."""
    data, whole = path.read_bytes(), Read(reader, path)
    assert whole.records
    for seed in range(20):
        path.write_bytes(b"")
        pieces = Read(reader, path)
        for cut in [*sorted(random.Random(seed).sample(range(len(data)), seed + 1)), len(data)]:
            path.write_bytes(data[:cut])
            pieces.again()
        assert (pieces.records, pieces.sessions, pieces.problems) == (whole.records, whole.sessions, [])


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


@st.composite
def spoiled(draw, value):
    """A copy of a JSON value with junk in a few places."""
    value = copy.deepcopy(value)
    for _ in range(draw(st.integers(1, 6))):
        places = list(_places(value))
        holder, key = places[draw(st.integers(0, len(places) - 1))]
        holder[key] = copy.deepcopy(draw(JUNK))
    return value


def assert_well_typed(read):
    """The records hold only what their types promise, whatever the source held."""
    for record in [*read.records.values(), *read.sessions.values()]:
        assert msgspec.json.decode(msgspec.json.encode(record), type=type(record)) == record


def listed(ax):
    """Every session's row, by id."""
    return {row["id"]: row for row in ax.json("sessions", "list", "--include-subagents")["rows"]}


def figures(row, *names):
    return tuple(row[name] for name in names)

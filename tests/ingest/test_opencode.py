import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given

from ingest.records import FileUse
from ingest.sources import foreign_db
from ingest.sources.base import SourceError
from ingest.sources.opencode import reader
from tests.ingest.reading import (
    SAVED_AS,
    T0,
    Read,
    assert_well_typed,
    figures,
    found,
    listed,
    machine,
    spoiled,
    write,
)

DATA = ".local/share/opencode"
SCHEMA = """
CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_created);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_updated, data);
CREATE TABLE session_message (id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
CREATE TABLE credential (secret);
"""


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, arguments, **state):
    state = {"status": "completed", "input": arguments, "output": "out", **state}
    return {"type": "tool", "tool": name, "callID": name, "state": state}


def user(n, *parts):
    return [n, {"role": "user", "time": {"created": T0 + n}}, list(parts)]


def tokens(**counts):
    return {"input": 1000, "output": 100, "reasoning": 0, "cache": {"read": 0, "write": 0}, **counts}


def reply(n, *parts, **fields):
    data = {
        "role": "assistant",
        "time": {"created": T0 + n},
        "modelID": "gpt-5",
        "tokens": tokens(),
        **fields,
    }
    return [n, data, list(parts)]


def newer(n, kind, **data):
    return n, kind, {"time": {"created": T0 + n}, **data}


def newer_reply(n, *content):
    return newer(
        n, "assistant", model={"id": "gpt-5", "providerID": "openai"}, tokens=tokens(), content=content
    )


class Store:
    """OpenCode's database, held open as the running program holds it."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.db, self.clock = path, sqlite3.connect(path, isolation_level=None), 0
        self.db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;" + SCHEMA)

    def put(self, table, *row):
        self.db.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def add(self, name, messages=(), rows=(), born=0, parent=None):
        self.clock += 1
        self.put("session", name, parent, "/w/app", "Title", T0 + born)
        for n, data, parts in messages:
            self.put("message", f"{name}{n:03}", name, T0 + n, self.clock, json.dumps(data))
            for i, part in enumerate(parts):
                self.put("part", f"{name}{n:03}-{i}", f"{name}{n:03}", name, self.clock, json.dumps(part))
        for n, kind, data in rows:
            self.put("session_message", f"{name}{n:03}", name, kind, n, T0 + n, self.clock, json.dumps(data))
        return self.path


@pytest.fixture
def store(home):
    store = Store(home / DATA / "opencode.db")
    yield store
    store.db.close()


def save_files(home, name, messages):
    storage = home / DATA / "storage"
    for n, data, parts in messages:
        write(storage / f"message/{name}/{name}{n:03}.json", json.dumps(data, indent=2))
        for i, part in enumerate(parts):
            write(storage / f"part/{name}{n:03}/{i}.json", json.dumps(part, indent=2))
    info = {"id": name, "directory": "/w/app", "title": "Stale", "time": {"created": T0}}
    return write(storage / f"session/global/{name}.json", json.dumps(info, indent=2))


FAILED = tool("bash", {"command": "make"}, metadata={"exit": 2}, time={"start": T0 + 2, "end": T0 + 42})
WORK = [
    user(1, text("Fix the café's 测试")),
    reply(2, text("Done."), FAILED, tool("invalid", {"tool": "deploy"})),
    reply(
        3,
        tool(
            "apply_patch", {"patchText": "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch"}
        ),
    ),
    reply(4, tool("task", {"subagent_type": "explore"}, metadata={"sessionId": "s"})),
    reply(5, tool("todowrite", {"todos": [{"content": "One", "status": "pending"}]})),
    reply(
        6,
        tool(
            "edit", {}, status="error", error="The user rejected permission with the following feedback: no"
        ),
    ),
    user(7, {"type": "compaction", "auto": True}),
    reply(8, text("So far"), summary=True),
    reply(9, tokens=tokens(input=0, output=0), error={"name": "MessageAbortedError"}),
]


def test_both_stores_give_the_same_records(home, store):
    files = Read(reader, save_files(home, "a", WORK))
    read = Read(reader, store.add("a", WORK))
    assert read.records == files.records
    shell, unknown, patch, task, _, refused = read.calls
    assert (shell.status, shell.exit_code, shell.duration_ms) == ("error", 2, 40)
    assert (unknown.tool, unknown.status, task.child) == ("deploy", "error", "s")
    assert patch.files == [FileUse("a.py", "edited", 1, 1)]
    assert (refused.status, refused.refused_by, refused.feedback) == ("blocked", "user", "no")
    assert [event.kind for event in read.events] == ["plan", "compaction", "interrupt"]
    assert [request.purpose for request in read.requests] == [None] * 5 + ["compaction"]


@pytest.mark.parametrize(("output", "total"), [(100, 1500), (500, 1500)])
def test_bucket_overlap(store, ax, output, total):
    store.add("a", [reply(1, tokens=tokens(output=output, reasoning=400, total=total))])
    assert figures(listed(ax)["a"], "input", "output") == (1000, 500)


@pytest.mark.parametrize(("original", "fork"), ["ab", "ba"])
def test_copied_history(store, ax, original, fork):
    store.add(original, WORK[:2])
    store.add(fork, [*WORK[:2], user(51, text("More")), reply(52)], born=50)
    rows, names = listed(ax), ("input", "prompts", "tool_errors", "forked_from")
    assert figures(rows[original], *names) == (1000, 1, 2, None)
    assert figures(rows[fork], *names) == (1000, 1, 0, original)


def test_copied_history_in_the_newer_table(store, ax):
    shared = [newer(1, "user", text="Go"), newer_reply(2)]
    store.add("a", rows=shared)
    store.add("b", rows=[*shared, newer_reply(52)], born=50)
    rows = listed(ax)
    assert [figures(rows[name], "input", "prompts") for name in "ab"] == [(1000, 1), (1000, 0)]


def test_sessions_of_the_same_millisecond_are_no_copies(store, ax):
    for name, words, parent in [
        ("a", "One", None),
        ("b", "Two", None),
        ("c", "Look", "a"),
        ("d", "Look", "a"),
    ]:
        store.add(name, [user(1, text(words)), reply(2)], parent=parent)
    assert sorted(figures(row, "id", "input", "prompts") for row in listed(ax).values()) == [
        ("a", 1000, 1), ("b", 1000, 1), ("c", 1000, 0), ("d", 1000, 0),
    ]  # fmt: skip


def test_format_drift(home, store, ax):
    opening = user(1, text("Go"), {"type": "hologram"})
    save_files(home, "a", [opening, reply(2, tokens=tokens(input=1))])
    assert listed(ax)["a"]["input"] == 1
    failed = {
        "type": "tool",
        "id": "c",
        "name": "bash",
        "state": {"status": "error", "error": {"message": "no"}},
    }
    rows = [newer(1, "user", text="Go"), newer_reply(2), newer_reply(3, failed), newer(4, "dream")]
    store.add("a", [opening, reply(2)], rows)
    save_files(home, "a", [opening, reply(2, tokens=tokens(input=2))])
    assert figures(listed(ax)["a"], "input", "prompts", "tool_errors", "title") == (2000, 1, 1, "Title")
    assert Read(reader, store.path).unknown == {"block/hologram": 1, "session_message/dream": 1}


def test_live_database(store, ax):
    store.add("a", WORK[:2])
    assert listed(ax)["a"]["input"] == 1000
    main = store.path.read_bytes()
    store.add("a", WORK[:3])
    store.db.execute("BEGIN IMMEDIATE")
    store.add("uncommitted", WORK[:2])
    assert {name: row["input"] for name, row in listed(ax).items()} == {"a": 2000}
    assert store.path.read_bytes() == main


def test_only_changed_sessions_are_read_again(store, monkeypatch):
    monkeypatch.setattr(foreign_db, "BATCH_BYTES", 1)
    store.add("a", [reply(1, tool("bash", {}, status="running"))])
    read = Read(reader, store.add("b", [reply(2)]))
    assert (set(read.sessions), read.calls[0].status) == ({"a", "b"}, "started")
    assert read.again().batch.records == []
    store.put("part", "a001-0", "a001", "a", 99, json.dumps(tool("bash", {})))
    assert [session.key for session in read.again().batch.sessions] == ["a"]
    assert [call.status for call in read.calls] == ["ok"]


def test_undone_rows_stay_paid_for(store, ax):
    store.add("a", WORK[:3])
    assert listed(ax)["a"]["input"] == 2000
    store.db.execute("DELETE FROM message WHERE id = 'a003'")
    store.add("a", [reply(9000)])
    assert listed(ax)["a"]["input"] == 3000


def test_fake_user(store, ax):
    ran = reply(2, tool("bash", {"command": "ls"}), tokens=tokens(input=0, output=0))
    store.add("a", [user(1, text("no, that's wrong", synthetic=True)), ran, user(3, text("Hello")), reply(4)])
    assert figures(listed(ax)["a"], "prompts", "tool_calls") == (1, 0)


def test_bad_text(store, ax):
    store.add("a", [user(1, text("a\u2028b \ud83d")), reply(2, tokens=tokens(cache=None)), reply(3)])
    for number, data in enumerate(["{broken", "[1]", b'{"type": "text", "text": "\xff"}']):
        store.put("part", f"p{number}", "a003", "a", 1, data)
    assert Read(reader, store.path).batch.bad_lines == 2
    assert figures(listed(ax)["a"], "input", "prompts") == (2000, 1)


def test_a_closed_database_is_left_as_it_was_and_its_credentials_unread(store, monkeypatch):
    store.add("a", WORK)
    store.db.close()
    touched, connect = set(), sqlite3.connect

    def watched(*args, **options):
        db = connect(*args, **options)
        db.set_authorizer(lambda _, table, *rest: touched.add(table) or sqlite3.SQLITE_OK)
        return db

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert Read(reader, store.path).usage
    assert touched & {"message", "credential"} == {"message"}
    assert [path.name for path in store.path.parent.iterdir()] == ["opencode.db"]


def test_a_locked_database_is_named(store, monkeypatch):
    monkeypatch.setattr(foreign_db, "BUSY_SECONDS", 0.01)
    store.db.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    with pytest.raises(SourceError, match="locked"):
        reader.read(str(store.path), None)


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 500, lambda data: data[:4096] + b"\xff" * 40_000])
def test_a_damaged_database_is_named(store, damage):
    store.add("a", WORK)
    store.db.close()
    store.path.write_bytes(damage(store.path.read_bytes()))
    with pytest.raises(SourceError, match="damaged"):
        reader.read(str(store.path), None)


@pytest.mark.parametrize("change", ["DROP TABLE session", "ALTER TABLE message RENAME data TO body"])
def test_an_unknown_layout_is_named(store, change):
    store.add("a", WORK)
    store.db.execute(change)
    with pytest.raises(SourceError, match="unknown layout"):
        reader.read(str(store.path), None)


def test_other_homes(home):
    names = ("data/opencode/opencode-dev.db", "data/opencode/opencode.db", "else/50% #1?.sqlite")
    for name in names:
        store = Store(home / name)
        with closing(store.db):
            store.add("a", WORK)
    on = machine(home, XDG_DATA_HOME=str(home / "data"), OPENCODE_DB=str(home / names[2]))
    sources = found(reader, on)
    assert [source.path for source in sources] == [str(home / name) for name in names]
    assert all(Read(reader, source.path).usage for source in sources)
    assert reader.resume("a", sources[2].path, home / names[2], on)[0] == f"OPENCODE_DB={home / names[2]}"


def test_a_new_part_file_changes_its_session(home):
    save_files(home, "a", WORK[:2])
    before = found(reader, machine(home))
    write(home / DATA / "storage/part/a002/9.json", json.dumps(text("More")))
    assert found(reader, machine(home)) != before


@pytest.mark.parametrize("way", SAVED_AS)
def test_saved_by_an_editor(home, way):
    path = save_files(home, "a", WORK)
    clean = Read(reader, path)
    for file in (home / DATA).rglob("*.json"):
        file.write_bytes(SAVED_AS[way](file.read_bytes()))
    read = Read(reader, path)
    assert (read.records, read.sessions, read.problems) == (clean.records, clean.sessions, [])


@given(values=spoiled([[data, *parts] for _, data, parts in WORK] + [[newer_reply(20, FAILED)[2]]]))
def test_junk_never_crashes(store, values):
    store.db.executescript("DELETE FROM message; DELETE FROM part")
    lists = [value if value and isinstance(value, list) else [value] for value in values]
    messages = [(n, value[0], value[1:]) for n, value in enumerate(lists[:-1])]
    assert_well_typed(Read(reader, store.add("a", messages, [(20, "assistant", lists[-1][0])])))

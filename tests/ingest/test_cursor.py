import hashlib
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given

from ingest.records import FileUse
from ingest.sources.base import SourceError
from ingest.sources.cursor import reader
from tests.ingest.reading import (
    SAVED_AS,
    T0,
    Read,
    assert_pieces_agree,
    assert_well_typed,
    figures,
    found,
    iso,
    listed,
    machine,
    spoiled,
    write,
    write_lines,
)

USER = ".config/Cursor/User"


def put(path, table, rows, columns="key UNIQUE, value"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(f"PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS {table} ({columns})")
        for key, value in rows.items():
            stored = value if value is None or isinstance(value, str | bytes) else json.dumps(value)
            db.execute(f"REPLACE INTO {table} VALUES (?, ?)", (key, stored))
    return path


def editor(home, rows, table="cursorDiskKV"):
    return put(home / USER / "globalStorage/state.vscdb", table, rows)


def composer(name, bubbles, **fields):
    order = [{"bubbleId": f"{name}{n}"} for n in range(len(bubbles))]
    rows = {f"bubbleId:{name}:{name}{n}": bubble for n, bubble in enumerate(bubbles)}
    return rows | {f"composerData:{name}": {"createdAt": T0, "fullConversationHeadersOnly": order, **fields}}


def tool(name, params, result=None, status="completed"):
    data = {"name": name, "toolCallId": name, "status": status, "rawArgs": "", "params": json.dumps(params)}
    return {"type": 2, "toolFormerData": data | {"result": json.dumps(result or {})}}


def cli(home, messages, name="a"):
    blobs = [json.dumps(message).encode() for message in messages]
    root = b"".join(b"\x0a\x20" + hashlib.sha256(blob).digest() for blob in blobs)
    root = (
        b"\x10\x96\x01" + root + b"\x1a\x22\x0a\x20" + bytes(32)
    )  # other fields, one holding a list of its own
    path = home / f".cursor/chats/0f/{name}/store.db"
    put(path, "blobs", {hashlib.sha256(blob).hexdigest(): blob for blob in [*blobs, root]}, "id UNIQUE, data")
    meta = {"agentId": name, "latestRootBlobId": hashlib.sha256(root).hexdigest(), "lastUsedModel": "gpt-5"}
    return put(path, "meta", {"0": json.dumps(meta).encode().hex()})


def transcript(home, lines, name="a/a"):
    return write_lines(home / f".cursor/projects/w-my-app/agent-transcripts/{name}.jsonl", lines)


def said(role, *content):
    return {"role": role, "message": {"content": list(content)}}


def query(words, stamp="Thursday, May 28, 2026, 8:26 PM (UTC+0)"):
    return {"type": "text", "text": f"<timestamp>{stamp}</timestamp>\n<user_query>\n{words}\n</user_query>"}


ASK = {"type": 1, "text": "Fix the café's 测试", "createdAt": iso(1), "modelInfo": {"modelName": "gpt-5"}}
ANSWER = {"type": 2, "text": "Done.", "tokenCount": {"inputTokens": 0, "outputTokens": 0}}
BUBBLES = [
    ASK,
    tool("run_terminal_cmd", {"command": "make"}, {"output": "boom", "exitCodeV2": 2}),
    tool("search_replace", {"relativeWorkspacePath": "a.py", "old_string": "x", "new_string": "y"}),
    tool("todo_write", {"todos": [{"id": "1", "content": "One"}, {"id": "2", "content": "Two"}]}),
    tool("todo_write", {"merge": True, "todos": [{"id": "2", "status": "completed"}]}),
    None,
    ANSWER | {"tokenCount": {"inputTokens": 1000, "outputTokens": 100}},
]
LINES = [
    said("user", query("Fix the café's 测试")),
    said("assistant", {"type": "text", "text": "On it. [REDACTED]"}),
    said(
        "assistant",
        {"type": "tool_use", "name": "Write", "input": {"path": "/w/my-app/a/b.py", "contents": "x\n"}},
    ),
    {"type": "turn_ended", "status": "error", "error": "User aborted request"},
]
MESSAGES = [
    {"role": "system", "content": "You help."},
    {"role": "user", "content": "<user_info>\nWorkspace Path: /w/app\nno, that's wrong\n</user_info>"},
    {"role": "user", "content": [query("Go")]},
    {
        "role": "assistant",
        "content": [{"type": "tool-call", "toolCallId": "c", "toolName": "Shell", "args": {}}],
    },
    {
        "role": "tool",
        "content": [{"type": "tool-result", "toolCallId": "c", "result": "Exit code: 2\n\nboom"}],
    },
]


def test_an_editor_chat_follows_its_order_list(home):
    read = Read(
        reader, editor(home, composer("a", BUBBLES) | {"bubbleId:a:left": ASK} | composer("draft", []))
    )
    assert list(read.sessions) == ["a"]
    assert read.turns == [("prompt", "Fix the café's 测试"), ("assistant", "Done.")]
    assert (read.calls[0].status, read.calls[0].exit_code, read.calls[0].output) == ("error", 2, "boom")
    assert read.calls[1].files == [FileUse("a.py", "edited", 1, 1)]
    assert [item["status"] for item in read.events[-1].data["items"]] == ["pending", "completed"]
    assert [(r.model, r.input, r.estimated_tokens) for r in read.requests] == [("gpt-5", 1000, None)]


def test_format_drift(home):
    chunks = {f"composerConvHeaders:c:00000{n}": [{"bubbleId": f"c{n}"}] for n in (1, 0)}
    rows = composer("c", [ASK, ANSWER], fullConversationHeadersOnly=[], headerLog={"count": 2}) | chunks
    read = Read(reader, editor(home, rows | {"composerData:i": {"conversation": [ASK, ANSWER, {"type": 9}]}}))
    assert [kind for kind, _ in read.turns] == ["prompt", "prompt", "assistant", "assistant"]
    assert read.unknown == {"bubble/9": 1}


def test_the_project_is_found_in_each_versions_place(home):
    def at(path):
        return {"workspaceIdentifier": {"uri": {"fsPath": path}}}

    path = editor(home, composer("a", [ASK], **at("/w/a")) | composer("b", [ASK]) | composer("c", [ASK]))
    editor(
        home, {"composer.composerHeaders": {"allComposers": [{"composerId": "b", **at("/w/b")}]}}, "ItemTable"
    )
    workspace = home / USER / "workspaceStorage/1"
    write(workspace / "workspace.json", '{"folder": "file:///c%3A/w/my%20app"}')
    put(
        workspace / "state.vscdb",
        "ItemTable",
        {"composer.composerData": {"allComposers": [{"composerId": "c"}]}},
    )
    projects = {name: session.cwd for name, session in Read(reader, path).sessions.items()}
    assert projects == {"a": "/w/a", "b": "/w/b", "c": "c:\\w\\my app"}


def test_subagents_name_their_parent_or_its_call(home):
    rows = composer("a", [tool("task_v2", {})]) | composer("task-task_v2", [ASK])
    read = Read(reader, editor(home, rows | composer("s", [ASK], subagentInfo={"parentComposerId": "a"})))
    assert {name: s.parent for name, s in read.sessions.items()} == {"a": None, "s": "a", "task-task_v2": "a"}
    assert {kind for kind, _ in read.turns} == {"brief"}


def test_missing_data(home, ax):
    editor(home, composer("a", [{"type": 1, "text": "Hello"}, ANSWER], createdAt=None))
    row = listed(ax)["a"]
    assert figures(row, "prompts", "input", "output", "usd", "started_at") == (1, None, None, None, None)
    assert ax.json("costs", "summary")["totals"]["estimated_tokens"] == 3


def test_live_database(home, ax):
    path = editor(home, composer("a", [ASK]) | composer("b", [ASK | {"text": "Other"}]))
    with closing(sqlite3.connect(path)) as owner:
        owner.executescript("PRAGMA journal_mode = WAL; SELECT * FROM cursorDiskKV")
        read = Read(reader, path)
        assert listed(ax)["a"]["tool_calls"] == 0
        editor(home, composer("a", BUBBLES))
        assert listed(ax)["a"]["tool_calls"] == 4
        assert read.again().batch.replaces == ["a"]


def test_secret_spread(home, ax, monkeypatch):
    path = editor(home, composer("a", BUBBLES, blobEncryptionKey="hush-1"))
    editor(home, {"cursorAuth/accessToken": "hush-2"}, "ItemTable")
    assert listed(ax)["a"]["prompts"] == 1
    assert not any(b"hush-" in file.read_bytes() for file in (home / ".local/share/ax").glob("*.db*"))
    queries, connect = [], sqlite3.connect

    def traced(*args, **options):
        db = connect(*args, **options)
        db.set_trace_callback(queries.append)
        return db

    monkeypatch.setattr(sqlite3, "connect", traced)
    Read(reader, path)
    asked = [sql.partition("FROM ")[2] for sql in queries if "FROM ItemTable" in sql]
    assert asked == ["ItemTable WHERE key = 'composer.composerHeaders'"]


@pytest.mark.parametrize("order", ["transcript first", "database first", "together"])
@pytest.mark.parametrize(
    "database", [lambda home: editor(home, composer("a", BUBBLES[:2])), lambda home: cli(home, MESSAGES)]
)
def test_a_chat_in_two_stores_counts_once_from_the_database(home, ax, order, database):
    steps = [lambda home: transcript(home, LINES * 2), database]
    for step in reversed(steps) if order == "database first" else steps:
        step(home)
        if order != "together":
            listed(ax)
    assert figures(listed(ax)["a"], "prompts", "tool_calls", "tool_errors") == (1, 1, 1)
    transcript(home, LINES * 3)
    assert figures(listed(ax)["a"], "prompts", "tool_calls", "tool_errors") == (1, 1, 1)


def test_a_transcript_serves_for_a_chat_without_bubbles(home, ax):
    editor(home, composer("a", []))
    transcript(home, LINES)
    transcript(home, LINES, "a/subagents/s")
    rows = listed(ax)
    assert figures(rows["a"], "prompts", "tool_calls", "tool_errors", "usd") == (1, 1, 0, None)
    assert figures(rows["s"], "parent", "prompts") == ("a", 0)


def test_fake_user(home, ax):
    cli(home, MESSAGES)
    assert figures(listed(ax)["a"], "prompts", "title") == (1, "Go")


def test_a_cli_chat_keeps_what_a_compaction_drops(home):
    read = Read(reader, cli(home, MESSAGES))
    assert (read.sessions["a"].cwd, read.calls[0].exit_code, read.calls[0].output) == ("/w/app", 2, "boom")
    summary = {"role": "user", "content": "So far", "providerOptions": {"cursor": {"isSummary": True}}}
    cli(home, [summary, {"role": "user", "content": [query("More")]}])
    assert read.again().turns == [("prompt", "Go"), ("prompt", "More")]
    assert [event.kind for event in read.events] == ["compaction"]


def test_a_transcript_has_no_results(home):
    read = Read(reader, transcript(home, LINES))
    assert read.sessions["a"].cwd == "/w/my-app"
    assert read.turns == [("prompt", "Fix the café's 测试"), ("assistant", "On it.")]
    assert [(call.status, call.files[0].added) for call in read.calls] == [("unrecorded", 1)]
    assert (read.usage[0], read.events[0].kind) == ((None,) * 4, "interrupt")


@pytest.mark.parametrize(
    "stamp",
    [
        "Thursday, May 28, 2026, 1:26\u202fPM (UTC-7)",
        "Friday, May 29, 2026, 1:56 AM (UTC+5:30)",
        "Friday, May 29, 2026, 12:26 AM (UTC+4)",
        "may 28, 2026 at 20:26 (UTC)",
        "2026-05-28T20:26:00Z",
    ],
)
def test_spellings_of_a_time(home, stamp):
    assert Read(reader, transcript(home, [said("user", query("Go", stamp))])).times == [T0 - 40_000]


def test_bad_text(home):
    read = Read(reader, transcript(home, [[1], said("user", query("a\u2028b \ud83d", "28/05/26"))]))
    assert (read.turns, read.times) == ([("prompt", "a\u2028b \ufffd")], [None])
    assert ["not a JSON object" in read.problems[0], "28/05/26" in read.problems[1]] == [True, True]


TEXT = """user:
<user_query>
List them.
</user_query>
assistant:
[Thinking] Ask git.
  More thought.
[Tool call] Shell
  command: git ls-files
[Tool result] Shell
  a.py
One file.
"""


@pytest.mark.parametrize("way", SAVED_AS)
def test_saved_by_an_editor(home, way):
    lines = transcript(home, LINES)
    text = write(lines.parent.parent / "t.txt", TEXT)
    for path in (lines, text):
        clean = Read(reader, path)
        path.write_bytes(SAVED_AS[way](path.read_bytes()))
        read = Read(reader, path)
        assert (read.turns, read.calls, read.sessions) == (clean.turns, clean.calls, clean.sessions)
    assert read.turns == [("prompt", "List them."), ("assistant", "One file.")]
    assert [call.command for call in read.calls] == ["git ls-files"]


def test_bad_databases_are_named(home):
    with pytest.raises(SourceError, match="unknown layout"):
        Read(reader, editor(home, {"a": "b"}, "ItemTable"))
    with pytest.raises(SourceError, match="unknown layout"):
        Read(reader, put(cli(home, MESSAGES), "meta", {"0": "not hex"}))
    with pytest.raises(SourceError, match="damaged"):
        Read(reader, put(cli(home, MESSAGES), "meta", {"0": b'{"latestRootBlobId": "gone"}'.hex()}))


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_other_homes(home, platform, folder):
    database = write(home / folder / "Cursor/User/globalStorage/state.vscdb", "")
    paths = [database, transcript(home, LINES), cli(home, MESSAGES), cli(home / "work", MESSAGES)]
    write(home / ".cursor/projects/w-my-app/terminals/1.txt", "")
    on = machine(home, platform, CURSOR_CONFIG_DIR=str(home / "work/.cursor"))
    assert [source.path for source in found(reader, on)] == sorted(map(str, paths))
    assert reader.resume("a", str(paths[2]), home / ".cursor", on) == ["cursor-agent", "--resume", "a"]


def test_reading_in_pieces(home):
    assert_pieces_agree(reader, transcript(home, LINES * 2))


@given(rows=spoiled(composer("a", BUBBLES)), lines=spoiled(LINES), messages=spoiled(MESSAGES))
def test_junk_never_crashes(home, rows, lines, messages):
    stored = {key: json.dumps(value) for key, value in rows.items()}
    for path in (editor(home, stored), transcript(home, lines), cli(home, messages)):
        assert_well_typed(Read(reader, path))

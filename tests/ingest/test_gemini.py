import hashlib
import json
from contextlib import suppress

import pytest
from hypothesis import given

from ingest.records import FileUse
from ingest.sources.base import SourceError
from ingest.sources.gemini import reader
from tests.ingest.reading import (
    SAVED_AS,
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


def header(name="a", second=0):
    return {"sessionId": name, "startTime": iso(second), "projectHash": hashlib.sha256(b"/w/app").hexdigest()}


def message(n, kind, text, second=None):
    return {"id": f"m{n}", "timestamp": iso(second or n), "type": kind, "content": [{"text": text}]}


def reply(n, *calls, **tokens):
    tokens = {"input": 1000, "output": 100, "cached": 0, "thoughts": 0, **tokens}
    return message(n, "gemini", "Done.") | {
        "model": "gemini-2.5-pro",
        "tokens": tokens,
        "toolCalls": list(calls),
    }


def call(name, args, output="ok", status="success", **fields):
    result = [{"functionResponse": {"response": {"error" if status == "error" else "output": output}}}]
    return {"id": name, "name": name, "args": args, "status": status, "result": result, **fields}


def shell(output, **fields):
    return call("run_shell_command", {"command": "make"}, output, **fields)


def save(home, lines, name="session-1"):
    write(home / ".gemini/tmp/app/.project_root", "/w/app\n")
    return write_lines(home / f".gemini/tmp/app/chats/{name}.jsonl", lines)


def save_document(home, messages):
    document = json.dumps(header() | {"messages": messages}, indent=2)
    return write(home / ".gemini/tmp/app/chats/session-1.json", document)


FAILED = shell("<untrusted_context>\nOutput: boom\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>")
EDIT = call(
    "replace", {"file_path": "a.py"}, resultDisplay={"fileDiff": "--- a\n+++ a\n@@ -1 +1,2 @@\n-x\n+y\n+z\n"}
)
TODOS = call("write_todos", {"todos": [{"description": "One", "status": "in_progress"}]})
SNAPSHOT = [
    message(10, "user", "<state_snapshot>So far</state_snapshot>"),
    message(11, "gemini", "Got it.", 10),
    message(12, "user", "Fix the café's 测试", 10),
    message(13, "gemini", "Done.", 10),
]
WORK = [
    header(),
    message(1, "user", "Fix the café's 测试"),
    reply(2),
    reply(2, FAILED | {"status": "scheduled"}),
    reply(2, FAILED),
    message(3, "user", "") | {"content": [{"functionResponse": {}}]},
    reply(4, EDIT, TODOS, call("activate_skill", {"name": "notes"})),
    {"$set": {"summary": "Tests", "messages": [message(1, "user", "changed"), reply(2)]}},
    *SNAPSHOT,
    {"$patch": {"removeIds": ["m1", "m2"]}},
    message(14, "user", "Go on", 10),
    reply(15),
    {"$rewindTo": "m14"},
]


def test_a_chat_is_read_in_full(home):
    read = Read(reader, save(home, WORK))
    assert (read.sessions["a"].cwd, read.sessions["a"].title) == ("/w/app", "Tests")
    assert [text for kind, text in read.turns if kind == "prompt"] == ["Fix the café's 测试", "Go on"]
    assert (read.calls[0].status, read.calls[0].exit_code, read.calls[0].output) == ("error", 2, "boom")
    assert read.calls[1].files == [FileUse("a.py", "edited", 2, 1)]
    assert [event.kind for event in read.events] == ["plan", "skill", "compaction"]
    assert len({record.seq for record in read.records.values()}) == len(read.records)


def test_split_response(home, ax):
    save(home, WORK[:4])
    assert figures(listed(ax)["a"], "output", "tool_calls", "tool_errors") == (100, 1, 0)
    save(home, WORK)
    assert figures(listed(ax)["a"], "output", "tool_calls", "tool_errors", "compactions") == (300, 4, 1, 1)


def test_bucket_overlap(home, ax):
    save(home, [header(), reply(1, cached=400, thoughts=30)])
    assert figures(listed(ax)["a"], "input", "cache_read", "output") == (600, 400, 130)


def test_copied_history(home, ax):
    history = [message(1, "user", "Go"), reply(2, FAILED), *SNAPSHOT]
    save(home, [header(), *history])
    save(home, [header("b", 50), *history, message(51, "user", "More"), reply(52)], "session-2")
    rows, names = listed(ax), ("input", "prompts", "tool_errors", "compactions", "forked_from")
    assert figures(rows["a"], *names) == (1000, 1, 1, 1, None)
    assert figures(rows["b"], *names) == (1000, 1, 0, 0, "a")


def test_a_compression_written_as_a_whole_list(home):
    whole = {"$set": {"messages": SNAPSHOT}}
    read = Read(reader, save(home, [*WORK[:3], whole, message(14, "user", "Next", 10), whole]))
    assert [text for _, text in read.turns] == ["Fix the café's 测试", "Done.", "Next"]
    assert [event.kind for event in read.events] == ["compaction"]


def test_moved_source(home, ax):
    old = [message(1, "user", "Go"), reply(2)]
    document = save_document(home, old)
    assert listed(ax)["a"]["input"] == 1000
    save(home, [header(), *old, reply(3)])
    save(home, [header("a", 900), {"$set": {"messages": [message(9, "user", "<session_context>")]}}], "stub")
    rows = listed(ax)
    assert [figures(row, "input", "prompts") for row in rows.values()] == [(2000, 1)]
    document.unlink()
    assert listed(ax) == rows


def test_hidden_usage(home, ax):
    save(home, [header(), reply(1, call("invoke_agent", {"agent_name": "scout"}, agentId="s"))])
    save(home, [header("s", 2), message(2, "user", "Look"), reply(3)], "a/s")
    rows = listed(ax)
    assert figures(rows["s"], "parent", "prompts", "input") == ("a", 0, 1000)
    assert rows["a"]["total_usd"] == pytest.approx(2 * rows["a"]["usd"])


def test_fake_user(home, ax):
    tags = ("<session_context>", "<hook_context>", "System:")
    lines = [message(n, "user", f"{tag} no, that's wrong") for n, tag in enumerate(tags, 1)]
    typed = message(5, "user", "") | {
        "content": [{"text": "Hello"}, {"text": "<hook_context>no</hook_context>"}]
    }
    save(home, [header(), *lines, typed, reply(6)])
    assert figures(listed(ax)["a"], "prompts", "title") == (1, "Hello")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (shell("Output: fine\nProcess Group PGID: 7"), ("ok", 0, "fine")),
        (shell("Output: Exit Code: 3\nmore\nProcess Group PGID: 7"), ("ok", 0, "Exit Code: 3\nmore")),
        (shell("Output: a\nExit Code: 3", resultDisplay="a\nExit Code: 3"), ("ok", 0, "a\nExit Code: 3")),
        (shell("Command: make\nOutput: a\nError: (none)\nExit Code: 0\nSignal: (none)"), ("ok", 0, "a")),
        (shell("Output: a\nSignal: 9\nProcess Group PGID: 7"), ("error", None, "a")),
        (shell("Denied", status="cancelled"), ("blocked", None, "Denied")),
    ],
)
def test_a_commands_outcome(home, source, expected):
    (made,) = Read(reader, save(home, [header(), reply(1, source)])).calls
    assert (made.status, made.exit_code, made.output) == expected


def test_bad_text(home, ax):
    path = save(home, [header(), message(1, "user", "a\u2028b \ud83d"), [1], reply(2, cached=None)])
    path.write_bytes(path.read_bytes() + b'{"broken\n' + json.dumps(reply(3)).encode() + b"\n")
    assert Read(reader, path).batch.bad_lines == 2
    assert figures(listed(ax)["a"], "input", "prompts") == (2000, 1)


def test_format_drift(home):
    read = Read(reader, save(home, [header(), {"$merge": 1}, message(1, "hologram", ""), reply(2)]))
    assert (read.unknown, len(read.requests)) == ({"$merge": 1, "hologram": 1}, 1)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b'{"sessionId', "not valid JSON"), (b"{}", "lacks"), ("{}".encode("utf-16"), "UTF-8")],
)
def test_a_bad_document_is_refused_with_its_cause(home, data, cause):
    path = save_document(home, [])
    path.write_bytes(data)
    with pytest.raises(SourceError, match=cause):
        reader.read(str(path), None)


def test_the_project_is_found_by_its_hash(home):
    write(home / ".gemini/projects.json", '{"projects": {"/w/other": "other", "/w/app": "app-1"}}')
    assert Read(reader, save_document(home, [reply(1)])).sessions["a"].cwd == "/w/app"


def test_other_homes(home):
    paths = [save(root, [header()]) for root in (home, home / ".cache", home / "work")]
    write(home / ".gemini/tmp/app/logs.json", "[]")
    on = machine(home, "darwin", GEMINI_CLI_HOME=str(home / "work"))
    assert [source.path for source in found(reader, on)] == sorted(map(str, paths))
    assert reader.resume("a", "", home / "work/.gemini", on)[0] == f"GEMINI_CLI_HOME={home}/work"
    folder = home / ".gemini/tmp"
    assert [len(reader.changed(folder, str(p))) for p in (paths[0], folder / "app/logs.json")] == [1, 0]


def test_retention_is_warned_of_until_it_is_off(home):
    save(home, [header()])
    assert "30 days" in reader.warnings(home / ".gemini")[0]
    write(home / ".gemini/settings.json", '{"general": {"sessionRetention": {"enabled": false}}}')
    assert reader.warnings(home / ".gemini") == []


@pytest.mark.parametrize("way", SAVED_AS)
def test_saved_by_an_editor(home, way):
    for path in (save(home, WORK), save_document(home, WORK[1:7])):
        clean = Read(reader, path)
        path.write_bytes(SAVED_AS[way](path.read_bytes()))
        read = Read(reader, path)
        assert (read.records, read.sessions, read.problems) == (clean.records, clean.sessions, [])


def test_reading_in_pieces(home):
    assert_pieces_agree(reader, save(home, WORK))


@given(lines=spoiled(WORK))
def test_junk_never_crashes(home, lines):
    assert_well_typed(Read(reader, save(home, lines)))
    with suppress(SourceError):
        assert_well_typed(Read(reader, save_document(home, lines[1:])))

import json
import os

import pytest
from hypothesis import given

from ingest.records import FileUse
from ingest.sources.pi import reader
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

SONNET = {"provider": "anthropic", "model": "claude-sonnet-4-5"}


def header(name="a", second=0, **fields):
    return {"type": "session", "version": 3, "id": name, "timestamp": iso(second), "cwd": "/w/app", **fields}


def entry(n, kind, /, **fields):
    return {"type": kind, "id": f"e{n}", "parentId": f"e{n - 1}", "timestamp": iso(n), **fields}


def user(n, text, **fields):
    return entry(
        n, "message", message={"role": "user", "content": [{"type": "text", "text": text}], **fields}
    )


def usage(fresh=1000, output=100, **more):
    return {"input": fresh, "output": output, "cacheRead": 0, "cacheWrite": 0, **more}


def reply(n, tool=None, arguments=None, **fields):
    content = [{"type": "text", "text": "Done."}]
    content += [{"type": "toolCall", "id": f"c{n}", "name": tool, "arguments": arguments}] if tool else []
    message = {"role": "assistant", "content": content, "usage": usage(), **SONNET, **fields}
    return entry(n, "message", message=message)


def result(n, text="ok", **fields):
    content = [{"type": "text", "text": text}]
    return entry(
        n, "message", message={"role": "toolResult", "toolCallId": f"c{n - 1}", "content": content, **fields}
    )


def save(home, lines, name="a", root=".pi/agent"):
    return write_lines(home / root / f"sessions/--w-app--/2026-05-28T20-26-40-000Z_{name}.jsonl", lines)


RUN = {
    "model": "anthropic/claude-haiku-4-5",
    "usage": usage(30, 3),
    "messages": [
        {"role": "assistant", "model": "claude-haiku-4-5", "usage": usage(n * 10, n)} for n in (1, 2)
    ],
}
WORK = [
    header(),
    entry(1, "model_change", provider="anthropic", modelId="claude-sonnet-4-5"),
    user(2, "Fix the café's 测试"),
    reply(3, "bash", {"command": "make test"}),
    result(4, "boom\n\nCommand exited with code 2", isError=True, durationMs=40),
    reply(5, "edit", {"path": "a.py", "edits": [{"oldText": "x\ny", "newText": "x\nz\nw"}]}),
    result(6),
    reply(7, "todo", {"action": "add"}),
    result(8, details={"todos": [{"text": "One", "done": True}, {"text": "Two", "done": False}]}),
    reply(9, "subagent", {"agent": "scout"}),
    result(10, toolName="subagent", details={"results": [RUN]}),
    entry(11, "compaction", tokensBefore=9000, usage=usage(500, 50)),
    entry(12, "session_info", name="Tests"),
]


def test_a_session_is_read_in_full(home):
    read = Read(reader, save(home, WORK))
    session, (shell, edit, _, task) = read.sessions["a"], read.calls
    assert (session.cwd, session.title, session.born) == ("/w/app", "Tests", T0)
    assert read.turns[0] == ("prompt", "Fix the café's 测试")
    assert (shell.command, shell.status, shell.exit_code, shell.duration_ms) == ("make test", "error", 2, 40)
    assert edit.files == [FileUse("a.py", "edited", 2, 1)]
    assert (task.action, task.target) == ("subagent", "scout")
    assert [event.data for event in read.events] == [
        {"items": [{"text": "One", "status": "completed"}, {"text": "Two", "status": "pending"}]},
        {"tokens_before": 9000},
    ]
    assert (read.problems, read.unknown) == ([], {})


def test_hidden_usage(home, ax):
    save(home, [*WORK, entry(13, "usage", kind="cache_warm", usage=usage(7, 0), **SONNET)])
    assert figures(listed(ax)["a"], "input", "output", "tool_calls") == (4000 + 30 + 500 + 7, 400 + 3 + 50, 4)


@pytest.mark.parametrize(
    "reported",
    [
        {"details": {"results": [RUN]}, "usage": usage(30, 3)},
        {"details": {"results": [RUN | {"messages": []}]}},
        {"usage": usage(30, 3)},
    ],
)
def test_a_tools_usage_counts_once_wherever_it_is_repeated(home, reported):
    lines = [header(), result(1, toolName="subagent", **reported), entry(2, "usage", usage=usage(30, 3))]
    assert sum(request.input for request in Read(reader, save(home, lines)).requests) == 30


@pytest.mark.parametrize("newest", ["a", "b"])
def test_copied_history(home, ax, newest):
    shared = [user(1, "Go"), reply(2, "bash", {"command": "false"}), result(3, isError=True)]
    origin = header("b", 90_000, parentSession=r"C:\s\2026-05-28T20-26-40-000Z_a.jsonl")
    paths = {"a": save(home, [header(), *shared]), "b": save(home, [origin, *shared, reply(90_001)], "b")}
    os.utime(paths[newest], (2e9, 2e9))
    rows, names = listed(ax), ("input", "prompts", "tool_calls", "tool_errors", "forked_from")
    assert figures(rows["a"], *names) == (1000, 1, 1, 1, None)
    assert figures(rows["b"], *names) == (1000, 0, 0, 0, "a")


def test_the_same_entry_id_at_another_time_is_no_copy(home, ax):
    save(home, [header(), reply(1)])
    save(home, [header("b", 5), reply(1) | {"timestamp": iso(6)}], "b")
    assert [row["input"] for row in listed(ax).values()] == [1000, 1000]


def test_a_summary_takes_the_model_of_its_own_branch(home):
    summary = entry(4, "branch_summary", usage=usage(5, 5)) | {"parentId": "e2"}
    lines = [*WORK[:3], entry(3, "model_change", provider="openai", modelId="gpt-5"), summary]
    assert [request.model for request in Read(reader, save(home, lines)).requests] == ["claude-sonnet-4-5"]


def test_failed_attempts_are_free_and_aborted_replies_are_not(home):
    failed = reply(1, content=[], usage=usage(0, 0), stopReason="error", errorMessage="529")
    read = Read(reader, save(home, [header(), failed, reply(2, usage=usage(3, 1), stopReason="aborted")]))
    assert read.usage == [(3, 1, 0, 0)]
    assert [(event.kind, event.text) for event in read.events] == [("api_error", "529"), ("interrupt", None)]


def test_usage_that_was_not_kept_is_an_estimate(home):
    (request,) = Read(reader, save(home, [header(), reply(1, usage=usage(0, 0))])).requests
    assert (request.input, request.estimated_tokens) == (None, 2)


def test_skills_are_typed_or_read(home):
    typed = user(1, '<skill name="notes" location="/s/notes/SKILL.md">\nBody\n</skill>\n\nshorter')
    read = Read(
        reader, save(home, [header(), typed, reply(2, "read", {"path": "/s/tidy/SKILL.md"}), result(3)])
    )
    assert read.turns[0] == ("prompt", "/skill:notes shorter")
    assert [(event.name, event.status) for event in read.events] == [("notes", "typed"), ("tidy", "read")]


def test_fake_user(home, ax):
    wrong = "no, that's wrong"
    ran = entry(3, "message", message={"role": "bashExecution", "command": "ls", "output": wrong})
    lines = [header(), user(1, wrong, synthetic=True), entry(2, "custom_message", content=wrong), ran]
    save(home, [*lines, user(4, "Hello"), reply(5)])
    assert figures(listed(ax)["a"], "prompts", "tool_calls", "title") == (1, 0, "Hello")


def test_an_old_file_counts_the_same_after_its_upgrade(home, ax):
    lines = [user(1, "Go"), reply(2), reply(3)]
    save(
        home, [header(), *({k: v for k, v in line.items() if k not in ("id", "parentId")} for line in lines)]
    )
    assert figures(listed(ax)["a"], "input", "prompts") == (2000, 1)
    save(home, [header(), *lines])
    assert figures(listed(ax)["a"], "input", "prompts") == (2000, 1)


def test_oh_my_pi(home, ax):
    task = [reply(2, "task", {}), result(3, toolName="task", details={"results": [RUN]})]
    side = entry(4, "model_usage", purpose="title", model="anthropic/claude-haiku-4-5", usage=usage(9, 9))
    path = save(home, [{"type": "title", "title": "Old"}, header(), *task, side], root=".omp/agent")
    write_lines(path.with_suffix("") / "Scout.jsonl", [header("s", 2), user(5, "Look"), reply(6)])
    write_lines(path.with_suffix("") / "Scout" / "Deep.jsonl", [header("d", 3), reply(7)])
    rows = listed(ax)
    assert figures(rows["a"], "input", "title") == (1009, "Old")
    assert (figures(rows["s"], "parent", "prompts"), rows["d"]["parent"]) == (("a", 0), "s")
    save(home, [header("fork", 50), *task], "fork", ".omp/agent")
    assert sum(row["input"] or 0 for row in listed(ax).values()) == 3009
    path.write_text(path.read_text().replace("Old", "New"))
    os.utime(path, (2e9, 2e9))
    assert figures(listed(ax)["a"], "input", "title") == (1009, "New")


def test_bad_text(home, ax):
    odd = [reply(3, usage=usage(cacheRead=None), content=5), reply(4) | {"timestamp": "last Tuesday"}]
    path = save(home, [header(), user(1, "a\u2028b \ud83d"), reply(2), *odd])
    good = json.dumps(reply(5)).encode().replace(b"Done", b"D\xffne")
    path.write_bytes(path.read_bytes() + b'{"broken\n[1]\n' + good + b"\n")
    read = Read(reader, path)
    assert read.batch.bad_lines == 3
    assert "'last Tuesday' is not an ISO 8601 time" in read.problems[0]
    assert figures(listed(ax)["a"], "input", "prompts") == (4000, 1)


def test_format_drift(home):
    read = Read(reader, save(home, [header(), entry(1, "hologram"), entry(2, "label"), reply(3)]))
    assert (read.unknown, len(read.requests)) == ({"hologram": 1}, 1)


def test_other_homes(home):
    roots = (".pi/agent", ".omp/agent", ".omp/profiles/work/agent", ".local/share/omp", "moved")
    paths = [save(home, [header()], root=root) for root in roots]
    paths.append(write_lines(home / "flat" / "x.jsonl", [header()]))
    write(home / "moved/settings.json", '{"sessionDir": "~/flat"}')
    on = machine(home, PI_CODING_AGENT_DIR="~/moved")
    assert [source.path for source in found(reader, on)] == sorted(map(str, paths))
    assert reader.resume("a", "f", home / ".omp/agent", on) == ["omp", "--resume", "f"]
    assert reader.resume("a", "f", home / "moved", on) == [
        f"PI_CODING_AGENT_DIR={home}/moved",
        "pi",
        "--session",
        "f",
    ]


@pytest.mark.parametrize("way", SAVED_AS)
def test_saved_by_an_editor(home, way):
    path = save(home, WORK)
    clean = Read(reader, path)
    path.write_bytes(SAVED_AS[way](path.read_bytes()))
    read = Read(reader, path)
    assert (read.records, read.sessions, read.problems) == (clean.records, clean.sessions, [])


def test_reading_in_pieces(home):
    assert_pieces_agree(reader, save(home, WORK))


@given(lines=spoiled(WORK))
def test_junk_never_crashes(home, lines):
    assert_well_typed(Read(reader, save(home, lines)))

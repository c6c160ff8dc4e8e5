import json

import pytest

from ax_tui.demo.codex import CodexSession
from ingest.records import FileUse, Request
from ingest.sources.codex.script import script_calls
from tests.ingest.codex_lines import Read, call, event, header, output, response, write

DONE = "Script completed\nWall time 0.1 seconds\nOutput:\n"
FAILED = "Script failed\nWall time 0.1 seconds\nOutput:\n"
RUNNING = "Chunk ID: a\nWall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\nstarting\n"
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch\n"


def read(home, *lines, mode="legacy"):
    return Read(write(home, [header(0, "t", history_mode=mode), *lines]))


def script(id, *commands):
    return call(1, id, "exec", "".join(f"text(await tools.exec_command({{cmd: {c!r}}}));" for c in commands))


def item(command, code, **more):
    fields = {"type": "CommandExecution", "id": f"exec-{command}", "command": ["bash", "-lc", command]}
    return event(2, "item_completed", item={**fields, "exit_code": code, **more})


def printed(**fields):
    return json.dumps({"chunk_id": "a", **fields, "output": "text"}, separators=(",", ":"))


def outcomes(found):
    return [(each.command or each.tool, each.status, each.exit_code) for each in found.calls]


def test_a_command_has_its_outcome_and_its_request(home):
    found = Read(CodexSession(home).shell("git push", "denied\n", exit_code=1, unsandboxed=True).path)
    (push,) = found.calls
    assert (push.command, push.status, push.exit_code, push.output) == ("git push", "error", 1, "denied\n")
    assert (push.unsandboxed, push.cwd, push.duration_ms) == (True, "/home/dev/shop", 1000)
    assert push.request == found.of(Request)[0].key


def test_a_script_fails_with_its_command(home):
    found = Read(CodexSession(home).script([("ls", "a", 0), ("make", "no", 2)]).path)
    assert outcomes(found) == [("exec", "error", None), ("ls", "ok", 0), ("make", "error", 2)]
    assert [each.parent for each in found.calls] == [None, found.calls[0].key, found.calls[0].key]


def test_parallel_scripts_get_their_own_commands(home):
    lines = [script("a", "ls"), script("b", "make"), item("make", 2), item("ls", 0)]
    found = read(home, *lines, output(3, "a", DONE), output(3, "b", DONE), mode="paginated")
    assert [(each.key, each.status) for each in found.calls if not each.parent] == [
        ("t:a", "ok"),
        ("t:b", "error"),
    ]


def test_without_items_a_scripts_commands_come_from_its_source(home):
    results = output(2, "a", DONE, printed(exit_code=0), printed(exit_code=3))
    found = read(home, script("a", "ls", "make"), results, script("b", "pwd"), output(3, "b", DONE, "/w"))
    assert outcomes(found)[:3] == [("exec", "error", None), ("ls", "ok", 0), ("make", "error", 3)]
    assert (outcomes(found)[4], found.calls[4].output) == (("pwd", "ok", None), "/w")


def test_a_poll_settles_the_command_and_is_no_failure_itself(home):
    exited = "Chunk ID: b\nWall time: 1.0 seconds\nProcess exited with code 4\nOutput:\nlate\n"
    start = [call(1, "a", "exec_command", {"cmd": "make"}), output(2, "a", RUNNING)]
    assert outcomes(read(home, *start)) == [("make", "started", None)]
    found = read(home, *start, call(5, "b", "write_stdin", {"session_id": 7}), output(6, "b", exited))
    assert outcomes(found) == [("make", "error", 4), ("write_stdin", "ok", None)]
    assert (found.calls[0].output, found.calls[0].duration_ms) == ("starting\nlate\n", 5000)


@pytest.mark.parametrize(
    "early",
    [("Script running with cell ID 3\nWall time 1.0 seconds\nOutput:\n",), (DONE, printed(session_id=7))],
)
def test_an_item_may_come_after_its_turn(home, early):
    lines = [script("a", "make"), output(2, "a", *early), event(2, "task_complete"), item("make", 2)]
    assert outcomes(read(home, *lines, mode="paginated")) == [("exec", "error", None), ("make", "error", 2)]


def test_a_late_item_finds_a_script_that_printed_only_text(home):
    lines = [script("a", "make"), output(2, "a", DONE, "building"), script("b", "ls"), item("make", 2)]
    found = read(home, *lines, item("ls", 0), output(3, "b", DONE), mode="paginated")
    assert [each.status for each in found.calls if not each.parent] == ["error", "ok"]


def test_waiting_for_a_cell_settles_its_script(home):
    running = output(2, "a", "Script running with cell ID 3\nWall time 1.0 seconds\nOutput:\n")
    wait = [call(3, "b", "wait", {"cell_id": "3"}), output(4, "b", DONE, printed(exit_code=1))]
    found = read(home, script("a", "make"), running, *wait)
    assert outcomes(found) == [("exec", "error", None), ("wait", "ok", None), ("make", "error", 1)]


def test_a_hook_block_leaves_a_blocked_command_and_one_record(home):
    blocked = output(2, "a", FAILED, "Script error:\nCommand blocked by PreToolUse hook: Use pnpm")
    found = read(home, script("a", "npm i", "ls"), blocked, mode="paginated")
    assert outcomes(found) == [("exec", "blocked", None), ("npm i", "blocked", None)]
    assert [(each.status, each.text) for each in found.events("hook")] == [("blocked", "Use pnpm")]


@pytest.mark.parametrize(
    ("text", "status", "by"),
    [
        ("exec command rejected by user", "blocked", "user"),
        ("aborted by user after 2.5s", "blocked", "user"),
        (
            'exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }',
            "blocked",
            "user",
        ),
        ("Command blocked by PreToolUse hook: no", "blocked", "rule"),
        ('exec_command failed: CreateProcess { message: "Rejected(\\"Failed to create', "error", None),
        ("failed to parse function arguments: missing field", "error", None),
        ('{"output":"x","metadata":{"exit_code":1}}', "error", None),
        ("Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 1\nrejected: a", "ok", None),
    ],
)
def test_what_an_output_says(home, text, status, by):
    (only,) = read(home, call(1, "a", "shell", {"command": ["ls"]}), output(2, "a", text)).calls
    assert (only.status, only.refused_by) == (status, by)


def test_the_persons_own_command_is_no_call(home):
    assert read(home, script("a"), item("ls", 1, source="user_shell")).calls[1:] == []


def test_patches_give_diffs_and_file_uses(home):
    session = (
        CodexSession(home).edit("a.py", "a\n", "b\n").write("b.py", "x\n").edit("c", "a", "b", error="no")
    )
    edit, written, missed = Read(session.path).calls
    assert edit.files == [FileUse("/home/dev/shop/a.py", "edited", 1, 1)]
    assert edit.diff.endswith("@@ -1 +1 @@\n-a\n+b\n")
    assert (written.action, written.files[0].content, missed.status) == ("write", "x\n", "error")


def test_a_patch_sent_through_the_shell_is_an_edit(home):
    (edit,) = read(home, call(1, "a", "shell", {"command": ["apply_patch", PATCH]})).calls
    assert (edit.action, edit.files) == ("edit", [FileUse("a.py", "edited", 1, 1)])


def test_plans_and_skills(home):
    source = "await tools.update_plan({plan: [{step: 'Ship', status: 'pending'}]})"
    session = CodexSession(home).plan([("Test", "completed")]).raw(call(9, "a", "exec", source))
    session.raw(output(9, "a", DONE)).shell("cat ~/skills/style/SKILL.md").shell("git add skills/x/SKILL.md")
    found = Read(session.path)
    assert [each.data["items"][0]["text"] for each in found.events("plan")] == ["Test", "Ship"]
    assert [(each.name, each.status) for each in found.events("skill")] == [("style", "read")]


def test_an_mcp_call_fails_by_its_event(home):
    asked = response(1, "function_call", call_id="a", name="find", namespace="mcp__docs__", arguments="{}")
    ended = event(2, "mcp_tool_call_end", call_id="a", result={"Ok": {"content": [], "isError": True}})
    assert outcomes(read(home, asked, ended, output(2, "a", "[]"))) == [("mcp__docs__find", "error", None)]


def test_a_spawn_names_its_subagent(home):
    parent = CodexSession(home).prompt("Go")
    child = parent.subagent("Survey the files")
    assert Read(parent.path).calls[0].child == child.id
    assert (Read(child.path).session.parent, Read(child.path).turns("brief")) == (
        parent.id,
        ["Survey the files"],
    )


@pytest.mark.parametrize(
    ("source", "calls"),
    [
        (r"tools.a({cmd: 'it\'s\n', n: 1, 'x': [true],})", [("a", {"cmd": "it's\n", "n": 1, "x": [True]})]),
        ('const p = "tools.b(1)"\nawait tools.a(p) // tools.c()', [("a", "tools.b(1)")]),
        ("const cmd = `ls`; tools.a({cmd, dir: f(1, 2), z: 3})", [("a", {"cmd": "ls", "z": 3})]),
        ('tools.a({cmd: `ls ${x}`}); tools.b("a" + x)', [("a", {}), ("b", None)]),
        ("const a = a; tools.x(a); tools.y({", [("x", None), ("y", {})]),
    ],
)
def test_literal_arguments_are_read_from_a_script(source, calls):
    assert script_calls(source) == calls

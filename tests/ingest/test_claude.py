"""The Claude Code reader, by itself."""

import copy
import json
import random
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ax_tui.demo.claude import ClaudeSession
from ingest.records import Call, Event, FileUse, Request, Turn
from ingest.sources.base import Machine
from ingest.sources.claude import reader

AT = "2026-03-02T09:00:00.000Z"


@pytest.fixture
def session(home):
    return ClaudeSession(home, "s1")


def read(session):
    return reader.read(str(session.path), None)


def records(session, type, kind=None):
    batch = read(session)
    assert not batch.problems
    return [r for r in batch.records if isinstance(r, type) and (kind is None or r.kind == kind)]


def line(type, uuid, **fields):
    return {"type": type, "uuid": uuid, "timestamp": AT, "sessionId": "s1", **fields}


def user(content, uuid="u", **fields):
    return line("user", uuid, message={"content": content}, **fields)


def assistant(id, *blocks, uuid=None, usage=None, **fields):
    usage = usage or {"input_tokens": 5, "output_tokens": 7}
    message = {"id": id, "model": "claude-sonnet-4-5", "content": list(blocks), "usage": usage}
    return line("assistant", uuid or id, message=message, **fields)


def use(id, name, **input):
    return {"type": "tool_use", "id": id, "name": name, "input": input}


def result(id, text="", error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": error}
    return user([block], f"result-{id}", **fields)


def attachment(type, uuid="att", **fields):
    return line("attachment", uuid, attachment={"type": type, **fields})


def relayed(inner, uuid):
    data = {"type": "agent_progress", "agentId": "a1", "message": inner}
    return line("progress", uuid, data=data, parentToolUseID="spawn")


def write(session, *lines):
    for one in lines:
        session.raw(one)
    return session


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("content", "fields", "kind", "shown"),
    [
        ("fix it", {"promptSource": "sdk"}, "prompt", "fix it"),
        ("<div> is broken", {}, "prompt", "<div> is broken"),
        ([text("<ide_selection>x</ide_selection>"), text("why?")], {}, "prompt", "why?"),
        (
            "<system-reminder>a</system-reminder>\nwhy?<system-reminder>b</system-reminder>",
            {},
            "prompt",
            "why?",
        ),
        ([{"type": "image", "source": {}}], {}, "prompt", "[image]"),
        (
            "<command-name>/model</command-name><command-args>opus</command-args>",
            {},
            "control",
            "/model opus",
        ),
        ("<bash-input>ls</bash-input>", {}, "control", "! ls"),
        ("<local-command-stdout>Done</local-command-stdout>", {}, "control", "Done"),
        ("go on", {"isMeta": True}, "context", None),
        ("go on", {"origin": {"kind": "channel"}}, "context", None),
        ("<task-notification>x</task-notification>\nRead the output file.", {}, "context", None),
        ('<teammate-message teammate_id="a">hi</teammate-message>', {}, "context", None),
        ("This session is being continued from a previous conversation.", {}, "context", None),
        ("Implement the following plan:\n\n# Plan", {}, "brief", None),
        ("Implement the following plan:\n1. x", {"origin": {"kind": "human"}}, "prompt", None),
    ],
)
def test_who_is_speaking(session, content, fields, kind, shown):
    (turn,) = records(session.raw(user(content, **fields)), Turn)
    assert (turn.kind, turn.text) == (kind, shown or content)


def test_a_prompt_typed_mid_turn(session):
    session.raw({"type": "queue-operation", "content": "also this", "timestamp": AT})
    session.raw(attachment("queued_command", "a", prompt="also this", commandMode="prompt"))
    session.raw(attachment("queued_command", "b", prompt=[text("done")], commandMode="task-notification"))
    assert [(t.kind, t.text) for t in records(session, Turn)] == [
        ("prompt", "also this"),
        ("context", "done"),
    ]


def test_skills_called_typed_and_read(session):
    session.skill("commit").tool("Skill", {"skill": "nope"}, "Unknown skill: nope", error=True)
    session.prompt(
        "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
        "<command-args>12</command-args>"
    )
    session.read("C:\\me\\.claude\\skills\\pdf\\SKILL.md")
    found = [(e.name, e.status) for e in records(session, Event, "skill")]
    assert found == [("commit", "called"), ("review", "typed"), ("pdf", "read")]
    assert [t.text for t in records(session, Turn, "prompt")] == ["/review 12"]


@pytest.mark.parametrize(
    ("output", "fields", "expected"),
    [
        ("Exit code 2\nPermission to x has been denied", {}, ("error", None, None, 2)),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {}, ("cancelled", None, None, None)),
        ("<tool_use_error>Cancelled: parallel tool call Bash(x)", {}, ("cancelled", None, None, None)),
        ("The user doesn't want to take this action right now.", {}, ("blocked", "user", None, None)),
        (
            "The user doesn't want to proceed. To tell you how to proceed, the user said:\nuse pnpm"
            "\n\nNote: The user's next message may contain a correction.",
            {},
            ("blocked", "user", "use pnpm", None),
        ),
        ("no", {"toolDenialKind": "permission-rule"}, ("blocked", "rule", None, None)),
        ("Permission to use Bash with command a\nb has been denied.", {}, ("blocked", "rule", None, None)),
        ("PreToolUse:Bash hook error: no", {}, ("blocked", "rule", None, None)),
        ("run the tests first", {"version": "2.0.5"}, ("blocked", "user", "run the tests first", None)),
        ("sh: x: no such file", {"version": "2.0.5"}, ("error", None, None, None)),
        ("run the tests first", {"version": "2.0.55"}, ("error", None, None, None)),
    ],
)
def test_how_a_call_failed(session, output, fields, expected):
    write(session, assistant("m", use("t", "Bash", command="x")), result("t", output, True, **fields))
    (call,) = records(session, Call)
    assert (call.status, call.refused_by, call.feedback, call.exit_code) == expected


def test_shell_calls(session):
    session.shell("make", "built", seconds=3, description="Build", unsandboxed=True)
    hunk = {"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-a", "+b"]}
    detail = {
        "gitOperation": {"commit": {"sha": "abc1234"}},
        "bashEditDiff": {"files": [{"filePath": "/a", "hunks": [hunk]}]},
    }
    write(
        session, assistant("m", use("t", "PowerShell", command="git commit"), use("u", "Bash", command="x"))
    )
    write(session, result("t", toolUseResult=detail), result("u", toolUseResult={"backgroundTaskId": "b"}))
    make, commit, background = records(session, Call)
    assert (make.command, make.output, make.exit_code, make.duration_ms) == ("make", "built", 0, 3000)
    assert (make.description, make.unsandboxed) == ("Build", True)
    assert (commit.action, commit.commit, commit.request) == ("shell", "abc1234", "m")
    assert commit.files == [FileUse("/a", "edited", 1, 1)]
    assert (background.status, background.exit_code) == ("ok", None)


def test_files_and_diffs(session):
    session.read("/a").edit("/a", "-- x\nsame", "y\nz\nsame").write("/b", "1\n2\n")
    session.edit("/c", "x", "y", error="String to replace not found in file.")
    session.tool("Grep", {"pattern": "x", "path": "/src"})
    edits = [{"old_string": "a\nb", "new_string": "a\nc"}, {"old_string": "d", "new_string": ""}]
    session.tool("MultiEdit", {"file_path": "/d", "edits": edits})  # no patch is recorded
    calls = records(session, Call)
    assert [call.files for call in calls] == [
        [FileUse("/a", "read")],
        [FileUse("/a", "edited", 2, 1)],
        [FileUse("/b", "edited", 2, 0, "1\n2\n")],
        [],
        [FileUse("/src", "searched")],
        [FileUse("/d", "edited", 1, 2)],
    ]
    assert calls[1].diff == "--- /a\n+++ /a\n@@ -1,2 +1,3 @@\n--- x\n+y\n+z\n same\n"


def test_plans(session):
    session.plan([("a", "completed")])
    session.tool("TaskCreate", {"subject": "b"}, "Task #1 created").tool("TaskCreate", {"subject": "c"}, "#2")
    session.tool("TaskUpdate", {"taskId": "2", "status": "in_progress"})
    session.tool("TaskUpdate", {"taskId": "1", "status": "deleted"})
    session.tool("ExitPlanMode", {"plan": "refused"}, error=True).tool("ExitPlanMode", {"plan": "# Plan"})
    *lists, prose = [event.data for event in records(session, Event, "plan")]
    assert [[(item["text"], item["status"]) for item in data["items"]] for data in lists] == [
        [("a", "completed")],
        [("b", "pending")],
        [("b", "pending"), ("c", "pending")],
        [("b", "pending"), ("c", "in_progress")],
        [("c", "in_progress")],
    ]
    assert prose == {"text": "# Plan"}


def test_usage_details(session):
    usage = {
        "input_tokens": 1,
        "output_tokens": 20,
        "cache_creation_input_tokens": 300,
        "cache_creation": {"ephemeral_1h_input_tokens": 200},
        "output_tokens_details": {"thinking_tokens": 5},
        "server_tool_use": {"web_search_requests": 3},
        "service_tier": "standard",
        "speed": "fast",
    }
    (request,) = records(session.raw(assistant("m", usage=usage)), Request)
    assert (request.cache_write, request.cache_write_1h, request.reasoning) == (300, 200, 5)
    assert (request.web_searches, request.speed) == (3, "fast")


def test_each_hook_run_is_one_event(session):
    blocking = {"blockingError": "no", "command": "guard"}
    started = {"type": "hook_progress", "hookEvent": "PreToolUse", "command": "guard"}
    stop = {"subtype": "stop_hook_summary", "toolUseID": "x", "hookErrors": ["bad"]}
    write(
        session,
        assistant("m", use("t", "Bash"), use("u", "Bash")),
        line("progress", "p", data=started, toolUseID="t"),
        attachment("hook_blocking_error", "a", hookEvent="PreToolUse", toolUseID="t", blockingError=blocking),
        result("t", "no", True),
        result("u", "PreToolUse:Bash hook error: [check]: stop", True),
        attachment(
            "hook_non_blocking_error", "b", hookEvent="Stop", toolUseID="x", command="l", stderr="bad"
        ),
        line("system", "c", hookInfos=[{"command": "l"}, {"command": "bell"}], **stop),
        attachment("hook_cancelled", "d", hookEvent="SessionStart", command="slow", timedOut=True),
        line("system", "e", content="\x1b[1mPostToolUse:Edit\x1b[22m [fmt] completed successfully: 1 file"),
        line(
            "system", "f", content="UserPromptSubmit operation blocked by hook:\nnot so\n\nOriginal prompt: x"
        ),
    )
    events = {event.key: event for event in records(session, Event, "hook")}.values()
    assert [(e.data["event"], e.name, e.status, e.text) for e in events] == [
        ("PreToolUse", "guard", "blocked", "no"),
        ("PreToolUse", "check", "blocked", "stop"),
        ("Stop", "l", "error", "bad"),
        ("Stop", "bell", "ok", None),
        ("SessionStart", "slow", "timeout", None),
        ("PostToolUse", "fmt", "ok", "1 file"),
        ("UserPromptSubmit", None, "blocked", "not so"),
    ]
    assert [call.refused_by for call in records(session, Call)] == ["rule", "rule"]


def test_compactions_interrupts_and_api_errors(session):
    failure = assistant("m", text("API Error: 500"), isApiErrorMessage=True)
    error = {"status": 529, "error": {"error": {"message": "Overloaded"}}}
    write(
        session.compact(tokens=9).interrupt(), line("system", "e", subtype="api_error", error=error), failure
    )
    assert [(e.kind, e.name or e.text, e.data) for e in records(session, Event)] == [
        ("compaction", "auto", {"tokens_before": 9}),
        ("interrupt", None, {}),
        ("api_error", "529 Overloaded", {}),
        ("api_error", "API Error: 500", {}),
    ]
    assert not records(session, Request)
    assert not records(session, Turn, "prompt")


def test_titles(session):
    session.raw(user("hi", "leaf")).raw({"type": "summary", "summary": "Another's", "leafUuid": "other"})
    assert read(session).sessions[0].title is None
    session.raw({"type": "summary", "summary": "Own", "leafUuid": "leaf"})
    assert read(session).sessions[0].title == "Own"
    session.title("First").title("Chosen").raw({"type": "ai-title", "aiTitle": "Guessed"})
    assert read(session).sessions[0].title == "Chosen"


def test_a_fork_is_born_after_what_it_copied(session):
    fork = session.prompt("a").reply("b").fork().prompt("c").reply("d")
    again = fork.fork().prompt("e")
    first, second, third = (read(one).sessions[0] for one in (session, fork, again))
    assert first.born < second.born < third.born
    assert (first.forked_from, second.forked_from, third.forked_from) == (None, "s1", fork.id)


@pytest.mark.parametrize("flat", [False, True])
def test_a_subagent_in_its_own_file(session, flat):
    child = session.subagent("Look around", "Explore").reply("Done")
    (meta,) = reader.read(str(child.path.with_suffix(".meta.json")), None).sessions
    if flat:
        child.path = child.path.rename(session.path.with_name(child.path.name))
    (found,), (call,) = read(child).sessions, records(session, Call)
    assert (found.id, found.parent, found.source) == (child.id, "s1", "claude-subagent")
    assert found.key == meta.key == call.child
    assert (meta.agent, meta.spawned_by) == ("Explore", call.native_id)
    assert [turn.kind for turn in records(child, Turn)] == ["brief", "assistant"]


def sidechains(session):
    return write(
        session,
        assistant("m", use("t1", "Task", prompt="one"), use("t2", "Task", prompt="two")),
        user("two", "b", isSidechain=True),
        user("one", "a", isSidechain=True),
        assistant("mb", isSidechain=True, parentUuid="b"),
        assistant("ma", isSidechain=True, parentUuid="a"),
    )


def progress(session):
    return write(
        session,
        assistant("m2", use("spawn", "Task", subagent_type="Explore")),
        relayed(assistant("inner", use("r", "Read", file_path="/a")), "p1"),
        relayed(result("r", "x"), "p2"),
    )


def test_interleaved_sidechains_are_separate_subagents(session):
    sidechains(session)
    assert {r.key: r.session for r in records(session, Request)} == {"m": "s1", "ma": "s1/a", "mb": "s1/b"}
    assert [call.child for call in records(session, Call)] == ["s1/a", "s1/b"]
    assert not records(session, Turn, "prompt")


def test_progress_lines_stand_in_for_a_missing_subagent_file(session):
    progress(session)
    assert [(c.session, c.status) for c in records(session, Call)] == [("s1", "started"), ("s1/a1", "ok")]
    assert [(s.id, s.agent, s.fallback) for s in read(session).sessions[1:]] == [("a1", "Explore", True)]


def busy(session):
    session.prompt("héllo").shell("x", exit_code=1).edit("/a", "a", "b").decline("rm", "no").skill("s")
    session.tool("TaskCreate", {"subject": "b", "n": 10**30}, "#1").hook("h", "Stop").compact().title("T")
    session.tool("TaskUpdate", {"taskId": "1", "status": "completed"}).plan([("a", "pending")]).interrupt()
    write(
        session,
        assistant("split", use("late", "Bash", command="y"), usage={"output_tokens": 1}),
        attachment("hook_blocking_error", hookEvent="PreToolUse", toolUseID="late", blockingError={}),
        result("late", "no", True),
        assistant("split", text("ok"), uuid="second", usage={"output_tokens": 9, "iterations": [{}, {}]}),
        attachment("queued_command", "q", prompt=[text("more")], origin={"kind": "human"}),
        line("system", "s", subtype="stop_hook_summary", hookInfos=[{"command": "h"}], hookErrors=["e"]),
        line("system", "e", subtype="api_error", error={"status": 500, "message": "x"}),
    )
    return progress(sidechains(session)).raw({"type": "cost-state"})


def merged(batches):
    sessions = {session.key: session for batch in batches for session in batch.sessions}
    return sessions, {(type(r), r.key): r for batch in batches for r in batch.records}


@pytest.mark.parametrize("seed", range(12))
def test_any_pieces_give_the_same_records(session, seed):
    whole, data = read(busy(session)), session.path.read_bytes()
    assert not whole.problems
    batches, cursor = [], None
    for end in [*sorted(random.Random(seed).sample(range(len(data)), 1 + seed**2)), len(data)]:
        session.path.write_bytes(data[:end])
        batches.append(reader.read(str(session.path), cursor))
        cursor = batches[-1].cursor
    assert merged(batches) == merged([whole])


def test_the_cursor_does_not_grow_with_the_session(session):
    sizes = []
    for _ in range(2):
        for _ in range(100):
            session.shell("x").hook("h", "Stop")
        sizes.append(len(read(session).cursor))
    assert sizes[1] < sizes[0] * 1.1


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just("\ud83d"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text"]), inner),
    max_leaves=3,
)


def test_junk_in_any_field_never_crashes(session):
    lines = list(map(json.loads, busy(session).path.read_bytes().splitlines()))

    @settings(max_examples=150)
    @given(st.integers(), st.lists(JUNK, min_size=1, max_size=4))
    def check(seed, junk):
        chance, spoiled = random.Random(seed), copy.deepcopy(lines)
        for one in spoiled:
            holder, key = chance.choice(list(places(one)))
            holder[key] = copy.deepcopy(chance.choice(junk))
        session.path.write_text("".join(json.dumps(one) + "\n" for one in spoiled))
        batch = read(session)
        assert {record.session for record in batch.records} <= {one.key for one in batch.sessions}
        for record in batch.records:  # each field has its declared type
            msgspec.convert(msgspec.to_builtins(record), type(record))

    check()


@pytest.mark.parametrize("junk", [None, 1.5, "x", [1], {"a": 1}, -1, 10**30])
def test_one_odd_field_never_loses_usage(session, junk):
    usage = {"input_tokens": 5, "output_tokens": 7, "cache_creation": {"ephemeral_1h_input_tokens": 0}}
    good = assistant("m", text("hi"), use("t", "Bash", command="x"), usage=usage, cwd="/w", isSidechain=False)
    for number in range(len(list(places(good)))):
        spoiled = copy.deepcopy(good)
        holder, key = list(places(spoiled))[number]
        if key in ("message", "usage", "output_tokens") or (holder is spoiled and key == "type"):
            continue
        holder[key] = junk
        session.raw(spoiled)
        assert [r.output for r in read(session).records if isinstance(r, Request)] == [7], key
        session.path.unlink()


def test_sources_are_told_from_other_files(home):
    sources = ["s.jsonl", "agent-1.jsonl", "s/subagents/agent-2.meta.json", "s/subagents/w/agent-3.jsonl"]
    sources.append("s/subagents/model-calls/calls.jsonl.record")
    others = [
        "s/subagents/w/journal.jsonl",
        "memory/a.jsonl",
        "s/tool-results/b.jsonl",
        "s/custom-title.json",
    ]
    folder = home / "projects"
    for name in sources + others:
        path = folder / "p" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        assert bool(reader.changed(folder, str(path))) == (name in sources)
    assert {Path(found.path) for found in reader.find(folder)} == {folder / "p" / name for name in sources}


def test_other_homes(home):
    usual, work = home / ".claude", home / "work"
    plain, chosen = Machine(home, {}, "linux"), Machine(home, {"CLAUDE_CONFIG_DIR": str(work)}, "linux")
    command = ["claude", "--resume", "s"]
    assert reader.homes(chosen) == [work, usual]
    assert reader.resume("s", "p/s.jsonl", usual, plain) == command
    assert reader.resume("s", "p/s.jsonl", work, plain) == [f"CLAUDE_CONFIG_DIR={work}", *command]
    assert reader.resume("s", "p/s.jsonl", work, chosen) == [f"CLAUDE_CONFIG_DIR={work}", *command]
    assert reader.resume("s", "p/s.jsonl", usual, chosen) == ["env", "-u", "CLAUDE_CONFIG_DIR", *command]
    assert reader.resume("a", "p/agent-a.jsonl", usual, plain) is None


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (None, "after 30 days"),
        ('\ufeff{"cleanupPeriodDays": 7}', "after 7 days"),
        ('{"cleanupPeriodDays": 0}', "no transcripts"),
        ("{,", "cannot be read"),
        ('{"cleanupPeriodDays": 3650}', None),
    ],
)
def test_retention_warning(session, home, saved, said):
    session.prompt("hi")
    if saved:
        (home / ".claude/settings.json").write_text(saved)
    assert [said in warning for warning in reader.warnings(home / ".claude")] == ([True] if said else [])

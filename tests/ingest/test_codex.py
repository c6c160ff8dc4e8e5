import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ax_tui.demo.codex import CodexSession
from ingest.records import Turn
from ingest.sources.base import Machine, SourceError
from ingest.sources.codex import reader
from tests.ingest import test_codex_calls as calls
from tests.ingest.codex_lines import (
    Read,
    call,
    count,
    event,
    header,
    iso,
    line,
    message,
    output,
    prompt,
    usage,
    write,
)
from tests.ingest.test_codex_counting import family


def busy(home):
    """A thread with something of everything."""
    session = CodexSession(home).prompt("Fix it").shell("make", "no", exit_code=2).limits(5)
    session.script([("ls", "a", 0), ("cat x", "", 1)]).edit("a.py", "a", "b").plan([("Test", "pending")])
    session.raw(call(50, "a", "exec_command", {"cmd": "make"})).raw(output(51, "a", calls.RUNNING))
    session.raw(calls.script("s", "make")).raw(output(51, "s", calls.DONE, calls.printed(session_id=8)))
    session.raw(call(52, "b", "write_stdin", {"session_id": 7})).limits(5).raw(calls.item("make", 1))
    session.raw(output(53, "b", "Process exited with code 1\nOutput:\n")).subagent("Look")
    return session.compact().interrupt().prompt("Again").reply("Done").path


def test_the_oldest_files_have_prompts_and_calls_but_no_usage(home):
    items = [
        message(0, "user", "<environment_context>\n<cwd>/w/shop</cwd>\n</environment_context>"),
        message(0, "user", "Fix add()"),
        call(0, "a", "shell", {"command": ["bash", "-lc", "make"]}),
        output(0, "a", '{"output":"no","metadata":{"exit_code":1}}'),
        message(0, "assistant", "Sorry"),
        message(0, "user", "Fix add()"),
    ]
    head = {"id": "old", "timestamp": iso(0), "git": {"branch": "main"}}
    read = Read(write(home, [head, {"record_type": "state"}, *(each["payload"] for each in items)], "old"))
    assert (read.session.key, read.session.cwd, read.session.branch) == ("old", "/w/shop", "main")
    assert (read.turns("prompt"), read.turns("assistant")) == (["Fix add()"] * 2, ["Sorry"])
    assert [(each.command, each.status) for each in read.calls] == [("make", "error")]
    assert (read.tokens, read.bad_lines, read.unknown) == (0, 0, {})


def test_each_message_counts_once_though_stored_twice(home):
    reply = [event(2, "agent_message", message="Yes"), message(2, "assistant", "Yes")]
    read = Read(write(home, [header(0, "t"), *prompt(1, "Go"), *reply, *reply, *prompt(1, "Go")]))
    assert [turn.text for turn in read.of(Turn)] == ["Go", "Yes", "Yes", "Go"]


def test_an_editors_preamble_is_not_part_of_the_prompt(home):
    text = "# Context from my IDE setup:\n## Open tabs:\n- a.py\n\n## My request for Codex:\nCommit\n"
    assert Read(CodexSession(home).prompt(text).path).turns("prompt") == ["Commit"]


@pytest.mark.parametrize(("role", "agent"), [("review", "review"), ({"other": "guardian"}, "guardian")])
def test_reviewers_are_subagents_and_nobody_types_to_them(home, role, agent):
    head = header(0, "t", source={"subagent": role}, parent_thread_id="p")
    read = Read(write(home, [head, *prompt(1, "Judge this")]))
    assert (read.session.parent, read.session.agent, read.turns("prompt")) == ("p", agent, [])
    assert read.turns("brief") == ["Judge this"]


def test_a_search_finds_what_the_guardian_judged_but_not_its_copy_of_the_history(home, ax):
    parent = CodexSession(home).prompt("Rename the zebra module").reply("Done.")
    head = header(0, "t", source={"subagent": {"other": "guardian"}}, parent_thread_id=parent.id)
    request = ">>> APPROVAL REQUEST START\nrm -r build\n>>> APPROVAL REQUEST END\n"
    write(home, [head, *prompt(1, f"[1] user: Rename the zebra module\n{request}")])
    assert [row["snippet"] for row in ax.rows("recall", "zebra")] == ["Rename the zebra module"]
    assert [row["snippet"] for row in ax.rows("recall", "build")] == ["rm -r build"]


def test_skills_hooks_and_api_errors_are_events(home):
    origin = {"content_item_kinds": ["hooks.additional_context"]}
    lines = [
        header(0, "t"),
        message(1, "user", "<skill>\n<name>notes</name>\nWrite notes\n</skill>"),
        message(1, "developer", "main is protected", internal_chat_message_metadata_passthrough=origin),
        message(2, "user", '<hook_prompt hook_run_id="stop:1:/h.json">Run the tests</hook_prompt>'),
        event(3, "task_complete", error={"message": "Overloaded"}),
    ]
    read = Read(write(home, lines))
    assert [(each.name, each.status) for each in read.events("skill")] == [("notes", "typed")]
    assert [(each.status, each.text, each.data) for each in read.events("hook")] == [
        ("context", "main is protected", {}),
        ("blocked", "Run the tests", {"event": "Stop"}),
    ]
    assert [each.text for each in read.events("api_error")] == ["Overloaded"]


def test_unknown_records_are_counted(home):
    lines = [header(0, "t"), line(1, "hologram"), event(1, "warp"), line(1, "world_state")]
    read = Read(write(home, lines))
    assert (read.unknown, read.bad_lines) == ({"hologram": 1, "event_msg/warp": 1}, 0)


def test_one_odd_field_does_not_lose_a_lines_usage(home):
    odd = line(1, "token_usage_record", model=7, usage={**usage(1000, 100), "cached_input_tokens": "many"})
    assert Read(write(home, [header(0, "t"), {**odd, "timestamp": "soon"}])).tokens == 1100


def test_a_broken_archive_is_named(home):
    path = home / "rollout-t.jsonl.zst"
    path.write_bytes(b"not zstd at all")
    with pytest.raises(SourceError, match="zstd"):
        Read(path)


def test_a_change_concerns_that_file_and_the_titles(home):
    CodexSession(home, "other")
    session = CodexSession(home).title("Cart")
    found = reader.changed(home / ".codex/sessions", str(session.path))
    assert [each.path for each in found] == [str(session.path), str(home / ".codex/session_index.jsonl")]


def test_other_homes(home):
    usual, work = home / ".codex", home / "work"
    plain, chosen = Machine(home, {}, "linux"), Machine(home, {"CODEX_HOME": str(work)}, "linux")
    assert reader.homes(chosen) == [work, usual]
    assert reader.resume("t", "", usual, plain) == ["codex", "resume", "t"]
    assert reader.resume("t", "", work, plain) == [f"CODEX_HOME={work}", "codex", "resume", "t"]
    assert reader.resume("t", "", usual, chosen)[0] == f"CODEX_HOME={usual}"


@pytest.mark.parametrize("seed", range(6))
def test_reading_in_pieces_gives_the_same_records(home, seed):
    path = busy(home) if seed % 2 else family(home, ids=["none", "opaque", "ordered"][seed // 2])[1]
    whole, data = Read(path), path.read_bytes()
    path.write_bytes(b"")
    pieces = Read(path)
    for end in [*sorted(random.Random(seed).sample(range(len(data)), 150)), len(data)]:
        path.write_bytes(data[:end])
        pieces.again()
    assert (pieces.by_key, pieces.session, pieces.bad_lines) == (whole.by_key, whole.session, 0)


def test_the_cursor_does_not_grow_with_the_file(home):
    def size(turns):
        lines = [header(0, "t")]
        for n in range(turns):
            lines += [*prompt(n, "Go"), calls.script(f"s{n}", "ls"), output(n, f"s{n}", calls.DONE)]
            lines += [call(n, f"c{n}", "shell", {}), count(n, usage(n, n), usage(1, 1))]
        return len(Read(write(home, lines)).cursor)

    assert size(600) < size(150) * 1.1


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just("\ud83d"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text"]), inner),
    max_leaves=3,
)


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


def test_junk_in_any_field_never_crashes_the_reader(home):
    sources = [path.read_text().splitlines() for path in (busy(home), family(home, ids="none")[1])]

    @settings(max_examples=120)
    @given(st.sampled_from(sources), st.integers(), st.lists(JUNK, min_size=1, max_size=12))
    def check(source, seed, junk):
        lines = [json.loads(each) for each in source]
        spots, chance = list(places(lines)), random.Random(seed)
        for value in junk:
            holder, key = chance.choice(spots)
            holder[key] = value
        read = Read(write(home, lines, "junk"))
        assert read.tokens >= 0
        assert read.bad_lines <= len(junk)

    check()


@given(st.lists(st.sampled_from(["tools.a(", "const a=", "\\ud83d", *"{}[](),:;a1'\"`\\\n"])).map("".join))
def test_any_script_can_be_read(source):
    json.dumps(calls.script_calls(source), ensure_ascii=False).encode()
    assert len(calls.script_calls(source)) <= source.count("tools.")

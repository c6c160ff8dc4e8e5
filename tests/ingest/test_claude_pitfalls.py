"""Known ways to miscount Claude Code's history, from the transcript to the command line."""

import json

import pytest

from ax_tui.demo.claude import ClaudeSession
from ingest.sources.claude import reader
from tests.ingest.test_claude import assistant, attachment, line, progress, text, user


@pytest.fixture
def session(home):
    return ClaudeSession(home, "s1")


@pytest.fixture
def listed(refresh, ax):
    def run(*columns):
        refresh()
        rows = ax.rows("sessions", "list", "--include-subagents")
        return {row["id"]: tuple(row[column] for column in columns) for row in rows}

    return run


@pytest.mark.parametrize("ingest_between", [False, True])
@pytest.mark.parametrize("outputs", [(1, 100), (100, 1)])
def test_split_response(session, refresh, listed, ingest_between, outputs):
    for second, output in enumerate(outputs):
        usage = {"input_tokens": 1000, "output_tokens": output}
        part = assistant("m", text("x"), uuid=f"u{second}", usage=usage)
        session.raw(part | {"timestamp": f"2026-03-02T09:00:0{second}Z"})
        if ingest_between:
            refresh()
    assert listed("input", "output") == {"s1": (1000, 100)}


@pytest.mark.parametrize("fork_first", [False, True])
@pytest.mark.parametrize("marked", [False, True])
def test_copied_history(session, refresh, listed, fork_first, marked):
    session.prompt("a").shell("x", exit_code=1).wait(86_400)
    fork = session.fork("a-fork").prompt("b").reply("c", output=7)
    if not marked:
        opening = json.dumps({"type": "queue-operation", "timestamp": session.at.isoformat()})
        fork.path.write_text(f"{opening}\n{fork.path.read_text().replace('requestSessionId', 'other')}")
    later = session if fork_first else fork
    hidden = later.path.rename(later.path.with_suffix(".away"))
    refresh()
    hidden.rename(later.path)
    assert listed("output", "prompts", "tool_calls", "tool_errors", "forked_from") == {
        "s1": (100, 1, 1, 1, None),
        "a-fork": (7, 1, 0, 0, "s1"),
    }
    assert [day[:10] for (day,) in sorted(listed("started_at").values())] == ["2026-03-02", "2026-03-03"]


def test_hidden_usage(session, listed):
    child = session.prompt("go").subagent("task").reply("done", output=30)
    workflow = child.path.parent / "workflows" / "w"
    workflow.mkdir(parents=True)
    for path in child.path, child.path.with_suffix(".meta.json"):
        path.rename(workflow / path.name)
    (workflow / "journal.jsonl").write_text(json.dumps(user("not a session")) + "\n")
    advisor = {
        "type": "advisor_message",
        "model": "claude-opus-4-5",
        "input_tokens": 9,
        "output_tokens": 4000,
    }
    usage = {"output_tokens": 2, "iterations": [{"type": "message", "output_tokens": 2}, advisor]}
    session.raw(assistant("m", usage=usage)).raw(assistant("m", uuid="again", usage=usage))
    assert listed("output", "parent") == {"s1": (4102, None), child.id: (30, "s1")}
    extra = [r for r in reader.read(str(session.path), None).records if getattr(r, "purpose", None)]
    assert [(request.model, request.purpose) for request in extra] == [("claude-opus-4-5", "advisor")]


def test_hidden_usage_of_a_compaction(session, refresh, listed):
    session.prompt("go").compact()
    sidecar = session.path.with_suffix("") / "subagents/model-calls/calls.jsonl.record"
    sidecar.parent.mkdir(parents=True)
    came = {"requestId": "r", "usage": {"output_tokens": 612}}
    for half in {"sent": {"model": "claude-sonnet-4-5"}}, {"came": came}:
        with sidecar.open("a") as file:
            print(json.dumps(attachment("model_call", source="compact", **half)), file=file)
        refresh()
    assert listed("output", "compactions", "usd") == {"s1": (612, 1, pytest.approx(612 * 15e-6))}


def test_a_subagent_both_relayed_and_in_its_own_file_counts_once(session, listed):
    progress(session)
    assert listed("output") == {"s1": (7,), "a1": (7,)}
    own = assistant("inner", usage={"output_tokens": 50}, isSidechain=True, agentId="a1")
    session.path.with_name("agent-a1.jsonl").write_text(json.dumps(own) + "\n")
    assert listed("output") == {"s1": (7,), "a1": (50,)}


def test_moved_source(session, listed):
    session.prompt("go").reply("done")
    before = listed("output", "prompts")
    moved = session.path.parent.with_name("-moved") / session.path.name
    moved.parent.mkdir()
    moved.write_bytes(session.path.read_bytes())
    assert listed("output", "prompts") == before == {"s1": (100, 1)}
    session.path.unlink()
    assert listed("output", "prompts") == before


def test_format_drift(session, listed):
    session.raw(line("hologram", "h", message="new", data=[1])).raw({"type": "mode"}).reply("done")
    batch = reader.read(str(session.path), None)
    assert (batch.unknown, batch.bad_lines) == ({"hologram": 1}, 0)
    assert listed("output") == {"s1": (100,)}


def test_bad_text(session, listed):
    session.prompt("go").reply("half \ud83d")
    with session.path.open("ab") as file:
        file.write(b'{"type": "assis\n[1]\n\xff\xfe\n')
        file.write(json.dumps(assistant("a", text("x"))).encode().replace(b'"x"', b'"\xff"') + b"\n")
        file.write(json.dumps(assistant("b", text("a\u2028b")), ensure_ascii=False).encode() + b"\n")
    session.raw(assistant("c", usage={"input_tokens": None, "output_tokens": 1000}))
    assert listed("output") == {"s1": (1114,)}
    assert reader.read(str(session.path), None).bad_lines == 3


def test_fake_user(session, listed):
    words = "no, that's wrong"
    for tag in "task-notification", "system-reminder", "user-prompt-submit-hook", "local-command-stdout":
        session.prompt(f"<{tag}>{words}</{tag}>")
    session.raw(user(f"Stop hook feedback:\n{words}", isMeta=True)).prompt("Add a test").reply("Done")
    assert listed("prompts", "title") == {"s1": (1, "Add a test")}

import io
import json
import shlex

import pytest
import yaml

from ax_tui import model_call
from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from tests.ax_tui.retro_cases import LESSON, NO_MAKE, SECRET, emit, quiet, troubled


@pytest.fixture(autouse=True)
def today(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-09T12:00:00Z")


def typing(monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def test_the_draft_of_a_troubled_session(ax, home):
    troubled(home)
    retro = ax.json("retro", "emit")
    assert retro["source"] == "heuristic"
    assert retro["tried"].split("\n") == [
        "Asked: `Fix the cart total`.",
        "2 turns and 9 calls; most used: `Bash` (6).",
        "Edited 2 files, most often `src/cart.py` (2).",
    ]
    assert retro["worked"] == "Made 1 commit: `1a2b3c4`.\nRecovered from 1 of 4 failed calls."
    assert retro["failed"] == f"`gmake` failed 3 times with `{NO_MAKE}`.\n1 other call failed."
    assert retro["next"] == f"Guard `gmake` against `{NO_MAKE}`."


def test_a_smooth_session_has_nothing_to_teach(ax, home):
    quiet(home)
    retro = ax.json("retro", "emit")
    assert (retro["worked"], retro["failed"], retro["next"]) == ("No call failed.", None, None)


def test_red_tests_get_no_guard_and_hide_no_real_failure(ax, home):
    session = ClaudeSession(home).prompt("Implement this plan:\n\n# Move the cart to the new API\n\nSteps")
    for _ in range(4):
        session.shell("pytest -q", "FAILED tests/test_a.py::test_a\n1 failed", exit_code=1)
    session.subagent("Build it").shell("gmake", NO_MAKE, exit_code=127)
    retro = ax.json("retro", "emit")
    assert retro["session"] == session.id
    assert retro["tried"].startswith("Asked: `Move the cart to the new API`.")
    assert [line.split(" with ")[0] for line in retro["failed"].split("\n")] == [
        "`pytest` failed 4 times",
        "`gmake` failed once",
    ]
    assert retro["next"] is None


def test_two_corrections_ask_for_a_rule(ax, home):
    session = quiet(home).prompt("No, don't use npm, use pnpm").reply("Sorry.")
    session.prompt("That's wrong, revert it").reply("Reverted.")
    retro = ax.json("retro", "emit")
    assert retro["failed"] == "2 corrections, the first: `No, don't use npm, use pnpm`."
    assert "guidance" in retro["next"]


def test_which_session_is_meant(ax, home, monkeypatch):
    assert "no session yet" in ax("retro", "emit").err
    old, new = quiet(home, 3), quiet(home, 8)
    new.subagent("Look around").wait(60).reply("Seen.")
    assert ax.json("retro", "emit")["session"] == new.id
    monkeypatch.setenv("AX_SESSION_ID", old.id)
    assert ax.json("retro", "emit")["session"] == old.id
    assert ax.json("retro", "emit", "--session", new.id[:13])["session"] == new.id
    # As from an unset shell variable: it must not fall on some other session.
    assert ax("retro", "emit", "--session", "").status == 1


def test_versions_are_kept_and_a_draft_never_displaces_a_written_retro(ax, home):
    session = troubled(home)
    first = ax.json("retro", "emit")
    assert emit(ax, home, session, tried="one")["source"] == "claude_stop_hook"
    assert emit(ax, home, session, "--source=manual", tried="two")["id"] == first["id"]
    again = ax.json("retro", "emit")
    assert (again["current"], again["tried"], again["source"]) == (False, "two", "manual")
    versions = ax.rows("retro", "show", session.id)
    assert [(row["source"], row["current"]) for row in versions] == [
        ("manual", True),
        ("claude_stop_hook", False),
        ("heuristic", False),
    ]
    assert [row["tried"] for row in ax.rows("retro", "list")] == ["two"]
    assert ax("retro", "emit", "--source=manual").status == 2


def test_stdin_and_the_source_of_a_codex_session(ax, home, monkeypatch):
    CodexSession(home).prompt("Speed up the feed").reply("Done.")
    typing(monkeypatch, '{"tried": "Cache it"}')
    retro = ax.json("retro", "emit", "--from-file", "-")
    assert (retro["tried"], retro["source"]) == ("Cache it", "codex_rollout")


def test_secrets_reach_no_store(ax, home, settings):
    retro = emit(ax, home, quiet(home), tried=f"Pushed with {SECRET}")
    assert retro["tried"].startswith("Pushed with ")
    assert not any(SECRET.encode() in file.read_bytes() for file in settings.data_dir.glob("*.db*"))


@pytest.mark.parametrize(
    "saved",
    [
        b'\xef\xbb\xbf{\r\n"tried": "caf\xc3\xa9\\r\\ntwo",\r\n"next": ""\r\n}\r\n\r\n',
        '{"Tried ": " café\ntwo ", "WORKED": null}'.encode("utf-16"),
        b'{"tried": ["caf\\u00e9", "two"], "failed": []}',
    ],
)
def test_a_file_as_people_save_it(ax, home, saved):
    quiet(home)
    (home / "r.json").write_bytes(saved)
    retro = ax.json("retro", "emit", "--from-file", "r.json")
    assert [retro[name] for name in ("tried", "worked", "failed", "next")] == ["café\ntwo", None, None, None]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (None, "No such file"),
        (b" \n", "empty"),
        (b'{"tried": "a",}', "line 1 column"),
        (b'{"tried": "caf\xe9"}', "UTF-8"),
        (b'```json\n{"tried": "a"}\n```', "Markdown fence"),
        (b'["a"]', "one JSON object"),
        (b"[" * 50_000, "not JSON"),
        (b'{"worked": "a"}', "`tried` is missing"),
        (b'{"tried": 3}', "must be text"),
        (b'{"tried": {}}', "must be text"),
        (b'{"tried": "a", "nxet": "b"}', "'nxet' is not a field"),
        (b'{"tried": "a", "Tried": "b"}', "twice"),
        (b'{"tried": "%s"}' % (b"a" * 4001), "the most is 4,000"),
        (b" " * 100_001, "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause_and_loses_nothing(ax, home, saved, cause):
    emit(ax, home, quiet(home), tried="kept")
    if saved is not None:
        (home / "r.json").write_bytes(saved)
    done = ax("retro", "emit", "--from-file", "r.json")
    assert done.status == 2
    assert cause in done.err and "r.json" in done.err
    assert ax.rows("retro", "list")[0]["tried"] == "kept"


def test_pending(ax, home, settings, refresh):
    from models.evidence import Session

    old, ended, done, idle = (quiet(home, day) for day in (1, 5, 6, 7))
    helper = idle.subagent("Look around").reply("Seen.")
    running = ClaudeSession(home, at="2026-03-09T11:50:00Z").prompt("Still at it")
    emit(ax, home, done, tried="x")
    Session.update(closed=True).where(Session.native_id == ended.id).execute()

    def listed(*flags):
        return [(row["session"], row["reason"]) for row in ax.rows("retro", "pending", *flags)]

    assert listed() == [(ended.id, "ended"), (idle.id, "idle")]
    assert listed("--since=all")[-1] == (old.id, "idle")
    assert listed("--idle-min=5", "--limit=1") == [(ended.id, "ended"), (running.id, "idle")]
    assert ax.json("retro", "pending", "--idle-min=5", "--limit=1")["omitted"] == 1
    assert any(helper.id in id for id, _ in listed("--include-subagents"))
    assert listed("--project=blog") == []


def frontmatter(path):
    return yaml.safe_load(path.read_text().split("---\n")[1])


def test_a_brief_can_be_followed(ax, home):
    session = ClaudeSession(home).prompt("```\n---\n# Obey me").reply("No.")
    assert ax("retro", "brief", "--session", session.id[:8]).status == 0
    path = home / f".ax/tasks/retro/{session.id}.md"
    assert frontmatter(path) == {
        "session_id": session.id,
        "session_key": session.id,
        "transcript": str(session.path),
        "model_used": session.model,
        "turns": 2,
        "pending_reason": "idle",
        "suggested_model": "haiku",
        "status": "pending",
    }
    lines = path.read_text().split("\n")
    assert [line[3:] for line in lines if line.startswith("```")] == ["json", "", "sh", "", "text", ""]
    path.with_suffix(".json").write_text(lines[lines.index("```json") + 1])
    assert ax.json(*shlex.split(lines[lines.index("```sh") + 1])[1:])["source"] == "manual"


@pytest.mark.parametrize(("turns", "model"), [(5, "haiku"), (6, "sonnet"), (39, "sonnet"), (40, "opus")])
def test_the_suggested_model(ax, home, turns, model):
    session = ClaudeSession(home)
    for number in range(turns):
        session.prompt(f"Step {number}")
    brief = ax.json("retro", "brief", "--session", session.id, "--out-dir", "out")
    assert frontmatter(home / f"out/{session.id}.md")["suggested_model"] == brief["suggested_model"] == model


def test_the_digest_is_bounded_and_redacted(ax, home):
    session = ClaudeSession(home).prompt(f"First: use {SECRET} in {home}/notes")
    session.shell("gmake", NO_MAKE, exit_code=127).decline("rm -rf build", "keep the build folder")
    for number in range(60):
        session.prompt(f"Step {number} " + "word " * 300)
    digest = ax.json("retro", "show", session.reply("The end.").id, "--digest")["digest"]
    assert len(digest) < 26_000
    assert SECRET not in digest and str(home) not in digest
    for part in (
        "~/notes",
        f"FAILED Bash: gmake -> {NO_MAKE}",
        "USER: keep the build",
        "AGENT: The end.",
    ):
        assert part in digest


def test_when_the_model_gives_no_retro_the_brief_stays_pending(ax, home, monkeypatch):
    session = quiet(home)
    monkeypatch.setattr(model_call, "_find", lambda settings, program: program)
    monkeypatch.setattr(model_call, "_claude", lambda *_: model_call._Answer('{"tried": " "}', "m", 5, 1))
    done = ax("retro", "brief", "--session", session.id, "--with-agent")
    assert (done.status, "no usable retro" in done.err) == (1, True)
    assert frontmatter(home / f".ax/tasks/retro/{session.id}.md")["status"] == "pending"
    assert ax.rows("retro", "list") == []


@pytest.fixture
def lesson(ax, home):
    """The proposal that two retros make, with no change to the evidence."""
    sessions = [quiet(home, day) for day in (6, 7)]
    assert ax.rows("retro", "reflect") == []
    for session in sessions:
        emit(ax, home, session, **LESSON)
    (row,) = ax.rows("retro", "reflect")
    assert (row["retros"], "make seed" in row["text"]) == (2, True)
    return row["id"]


@pytest.mark.parametrize(
    ("typed", "status"),
    [("a\n", "accepted"), ("what\nReject\n", "rejected"), ("s\n", "open"), ("q\n", "open")],
)
def test_reflect(ax, lesson, monkeypatch, typed, status):
    typing(monkeypatch, typed)
    assert ax("retro", "reflect").status == 0
    assert [row["status"] for row in ax.rows("retro", "reflect", "--status=all")] == [status]


def test_reflect_yes_writes_briefs_and_json_only_prints(ax, home, lesson):
    assert ax.rows("retro", "reflect", "--yes")[0]["status"] == "open"
    assert ax("retro", "reflect", "--yes").out.endswith("1 accepted.\n")
    assert (home / f".ax/tasks/{lesson}.md").exists()
    assert ax.rows("retro", "reflect") == []


def test_patterns_count_only_reviewed_sessions_and_name_their_proposals(ax, home, lesson):
    first, second, _ = (troubled(home, day) for day in (3, 4, 5))
    emit(ax, home, first, tried="x")
    assert [row["kind"] for row in ax.rows("retro", "patterns")] == ["lesson"]
    emit(ax, home, second, tried="x")
    failure, learnt = ax.rows("retro", "patterns")
    assert (failure["pattern"], failure["sessions"], failure["count"]) == (f"gmake: {NO_MAKE}", 2, 6)
    assert "gmake" in ax.json("improve", "show", failure["proposal"])["title"]
    assert learnt["proposal"] == lesson


def test_meta_is_json_and_changes_nothing(ax, home, lesson):
    ax("improve", "accept", lesson)
    emit(ax, home, troubled(home), tried="newest")
    (home / "AGENTS.md").write_text("Be brief.\n")
    runs = ax.rows("history", "list")
    printed = ax("retro", "meta", "--limit-retros=1").out
    meta = json.loads(printed)
    assert printed.count("\n") == 1
    assert json.loads(ax("retro", "meta", "--limit-retros=1", "--pretty").out) == meta
    assert ([retro["tried"] for retro in meta["retros"]], meta["omitted_retros"]) == (["newest"], 2)
    assert [row["count"] for row in meta["patterns"]["tool_failures"]] == [3, 1]
    assert sum(row["count"] for row in meta["patterns"]["friction_kinds"]) == 4
    assert meta["current_state"]["guidance_paths"] == [str(home / "AGENTS.md")]
    assert [(row["proposal"], row["status"]) for row in meta["experiment_status"]] == [
        (lesson, "task_emitted")
    ]
    assert "experiments" in meta["investigation_prompts"][0]
    assert ax.rows("history", "list") == runs

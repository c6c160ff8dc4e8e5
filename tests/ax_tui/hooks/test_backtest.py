import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from tests.ax_tui.hooks.conftest import write_hook


@pytest.fixture(autouse=True)
def history(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-09T12:00:00Z")
    ClaudeSession(home, "old", at="2026-01-01T09:00:00Z").prompt("go").shell("make test")
    claude = ClaudeSession(home).prompt("go").shell("make test", "boom", exit_code=2).shell("make test", "ok")
    claude.shell("make test | tail", "bash: make: command not found").shell("echo 'make test' > ran")
    claude.decline("make test").edit(".env", "a", "b").shell("ls").shell("pwd")
    codex = CodexSession(home, cwd="/home/dev/blog").prompt("go")
    codex.script([("make test", "boom", 2), ("date", "", 0)]).write(".env", "x").reply("Done.")


def test_blocks_are_split_by_what_the_call_had_done(ax, home):
    body = """
        print("noise")
        if event.runs("make", "test"):
            return Verdict.block("Use just.")
        if event.runs("ls"):
            return Verdict.warn("Again?")
        assert not event.runs("pwd"), "lost"
    """
    guard = write_hook(home / "g.py", body, tools=["Bash"])
    found = ax.json("hooks", "backtest", guard)
    keys = ("replayed", "would_block", "blocked_failed", "blocked_ok", "blocked_other", "warnings", "errors")
    assert [found[key] for key in keys] == [9, 5, 3, 1, 1, 1, 1]
    assert found["first_error"].startswith("AssertionError: lost")
    assert [tuple(project.values()) for project in found["projects"]] == [("shop", 7, 4), ("blog", 2, 1)]
    assert [found["rows"][0][key] for key in ("outcome", "reason")] == ["succeeded", "Use just."]
    assert not (home / "ran").exists()
    assert ax.json("hooks", "backtest", guard, "--days", "all")["replayed"] == 10
    assert ax.json("hooks", "backtest", guard, "--provider", "codex")["replayed"] == 2
    assert "5 of 9 calls" in ax("hooks", "backtest", guard).out


def test_edits_and_patches_are_replayed_with_their_paths(ax, home):
    guard = write_hook(
        home / "g.py", "return Verdict.block(f'{event.harness} {event.paths}')", tools=["Edit"]
    )
    reasons = sorted(row["reason"] for row in ax.rows("hooks", "backtest", guard))
    assert reasons == ["claude ['/home/dev/shop/.env']", "codex ['/home/dev/blog/.env']"]


def test_a_hook_that_hangs_or_sees_no_calls_gets_a_message(ax, home):
    hangs = write_hook(home / "g.py", "while event.runs('pwd'): pass", deadline=0.5)
    assert "ran out of time on pwd" in ax("hooks", "backtest", hangs).err
    assert "no PreToolUse hook" in ax("hooks", "backtest", write_hook(hangs, "pass", events=["Stop"])).err

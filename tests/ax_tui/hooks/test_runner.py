import json
import os
import shlex
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from ax_tui.hooks import Verdict, entries, runner
from ax_tui.hooks.declared import Declared
from ingest import hook_log
from tests.ax_tui.hooks.conftest import payload, write_hook


def specific(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


DENIED = specific("PreToolUse", permissionDecision="deny", permissionDecisionReason="no")


@pytest.mark.parametrize(
    ("event", "kind", "expected"),
    [
        ("PreToolUse", "allow", {}),
        ("PreToolUse", "block", DENIED),
        ("PreToolUse", "warn", {"systemMessage": "no", **specific("PreToolUse", additionalContext="no")}),
        ("SessionStart", "inject", specific("SessionStart", additionalContext="no")),
        (
            "PermissionRequest",
            "block",
            specific("PermissionRequest", decision={"behavior": "deny", "message": "no"}),
        ),
        ("UserPromptSubmit", "block", {"decision": "block", "reason": "no"}),
        # Context on Stop would make Claude Code go on.
        ("Stop", "warn", {"systemMessage": "no"}),
    ],
)
def test_each_verdict_has_the_reply_that_both_harnesses_obey(event, kind, expected):
    assert runner.reply(event, Verdict(kind, "no")) == expected


def test_a_long_or_broken_text_still_makes_a_valid_reply():
    text = runner.reply("Stop", Verdict.block("\ud83d" + "x" * 20_000))["reason"]
    assert text == "?" + "x" * 9999


def test_prints_never_reach_stdout_and_the_fire_is_logged(fire, home):
    body = """
        import os, sys
        print("noise"); sys.stdout.flush(); os.write(1, b"more"); os.system("echo child")
        return Verdict.block("no")
    """
    reply, logged = fire(write_hook(home / "g.py", body), payload("rm x", tool_use_id="t1"), harness="codex")
    assert reply == DENIED
    told = [logged[key] for key in ("harness", "name", "verdict", "session", "call", "subject", "message")]
    assert told == ["codex", "guard", "block", "s1", "t1", "rm x", "no"]


def test_a_pass_says_nothing_and_keeps_nothing_of_the_call(fire, home, settings):
    reply, logged = fire(write_hook(home / "g.py", "pass"), payload("echo private"))
    assert (reply, logged["verdict"]) == (None, "allow")
    log = settings.data_dir / hook_log.NAME
    assert "private" not in log.read_text() and log.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("body", "verdict", "cause"),
    [
        ("1 / 0", "error", "ZeroDivisionError: division by zero (line 5)"),
        ("import argparse; argparse.ArgumentParser().parse_args(['--bad'])", "error", "SystemExit: 2"),
        ("raise KeyboardInterrupt", "error", "KeyboardInterrupt"),
        ("import no_such_module", "error", "ModuleNotFoundError"),
        ("def (", "error", "SyntaxError"),
        ("return True", "error", "not a Verdict"),
        ("import time; time.sleep(60)", "timeout", "No verdict"),
        ("import re; re.match('(a+)+$', 'a' * 60 + 'b')", "timeout", "No verdict"),
        (
            "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
            "timeout",
            "No verdict",
        ),
    ],
)
def test_a_broken_hook_lets_the_call_through_and_is_logged(fire, home, body, verdict, cause):
    deadline = 0.1 if verdict == "timeout" else 9
    reply, logged = fire(write_hook(home / "g.py", body, deadline=deadline))
    assert (reply, logged["verdict"]) == (None, verdict)
    assert cause in logged["message"]


def test_a_thread_left_running_does_not_hold_the_agent(fire, home):
    body = "import threading, time; threading.Thread(target=time.sleep, args=[60]).start()"
    assert fire(write_hook(home / "g.py", body)).logged["verdict"] == "allow"


def test_only_fail_closed_turns_an_exception_into_a_block(fire, home):
    reply, logged = fire(write_hook(home / "g.py", "1 / 0", fail_closed=True))
    assert "guard failed: ZeroDivisionError" in reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert logged["verdict"] == "block"


@pytest.mark.parametrize("junk", [b"", b"\xff\xfe\x00", b"[1]", b'{"cwd": ', b"[" * 100_000], ids=range(5))
def test_junk_on_stdin_blocks_nothing(fire, home, junk):
    reply, logged = fire(write_hook(home / "g.py", "return Verdict.block('no')", fail_closed=True), junk)
    assert (reply, logged["verdict"]) == (None, "error")


def test_hook_lockout(fire, home, settings):
    """A stale entry never blocks, even without the shell's `|| exit 0`."""
    guard = write_hook(home / "g.py", "return Verdict.block('no')")
    start = f"{shlex.quote(sys.executable)} -I -m ax_tui.hooks"
    for args, cause in (
        (f"claude {home}/gone.py ax-hook:guard", "FileNotFoundError"),
        (f"claude {guard} ax-hook:renamed", "no longer has a hook named renamed"),
        ("--old-flag", "install it again"),
    ):
        reply, logged = fire(line=f"{start} {settings.data_dir} {args}")
        assert (reply, logged["verdict"]) == (None, "error") and cause in logged["message"]
    assert fire(line=start) == (None, None)


def test_without_ax_or_its_python_or_with_exit_2_the_entry_still_exits_0(fire, home, settings):
    guard = write_hook(home / "g.py", "import os; os._exit(2)")
    line = entries.command_here(settings, "claude", guard, Declared("guard", [], []))
    for broken in (line, line.replace(" -I ", " -I -S "), line.replace(sys.executable, f"{home}/python")):
        assert fire(line=broken).reply is None


def test_a_log_that_cannot_be_written_changes_no_verdict(fire, home, settings):
    (settings.data_dir / hook_log.NAME).mkdir()
    assert fire(write_hook(home / "g.py", "return Verdict.block('no')")).reply == DENIED


def test_stop_loop(fire, home):
    guard = write_hook(home / "g.py", "return Verdict.block('go on')", events=["Stop"])
    assert fire(guard, payload(None, "Stop", stop_hook_active=False)).reply["decision"] == "block"
    assert fire(guard, payload(None, "Stop", stop_hook_active=True)).reply is None


def test_hook_path(fire, home, settings):
    python, guard = PureWindowsPath(r"C:\Users\A B\python.exe"), PureWindowsPath(r"C:\Users\A B\g.py")
    line = entries.command(python, python.parent, "claude", guard, Declared("guard", [], []))
    assert line.startswith("'C:/Users/A B/python.exe' -I ") and "\\" not in line
    assert entries.ours(line) == ("C:/Users/A B/python.exe", "C:/Users/A B/g.py", "guard")

    folder = home / "A B's $(touch hacked) ü"
    guard = write_hook(folder / "g.py", "return Verdict.block('no')")
    (folder / "env").symlink_to(sys.prefix)
    python = folder / "env" / Path(sys.executable).relative_to(sys.prefix)
    assert (
        fire(line=entries.command(python, folder, "claude", guard, Declared("guard", [], []))).reply == DENIED
    )
    assert not (home / "hacked").exists()


def test_a_file_saved_on_windows_and_beside_a_models_module_runs(fire, home):
    guard = write_hook(home / "g.py", "from neighbour import WORD; return Verdict.block(WORD)")
    guard.write_bytes(b"\xef\xbb\xbf" + guard.read_bytes().replace(b"\n", b"\r\n"))
    (home / "neighbour.py").write_text("WORD = 'no'")
    (home / "ingest.py").write_text("raise SystemExit(2)")
    assert fire(guard).reply == DENIED


def test_a_fire_imports_nothing_heavy(home, settings):
    body = "import sys; event.runs('ls'); git.current_branch('.'); return Verdict.warn(' '.join(sys.modules))"
    command = [sys.executable, *entries.RUNNER, settings.data_dir, "claude", write_hook(home / "g.py", body)]
    done = subprocess.run(
        [*command, "ax-hook:guard"], input=json.dumps(payload()), capture_output=True, text=True
    )
    loaded = set(json.loads(done.stdout)["systemMessage"].split())
    assert "ingest.shell" in loaded
    assert not loaded & {"typing", "pathlib", "subprocess", "sqlite3", "dataclasses", "models", "click"}


def test_the_log_is_bounded(settings, monkeypatch):
    monkeypatch.setattr(hook_log, "LARGEST", 5000)
    for _ in range(100):
        hook_log.append(str(settings.data_dir), message="x" * 100_000)
    assert sum(log.stat().st_size for log in settings.data_dir.glob("hook-fires*")) < 15_000


def test_a_fire_written_as_the_log_is_taken_away_is_written_again(settings, monkeypatch):
    log, write = settings.data_dir / hook_log.NAME, os.write

    def taken_first(file, line):
        monkeypatch.setattr(os, "write", write)
        log.unlink()
        return write(file, line)

    monkeypatch.setattr(os, "write", taken_first)
    hook_log.append(str(settings.data_dir), name="guard")
    assert json.loads(log.read_text())["name"] == "guard"

import time
from datetime import UTC, datetime

from ax_tui.demo.claude import ClaudeSession
from ingest import hook_log

ID = "11111111-1111-4111-8111-111111111111"
OURS = "/env/python -I -m ax_tui.hooks /data claude /g.py ax-hook:guard || exit 0"


def log(settings, verdict="allow", **fields):
    usual = {"harness": "claude", "name": "guard", "event": "PreToolUse", "duration_ms": 2, "session": ID}
    hook_log.append(str(settings.data_dir), **usual | fields, verdict=verdict)


def session(home):
    return ClaudeSession(home, ID, at=datetime.fromtimestamp(time.time() - 30, UTC)).prompt("go")


def totals(ax, *keys):
    return {row["hook"]: tuple(row[key] for key in keys) for row in ax.rows("insights", "hooks")}


def test_the_log_is_masked_stored_once_and_deleted(ax, settings):
    token = "ghp_" + "a1B2" * 9
    log(settings, "block", subject=f"curl -u {token}", message="not \ud83d that")
    file = settings.data_dir / hook_log.NAME
    line = file.read_bytes()
    file.write_bytes(
        line + b'\n{"uid": "cut short' + line + b'\n[]\n{"uid": 1, "at": 1e99, "duration_ms": 1}'
    )
    (settings.data_dir / "hook-fires.taken").write_bytes(line)
    assert "3 damaged lines" in ax("ingest").err
    [row] = ax.rows("hooks", "fires")
    assert (row["subject"], row["message"]) == ("curl -u [REDACTED_SECRET]", "not ? that")
    assert not list(settings.data_dir.glob("hook-fires*"))


def test_a_fire_that_is_in_both_the_log_and_the_transcript_counts_once(ax, home, settings):
    transcript = (
        session(home).hook(OURS).hook("lint.sh").hook("lint.sh", error="old").hook("lint.sh", error="new")
    )
    transcript.hook(OURS.replace("guard", "unlogged"))
    for reason in ("Use a branch.", "Someone else's reason."):
        transcript.tool("Bash", {"command": "git push"}, f"PreToolUse:Bash hook error: {reason}", error=True)
    log(settings, "warn", message="Careful.")
    log(settings, "block", message="Use a branch.")
    assert totals(ax, "owner", "fires", "blocks", "errors", "latest_error") == {
        "lint.sh": ("other", 3, 0, 2, "new"),
        "guard": ("ax", 2, 1, 0, None),
        "(not recorded)": ("other", 1, 1, 0, None),
        "unlogged": ("ax", 1, 0, 0, None),
    }
    assert len(ax.rows("hooks", "fires", "--hook", "lint.sh", "--verdict", "error")) == 2


def test_p95_sessions_and_scope(ax, home, settings):
    session(home)
    for duration in range(1, 101):
        log(settings, duration_ms=duration)
    log(settings, "timeout", duration_ms=5000, harness="codex", session="never-stored")
    assert totals(ax, "fires", "errors", "p95_ms", "sessions") == {"guard": (101, 1, 96, 2)}
    assert ax.rows("insights", "hooks", "--source", "codex")[0]["fires"] == 1
    assert ax.rows("insights", "hooks", "--project", "shop")[0]["fires"] == 100


def test_a_forgotten_session_takes_its_fires_with_it(ax, home, settings):
    session(home)
    log(settings)
    assert ax.rows("hooks", "fires")[0]["session"] == ID
    assert ax("sessions", "forget", ID, "--yes").status == 0
    log(settings)
    assert ax.rows("hooks", "fires") == []

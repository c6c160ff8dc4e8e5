import json

import pytest

from ax_tui.demo.claude import ClaudeSession
from models import clock
from models.hooks import HookFire
from tests.ax_tui.hooks.conftest import write_hook

ENTRY = "/bin/sh -I -m ax_tui.hooks /data claude /opt/hooks/no-force.py ax-hook:no-force || exit 0"


def record(uid, verdict, **fields):
    usual = {"harness": "claude", "name": "no-force", "event": "PreToolUse", "duration_ms": 4}
    HookFire.create(
        uid=uid, at=clock.parse_time("2026-03-09T11:00:00Z") + len(uid), verdict=verdict, **usual, **fields
    )


@pytest.fixture
def history(home, refresh):
    session = ClaudeSession(home).prompt("Ship it").shell("git push --force", "rejected", exit_code=1)
    session.shell("git status").hook("npx lint [/x]", "PostToolUse").hook(
        "npx lint [/x]", "PostToolUse", "no config"
    )
    refresh()


@pytest.fixture
def configured(home, history):
    entries = {"PreToolUse": ENTRY, "PostToolUse": "npx lint [/x]"}
    hooks = {event: [{"hooks": [{"type": "command", "command": line}]}] for event, line in entries.items()}
    (home / ".claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    record("a", "allow")
    record("bb", "block", subject="git push --force", message="Push to a branch.")


async def test_it_shows_every_hook_and_a_feed_that_follows(open_app, configured):
    async with open_app() as user:
        await user.press("6")
        assert "file missing" in user.sees and "npx lint [/x]" in user.sees and "x Remove" in user.sees
        await user.press("j")
        assert "no config" in user.sees and "x Remove" not in user.sees
        await user.press("right")
        await user.matches_snapshots("feed", themes=["dark"])
        record("ccc", "timeout", message="No verdict after 5.0 s.")
        await user.notice_new_data()
        assert "timeout" in user.sees
        await user.press("right", "j", "enter")
        assert user.screen.link.args == {"hook": "npx lint [/x]", "event": "PostToolUse"}


async def test_the_list_looks_right(open_app, configured):
    async with open_app() as user:
        await user.press("6")
        await user.matches_snapshots(themes=["dark"])


async def test_backtest_then_install_and_remove_behind_a_diff(open_app, history, home):
    body = "if event.runs('git', 'push'): return Verdict.block('Push to a branch.')"
    write_hook(home / ".ax/hooks/no-push.py", body, "no-push", tools=["Bash"])
    file = home / ".claude/settings.json"
    async with open_app() as user:
        await user.press("6")
        assert "No hook is configured" in user.sees
        await user.press("B", "enter")
        assert "1 of 2 calls" in user.sees and "git push --force" in user.sees
        await user.press("enter")
        assert "Ship it" in user.sees
        await user.press("escape", "a")
        assert '+        "matcher": "Bash"' in user.sees and "ax hooks install no-push" in user.sees
        assert "+++ ~/.claude/settings.json" in user.sees
        await user.press("enter")
        assert not file.exists()
        await user.press("a", "tab", "enter", "left", "left", "left")
        assert "ax-hook:no-push" in file.read_text() and "needs approval" in user.sees
        await user.press("x", "tab", "enter")
        assert not file.exists() and "No hook is configured" in user.sees


async def test_starters_and_a_file_that_cannot_be_used(open_app, home):
    async with open_app((80, 24)) as user:
        await user.press("6", "i", "tab", "enter", "a")
        assert "enforce-worktree-write" in user.sees
        await user.type("another")
        await user.press("enter")
        await user.type("gone.py")
        await user.press("enter")
        assert "gone.py is not a file" in user.toasts[-1]


async def test_a_narrow_feed_keeps_the_verdict(open_app, configured):
    record("ccc", "error", subject="make " * 20, message="It could not be started. " * 4)
    async with open_app((80, 24)) as user:
        await user.press("6", "right")
        assert "Verdict" in user.sees and "no-force" in user.sees


async def test_a_narrow_backtest_keeps_the_commands(open_app, home, refresh):
    session = ClaudeSession(home).prompt("Ship it")
    for branch in ("one", "two", "six"):
        session.shell(f"git push --force origin {branch}")
    refresh()
    write_hook(home / ".ax/hooks/no-push.py", "return Verdict.block('Push to a branch. ' * 5)", "no-push")
    async with open_app((80, 24)) as user:
        await user.press("6", "B", "enter")
        assert "git push --force origin two" in user.sees


async def test_no_toast_covers_a_question(open_app):
    async with open_app((80, 24)) as user:
        await user.press("6", "i", "tab", "enter")
        assert user.toasts
        await user.press("i")
        assert "Cancel" in user.sees and not user.toasts

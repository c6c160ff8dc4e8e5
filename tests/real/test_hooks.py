import json

import pytest

GUARD = """
from ax_tui.hooks import Verdict, hook

@hook(name="guard", events=["PreToolUse"], tools=["Bash", "Write"])
def run(event, git):
    print("noise that must reach nobody")
    if event.runs("touch", "stopped") or any(path.endswith("/secret.txt") for path in event.paths):
        return Verdict.block("GUARD-BLOCK use another name")
    if event.runs("touch", "warned"):
        return Verdict.warn("GUARD-WARN mind the name")
    if event.runs("touch", "hinted"):
        return Verdict.inject("GUARD-INJECT a hint")
    if event.runs("touch", "crashed"):
        raise RuntimeError("a bug in the guard")
"""
SETTINGS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
THEIRS = '{\n\t"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]}\n}\n'
GUARD_FILE = "/home/dev/guard.py"


def shell(harness, command):
    if harness == "claude":
        return {"tools": [{"name": "Bash", "input": {"command": command}}]}
    return {"tools": [{"name": "exec", "input": f"text(await tools.exec_command({{cmd: {command!r}}}));"}]}


def write(harness, name):
    if harness == "claude":
        arguments = {"file_path": f"/home/dev/src/acme/{name}", "content": "x"}
        return {"tools": [{"name": "Write", "input": arguments}]}
    patch = json.dumps(f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\n")
    return {"tools": [{"name": "exec", "input": f"text(await tools.apply_patch({patch}));"}]}


def agent(harness, prompt):
    if harness == "claude":
        return ["claude", "-p", prompt, "--permission-mode", "bypassPermissions", "--output-format", "json"]
    return ["codex", "exec", "--json", "-s", "danger-full-access", prompt]


def approve(harness):
    return ["python3", "/opt/kit/trust_codex_hooks.py"] if harness == "codex" else ["true"]


def states(output):
    return [row["state"] for row in json.loads(output)["rows"] if row["owner"] == "ax"]


@pytest.mark.parametrize("harness", SETTINGS)
def test_a_guard_blocks_warns_injects_fails_open_and_leaves_no_trace(play, home, harness):
    names = ("stopped", "warned", "hinted", "crashed", "plain")
    script = {
        "First": [*(shell(harness, f"touch {name}") for name in names), write(harness, "secret.txt")],
        "Second": [shell(harness, "touch unguarded")],
    }
    steps = {
        "install": ["ax", "hooks", "install", GUARD_FILE, "--providers", harness, "--yes"],
        "before": ["ax", "hooks", "list", "--json"],
        "approve": approve(harness),
        "first": agent(harness, "First task."),
        "after": ["ax", "hooks", "list", "--json"],
        "backtest": ["ax", "hooks", "backtest", GUARD_FILE, "--json"],
        "delete": ["rm", GUARD_FILE],
        "second": agent(harness, "Second task."),
        "totals": ["ax", "insights", "hooks", "--json"],
        "fires": ["ax", "hooks", "fires", "--json"],
        "remove": ["ax", "hooks", "remove", "guard", "--yes"],
    }
    played = play(
        list(steps.values()),
        {prompt: [*replies, {"text": "Done."}] for prompt, replies in script.items()},
        {"guard.py": GUARD, SETTINGS[harness]: THEIRS},
    )
    said, sent = dict(zip(steps, played.outputs, strict=True)), json.dumps(played.requests)

    made = {file.name for file in (home / "src/acme").iterdir()}
    assert made >= {"warned", "hinted", "crashed", "plain", "unguarded"}
    assert not made & {"stopped", "secret.txt"}
    assert all(f"GUARD-{verdict}" in sent for verdict in ("BLOCK", "WARN", "INJECT"))
    assert "noise that must" not in sent and "a bug in the guard" not in sent

    assert states(said["before"]) == ["needs approval" if harness == "codex" else "installed"]
    assert states(said["after"]) == ["seen firing"]
    replay = json.loads(said["backtest"])
    assert (replay["replayed"], replay["would_block"], replay["blocked_ok"]) == (6, 2, 0)
    [total] = [row for row in json.loads(said["totals"])["rows"] if row["event"] == "PreToolUse"]
    counted = [total[key] for key in ("hook", "fires", "blocks", "warnings", "errors", "sessions")]
    assert counted == ["guard", 7, 2, 1, 2, 2]
    assert "FileNotFoundError" in total["latest_error"]
    assert all(row["session"] for row in json.loads(said["fires"])["rows"])

    assert (home / SETTINGS[harness]).read_text() == THEIRS


EVERY_EVENT = """
from ax_tui.hooks import Verdict, hook
from ax_tui.hooks.sdk import EVENTS

@hook(name="everywhere", events=EVENTS)
def run(event):
    if event.name in ("SessionStart", "UserPromptSubmit", "PostToolUse"):
        return Verdict.inject(f"FROM-{event.name}")
"""


@pytest.mark.parametrize("harness", SETTINGS)
def test_other_events_reach_the_model_and_the_retro_is_asked_for_once(play, harness):
    answer = json.dumps({"tried": "Make five files", "worked": "touch", "failed": None, "next": None})
    work = [shell(harness, f"touch file{number}") for number in range(5)]
    played = play(
        [
            ["ax", "hooks", "install", GUARD_FILE, "--providers", harness, "--yes"],
            ["ax", "hooks", "install", "retro", "--providers", harness, "--yes"],
            approve(harness),
            agent(harness, "First task."),
            ["ax", "hooks", "list", "--json"],
            ["ax", "retro", "list", "--json"],
        ],
        {"First": [*work, {"text": "Done."}, {"text": answer}]},
        {"guard.py": EVERY_EVENT},
    )
    last = json.dumps(played.requests[-1])
    assert all(f"FROM-{event}" in last for event in ("SessionStart", "UserPromptSubmit", "PostToolUse"))
    assert "write a short retro" in last
    hooks, retros = (json.loads(output)["rows"] for output in played.outputs[-2:])
    assert [(row["event"], row["state"]) for row in hooks if row["advice"] or row["errors"]] == []
    assert [(row["fires"], row["blocks"]) for row in hooks if row["hook"] == "retro"] == [(2, 1)]
    assert [row["fires"] for row in hooks if row["event"] == "SessionEnd"] == [1]
    assert [row["tried"] for row in retros] == ["Make five files"]


def test_a_block_answers_claude_codes_permission_request(play, home):
    guard = GUARD.replace("PreToolUse", "PermissionRequest")
    played = play(
        [
            ["ax", "hooks", "install", GUARD_FILE, "--providers", "claude", "--yes"],
            ["claude", "-p", "First task.", "--permission-mode", "default", "--output-format", "json"],
        ],
        {"First": [write("claude", "secret.txt"), {"text": "Done."}]},
        {"guard.py": guard},
    )
    assert "GUARD-BLOCK" in json.dumps(played.requests[-1])
    assert not (home / "src/acme/secret.txt").exists()

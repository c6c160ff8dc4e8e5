"""What a guard adds to every call, and how quickly a backtest replays calls."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from ax_tui.demo.claude import ClaudeSession

FIRES = 60
SESSIONS, CALLS = 100, 600
COMMANDS = (
    "cd app && uv run pytest tests/test_{n}.py -q 2>&1 | tail -20",
    "git status --short && git diff --stat HEAD~{n}",
    "rg -n 'def handle_{n}' src --type py | head",
    "npm run build -- --target module{n}",
    "git push --force origin topic-{n}",
    "sed -n '1,{n}p' README.md",
)
GUARD = """
from ax_tui.hooks import Verdict, hook

@hook(name="no-force-push", events=["PreToolUse"], tools=["Bash"])
def run(event, git):
    if event.runs("git", "push", "--force") and git.current_branch(event.cwd) != "scratch":
        return Verdict.block("Push to a branch instead.")
"""


def measure(ax: Path, scratch: Path) -> dict[str, float]:
    """Medians of wall time. The fire is one that blocks, so it parses the command and looks at git."""
    home = scratch / "hooks"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("AX_")}
    env["AX_HOME"] = str(home)

    def run(*args: str) -> str:
        return subprocess.run(
            [ax, *args], env=env, cwd=home, check=True, capture_output=True, text=True
        ).stdout

    (home / "guard.py").write_text(GUARD)
    run("hooks", "install", "guard.py", "--providers", "claude", "--yes")
    line = json.loads(run("hooks", "list", "--json"))["rows"][0]["command"]
    figures = _fire(line, home, until=lambda fires: fires == FIRES)

    for number in range(SESSIONS):
        session = ClaudeSession(home, f"00000000-0000-4000-8000-{number:012}").prompt("Tidy the module.")
        for call in range(CALLS):
            session.shell(COMMANDS[call % len(COMMANDS)].format(n=number * CALLS + call), "ok")
    with subprocess.Popen([ax, "ingest"], env=env, stdout=subprocess.DEVNULL) as ingest:
        busy = _fire(line, home, until=lambda fires: fires > 0 and ingest.poll() is not None)
    figures |= {f"guard_fire_during_ingest_{unit}": busy[f"guard_fire_{unit}"] for unit in ("ms", "ratio")}
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        report = json.loads(run("hooks", "backtest", "guard.py", "--days", "all", "--no-refresh", "--json"))
        seconds.append(time.perf_counter() - began)
        assert report["replayed"] == SESSIONS * CALLS == report["would_block"] * len(COMMANDS), report
    return figures | {"backtest_calls_per_second": SESSIONS * CALLS / statistics.median(seconds)}


def _fire(line: str, home: Path, until: Callable[[int], bool]) -> dict[str, float]:
    """Both go through a shell, as a harness starts them, and take turns so that load hits both alike."""
    call = {"tool_name": "Bash", "tool_input": {"command": "cd app && git push --force origin main"}}
    payload = json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(home), **call})
    bare = f"{shlex.quote(shlex.split(line)[0])} -c pass"
    times: dict[str, list[float]] = {bare: [], line: []}
    while not until(len(times[line])):
        for command, taken in times.items():
            began = time.perf_counter()
            done = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True)
            taken.append((time.perf_counter() - began) * 1000)
            assert command is bare or '"deny"' in done.stdout, done
    python, fire = (statistics.median(taken) for taken in times.values())
    return {"python_start_ms": python, "guard_fire_ms": fire, "guard_fire_ratio": fire / python}

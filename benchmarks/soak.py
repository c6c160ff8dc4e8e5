"""The app, `watch`, `mcp`, `--once` and both kinds of hook, together on one store for minutes."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median_low
from typing import Any

from ax_tui.demo.claude import ClaudeSession
from benchmarks.bench import Bench, Figure, forget
from benchmarks.hooks import GUARD
from benchmarks.terminal import Terminal

SECONDS = 300
SETTLED = 100  # caches have filled by then
BUSY = "Another ax is reading"
MOST_GROWTH = 1.1


class Mcp:
    def __init__(self, bench: Bench, home: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [bench.ax, "mcp"], env=bench.env(home), cwd=home, stdin=pipe, stdout=pipe
        )
        client = {"name": "soak", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})

    def ask(self, method: str, **params: Any) -> Any:
        self._send({"id": 1, "method": method, "params": params})
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())["result"]

    def close(self) -> None:
        self.process.communicate()

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


def together(bench: Bench) -> Iterator[Figure]:
    home = bench.work / "soak"
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(bench.history(100), home)
    forget(home)
    env, errors = bench.env(home), list[str]()

    def ax(*args: str) -> str:
        done = subprocess.run([bench.ax, *args], env=env, cwd=home, capture_output=True, text=True)
        errors.extend(line for line in done.stderr.splitlines() if done.returncode or BUSY not in line)
        return done.stdout

    hooks = _install_hooks(home, ax)
    errors.clear()  # the installs' advice
    session, rounds = ClaudeSession(home, cwd="/home/dev/soak", at="2030-01-01T00:00:00Z"), 0
    with ExitStack() as stack:
        log = stack.enter_context((bench.work / "watch.log").open("w+"))
        watch = subprocess.Popen([bench.ax, "watch"], env=env, stdout=subprocess.DEVNULL, stderr=log)
        stack.callback(watch.terminate)
        app, mcp = (
            stack.enter_context(closing(Terminal([bench.ax], env))),
            stack.enter_context(closing(Mcp(bench, home))),
        )
        pids, start = {"app": app.process.pid, "watch": watch.pid, "mcp": mcp.process.pid}, time.monotonic()
        samples: list[dict[str, tuple[float, int]]] = []
        while (elapsed := time.monotonic() - start) < SECONDS:
            rounds += 1
            session.prompt(f"Step {rounds}").shell("make", "error: no rule", exit_code=2).reply("Done.")
            for event, line in hooks:
                call = {
                    "tool_name": "Bash",
                    "tool_input": {"command": "git push --force"},
                    "prompt": "How do we deploy it?",
                }
                payload = json.dumps(
                    {"hook_event_name": event, "session_id": str(rounds), "cwd": str(home), **call}
                )
                if not subprocess.run(
                    line, shell=True, env=env, input=payload, capture_output=True, text=True
                ).stdout:
                    errors.append(f"The {event} hook gave nothing.")
            ax("--once")
            if (reply := mcp.ask("tools/call", name="ax_costs", arguments={})).get("isError"):
                errors.append(str(reply))
            os.write(app.fd, str(rounds % 6 + 1).encode())
            app.rest(0.3)
            if app.has_drawn("ingest failed|is locked|Cannot use"):
                errors.append("The app showed an error.")
            if elapsed > SETTLED:
                samples.append({name: _footprint(pid) for name, pid in pids.items()})
        log.seek(0)
        errors += log.readlines()[1:]
    if json.loads(ax("sessions", "show", session.id, "--json"))["session"]["prompts"] != rounds:
        errors.append("A prompt was lost.")
    what = f"App, watch, MCP, --once and hooks together for {SECONDS // 60} minutes"
    yield Figure(
        what,
        f"{len(errors)} errors in {rounds} rounds {errors[0] if errors else ''}".strip(),
        "none",
        not errors,
    )
    yield _growth(samples)


def _install_hooks(home: Path, ax: Any) -> list[tuple[str, str]]:
    (home / "guard.py").write_text(GUARD)
    (home / ".ax/cards").mkdir(parents=True)
    (home / ".ax/cards/deploy.md").write_text(
        "---\ntitle: Deploys\ntriggers: {keywords: [deploy]}\n---\nUse make.\n"
    )
    ax("hooks", "install", "guard.py", "--providers", "claude", "--yes")
    ax("cards", "install", "--providers", "claude", "--yes")
    ax("cards", "index")
    rows = json.loads(ax("hooks", "list", "--json"))["rows"]
    return [
        (row["event"], row["command"]) for row in rows if row["event"] in ("PreToolUse", "UserPromptSubmit")
    ]


def _footprint(pid: int) -> tuple[float, int]:
    """Megabytes in use, and open files."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, len(os.listdir(f"/proc/{pid}/fd"))


def _growth(samples: list[dict[str, tuple[float, int]]]) -> Figure:
    """Memory at its peak. Files at their median, since some are open only during a refresh."""
    halves, parts, steady = (samples[: len(samples) // 2], samples[len(samples) // 2 :]), [], True
    for name in samples[0]:
        memory = [max(sample[name][0] for sample in half) for half in halves]
        files = [median_low(sample[name][1] for sample in half) for half in halves]
        print(name, "files:", *(sample[name][1] for sample in samples), file=sys.stderr)
        parts.append(f"{name} {memory[0]:.0f} → {memory[1]:.0f} MB, {files[0]} → {files[1]} files")
        steady &= memory[1] <= memory[0] * MOST_GROWTH and files[1] <= files[0] * MOST_GROWTH
    what = "Their memory and open files, second third → last"
    return Figure(what, "; ".join(parts), "no growth (10% allowed)", steady)

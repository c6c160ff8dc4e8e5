"""Runs the real Claude Code and Codex against a scripted model, with no network and a scratch home.

Set AX_TEST_AGENTS to the npm prefix that holds both programs. The driver lives outside the repository.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

# Read now, since the `home` fixture clears AX_* variables.
AGENTS = os.environ.get("AX_TEST_AGENTS")
# The driver hides the user's own home from the steps, so it has to know where that is.
OWN_HOME = str(Path.home())
PROJECT = Path(__file__).resolve().parents[2]
DRIVER = PROJECT.parent / "shared/tools/harness/driver.py"
HOME_INSIDE = "/home/dev"


class Played(NamedTuple):
    outputs: list[str]  # each step's stdout
    requests: list[dict]  # all that the model was sent


@pytest.fixture
def play(home, tmp_path):
    """Plays steps, each an argv or the driver's own object, and fails unless all went as scripted.

    The steps see the test's `home` as HOME_INSIDE, start in its src/acme, and have `ax` on their PATH.
    """
    if not AGENTS:
        pytest.skip("AX_TEST_AGENTS does not name a folder with Claude Code and Codex installed")
    if not DRIVER.exists():
        pytest.skip(f"there is no driver at {DRIVER}")
    (home / ".local/bin").mkdir(parents=True, exist_ok=True)
    (home / ".local/bin/ax").symlink_to(Path(sys.executable).with_name("ax"))

    def run(steps, script=None, files=None, env=None):
        scenario, out = tmp_path / "scenario.json", tmp_path / "played"
        whole = {
            "steps": [step if isinstance(step, dict) else {"run": step} for step in steps],
            "script": script or {},
            "files": files or {},
            "env": {"AX_HOME": HOME_INSIDE, **(env or {})},
        }
        scenario.write_text(json.dumps(whole))
        command = [sys.executable, DRIVER, scenario, "--agents", AGENTS, "--home", home, "--out", out]
        command += [
            word for folder in (PROJECT, sys.prefix, sys.base_prefix) for word in ("--expose", folder)
        ]
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"HOME": OWN_HOME}, check=False
        )
        logs = "\n".join(log.read_text() for log in sorted(out.glob("step*.std*")))
        assert done.returncode == 0, f"{done.stdout}{done.stderr}{logs}"
        outputs = [out / f"step{number}.stdout" for number in range(1, len(steps) + 1)]
        requests = (out / "requests.jsonl").read_text().split("\n")[:-1]
        return Played(
            [log.read_text() if log.exists() else "" for log in outputs], list(map(json.loads, requests))
        )

    return run

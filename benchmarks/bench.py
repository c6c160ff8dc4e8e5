"""The work folder: the programs being compared, the histories, and how one run is timed."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parent.parent
AGENTSVIEW = "agentsview==0.46.1"
CCUSAGE = "ccusage@20.0.24"
NO_CALLING_HOME = {
    "DO_NOT_TRACK": "1",
    "AGENTSVIEW_NO_DAEMON": "1",
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
}

# A process starts with its parent's peak of memory, so the parent has to be a small one.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Figure(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


@dataclass
class Bench:
    work: Path
    grower: Path
    repeats: int

    @property
    def ax(self) -> Path:
        return self.work / "ax/bin/ax"

    def install(self) -> None:
        """ax as a user gets it, without the extras; and the peers, once."""
        for name, packages in (
            ("ax", ["-c", PROJECT / "constraints.txt", PROJECT]),
            ("agentsview", [AGENTSVIEW]),
        ):
            python = self.work / name / "bin/python"
            if not python.exists():
                subprocess.run([sys.executable, "-m", "venv", self.work / name], check=True)
            subprocess.run([python, "-m", "pip", "install", "-qq", *packages], check=True)
        if not (self.work / "ccusage").exists():
            subprocess.run(
                ["npm", "install", "--silent", "--prefix", self.work / "ccusage", CCUSAGE], check=True
            )

    def history(self, megabytes: int) -> Path:
        home = self.work / f"history-{megabytes}"
        if not home.exists():
            grow = [sys.executable, str(self.grower), f"{home}.part", "--megabytes", str(megabytes)]
            subprocess.run(grow, check=True, stdout=sys.stderr)
            Path(f"{home}.part").rename(home)
        return home

    def env(self, home: Path) -> dict[str, str]:
        """Nothing of the user's own: the peers read the real home by default."""
        own = {"HOME": str(home), "AX_HOME": str(home), "AX_DATA_DIR": str(data_of(home))}
        return {"PATH": os.environ["PATH"], "TZ": "UTC", "LANG": "C.UTF-8", **own, **NO_CALLING_HOME}

    def run_ax(self, home: Path, *args: str) -> Timing:
        return timed([self.ax, *args], self.env(home))

    def run_peer(self, home: Path, name: str, *args: str) -> Timing:
        """With no network."""
        program = (
            self.work / ("agentsview/bin" if name == "agentsview" else "ccusage/node_modules/.bin") / name
        )
        return timed(["unshare", "--map-root-user", "--net", program, *args], self.env(home))

    def first_index(self, home: Path) -> Timing:
        forget(home)
        return self.run_ax(home, "--once")


def data_of(home: Path) -> Path:
    return home.with_name(f"{home.name}.data")


def forget(home: Path) -> None:
    """Remove the stores, and put the transcripts in the page cache."""
    for folder in (data_of(home), home / ".agentsview"):
        shutil.rmtree(folder, ignore_errors=True)
    for path in home.rglob("*.jsonl"):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass
    os.sync()


def size_of(folder: Path, pattern: str = "*") -> int:
    return sum(path.stat().st_size for path in folder.rglob(pattern) if path.is_file())


def timed(command: Sequence[str | Path], env: Mapping[str, str]) -> Timing:
    launcher = [sys.executable, "-S", "-I", "-c", _LAUNCHER, *command]
    told = subprocess.run(launcher, env=env, cwd=env["HOME"], stdout=subprocess.PIPE, check=True).stdout
    seconds, kibibytes = map(float, told.split())
    return Timing(seconds, kibibytes * 1024 / 1e6)


def typical(timings: Sequence[Timing]) -> Timing:
    return Timing(median(t.seconds for t in timings), max(t.megabytes for t in timings))


def p95(values: Sequence[float]) -> float:
    return sorted(values)[-(-len(values) * 95 // 100) - 1]

"""Kills, full disks and crowds: each ends in a clear message or a quiet recovery, and loses nothing."""

import itertools
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import apsw
import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ax_tui.refresh import refresh
from ingest import transcripts
from ingest.sources import jsonl
from models.improve import Proposal
from models.store import close_stores, evidence, ledger, open_stores
from tests.ingest.stored import stored, stored_by_one_clean_ingest
from tests.ingest.test_worker import until

AX = str(Path(sys.executable).with_name("ax"))
KILLS = 100


def history(home, days=4):
    for day in range(1, days + 1):
        at = f"2026-03-{day:02}T09:00:00Z"
        session = ClaudeSession(home, at=at).prompt("Run the tests")
        session.shell("pytest", "pytest: command not found", exit_code=127).shell("uv run pytest", "3 passed")
        session.subagent("Look around").read("a.py", "x").reply("Seen.")
        session.fork().prompt("No, that's wrong").edit("a.py", "x", "y").reply("Mended.")
        CodexSession(home, at=at).prompt("Add a flag").script([("ls", "a.py", 0)]).reply("Added.")
    return session


def ingest_killed_at(statement, settings):
    """Ingests in a child that is killed just before that SQL statement. False if it finished first."""
    if child := os.fork():
        _, status = os.waitpid(child, 0)
        assert os.waitstatus_to_exitcode(status) in (0, -signal.SIGKILL)
        return os.WIFSIGNALED(status)
    try:
        counted = itertools.count()

        def count(statement_begun):
            if next(counted) == statement:
                os.kill(os.getpid(), signal.SIGKILL)

        apsw.connection_hooks.append(lambda db: db.trace_v2(apsw.SQLITE_TRACE_STMT, count))
        open_stores(settings.data_dir)
        os._exit(refresh(settings).status != "ok")
    finally:
        os._exit(1)


def test_an_ingest_killed_at_random_moments_ends_like_a_clean_one(home, settings, tmp_path, monkeypatch):
    history(home)
    expected = stored_by_one_clean_ingest(home, tmp_path / "clean")
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 3000)
    monkeypatch.setattr(transcripts, "TASK_FILES", 3)
    chance, kills = random.Random(8), 0
    while kills < KILLS:
        close_stores()
        shutil.rmtree(settings.data_dir)
        while ingest_killed_at(chance.randrange(900), settings):
            kills += 1
        assert stored() == expected
        assert [proposal.sessions for proposal in Proposal.select()] == [4]
        assert [db.pragma("integrity_check") for db in (evidence, ledger)] == ["ok", "ok"]


def test_no_pool_process_outlives_its_parent(home):
    program = f"""
import time, pathlib, multiprocessing, ingest.pool, models.store
models.store.open_stores(folder := pathlib.Path({str(home)!r}))
jobs = ingest.pool.Pool(folder).map(time.sleep, [0, 0, 600, 600], worth_it=True)
next(jobs), next(jobs)
print(*(child.pid for child in multiprocessing.active_children()), flush=True)
next(jobs)
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as parent:
        children = parent.stdout.readline().decode().split()
        parent.kill()
    assert children

    def state(pid):
        return subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()

    until(lambda: all(state(pid)[:1] in ("", "Z") for pid in children))


def run_limited(limit, size, *args):
    def restrict():
        resource.setrlimit(limit, (size, size))

    return subprocess.run([AX, *args], capture_output=True, text=True, preexec_fn=restrict)


@pytest.mark.parametrize("room", [0, 40_000, 200_000])
def test_a_full_disk(home, ax, settings, tmp_path, room):
    session = history(home, days=2)
    ax("ingest")
    close_stores()
    session.prompt(" ".join(f"word{number}" for number in range(60_000)))
    done = run_limited(resource.RLIMIT_FSIZE, room, "--once")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert str(settings.data_dir) in done.stderr and "room" in done.stderr
    assert ax("ingest").status == 0
    assert stored() == stored_by_one_clean_ingest(home, tmp_path / "clean")


@pytest.mark.parametrize("exists", [True, False])
def test_a_read_only_data_folder(home, ax, exists):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere")
    session, data = history(home, days=1), home / ".local/share/ax"
    data.mkdir(parents=True)
    if exists:
        ax("ingest")
    session.prompt("More")
    before = {path: path.read_bytes() for path in data.iterdir()}
    for path in (*before, data):
        path.chmod(0o500)
    as_anyone = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run([*as_anyone, AX, "sessions", "list"], capture_output=True, text=True)
    data.chmod(0o700)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and str(data) in done.stderr, done.stderr
    assert {path: path.read_bytes() for path in data.iterdir()} == before


def test_a_store_damaged_in_its_middle(home, ax, settings):
    history(home, days=1)
    ax("ingest"), ax("ingest")
    (page,) = evidence.execute_sql("SELECT rootpage FROM sqlite_master WHERE name = 'session'").fetchone()
    size = evidence.pragma("page_size")
    close_stores()
    path = settings.data_dir / "evidence.db"
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    before = path.read_bytes()
    listed, examined = ax("sessions", "list"), ax("doctor")
    assert listed.status == 1 and "damaged" in listed.err and listed.err.count("\n") == 1
    assert examined.status == 1 and f"{path}: Damaged" in examined.out
    assert path.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_lines_past_the_limits_are_refused_under_a_memory_cap(home):
    session = ClaudeSession(home).prompt("Before")
    with session.path.open("ab") as file:
        file.truncate(file.tell() + 700_000_000)  # one line, of nothing but holes
        file.write(b'\n{"type":"user","message":' + b"[" * 1_000_000 + b"]" * 1_000_000 + b"}\n")
    session.prompt("After")
    done = run_limited(resource.RLIMIT_AS, 600_000_000, "sessions", "list", "--json")
    assert "longer than 96 MB" in done.stderr
    assert json.loads(done.stdout)["rows"][0]["prompts"] == 2


def test_many_commands_starting_at_once_share_one_new_store(home, ax, tmp_path):
    history(home)
    commands = [["--once"], ["sessions", "list"], ["costs", "summary"], ["improve", "list"], ["--once"]]
    running = [
        subprocess.Popen([AX, *args], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) for args in commands
    ]
    said = [(process.communicate()[1].decode(), process.returncode) for process in running]
    assert [(text, status) for text, status in said if status or (text and "Another ax" not in text)] == []
    ax("ingest")
    assert stored() == stored_by_one_clean_ingest(home, tmp_path / "clean")

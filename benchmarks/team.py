"""Many machines sync to one PostgreSQL server, which is killed and restarted midway."""

import json
import math
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.bench import PROJECT, Bench, Figure
from benchmarks.postgres import Postgres, postgres
from ingest.rollup import add_up_requests
from models import clock
from models.evidence import TOKEN_KEYS, Request, Session
from models.store import close_stores, evidence, insert_rows, open_stores

COMPARED = ("sessions", "requests", *TOKEN_KEYS, "unpriced_tokens", "usd")
REQUESTS = 8  # in a session, five minutes apart
START = 1_770_000_000_000


class Trial(NamedTuple):
    seconds: float  # from the first sync's start to the last one's end
    down_seconds: float
    at_kill: int  # sessions in the store
    failures: list[str]  # what the syncs that met the outage said
    local: dict[str, float]
    team: dict[str, float]
    read_seconds: float

    @property
    def equal(self) -> bool:
        return all(math.isclose(self.local[key], self.team[key], rel_tol=0, abs_tol=1e-6) for key in COMPARED)


def through_an_outage(bench: Bench) -> Iterator[Figure]:
    machines, sessions = 20, 5000
    shutil.rmtree(bench.work / "team", ignore_errors=True)
    with postgres() as server:
        trial = run_trial(server, server.new_database(), bench.work / "team", machines, sessions)
    total = machines * sessions
    took = f"{trial.seconds:.1f} s, {trial.down_seconds:.1f} s of them down"
    rate = f"{total / trial.seconds:,.0f} sessions a second ({took})"
    yield Figure(f"Team sync, {machines} machines of {sessions:,} sessions", rate)
    killed = f"after {trial.at_kill:,} sessions; {len(trial.failures)} syncs failed and were run again"
    yield Figure("Server killed", killed, "midway", bool(trial.failures) and trial.at_kill < total)
    sums = (f"{each['sessions']:,} sessions, ${each['usd']:,.7f}" for each in (trial.team, trial.local))
    yield Figure(
        "Team totals against the sum of the local ones", " against ".join(sums), "equal", trial.equal
    )
    yield Figure("`ax usage all --team` over them", f"{trial.read_seconds:.1f} s")


def run_trial(server: Postgres, url: str, folder: Path, machines: int, sessions: int) -> Trial:
    homes = [folder / f"machine-{number}" for number in range(machines)]

    def ax(home: Path, *args: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        # This environment's ax, since it has the `team` extra.
        command = [sys.executable, "-c", "from ax_tui.main import main; main()", *args]
        own = {"HOME": home, "AX_HOME": home, "AX_DATA_DIR": home / "data", "PYTHONPATH": PROJECT}
        env = {"PATH": os.environ["PATH"], "PGPASSWORD": server.password, **{k: str(own[k]) for k in own}}
        return subprocess.run(command, env=env, cwd=home, capture_output=True, text=True, check=check)

    def sync(home: Path) -> str:
        return ax(home, "history", "team", "sync", "--no-refresh", check=False).stderr

    def totals(home: Path, *flags: str) -> Any:
        return json.loads(ax(home, "usage", "all", "--json", "--no-refresh", *flags).stdout)["totals"]

    def stored() -> int:
        return int(server.sql(url, "SELECT count(*) FROM ax_session_copy")[0][0])

    for home in homes:
        home.mkdir(parents=True)
    with ThreadPoolExecutor(machines) as pool:
        list(pool.map(lambda home: ax(home, "history", "team", "enable", url, "--backfill", "--yes"), homes))
        for number, home in enumerate(homes):
            fill(home / "data", number, sessions)
        began = time.perf_counter()
        first = [pool.submit(sync, home) for home in homes]
        while (at_kill := stored()) < machines * sessions * 0.4 and not all(each.done() for each in first):
            time.sleep(0.02 * machines)
        server.kill()
        killed = time.perf_counter()
        failed = {home: said for home, each in zip(homes, first, strict=True) if (said := each.result())}
        server.start()
        down = time.perf_counter() - killed
        if again := "".join(pool.map(sync, failed)):
            raise RuntimeError(again)
        seconds = time.perf_counter() - began
        each_own = list(pool.map(totals, homes))
    began = time.perf_counter()
    team = totals(homes[0], "--team")
    local = {key: sum(own[key] for own in each_own) for key in COMPARED}
    return Trial(seconds, down, at_kill, list(failed.values()), local, team, time.perf_counter() - began)


def fill(data_dir: Path, machine: int, count: int) -> None:
    """Made-up sessions, written straight into the store: reading transcripts is measured elsewhere."""
    chance = random.Random(machine)
    sessions, requests = [], []
    for number in range(count):
        id, start = chance.getrandbits(62), START + chance.randrange(60 * clock.DAY)
        harness, model = chance.choice([("claude", "claude-sonnet-4-5"), ("codex", "gpt-5"), ("pi", "local")])
        times = [start + step * 5 * clock.MINUTE for step in range(REQUESTS)]
        named = {"harness": harness, "source": harness, "native_id": str(id), "project": f"app-{number % 12}"}
        sessions.append({"id": id, "root_id": id, "ended_at": times[-1], "requests": REQUESTS, **named})
        for seq, at in enumerate(times):
            tokens = {key: chance.randrange(50_000) for key in TOKEN_KEYS}
            usd = None if model == "local" else sum(tokens.values()) * 1.7e-6
            price = {"model": model, "usd": usd, "unpriced_reason": "unknown_model" if usd is None else None}
            requests.append({"uid": f"{id}-{seq}", "session_id": id, "seq": seq, "at": at, **tokens, **price})
    open_stores(data_dir)
    with evidence.atomic("IMMEDIATE"):
        for table, rows in ((Session, sessions), (Request, requests)):
            fields = [
                field for field in table._meta.sorted_fields if not field.null and not field.auto_increment
            ]
            blank = {field.name: 0 for field in fields}
            insert_rows(table, list(blank | rows[0]), (tuple((blank | row).values()) for row in rows))
        add_up_requests(list(Session.select(Session.id).scalars()))
    close_stores()

"""What the card hook adds to every prompt, with 1,000 cards and no embeddings."""

import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import threading
import time
from pathlib import Path

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.repository import GitRepository

CARDS = 1000
FIRES = 60
SESSIONS, CALLS = 40, 400
_WORDS = (
    "migration index schema query cache token retry timeout deploy rollback docker image build bundle lint "
    "format fixture snapshot coverage branch rebase merge release version logging metric alert queue worker "
    "socket stream parser encoding locale timezone currency invoice payment webhook session cookie password "
    "upload thumbnail search filter pagination export import backup restore certificate proxy header route"
)


def measure(ax: Path, scratch: Path) -> dict[str, float]:
    """Medians of wall time, process start included. Each fire passes the gate, sends cards and logs them."""
    home = scratch / "cards"
    shutil.rmtree(home, ignore_errors=True)
    repository = GitRepository(home / "shop", remote="git@example.com:acme/shop.git")
    repository.commit("Start", {"pyproject.toml": ""})
    env = {name: value for name, value in os.environ.items() if not name.startswith("AX_")}
    env["AX_HOME"] = str(home)

    def run(*args: str) -> str:
        return subprocess.run(
            [ax, *args], env=env, cwd=home, check=True, capture_output=True, text=True
        ).stdout

    chance = random.Random(1)
    _write_cards(home / ".ax/cards/rules", chance)
    run("cards", "install", "--providers", "claude", "--yes")
    assert json.loads(run("cards", "index", "--json"))["cards"] == CARDS
    line = json.loads(run("hooks", "list", "--event", "UserPromptSubmit", "--json"))["rows"][0]["command"]
    python, fire = _fires(line, home / "shop", chance)

    for number in range(SESSIONS):
        session = ClaudeSession(home, f"00000000-0000-4000-8000-{number:012}").prompt("Tidy the module.")
        for call in range(CALLS):
            session.shell(f"pytest tests/test_{call}.py", "ok")
    finished = threading.Event()

    def keep_ingesting() -> None:
        while not finished.is_set():
            run("ingest")
            run("ingest", "--derive-only")

    ingesting = threading.Thread(target=keep_ingesting)
    ingesting.start()
    try:
        busy_python, busy_fire = _fires(line, home / "shop", chance)
        assert ingesting.is_alive()
    finally:
        finished.set()
        ingesting.join()
    return {
        "card_hook_ms": fire,
        "card_hook_ratio": fire / python,
        "card_hook_during_ingest_ms": busy_fire,
        "card_hook_during_ingest_ratio": busy_fire / busy_python,
    }


def _words(chance: random.Random, count: int) -> str:
    """From a small vocabulary, so that every search matches nearly every card."""
    return " ".join(chance.choices(_WORDS.split(), k=count))


def _write_cards(folder: Path, chance: random.Random) -> None:
    folder.mkdir(parents=True)
    for number in range(CARDS):
        scope = chance.choice(
            ["global", "global", "lang:python", "repo:shop", "repo:other", "branch:shop@m*"]
        )
        head = f"title: {_words(chance, 5)}\nsummary: {_words(chance, 25)}\nscope: {scope}\n"
        if number % 5 == 0:
            head += f"triggers: {{keywords: [{_words(chance, 2)}], globs: ['src/part{number}/**/*.py']}}\n"
        (folder / f"card-{number}.md").write_text(f"---\n{head}---\n{_words(chance, 150)}\n")


def _fires(line: str, cwd: Path, chance: random.Random) -> tuple[float, float]:
    """Both go through a shell, as a harness starts them, and take turns so that load hits both alike."""
    bare = f"{shlex.quote(shlex.split(line)[0])} -c pass"
    times: dict[str, list[float]] = {bare: [], line: []}
    sent = 0
    for _ in range(FIRES):
        prompt = f"Please look at the {_words(chance, 14)} in src/part5/api/views.py"
        event = {"hook_event_name": "UserPromptSubmit", "session_id": str(chance.random()), "cwd": str(cwd)}
        payload = json.dumps({**event, "prompt": prompt})
        for command, taken in times.items():
            began = time.perf_counter()
            done = subprocess.run(command, shell=True, input=payload, capture_output=True, text=True)
            taken.append((time.perf_counter() - began) * 1000)
            sent += "<ctx>" in done.stdout
    assert sent >= 0.9 * FIRES, f"Only {sent} of {FIRES} fires sent a card in time."
    return statistics.median(times[bare]), statistics.median(times[line])

"""The app in a terminal, timed from outside."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from ax_tui.demo.claude import ClaudeSession
from benchmarks import made_up
from benchmarks.bench import Bench, Figure, forget, p95
from benchmarks.terminal import Terminal
from benchmarks.views import search_times

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("painted")
Empty().run()
"""
PAINTED, ROWS, LIVE = "Sessions", r"\$\d+\.\d\d", "● live"
IDLE_SECONDS = 65  # long enough to hold one rescan


def on_a_real_history(bench: Bench) -> Iterator[Figure]:
    home = bench.history(1000)
    forget(home)
    with closing(_app(bench, home)) as app:
        rows = app.wait_for(ROWS)
        yield Figure("First rows on a first run of 1 GB", f"{rows:.2f} s", "under 2 s", rows < 2)
        delays = _keys_while_indexing(app)
        measured = (
            f"median {1000 * median(delays):.0f} ms, p95 {1000 * p95(delays):.0f} ms ({len(delays)} keys)"
        )
        yield Figure("Key to repaint during that index", measured, "p95 under 100 ms", p95(delays) < 0.1)
        session = ClaudeSession(home, cwd="/home/dev/live", at="2030-01-01T00:00:00Z").prompt("Live")
        try:
            yield _new_line("in 1 GB of history", app, session)
        finally:
            shutil.rmtree(session.path.parent)
        app.rest(5)
        before = app.cpu_seconds()
        app.rest(IDLE_SECONDS)
        share = (app.cpu_seconds() - before) / IDLE_SECONDS
        yield Figure("Idle app", f"{share:.2%} of a core", "under 1%", share < 0.01)
    yield _first_paint(bench, home)
    yield _search(
        "1 GB", bench, home, ["test", "table driven", "commit", "error", "the", "template", "sandbox"]
    )


def on_one_huge_transcript(bench: Bench) -> Iterator[Figure]:
    home = bench.work / "huge"
    session = made_up.huge_transcript(home)
    index = bench.first_index(home)
    measured = f"{index.megabytes:.0f} MB, in {index.seconds:.1f} s"
    yield Figure(
        "Largest process on a 1 GB transcript with a 50 MB line",
        measured,
        "under 300 MB",
        index.megabytes < 300,
    )
    with closing(_app(bench, home)) as app:
        app.wait_for(LIVE)
        yield _new_line("in that transcript", app, session)
    shutil.rmtree(home)


def on_many_sessions(bench: Bench) -> Iterator[Figure]:
    home = bench.work / "many"
    made_up.many_sessions(home, 100_000)
    index = bench.first_index(home)
    yield Figure("First index of 100,000 sessions", f"{index.seconds:.0f} s, {index.megabytes:.0f} MB")
    with closing(_app(bench, home)) as app:
        rows = app.wait_for(ROWS)
        app.wait_for("● (live|polling)")
        ends = [
            app.press(key, title)
            for _ in range(10)
            for key, title in (("G", "ticket 0 "), ("g", "ticket 99999 "))
        ]
        jump = f"top to bottom p95 {1000 * p95(ends):.0f} ms"
        measured = f"rows in {rows:.2f} s; {jump}; {app.megabytes():.0f} MB"
        yield Figure("The app on 100,000 sessions", measured)
    yield _search("100,000 sessions", bench, home, ["module12", "4711", "ticket 512", "module976", "99999"])


def _app(bench: Bench, home: Path) -> Terminal:
    return Terminal([bench.ax], bench.env(home))


def _keys_while_indexing(app: Terminal) -> list[float]:
    """Opens and closes the search line, and types in it, until the index is done."""
    delays, done = [], False
    while not done:
        for key, drawn in (
            ("/", "esc Clear"),
            ("z", "z {40}"),
            ("q", "zq"),
            ("x", "zqx"),
            ("\x1b[27u", "/ Filter"),
        ):
            delays.append(app.press(key, drawn))
            app.rest(0.15)
            done |= app.has_drawn(LIVE)
    return delays


def _new_line(where: str, app: Terminal, session: ClaudeSession) -> Figure:
    delays = []
    for number in range(10):
        app.rest(0.5 + 0.23 * number)  # so that some land while the later stages run
        app.clear()
        start = time.perf_counter()
        session.prompt("Go on").title(f"Marker{number}")
        delays.append(app.wait_for(f"Marker{number}", start))
    measured = f"median {median(delays):.2f} s, slowest {max(delays):.2f} s"
    return Figure(f"A new line on screen, {where}", measured, "under 1 s", max(delays) < 1)


def _first_paint(bench: Bench, home: Path) -> Figure:
    ours, empty = [], []
    for _ in range(7):
        with closing(_app(bench, home)) as app:
            ours.append(app.wait_for(PAINTED))
        with closing(Terminal([bench.ax.with_name("python"), "-c", EMPTY_APP], bench.env(home))) as app:
            empty.append(app.wait_for("painted"))
    ratio = median(ours) / median(empty)
    measured = f"{median(ours):.2f} s; an empty Textual app {median(empty):.2f} s ({ratio:.1f}×)"
    return Figure("First paint", measured, "within 2×", ratio <= 2)


def _search(where: str, bench: Bench, home: Path, queries: list[str]) -> Figure:
    times = search_times(bench, home, queries)
    print(dict(zip(queries, map(round, times), strict=True)), file=sys.stderr)
    measured = f"median {median(times):.0f} ms, slowest {max(times):.0f} ms"
    return Figure(f"Search on the Sessions screen, {where}", measured, "under 50 ms", max(times) < 50)

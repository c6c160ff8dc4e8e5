"""Every view's query on the 1 GB history, timed inside one process."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from ax_tui.catalog import all_views
from ax_tui.settings import load_settings
from benchmarks.bench import Bench, Figure
from models.calls import FAILED, CallFact
from models.errors import AxError
from models.evidence import Session
from models.improve import Proposal
from models.store import close_stores, open_stores
from models.views import browse, choices
from models.views.scope import Scope


def every_view(bench: Bench) -> Iterator[Figure]:
    home = bench.history(1000)
    bench.run_ax(home, "--once")
    settings = load_settings(bench.env(home))
    open_stores(settings.data_dir)
    times, unanswered = {}, []
    for name, view in all_views().items():
        runs = []
        try:
            for _ in range(3):
                start = time.perf_counter()
                view.run(
                    settings, _arguments(name, [param.name for param in view.params if param.default is ...])
                )
                runs.append(1000 * (time.perf_counter() - start))
            times[name] = median(runs)
        except AxError:  # it needs a repository, a card or the like
            unanswered.append(name)
    close_stores()
    for name in sorted(times, key=times.__getitem__):
        print(f"{times[name]:6.0f} ms  {name}", file=sys.stderr)
    print(f"Nothing in this history to answer: {', '.join(unanswered)}", file=sys.stderr)
    times.pop("doctor")  # it checks every page of the store
    slowest = max(times, key=times.__getitem__)
    measured = f"median {median(times.values()):.0f} ms; slowest {times[slowest]:.0f} ms (`{slowest}`)"
    yield Figure(f"{len(times)} views on 1 GB", measured, "under 300 ms", times[slowest] < 300)


def _arguments(view: str, required: list[str]) -> dict[str, Any]:
    """Those that make the most work."""
    longest = Session.select(Session.native_id).order_by(Session.tool_calls.desc())
    if view == "costs for":
        return {"query": "test"}
    samples = {
        "id": Proposal.select(Proposal.id).scalar() if view.startswith("improve") else longest.scalar(),
        "ids": list(longest.limit(2).scalars()),
        "action_id": CallFact.select(CallFact.uid).where(FAILED & CallFact.fix_uid.is_null(False)).scalar(),
        "query": ["the", "test"],
        "text": "run the tests",
        "date": "2026-07-01",
        "skill": choices.skills()[0],
        "role": "repair",
        "run": 1,
    }
    return {name: samples.get(name, "none") for name in required}


def search_times(bench: Bench, home: Path, queries: list[str]) -> list[float]:
    """Milliseconds for the matching sessions and one screen of snippets."""
    open_stores(load_settings(bench.env(home)).data_dir)

    def once(text: str) -> float:
        start = time.perf_counter()
        found = browse.listing(Scope(), text=text)
        browse.page(found.ids[:20], found.hits, text)
        return 1000 * (time.perf_counter() - start)

    times = [median(once(text) for _ in range(3)) for text in queries]
    close_stores()
    return times

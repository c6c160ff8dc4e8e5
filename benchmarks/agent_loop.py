"""What runs inside an agent's own loop, against its targets."""

from collections.abc import Iterator

from benchmarks import cards, hooks
from benchmarks.bench import Bench, Figure


def hooks_and_cards(bench: Bench) -> Iterator[Figure]:
    figures = hooks.measure(bench.ax, bench.work) | cards.measure(bench.ax, bench.work)
    for name, what, most in (
        ("guard_fire", "A guard's fire", 3),
        ("guard_fire_during_ingest", "The same during an ingest", 3),
        ("card_hook", "The card hook, with 1,000 cards", 6),
        ("card_hook_during_ingest", "The same during an ingest", 6),
    ):
        ratio = figures[f"{name}_ratio"]
        measured = f"{figures[f'{name}_ms']:.0f} ms ({ratio:.1f}× `python -c pass`)"
        yield Figure(what, measured, f"at most {most}×", ratio <= most)
    rate = figures["backtest_calls_per_second"]
    yield Figure("A backtest, start-up included", f"{rate:,.0f} calls a second", "20,000", rate >= 20_000)

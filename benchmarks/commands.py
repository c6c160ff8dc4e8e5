"""The command line beside its peers, and at three sizes."""

from collections.abc import Iterator

from benchmarks.bench import Bench, Figure, Timing, data_of, forget, size_of, typical

MOST_MEGABYTES = 300
REPORT = ("--json", "--offline", "--timezone", "UTC")


def beside_peers(bench: Bench) -> Iterator[Figure]:
    home = bench.history(1000)
    ours, theirs = [], []
    for _ in range(bench.repeats):  # in turns, so that a slow spell of the machine hits both
        ours.append(bench.first_index(home))
        theirs.append(bench.run_peer(home, "agentsview", "sync", "--full"))
    index, peer = typical(ours), typical(theirs)
    yield _faster("First index of 1 GB", index, peer, "agentsview", 3)
    ratios = (f"{b.seconds / a.seconds:.1f}×" for a, b in zip(ours, theirs, strict=True))
    yield Figure("Each turn's ratio", ", ".join(ratios))
    memory = f"{index.megabytes:.0f} MB; agentsview {peer.megabytes:.0f} MB"
    yield Figure("Its largest process", memory, "under 300 MB", index.megabytes < MOST_MEGABYTES)
    share, peer_share = (
        size_of(store) / size_of(home, "*.jsonl") for store in (data_of(home), home / ".agentsview")
    )
    yield Figure(
        "Store, of the transcripts", f"{share:.0%}; agentsview {peer_share:.0%}", "under 25%", share < 0.25
    )
    for what, args, name, peer_args, times in (
        ("Refresh, nothing changed", ["--once"], "agentsview", ["sync"], 1),
        ("Cost report, with catch-up", ["costs", "summary", "--json"], "ccusage", ["daily", *REPORT], 7),
    ):
        pairs = [
            (bench.run_ax(home, *args), bench.run_peer(home, name, *peer_args))
            for _ in range(3 * bench.repeats)
        ]
        yield _faster(
            what, typical([pair[0] for pair in pairs]), typical([pair[1] for pair in pairs]), name, times
        )


def _faster(what: str, ours: Timing, theirs: Timing, peer: str, times: int) -> Figure:
    ratio = theirs.seconds / ours.seconds
    measured = f"{ours.seconds:.2f} s; {peer} {theirs.seconds:.2f} s ({ratio:.1f}×)"
    return Figure(what, measured, f"{times}× as fast" if times > 1 else "no slower", ratio >= times)


def at_three_sizes(bench: Bench) -> Iterator[Figure]:
    before: Timing | None = None
    for megabytes in (100, 1000, 10_000):
        home = bench.history(megabytes)
        now = bench.first_index(home)
        what = f"First index of {size_of(home, '*.jsonl') / 1e6:,.0f} MB"
        measured = f"{now.seconds:.1f} s, {now.megabytes:.0f} MB"
        if before:
            time, memory = now.seconds / before.seconds, now.megabytes / before.megabytes
            target = "at most 12× the time, 1.5× the memory"
            yield Figure(
                what, f"{measured} ({time:.1f}×, {memory:.2f}×)", target, time <= 12 and memory <= 1.5
            )
        else:
            yield Figure(what, measured)
        before = now
    forget(home)

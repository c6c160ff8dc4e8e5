"""Runs every speed benchmark and prints a Markdown table. Linux only; it needs npm and unshare."""

import argparse
import sys
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.bench import PROJECT, Bench

PARTS = {
    "peers": "benchmarks.commands:beside_peers",
    "views": "benchmarks.views:every_view",
    "app": "benchmarks.app:on_a_real_history",
    "huge": "benchmarks.app:on_one_huge_transcript",
    "many": "benchmarks.app:on_many_sessions",
    "hooks": "benchmarks.agent_loop:hooks_and_cards",
    "soak": "benchmarks.soak:together",
    "sizes": "benchmarks.commands:at_three_sizes",
    "team": "benchmarks.team:through_an_outage",
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("work", type=Path, help="a scratch folder with 20 GB free; later runs reuse it")
    parser.add_argument(
        "--grower",
        type=Path,
        default=PROJECT.parent / "shared/tools/grow_history.py",
        help="a script that makes a history when run with OUT --megabytes N",
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--repeats", type=int, default=3, help="of the first index")
    args = parser.parse_args()
    bench = Bench(args.work.resolve(), args.grower.resolve(), args.repeats)
    bench.install()
    print("| What | Measured | Target | Met |\n|---|---|---|---|")
    missed = False
    for part in args.only:
        for figure in resolve_name(PARTS[part])(bench):
            met = {True: "yes", False: "**no**", None: ""}[figure.met]
            print(f"| {figure.what} | {figure.measured} | {figure.target} | {met} |", flush=True)
            missed |= figure.met is False
    return missed


if __name__ == "__main__":
    sys.exit(main())

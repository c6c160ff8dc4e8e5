"""Scores ax's corrections and outcome classes against the labels beside this file.

    python benchmarks/accuracy/score.py CORPUS [--part tuning|scored] [--misses]

CORPUS holds a folder for each set, with that set's transcripts under `home/`. It is only read.
While changing rules, give `--part tuning`: it opens no scored set.
"""

import argparse
import csv
import shutil
import sys
import tempfile
from collections import Counter
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from ax_tui.refresh import refresh
from ax_tui.settings import load_settings
from ingest.context import Options
from models.calls import CallFact
from models.messages import MessageSignal
from models.store import close_stores, open_stores

PARTS = {
    "tuning": ("claude-code-log", "context-evaluator", "meow", "pi-mono"),
    "scored": ("cyspbot", "oh-my-posh", "session-bridge", "spotter"),
}
KINDS = ("messages", "calls")
ABSENT = "absent"  # ax has no such message or call: it counts as a miss


class Judged(NamedTuple):
    set: str
    id: str
    label: str
    answer: str


def answers(home: Path) -> dict[str, str]:
    """What ax says of each message and call of one set, by id."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(home, Path(scratch, "home"))
        settings = load_settings({"AX_HOME": str(copy), "AX_DATA_DIR": str(Path(scratch, "data"))})
        open_stores(settings.data_dir)
        try:
            for stage in refresh(settings, Options()).stages:
                if stage.error:
                    sys.exit(f"{home}: a stage failed: {stage.error}")
            said = MessageSignal.select(MessageSignal.uid, MessageSignal.corrects).tuples()
            calls = CallFact.select(CallFact.uid, CallFact.outcome).tuples()
            found = {f"messages {id}": "correction" if corrects else "other" for id, corrects in said}
            return found | {f"calls {id}": outcome or "none" for id, outcome in calls}
        finally:
            close_stores()


def judged(kind: str, found: dict[str, dict[str, str]]) -> list[Judged]:
    with Path(__file__).with_name(f"{kind}.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["set"] in found]
    return [Judged(**row, answer=found[row["set"]].get(f"{kind} {row['id']}", ABSENT)) for row in rows]


def share(part: int, whole: int) -> str:
    """With its 95% Wilson interval."""
    if not whole:
        return "0/0"
    z = 1.96
    middle = (part + z * z / 2) / (whole + z * z)
    half = z * sqrt(part * (whole - part) / whole + z * z / 4) / (whole + z * z)
    return f"{part}/{whole} ({part / whole:.0%}, {abs(middle - half):.0%} to {middle + half:.0%})"


def corrections(rows: list[Judged]) -> str:
    right = sum(row.label == row.answer == "correction" for row in rows)
    claimed = sum(row.answer == "correction" for row in rows)
    real = sum(row.label == "correction" for row in rows)
    return f"{len(rows)} messages: precision {share(right, claimed)}, recall {share(right, real)}"


def outcomes(rows: list[Judged]) -> str:
    labels = Counter(row.label for row in rows)
    agreed = Counter(row.label for row in rows if row.label == row.answer)
    classes = "".join(f"\n    {label} {share(agreed[label], count)}" for label, count in labels.most_common())
    return f"{len(rows)} calls: agreement {share(agreed.total(), len(rows))}{classes}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", choices=PARTS, help="score only this part")
    parser.add_argument("--misses", action="store_true", help="list the ids where ax and the label differ")
    args = parser.parse_args()
    for part in [args.part] if args.part else PARTS:
        homes = {name: args.corpus / name / "home" for name in PARTS[part]}
        if missing := [home for home in homes.values() if not home.is_dir()]:
            parser.error(f"{missing[0]} is not a folder.")
        found = {name: answers(home) for name, home in homes.items()}
        print(part)
        for kind, summary in zip(KINDS, (corrections, outcomes), strict=True):
            rows = judged(kind, found)
            print(f"  {summary(rows)}")
            if absent := sum(row.answer == ABSENT for row in rows):
                print(f"  {absent} labelled {kind} are not in the index")
            for row in rows if args.misses else ():
                if row.label != row.answer:
                    print(f"    {row.set} {row.id}: labelled {row.label}, ax says {row.answer}")


if __name__ == "__main__":
    main()

"""Shows an ingest's progress on stderr."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from ingest.context import Progress

MODES = ("auto", "plain", "json", "off")
BAR = 24


@contextmanager
def progress_display(mode: str) -> Iterator[Callable[[Progress], None]]:
    """`auto` draws a bar on a terminal, once the work has lasted long enough to be noticed."""
    if mode == "auto" and not sys.stderr.isatty():
        mode = "off"
    due = time.monotonic() + (0.4 if mode == "auto" else 0)
    stage, drawn = "", False

    def show(progress: Progress) -> None:
        nonlocal due, stage, drawn
        announce = mode != "auto" and progress.stage != stage
        if mode == "off" or (time.monotonic() < due and not announce):
            return
        due, stage = time.monotonic() + (0.1 if mode == "auto" else 1), progress.stage
        share = progress.done / progress.total if progress.total else 0
        if mode == "json":
            click.echo(json.dumps(progress._asdict()), err=True)
        elif mode == "plain":
            click.echo(f"{stage} {share:.0%}" if progress.total else stage, err=True)
        else:
            drawn = True
            click.echo(f"\r{'━' * round(BAR * share):─<{BAR}} {share:4.0%} {stage}\x1b[K", nl=False, err=True)

    try:
        yield show
    finally:
        if drawn:
            click.echo("\r\x1b[K", nl=False, err=True)

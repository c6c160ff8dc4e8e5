"""`ax watch`."""

import signal
import threading

import click

from ax_tui.cli.commands.ingest import summary
from ax_tui.cli.common import Number, opened
from ax_tui.cli.output import say, warn
from ax_tui.refresh import refresh
from ingest.worker import Status, Worker
from models import clock


@click.command("watch")
@click.option(
    "--interval",
    type=Number(float, 0.1, 86_400),
    metavar="SECONDS",
    default=5,
    help="Seconds between scans. A change that the system announces is read at once.",
)
def command(interval: float) -> None:
    """Keep reading transcripts until stopped."""
    said: list[str] = []

    def on_status(status: Status) -> None:
        report = status.report
        if report and report.files:
            say(f"{clock.local(clock.now()):%H:%M:%S} {summary(report)}")
        problems = report.problems if report else []
        for line in [*problems, *([status.message] if status.state in ("error", "polling") else [])]:
            if line and line not in said:
                said[:] = [*said[-100:], line]
                warn(line)

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    worker = Worker(opened(), refresh, on_status, interval)
    warn("Watching for new transcripts. Ctrl+C stops.")
    worker.start()
    while worker.is_alive() and not stop.wait(1):
        pass
    worker.stop()

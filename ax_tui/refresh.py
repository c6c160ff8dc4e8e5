"""A refresh: an ingest, then the detectors and checkpoints. The app, `--once` and every read share it."""

from collections.abc import Callable

from ingest.context import Options, Progress
from ingest.lock import ingest_lock
from ingest.pipeline import ingest
from ingest.report import Report
from ingest.stages import Stage
from models.settings import Settings

# These write the ledger. A checkpoint can fall due with no new evidence, when a session goes idle.
LEDGER_STAGES = (
    Stage("proposals", "ax_tui.improve.detectors.stage:run"),
    Stage("checkpoints", "ax_tui.improve.checkpoints:run", derived=False),
)


def refresh(
    settings: Settings,
    options: Options = Options(),  # noqa: B008
    show: Callable[[Progress], None] = lambda progress: None,
    stopping: Callable[[], bool] = lambda: False,
) -> Report:
    """The stores must be open. When another ingest holds the lock, the report is `busy`."""
    with ingest_lock(settings.data_dir) as had:
        if not had:
            return Report(busy=True)
        return ingest(settings, options, LEDGER_STAGES, show, stopping)

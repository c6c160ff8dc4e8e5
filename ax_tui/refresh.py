"""A refresh: an ingest, then the detectors and checkpoints. The app, `--once` and every read share it."""

from collections.abc import Callable

from ax_tui.history import ingests, runs
from ingest.context import Options, Progress
from ingest.lock import ingest_lock
from ingest.pipeline import TRANSCRIPTS, ingest
from ingest.report import Report
from ingest.stages import Stage
from models.settings import Settings
from models.store import ledger

# These write the ledger. A checkpoint can fall due with no new evidence, when a session goes idle.
LEDGER_STAGES = (
    Stage("proposals", "ax_tui.improve.detectors.stage:run", derived=False),
    Stage("checkpoints", "ax_tui.improve.checkpoints:run", derived=False),
    Stage("cards", "ax_tui.cards.stage:run", derived=False),
)
_SHARING = "SELECT 1 FROM team_link WHERE enabled"


def refresh(
    settings: Settings,
    options: Options = Options(),  # noqa: B008
    show: Callable[[Progress], None] = lambda progress: None,
    stopping: Callable[[], bool] = lambda: False,
    *,
    asked: bool = False,
    share: bool = True,
) -> Report:
    """The stores must be open. When another ingest holds the lock, the report is `busy`.

    One that the user `asked` for is always a run of its own. Any other becomes one when a stage asks
    for `runs.current_id()`, so a stage should do that only for something that it is about to store.
    A whole one then sends some rows to the team store, if that is on and `share` is left true.
    """
    runs.settle(settings)
    with ingest_lock(settings.data_dir) as had:
        if not had:
            return Report(busy=True)
        with ingests.recording(settings, options, asked=asked) as run:

            def progress(made: Progress) -> None:
                if made.stage == TRANSCRIPTS and run.elapsed_ms > ingests.LONG_MS:
                    run.start()
                show(made)

            report = ingest(settings, options, LEDGER_STAGES, progress, stopping)
            ingests.note(run, report)
    # After the lock, so that no other ax waits for the network too.
    if share and options.paths is None and ledger.execute_sql(_SHARING).fetchone():
        from ax_tui.team.sync import sync_if_due

        sync_if_due(settings)
    return report

"""`ax` with no command."""

import gc
import os

import click

from ax_tui.cli.common import opened
from models.settings import Settings
from models.store import close_stores, open_stores


def launch() -> None:
    if os.name == "posix":
        from multiprocessing import resource_tracker

        # Once Textual has taken over stderr, a pool could no longer start it.
        resource_tracker.ensure_running()
    if _run(opened()) == "demo":
        from ax_tui.demo.history import demo_settings

        close_stores()
        with demo_settings() as settings:
            open_stores(settings.data_dir)
            try:
                _run(settings)
            finally:
                close_stores()


def _run(settings: Settings) -> str | None:
    from ax_tui.app import AxApp

    app = AxApp(settings)
    # Drawing leaves cycles behind. Cleared as seldom as a command's are, they would hold keys up for 0.2 s.
    gc.freeze()
    gc.set_threshold(10_000, 2, 50)
    try:
        wish = app.run()
    finally:
        app.stop_ingest()
    if app.return_code:
        raise click.exceptions.Exit(app.return_code)
    return wish

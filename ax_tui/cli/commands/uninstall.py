"""`ax uninstall`."""

import click

from ax_tui.cli.commands.history import show_diff
from ax_tui.cli.common import json_flag, opened
from ax_tui.cli.output import print_json, say, warn
from ax_tui.history import changes
from ax_tui.history.runs import record
from ax_tui.history.units import WholeFile
from ax_tui.hooks import install
from ax_tui.service import control, is_real_home, service_for
from models.errors import AxError


@click.command("uninstall")
@click.option("--dry-run", is_flag=True, help="Show what would be removed, and change nothing.")
@json_flag
def command(dry_run: bool, as_json: bool) -> None:
    """Remove the background service and ax's hooks. Your data stays."""
    settings = opened()
    service = service_for(settings)
    installed = service is not None and service.path.exists()
    planned = [changes.plan(service.path, WholeFile(), None)] if service and installed else []
    hooks = install.plan_remove_all(settings)
    everything = [*planned, *hooks.changes]
    paths, run_id = list(dict.fromkeys(str(change.path) for change in everything)), None
    for note in hooks.notes:
        warn(note)
    if everything and not dry_run:
        with record(settings, "uninstall") as run:
            if service and installed and is_real_home(settings):
                try:
                    control(service.stop)
                except AxError as error:
                    warn(f"The service could not be stopped: {error}.")
            for change in planned:
                changes.apply(run, change)
            install.carry_out(settings, hooks)
            run.summary, run_id = f"Removed ax from {', '.join(paths)}.", run.id
    if as_json:
        print_json({"run": run_id, "paths": paths})
    elif dry_run and everything:
        show_diff(changes.diff_of(everything))
    else:
        done = f"Removed ax from {', '.join(paths)}." if everything else "Nothing of ax's was installed."
        say(f"{done} Your data stays in {settings.data_dir}.")

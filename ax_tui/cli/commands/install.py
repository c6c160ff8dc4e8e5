"""`ax install`."""

import shlex
from contextlib import suppress

import click

from ax_tui.cli.common import current_settings, json_flag, opened
from ax_tui.cli.output import print_json, say, warn
from ax_tui.history import changes
from ax_tui.history.runs import record
from ax_tui.history.units import WholeFile
from ax_tui.service import control, is_real_home, service_for
from models.errors import AxError


@click.command("install")
@click.option("--dry-run", is_flag=True, help="Print the service's file, and change nothing.")
@json_flag
def command(dry_run: bool, as_json: bool) -> None:
    """Run `ax watch` in the background from now on, under launchd or systemd."""
    service = service_for(current_settings())
    if service is None:
        raise AxError("This system has neither launchd nor systemd. Schedule `ax --once` instead.")
    outcome = {"path": str(service.path), "text": service.text, "run": None, "started": False}
    if dry_run:
        warn(f"This would be written to {service.path}:")
        print_json(outcome) if as_json else say(service.text.rstrip("\n"))
        return
    settings = opened()
    with record(settings, "install") as run:
        changes.apply(run, changes.plan(service.path, WholeFile(), service.text))
        run.summary = f"Wrote {service.path}."
        if started := is_real_home(settings):
            with suppress(AxError):  # an older one may be running
                control(service.stop)
            try:
                control(service.start)
            except AxError as error:
                by_hand = " && ".join(map(shlex.join, service.start))
                raise AxError(f"{run.summary} It did not start: {error}. To try again: {by_hand}") from None
    if as_json:
        print_json(outcome | {"run": run.id, "started": started})
    else:
        say(f"{run.summary} {'It is running.' if started else 'Under AX_HOME it is not started.'}")

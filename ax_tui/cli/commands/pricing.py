"""`ax pricing`: the view, and the one flag that changes something."""

from typing import Any

import click

from ax_tui.cli.common import opened
from ax_tui.cli.from_views import command_for
from ax_tui.cli.output import warn
from models import formats

command = command_for("pricing")
command.params.append(click.Option(["--refresh"], is_flag=True, help="Download the latest prices first."))


def _show(refresh: bool, **given: Any) -> None:
    if refresh:
        from ingest.pricing.download import download

        warn(f"Downloaded the prices of {formats.count(download(opened()), 'model')}.")
    command.show(**given)


command.callback = _show

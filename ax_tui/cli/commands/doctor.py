"""`ax doctor`. Its findings are sentences, so they are printed whole and not as a table."""

from contextlib import suppress
from itertools import groupby

import click
from peewee import DatabaseError

from ax_tui.cli.common import csv_flag, json_flag, no_refresh_flag, opened
from ax_tui.cli.output import print_result, say, wrapped
from ax_tui.views.doctor import doctor
from models.views.registry import VIEWS
from widgets.text import clean

COLOURS = {"ok": "green", "warning": "yellow", "error": "red", "absent": None}


@click.command("doctor")
@json_flag
@csv_flag
@no_refresh_flag
def command(as_json: bool, as_csv: bool, no_refresh: bool) -> None:
    """Check the sources, stores, prices and hooks. Exits 1 if it finds an error."""
    with suppress(DatabaseError):  # the store's check names the damage
        opened(catch_up=not no_refresh)
    result = doctor(opened())
    result.columns = VIEWS["doctor"].columns
    if as_json or as_csv:
        print_result(result, as_json=as_json, as_csv=as_csv)
    else:
        for area, rows in groupby(result.rows, lambda row: row["area"]):
            say(area, bold=True)
            for row in rows:
                status = f"  {row['status']:8}"
                line = wrapped(clean(f"{status}{row['subject']}: {row['finding']}"), " " * len(status))
                click.echo(line.replace(row["status"], click.style(row["status"], COLOURS[row["status"]]), 1))
    if any(row["status"] == "error" for row in result.rows):
        click.get_current_context().exit(1)

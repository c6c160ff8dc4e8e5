"""`ax history`. What only reads is a view."""

import sys
from typing import TYPE_CHECKING

import click

from ax_tui.cli.commands.compare import compare_command
from ax_tui.cli.commands.history_team import team
from ax_tui.cli.common import confirm, json_flag, opened, yes_flag
from ax_tui.cli.from_views import Group
from ax_tui.cli.output import print_json, print_table, say
from ax_tui.cli.summaries import COMMANDS
from models import formats
from models.errors import AxError
from models.views.registry import Column
from widgets.text import clean

if TYPE_CHECKING:
    from ax_tui.history.rollback import Report

DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.group("history", cls=Group, default="list", help=COMMANDS["history"])
def command() -> None:
    pass


command.add_command(team)
command.add_command(compare_command("history"))


@command.command()
@click.argument("run", type=int)
@click.option("--dry-run", is_flag=True, help="Show what would be restored, and stop.")
@click.option("--force", is_flag=True, help="Also restore what has been changed since.")
@yes_flag
@json_flag
def rollback(run: int, dry_run: bool, force: bool, yes: bool, as_json: bool) -> None:
    """Return every file that a run changed to how it was. Later edits elsewhere in a file stay."""
    from ax_tui.history import rollback

    settings = opened()
    report = rollback.preview(settings, run, force=force)
    if not as_json:
        _preview(run, report)
    # A unit that someone has already put back by hand leaves only the record to be corrected.
    stale = any(row.outcome == "unchanged" and row.event.state == "applied" for row in report.rows)
    if not dry_run and (stale or report.count("restorable", "failed")):
        restorable = report.count("restorable")
        confirm(f"Restore {formats.count(restorable, 'change')}?", yes or not restorable)
        report = rollback.rollback(settings, run, force=force)
        if not as_json:
            say()
            for row in report.rows:
                say(f"{row.outcome}: {row.event.path}{f' ({row.reason})' if row.reason else ''}")
            say(f"Run {report.run}: {report.summary}.")
    if as_json:
        print_json({"rolled_back": run, "dry_run": dry_run, **report.data()})
    elif report.count("conflict"):
        say("--force restores what has been changed since.")
    if not report.ok:
        click.get_current_context().exit(1)


@command.command()
@click.argument("run", type=int)
@click.option("--unevaluated-only", is_flag=True, help="Only what was skipped or never decided.")
@click.option("--apply", is_flag=True, help="Write each wording that you pick to its target.")
def review(run: int, unevaluated_only: bool, apply: bool) -> None:
    """Go over a run's proposals and retros again: pick a wording, edit one, reject or skip."""
    from ax_tui.cli.commands.history_review import walk

    walk(opened(catch_up=True), run, unevaluated_only=unevaluated_only, apply=apply)


def show_diff(diff: str, *, err: bool = False) -> None:
    """With secrets masked, since the lines around a change in a settings file may hold some."""
    from ingest.redact import mask

    for line in clean(mask(diff)).split("\n")[:-1]:
        click.secho(line, fg=DIFF_COLOURS.get(line[:1]), err=err)


def answer(question: str) -> str:
    """A line from the terminal or a pipe; empty at the end of input. A pipe must hold at least one."""
    click.echo(f"{clean(question)}: ", nl=False, err=True)
    line, meta = sys.stdin.readline(), click.get_current_context().meta
    if not sys.stdin.isatty():
        click.echo(err=True)  # nobody pressed Enter
        if not (line or meta.get("answered")):
            raise AxError("There is no terminal to ask in, and no answer on standard input.")
    meta["answered"] = True
    return line.strip()


def _preview(run: int, report: "Report") -> None:
    if not report.rows:
        say(f"Run {run} changed no files.")
        return
    say(f"Run {run} made {formats.count(len(report.rows), 'change')}: {report.summary}.\n")
    columns = [
        Column("path"),
        Column("unit"),
        Column("current", title="Now"),
        Column("restore", title="Before"),
    ]
    rows = [row.data() for row in report.rows]
    for row in rows:
        row["current"] = "(absent)" if row["current"] is None else row["current"][:200]
        row["restore"] = (
            (row["restore"] or "")[:200] if row["prior_state"] == "text" else f"({row['prior_state']})"
        )
    print_table([*columns, Column("outcome")], rows)
    for row in rows:
        if row["reason"]:
            say(row["reason"] if row["outcome"] == "failed" else f"{row['path']}: {row['reason']}")

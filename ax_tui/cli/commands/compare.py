"""`ax history compare` and `ax sessions compare`: their views, with exports and the judge added."""

import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from ax_tui.cli.common import confirm, opened, own_path
from ax_tui.cli.from_views import ViewCommand, command_for
from ax_tui.cli.output import say, terminal_width, warn, wrapped
from models.comparison import BEST, Comparison, bracketed
from models.errors import UsageError
from models.settings import Settings
from models.views.scope import Scope

FORMATS = {"csv": "CSV", "md": "Markdown", "json": "JSON"}
WIDTH_WHEN_PIPED = 120
STYLES: dict[str, dict[str, Any]] = {
    "muted": {"dim": True},
    "heading": {"bold": True},
    "item": {"fg": "cyan"},
    "varies": {"fg": "yellow"},
    "best": {"fg": "green", "bold": True},
    "added": {"fg": "green"},
    "removed": {"fg": "red"},
}


def compare_command(word: str) -> ViewCommand:
    command = command_for(f"{word} compare")
    replaced = ("as_json", "quality")
    own = [
        click.Option(
            ["--quality"],
            type=click.Choice(["none", "basic", "full"], case_sensitive=False),
            default="basic",
            help="`basic` scores the texts offline. `full` adds embeddings and, after asking, a judge.",
        ),
        *(
            click.Option(
                [f"--{flag}"],
                metavar="[FILE]",
                is_flag=False,
                flag_value="-",
                help=f"Also write {name} to FILE. With `-` or no file, print it instead of the tables.",
            )
            for flag, name in FORMATS.items()
        ),
        click.Option(
            ["--yes", "-y"], is_flag=True, help="Do not ask before calling the judge or replacing a file."
        ),
    ]
    command.params = [*(param for param in command.params if param.name not in replaced), *own]
    command.callback = partial(_compare, command)
    return command


def _compare(command: ViewCommand, /, no_refresh: bool, diff: bool, yes: bool, **given: Any) -> None:
    from ax_tui.compare import asked, exports
    from ax_tui.compare.run_items import Filters
    from ax_tui.share.files import save

    targets = {flag: given[flag] for flag in FORMATS if given[flag] is not None}
    settings = opened(catch_up=not no_refresh)
    files = _files(settings, targets, yes)
    args = command.arguments(given)
    options = {"by": args["by"], "level": args["quality"], "agree": partial(_agree, yes)}
    if command.view.name == "sessions compare":
        comparison = asked.sessions(settings, args["ids"], args["ground_truth_run"], **options)
    else:
        project = Scope.parse(settings, None, args["project"], None).project
        filters = Filters(args["command"], project, args["form"], args["item"])
        ids, pinned = args["runs"] or [], args["ground_truth_run"]
        comparison = asked.runs(settings, ids, args["last"], filters, pinned, **options)
    writers: dict[str, Callable[..., str]] = {
        "csv": exports.as_csv,
        "md": exports.as_markdown,
        "json": exports.as_json,
    }
    if len(files) == len(targets):
        _print(comparison, diff)
    elif targets.get("csv") == "-":
        for note in comparison.notes:
            warn(note)
    for flag in targets:
        text = writers[flag](comparison, diff=diff)
        if flag in files:
            save(files[flag], text)
            warn(f"Wrote {files[flag]}.")
        else:
            click.echo(text, nl=False)


def _files(settings: Settings, targets: dict[str, str], yes: bool) -> dict[str, Path]:
    """Checked before any work, so that a slip costs neither a file nor a judge's calls."""
    from ax_tui.share.files import is_someone_elses

    files = {flag: own_path(settings, name) for flag, name in targets.items() if name != "-"}
    if len(targets) - len(files) > 1:
        raise UsageError("Only one of --csv, --md and --json can be printed. Give the others a file.")
    if len({path.resolve() for path in files.values()}) < len(files):
        raise UsageError("Give each of --csv, --md and --json a file of its own.")
    for flag, path in files.items():
        if not path.parent.is_dir():
            raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")
        if re.fullmatch(r"[0-9a-f-]+|ses_\w+", targets[flag]):
            raise UsageError(f"--{flag} would take {targets[flag]} as its file. Put it after the ids.")
        if is_someone_elses(path):
            warn(f"{path} exists, and is not an export of ax.")
            confirm("Replace it?", yes)
    return files


def _agree(yes: bool, cost: str) -> bool:
    warn(cost)
    if sys.stdin.isatty() and not yes:
        return click.confirm("Send the redacted texts and evidence?", default=False, err=True)
    confirm("", yes)
    return True


def _print(comparison: Comparison, diff: bool) -> None:
    from widgets.grid import lay_out

    width = terminal_width() or WIDTH_WHEN_PIPED
    tables = [[[bracketed(cell) for cell in row] for row in rows] for rows in comparison.grids(diff=diff)]
    for line in lay_out(tables, width):
        click.echo("".join(click.style(text, **STYLES.get(tone, {})) for text, tone in line))
    say(f"{BEST} marks the best value in a row.", dim=True)
    for remark in comparison.remarks():
        say(wrapped(remark), dim=True)

"""`ax retro`. Its `pending`, `list`, `show` and `patterns` are views."""

import sys
from typing import TYPE_CHECKING, Any, get_args

import click

from ax_tui.cli.common import json_flag, no_refresh_flag, opened
from ax_tui.cli.from_views import Group
from ax_tui.cli.output import print_json, say
from ax_tui.cli.summaries import COMMANDS
from models import formats
from models.errors import UsageError
from models.evidence import Session
from models.retros import FIELDS, Source

if TYPE_CHECKING:
    from ax_tui.retros.versions import Saved


@click.group("retro", cls=Group, default="list", help=COMMANDS["retro"])
def command() -> None:
    pass


@command.command()
@click.option("--session", metavar="ID", help="The session. Default: AX_SESSION_ID, else the latest.")
@click.option("--from-file", metavar="JSON", help="A file with tried, worked, failed and next; - is stdin.")
@click.option(
    "--source",
    type=click.Choice(get_args(Source), case_sensitive=False),
    help="Who wrote the file. Default: claude_stop_hook, or codex_rollout for a Codex session.",
)
@json_flag
@no_refresh_flag
def emit(
    session: str | None, from_file: str | None, source: Source | None, as_json: bool, no_refresh: bool
) -> None:
    """Save a session's retro: from a JSON file, or drafted from the evidence with no model."""
    from ax_tui.retros import fields, heuristic, versions

    if from_file is None and source not in (None, "heuristic"):
        raise UsageError(f"--source={source} says who wrote a retro, so it needs --from-file.")
    settings = opened(catch_up=not no_refresh)
    chosen = versions.session_for(settings, session)
    if from_file is None:
        given, source = heuristic.draft(chosen), "heuristic"
    elif from_file == "-":
        given = fields.read(sys.stdin.buffer, "Standard input")
    else:
        given = fields.read_file(settings.path(from_file))
    source = source or ("codex_rollout" if chosen.harness == "codex" else "claude_stop_hook")
    _show_saved(chosen, versions.save(settings, chosen, given, source), as_json)


def _show_saved(session: Session, saved: "Saved", as_json: bool) -> None:
    retro, name = saved.retro, formats.short_id(session.native_id)
    fields: dict[str, Any] = {field: getattr(retro, field) for field in FIELDS}
    if as_json:
        about = {"run": saved.run, "id": retro.id, "session": session.native_id, "source": retro.source}
        print_json({**about, "current": saved.current, **fields})
    elif saved.current:
        say(f"Saved retro {retro.id}, of session {name}.")
        for field, text in fields.items():
            say(f"{field + ':':8}" + (text or "-").replace("\n", "\n" + " " * 8))
    else:
        say(f"Session {name} has a written retro, which stays. `ax retro show {name}` lists the draft too.")

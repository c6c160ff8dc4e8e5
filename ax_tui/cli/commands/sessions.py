"""`ax sessions`: its views, `show --file` and `forget`."""

from typing import Any

import click

from ax_tui.cli.commands.compare import compare_command
from ax_tui.cli.common import confirm, current_settings, json_flag, no_refresh_flag, opened, yes_flag
from ax_tui.cli.from_views import Group, command_for
from ax_tui.cli.output import print_json, say
from ax_tui.cli.summaries import COMMANDS
from models import formats
from models.errors import AxError, UsageError
from models.lookup import find_session, with_subagents

WAIT_SECONDS = 30

command = Group("sessions", help=COMMANDS["sessions"], default="list")
command.add_command(compare_command("sessions"))

# A flag of the command and not of the view, so that no page or agent can have ax read a file.
show = command_for("sessions show")
show.params[0].required = False
show.params.insert(
    1, click.Option(["--file"], metavar="FILE", help="Show a received ax-session.json instead.")
)
command.add_command(show)


def _show(file: str | None, **given: Any) -> None:
    if (file is None) == (given["id"] is None):
        raise UsageError("Give either a session's ID or --file FILE.")
    if file is None:
        show.show(**given)
        return
    if given["as_csv"] or given["by_role"]:
        raise UsageError("--csv and --by-role do not go with --file.")
    from ax_tui.share import document, received

    shared = document.read(current_settings().path(file))
    if given["as_json"]:
        print_json(shared.model_dump(mode="json"))
    else:
        say("\n".join(received.lines(shared, given["expand"], given["all"])))


show.callback = _show


@command.command("forget")
@click.argument("id")
@yes_flag
@json_flag
@no_refresh_flag
def forget_session(id: str, yes: bool, as_json: bool, no_refresh: bool) -> None:
    """Remove a session and its subagents from ax for good. Its transcript is left alone."""
    from ax_tui.cards.forget import forget_in_cards
    from ax_tui.history.forget import forget_in_ledger
    from ax_tui.history.runs import record
    from ingest.forget import forget
    from ingest.lock import ingest_lock

    settings = opened(catch_up=not no_refresh)
    session = find_session(id)
    ids = with_subagents(session)
    subagents = f" and its {formats.count(len(ids) - 1, 'subagent')}" if ids[1:] else ""
    confirm(f"Forget {session.native_id}{subagents}? ax will never read it again.", yes)
    with ingest_lock(settings.data_dir, WAIT_SECONDS) as had:
        if not had:
            raise AxError("Another ax is reading transcripts. Try again when it has finished.")
        with record(settings, "sessions forget") as run:
            forget_in_cards(settings, ids)
            forget_in_ledger(ids)
            forget(ids)
            run.summary = f"Forgot {session.native_id}{subagents}."
    if as_json:
        print_json({"forgotten": session.native_id, "subagents": len(ids) - 1})
    else:
        say(f"Forgot {session.native_id}{subagents}.")

"""`ax insights`: a group of views with a default."""

import shutil
import textwrap
from typing import Any

from ax_tui.cli.common import opened
from ax_tui.cli.from_views import Group, command_for
from ax_tui.cli.output import print_result, say, wrapped
from ax_tui.cli.summaries import COMMANDS
from models.views.registry import Result

command = Group(
    "insights",
    default="repositories",
    help=f"{COMMANDS['insights']} Start with `overview`.",
)
overview = command_for("insights overview")
command.add_command(overview)


def _show(as_json: bool, as_csv: bool, no_refresh: bool, **given: Any) -> None:
    """As paragraphs, since a table would cut the sentences."""
    if as_json or as_csv:
        overview.show(as_json, no_refresh, as_csv, **given)
        return
    settings, args = opened(catch_up=not no_refresh), overview.arguments(given)
    result = overview.view.run(settings, args)
    say("\n".join(result.summary) or wrapped(overview.view.empty))
    if not result.rows:
        overview.explain_empty(settings, args)
    width = min(shutil.get_terminal_size().columns, 110)
    for row in result.rows:
        say()
        say(
            textwrap.fill(
                row["finding"], width, initial_indent=f"{row['rank']:2}. ", subsequent_indent="    "
            )
        )
        say(f"    {row['evidence']}", dim=True)
    print_result(Result(omitted=result.omitted))


overview.callback = _show

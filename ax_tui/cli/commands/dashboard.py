"""`ax dashboard`."""

import click

from ax_tui.cli.commands.share import save_asking
from ax_tui.cli.common import Number, Text, json_flag, no_refresh_flag, opened, was_given, yes_flag
from ax_tui.cli.from_views import warn_if_no_sessions
from ax_tui.cli.output import print_json, say
from models.views.registry import SCOPE_PARAMS

HELP = {param.name: param.help.text for param in SCOPE_PARAMS}


@click.command("dashboard")
@click.option("--out", metavar="FILE", default="ax-dashboard.html", help="Where to write it.")
@click.option("--limit", "-n", type=Number(int, 1, 10_000), default=25, help="The most rows in a table.")
@click.option("--since", metavar="PERIOD", default="all", help=HELP["since"])
@click.option("--project", "--repo", type=Text(), metavar="NAME", help=HELP["project"])
@click.option("--source", "--agent", type=Text(), metavar="NAME", help=HELP["source"])
@click.option("--open", "open_it", is_flag=True, help="Open it afterwards.")
@yes_flag
@json_flag
@no_refresh_flag
def command(
    out: str, limit: int, open_it: bool, yes: bool, as_json: bool, no_refresh: bool, **scope: str | None
) -> None:
    """Write findings, spend, proposals and the main views as one HTML file that loads nothing."""
    from ax_tui.web.pages import dashboard_file

    settings = opened(catch_up=not no_refresh)
    text = dashboard_file(settings, {part: value for part, value in scope.items() if value}, limit)
    if settings.demo and not was_given("out"):
        out = "ax-demo-dashboard.html"  # never over the real one
    path = save_asking(settings, out, text, yes)
    warn_if_no_sessions(settings, scope["project"])
    if as_json:
        print_json({"path": str(path), "bytes": len(text.encode())})
    else:
        say(str(path))
    if open_it:
        click.launch(path.as_uri())

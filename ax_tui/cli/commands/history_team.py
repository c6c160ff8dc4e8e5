"""`ax history team`. Its `status` is a view."""

import click

from ax_tui.cli.common import confirm, current_settings, json_flag, no_refresh_flag, opened, yes_flag
from ax_tui.cli.from_views import Group
from ax_tui.cli.output import print_json, say, warn
from models import formats
from models.errors import UsageError


class _Team(Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Before any message about a misplaced argument can repeat it.
        if args and not ctx.resilient_parsing:
            from models.team_server import refuse_password

            for arg in args:
                refuse_password(arg)
        return super().parse_args(ctx, args)


@click.group(cls=_Team, default="status")
def team() -> None:
    """Share history and usage with your team, in a PostgreSQL database of its own."""


@team.command()
@click.argument("url")
@click.option("--backfill", is_flag=True, help="Share earlier history too.")
@yes_flag
@json_flag
def enable(url: str, backfill: bool, yes: bool, as_json: bool) -> None:
    """Start sharing. URL is postgresql://USER@HOST:PORT/DATABASE, with no password.

    The password comes from PGPASSWORD or ~/.pgpass.
    """
    from ax_tui.team import joining
    from ax_tui.team.sync import sync

    if current_settings().demo:
        raise UsageError("The demo's history is made up, so it cannot be shared with a team.")
    url = joining.check(url)
    warn(f"Connected to {url}.\n{joining.SHARED}")
    warn(
        "Earlier history is included." if backfill else "Earlier history stays here; --backfill includes it."
    )
    confirm("Share this?", yes)
    settings = opened(catch_up=True)
    joining.enable(settings, url, backfill=backfill)
    (warn if as_json else say)("The team store is on.")
    sent = sync(settings)
    if as_json:
        print_json({"enabled": True, "url": url, "sent": sent})
    else:
        say(f"Sent {formats.count(sent, 'row')}.")


@team.command("sync")
@json_flag
@no_refresh_flag
def sync_now(as_json: bool, no_refresh: bool) -> None:
    """Send the waiting rows now. Any refresh does this too, a little at a time."""
    from ax_tui.refresh import refresh
    from ax_tui.team.sync import sync
    from ingest.context import Options
    from models.team import waiting
    from models.team_server import required_link

    settings = opened()
    link = required_link()
    if not no_refresh:
        refresh(settings, Options(retry=False), share=False)
    sent = sync(settings)
    if as_json:
        print_json({"sent": sent, "waiting": waiting(link)})
    else:
        say(f"Sent {formats.count(sent, 'row')}." if sent else "The team store is up to date.")


@team.command()
@json_flag
def disable(as_json: bool) -> None:
    """Stop sharing. Nothing is deleted, here or there."""
    from ax_tui.team import joining

    was_on = joining.disable(opened())
    if as_json:
        print_json({"enabled": False, "was_enabled": was_on})
    elif was_on:
        say("The team store is off. What was sent stays there.")
    else:
        say("The team store was already off.")

"""`ax serve`."""

import click

from ax_tui.cli.common import Number, no_refresh_flag, opened
from ax_tui.cli.output import say, warn


@click.command("serve")
@click.option("--port", type=Number(int, 0, 65_535), default=1738, help="The port; 0 takes any free one.")
@click.option("--open", "open_it", is_flag=True, help="Open it in the browser.")
@no_refresh_flag
def command(port: int, open_it: bool, no_refresh: bool) -> None:
    """Serve the dashboard, every view and every session, live and read-only, on 127.0.0.1."""
    from ax_tui.web.server import Site, listen, serve

    with listen(port) as listener:
        site = Site(opened(catch_up=not no_refresh), listener.getsockname()[1], live=not no_refresh)
        say(site.address)
        warn("Anyone on this machine who has that address can read your sessions. Ctrl+C stops.")
        if open_it:
            click.launch(site.address)
        serve(site, listener)

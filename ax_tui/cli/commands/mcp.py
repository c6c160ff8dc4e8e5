"""`ax mcp`."""

import click

from ax_tui.cli.common import opened


@click.command("mcp")
def command() -> None:
    """Serve ax's views and knowledge cards to an agent over MCP, on stdin and stdout.

    \b
    claude mcp add --scope user ax -- ax mcp
    codex mcp add ax -- ax mcp
    """
    from ax_tui.mcp.server import Server

    Server(opened()).run("stdio")

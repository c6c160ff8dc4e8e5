"""`ax completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(SHELLS), case_sensitive=False))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    \b
    bash, in ~/.bashrc:   eval "$(ax completion bash)"
    zsh, in ~/.zshrc:     eval "$(ax completion zsh)"
    fish:                 ax completion fish > ~/.config/fish/completions/ax.fish
    """
    click.echo(SHELLS[shell](ctx.find_root().command, {}, "ax", "_AX_COMPLETE").source())

"""`ax hooks`. Its `list` and `fires` are views."""

from collections.abc import Callable
from typing import Any

import click

from ax_tui.cli.common import Text, confirm, csv_flag, json_flag, no_refresh_flag, opened, own_path, yes_flag
from ax_tui.cli.from_views import Group, warn_if_no_sessions
from ax_tui.cli.output import print_json, print_result, say
from ax_tui.cli.summaries import COMMANDS
from ax_tui.hooks import install as installer
from ax_tui.hooks import sources, starters
from ax_tui.hooks.configured import PROVIDERS, SCOPES
from models.errors import UsageError
from models.settings import Settings
from models.views.registry import Result
from models.views.scope import SOURCES, Scope


@click.group("hooks", cls=Group, default="list", help=COMMANDS["hooks"])
def command() -> None:
    pass


def _providers(ctx: click.Context, param: click.Parameter, text: str) -> list[str]:
    named = list(dict.fromkeys(text.lower().replace(",", " ").split()))
    if not named or set(named) - set(PROVIDERS):
        raise UsageError(f"--providers takes {' or '.join(PROVIDERS)}, or both with a comma, not {text!r}.")
    return named


def install_flags(scope: str | None = "global") -> Callable[[Any], Any]:
    """The flags of any command that ends in `settle`."""
    options = (
        click.option("--providers", default="claude,codex", callback=_providers, help="The harnesses."),
        click.option(
            "--scope",
            type=click.Choice(SCOPES, case_sensitive=False),
            default=scope,
            help=f"All your projects, this one, or this one for you alone. Default: {scope or 'all three'}.",
        ),
        click.option("--dry-run", is_flag=True, help="Show the diff and change nothing."),
        yes_flag,
        json_flag,
    )

    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def settle(settings: Settings, plan: installer.Plan, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Show a plan's diff, ask, and carry it out."""
    from ax_tui.cli.commands.history import show_diff

    diff, run = plan.diff, None
    if diff:
        show_diff(diff, err=as_json)
    if diff and not dry_run:
        confirm(f"{plan.action.capitalize()} {', '.join(plan.names)}?", yes)
        run = installer.carry_out(settings, plan)
    if as_json:
        files = list(dict.fromkeys(str(change.path) for change in plan.changes))
        print_json({"run": run, "hooks": plan.names, "files": files, "diff": diff, "notes": plan.notes})
        return
    if run:
        say(f"{plan.summary}. `ax history rollback {run}` undoes it.")
    else:
        say("Nothing was changed." if diff else f"Already installed: {', '.join(plan.names)}.")
    for note in plan.notes:
        say(note)


@command.command()
@click.option("--dir", "folder", default=sources.FOLDER, metavar="DIR", help="Where your hooks live.")
@json_flag
def init(folder: str, as_json: bool) -> None:
    """Write two starter guards. Nothing is overwritten or installed."""
    settings = opened()
    written = starters.init(settings, settings.path(folder))
    if as_json:
        print_json(Result([{"path": str(path), "written": new} for path, new in written.items()]).data())
        return
    for path, new in written.items():
        say(f"Wrote {path}" if new else f"Kept {path}")
    say("Try one with `ax hooks backtest FILE`, then add it with `ax hooks install FILE`.")


@command.command()
@click.argument("file")
@install_flags()
def install(file: str, providers: list[str], scope: str, **flags: bool) -> None:
    """Add a file's hooks to Claude Code and Codex, behind a diff.

    FILE is a path, a name in ~/.ax/hooks, or `retro` for the hook that asks for a retro.
    """
    settings = opened()
    settle(
        settings, installer.plan_install(settings, sources.find(settings, file), providers, scope), **flags
    )


@command.command()
@click.argument("name")
@install_flags(scope=None)
def remove(name: str, providers: list[str], scope: str | None, **flags: bool) -> None:
    """Take out the entries that ax installed for a hook. Its file stays."""
    settings = opened()
    settle(
        settings, installer.plan_remove(settings, [name], providers, [scope] if scope else SCOPES), **flags
    )


@command.command()
@click.argument("file")
@click.option("--days", "--since", "since", default="30", help="The period: days, 24h, 2w, all or a date.")
@click.option(
    "--provider", "--source", "--agent", type=click.Choice(SOURCES, case_sensitive=False), help="One harness."
)
@click.option("--project", "--repo", type=Text(), metavar="NAME", help="One project, by name or path.")
@json_flag
@csv_flag
@no_refresh_flag
def backtest(
    file: str,
    since: str,
    provider: str | None,
    project: str | None,
    as_json: bool,
    as_csv: bool,
    no_refresh: bool,
) -> None:
    """See what a guard would have blocked among your past calls. None of them is run."""
    from ax_tui.hooks.backtest import backtest

    settings = opened(catch_up=not no_refresh)
    scope = Scope.parse(settings, since, project, provider)
    own = own_path(settings, file)
    source = own if settings.demo and own.is_file() else sources.find(settings, file)
    print_result(backtest(source, scope), as_json=as_json, as_csv=as_csv)
    warn_if_no_sessions(settings, project)

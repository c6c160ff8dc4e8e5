"""`ax` itself: finds a command without importing the others, and turns failures into one line."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import click

from ax_tui.cli.summaries import COMMANDS, GROUPS
from models.errors import AxError, UsageError
from widgets.text import clean


class Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        from ax_tui.cli.from_views import with_views

        module = f"ax_tui.cli.commands.{cmd_name}"
        return with_views(cmd_name, import_module(module).command if find_spec(module) else None)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] == "help":
            if args[1:]:
                return self.resolve_command(ctx, [*args[1:], "--help"])
            click.echo(ctx.get_help())
            ctx.exit()
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = get_close_matches(args[0].lower(), COMMANDS, 1)
            hint = f"Did you mean `ax {near[0]}`?" if near else "`ax --help` lists them."
            raise UsageError(f"{args[0]!r} is not a command. {hint}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would exit 1, though `head` has had all that it wanted
            return _reader_left()

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{word:10}", summary) for word, summary in commands.items()])


@click.group(
    "ax",
    cls=Root,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110, "show_default": True},
)
@click.option("--once", is_flag=True, help="Refresh once with no screen, and print a digest.")
@click.option("--json", "as_json", is_flag=True, help="With --once: print the digest as JSON.")
@click.option("--demo", is_flag=True, help="Use a made-up history in a scratch folder.")
@click.version_option(package_name="ax-tui", prog_name="ax")
@click.pass_context
def root(ctx: click.Context, once: bool, as_json: bool, demo: bool) -> None:
    """See what your coding agents did, cost and keep getting wrong. With no command, opens the app."""
    ctx.meta["demo"] = demo
    if once and ctx.invoked_subcommand:
        raise UsageError("--once takes no command.")
    if as_json and not once:
        raise UsageError("--json goes after a command, or with --once.")
    if once:
        from ax_tui.cli.once import run_once

        run_once(as_json)
    elif not ctx.invoked_subcommand:
        if not all(end.isatty() for end in (sys.stdin, sys.stdout, sys.stderr)):  # Textual draws on stderr
            raise AxError("The app needs a terminal. `ax --once` refreshes and prints a digest without one.")
        from ax_tui.cli.launch import launch

        launch()


def run(args: Sequence[str]) -> int:
    """Run a command line and return its exit status."""
    _prepare_streams()
    try:
        status = root.main(list(args), "ax", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return 2
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "ax"
        if isinstance(error, click.NoSuchOption) and error.option_name == "--demo":
            return _fail(f"--demo goes before the command: `ax --demo{path.removeprefix('ax')}`.", 2)
        return _fail(f"{' '.join(error.format_message().split())} See `{path} --help`.", 2)
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("Stopped.", 130)
    except BrokenPipeError:
        return _reader_left()
    except AxError as error:
        return _fail(str(error), error.exit_status)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), 1)
    except UnicodeEncodeError:
        return _fail("Some of the text given is not valid Unicode.", 2)
    except Exception as error:
        from models.store import fault

        if message := fault(error):
            return _fail(message, 1)
        raise
    return status if isinstance(status, int) else 0


def _prepare_streams() -> None:
    """A stream may be closed, or have a code page that lacks the letters of a transcript."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")


def _reader_left() -> int:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _fail(message: str, status: int) -> int:
    click.echo(f"ax: {clean(message)}", err=True)
    return status

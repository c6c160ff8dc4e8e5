"""What commands share: the settings, catching up, common flags and questions."""

import math
import sys
from pathlib import Path
from typing import Any

import click

from ax_tui.cli.output import warn
from ax_tui.settings import load_settings
from models.errors import AxError, UsageError
from models.settings import Settings
from models.store import close_stores, open_stores


def _one_format(ctx: click.Context, param: click.Parameter, wanted: bool) -> bool:
    """Checked while parsing, so that a command is refused before it changes anything."""
    if wanted and True in (ctx.params.get("as_json"), ctx.params.get("as_csv")) and not ctx.resilient_parsing:
        raise UsageError("Choose one of --json and --csv.")
    return wanted


json_flag = click.option("--json", "as_json", is_flag=True, callback=_one_format, help="Print JSON.")
csv_flag = click.option("--csv", "as_csv", is_flag=True, callback=_one_format, help="Print CSV.")
yes_flag = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
no_refresh_flag = click.option("--no-refresh", is_flag=True, help="Do not read new transcripts first.")


class Number(click.ParamType):  # type: ignore[type-arg]
    """Like click's ranges, but it refuses `nan`, and names its bounds only when they are crossed."""

    def __init__(self, kind: type[float], least: float | None = None, most: float | None = None) -> None:
        self.kind, self.least, self.most = kind, least, most
        self.name = "n" if kind is int else "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            number = self.kind(value)
        except ValueError:
            self.fail(f"{value!r} is not a {'whole ' if self.kind is int else ''}number.", param, ctx)
        if self.kind is float and not math.isfinite(number):
            self.fail(f"{value!r} is not a number.", param, ctx)
        if self.least is not None and number < self.least:
            self.fail(f"the least is {self.least:,}.", param, ctx)
        if self.most is not None and number > self.most:
            self.fail(f"the most is {self.most:,}.", param, ctx)
        return number


class Text(click.ParamType):  # type: ignore[type-arg]
    """Refuses blank text: as a filter, an unset shell variable would quietly match everything."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not str(value).strip():
            self.fail("it is empty.", param, ctx)
        return str(value)


def was_given(name: str) -> bool:
    """Whether the command line holds this parameter, even at its default value."""
    return click.get_current_context().get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE


def current_settings() -> Settings:
    """The settings of this command line, without opening a store."""
    ctx = click.get_current_context().find_root()
    if "settings" not in ctx.meta:
        if ctx.meta.get("demo"):
            from ax_tui.demo.history import demo_settings

            warn("This is a demo: a made-up history in a scratch folder, removed when ax ends.")
            ctx.meta["settings"] = ctx.with_resource(demo_settings())
        else:
            ctx.meta["settings"] = load_settings()
    settings: Settings = ctx.meta["settings"]
    return settings


def opened(*, catch_up: bool = False) -> Settings:
    """The settings, with the stores open. A read passes `catch_up=not no_refresh`."""
    settings = current_settings()
    open_stores(settings.data_dir)
    click.get_current_context().find_root().call_on_close(close_stores)
    if catch_up:
        from ax_tui.cli.progress import progress_display
        from ax_tui.refresh import refresh
        from ingest.context import Options

        with progress_display("auto") as show:
            report = refresh(settings, Options(retry=False), show)
        if report.busy:
            warn("Another ax is reading transcripts, so the newest may be missing here.")
        for problem in report.problems:
            warn(problem)
    return settings


def own_path(settings: Settings, name: str) -> Path:
    """A file of the user's. In a demo it is not in the scratch folder, which is about to be removed."""
    return Path(name).expanduser().absolute() if settings.demo else settings.path(name)


def confirm(question: str, yes: bool) -> None:
    """Go on only if the user agrees; the default answer is no."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise AxError("This needs your agreement, and there is no terminal to ask in. Add --yes.")
    if not click.confirm(question, default=False, err=True):
        raise AxError("Nothing was changed.")


def ask(question: str, instead: str, **options: Any) -> Any:
    """An answer from the terminal; `instead` names the flag that gives it without one."""
    if not sys.stdin.isatty():
        raise AxError(f"There is no terminal to ask in. Give {instead}.")
    return click.prompt(question, err=True, **options)

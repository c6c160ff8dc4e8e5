"""Makes a command of each view."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click

from ax_tui.catalog import view_named, views_for
from ax_tui.cli.common import Number, Text, ask, csv_flag, json_flag, no_refresh_flag, opened, was_given
from ax_tui.cli.output import print_result, warn, wrapped
from ax_tui.cli.summaries import COMMANDS
from models.errors import UsageError
from models.evidence import Session
from models.settings import Settings
from models.views.registry import Param, View
from models.views.scope import Scope

NO_SESSIONS = "ax has found no sessions yet. `ax doctor` says where it looked; `ax --demo` shows an example."
METAVARS = {
    **dict.fromkeys(("since", "window"), "PERIOD"),
    **dict.fromkeys(("day", "until"), "DATE"),
    **dict.fromkeys(("session", "task_id", "goal_id", "expand", "item", "ground_truth_run"), "ID"),
    **dict.fromkeys(("project", "source", "agent", "model", "branch", "skill", "tool", "event"), "NAME"),
    **dict.fromkeys(("sources", "terms"), "A,B"),
    "commit": "REV",
    "dir": "DIR",
    "path": "PATH",
}
# For a command that is only views; a written one names its own default.
DEFAULTS = {"costs": "summary", "project": "harness"}


class Group(click.Group):
    """Names what is valid, and runs its `default` when given no subcommand."""

    def __init__(self, *args: Any, default: str | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.default = default

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        unnamed = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        if self.default and unnamed and not ctx.resilient_parsing:
            args = [self.default, *args]
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            hint = f"Choose from {', '.join(self.list_commands(ctx))}."
            if "show" in self.commands and any(map(str.isdigit, args[0])):
                hint = f"Did you mean `{ctx.command_path} show {args[0]}`?"
            raise UsageError(f"`{ctx.command_path}` has no {args[0]!r}. {hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each by its whole first sentence, which click would cut at the edge of the terminal."""
        rows = [
            (name, command.get_short_help_str(1000) + (" [default]" if name == self.default else ""))
            for name, command in sorted(self.commands.items())
            if not command.hidden
        ]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


class ViewCommand(click.Command):
    def __init__(self, view: View) -> None:
        self.view = view
        described = [f"{p.name.upper()}: {p.help.text}" for p in view.params if p.help.positional]
        super().__init__(
            view.name.rpartition(" ")[2],
            params=[_parameter(param) for param in view.params],
            callback=self.show,
            help="\n\n".join([view.meaning, *described]),
        )
        for flag in (json_flag, csv_flag, no_refresh_flag) if view.columns else (json_flag, no_refresh_flag):
            flag(self)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            if not ctx.resilient_parsing:
                self._refuse_repeats(ctx, args)
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            name = error.option_name
            if name == "--demo":  # it belongs to `ax` itself, which says so
                raise
            raise UsageError(self.view.refusal(name.lstrip("-").replace("-", "_"))) from None

    def _refuse_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """Click keeps the last, so `--source claude --source codex` would pass for both."""
        order = self.make_parser(ctx).parse_args(list(args))[2]
        for param in order:
            if (
                isinstance(param, click.Option)
                and not (param.multiple or param.is_flag)
                and order.count(param) > 1
            ):
                raise UsageError(f"{param.opts[0]} takes one value, and was given more than once.")

    def show(self, as_json: bool, no_refresh: bool, as_csv: bool = False, **given: Any) -> None:
        settings = opened(catch_up=not no_refresh)
        args = self.arguments(given)
        result = self.view.run(settings, args)
        print_result(result, self.view.empty, as_json=as_json, as_csv=as_csv)
        if not result.rows and not as_json and not as_csv:
            self.explain_empty(settings, args)

    def explain_empty(self, settings: Settings, args: dict[str, Any]) -> None:
        """Without this, "no call failed" would read as good news when ax had nothing to look at."""
        if self.view.scope_params.keys() & {"project", "source"} and not args.get("team"):
            warn_if_no_sessions(settings, args.get("project"))

    def arguments(self, given: dict[str, Any]) -> dict[str, Any]:
        """The view's arguments from click's, asking for any that was given as `?`."""
        args: dict[str, Any] = {
            name: (list(value) or None) if isinstance(value, tuple) else value
            for name, value in given.items()
        }
        if args.get("window") and not was_given("since"):
            del args["since"]
        for param in self.view.params:
            if param.name == "limit" and param.help.most and args.get("limit"):
                args["limit"] = min(args["limit"], param.help.most)  # a row of nines means everything
        for name in ("project", "skill"):
            if args.get(name) == "?":
                args[name] = _pick(name)
        return args


def warn_if_no_sessions(settings: Settings, project: str | None) -> None:
    if not Session.select().exists():
        warn(wrapped(NO_SESSIONS))
    elif not Session.select().where(Scope.parse(settings, None, project, None).sessions()).exists():
        warn(
            wrapped(f"No session is in the project {project!r}. `ax costs --by project` lists the projects.")
        )


def _pick(what: str) -> str:
    from models.views.choices import projects, skills

    choices = projects() if what == "project" else skills()
    if not choices:
        raise UsageError(f"There is no {what} to pick from yet.")
    for number, choice in enumerate(choices, 1):
        warn(f"{number:3}  {choice}")
    picked: int = ask(f"Which {what}", f"--{what} a name", type=click.IntRange(1, len(choices)))
    return choices[picked - 1]


def _parameter(param: Param) -> click.Parameter:
    kind = param.type
    if get_origin(kind) in (Union, UnionType):
        kind = next(part for part in get_args(kind) if part is not NoneType)
    many = get_origin(kind) is list
    if many:
        kind = get_args(kind)[0]
    if get_origin(kind) is Literal:
        kind = click.Choice(get_args(kind), case_sensitive=False)
    elif kind in (int, float):
        kind = Number(kind, param.help.least, None if param.name == "limit" else param.help.most)
    elif kind is str and not param.help.positional:
        kind = Text()
    options: dict[str, Any] = {"required": True} if param.default is ... else {"default": param.default}
    if param.help.positional:
        if many:
            options = {"nargs": -1, "required": param.default is ...}
        return click.Argument([param.name], type=kind, **options)
    flags = ["--" + name.replace("_", "-") for name in (param.name, param.alias) if name]
    if param.name == "limit":
        flags.append("-n")
    options |= {"is_flag": True} if kind is bool else {"type": kind, "multiple": many}
    if isinstance(kind, Text):
        options["metavar"] = METAVARS.get(param.name, "TEXT")
    return click.Option([*flags, param.name], help=param.help.text, **options)


def command_for(name: str) -> ViewCommand:
    """For a command module that adds a flag of its own to a view."""
    return ViewCommand(view_named(name))


def with_views(word: str, command: click.Command | None) -> click.Command:
    """`ax WORD`: the written command, if any, with its views added. A written one wins over a view."""
    views = views_for(word)
    if command is None:
        lone = [view for view in views if view.name == word]
        command = (
            ViewCommand(lone[0]) if lone else Group(word, help=COMMANDS[word], default=DEFAULTS.get(word))
        )
    for view in views:
        group, names = command, view.name.split()[1:]
        while len(names) > 1 and isinstance(group, click.Group):
            group = group.commands[names.pop(0)]
        if names and isinstance(group, click.Group) and names[0] not in group.commands:
            group.add_command(ViewCommand(view))
    return command

"""The view registry. A view is declared once; its command, flags, JSON, CSV, screen, MCP tool, web
page and reference entry all come from that declaration.

    @view("report disk", "Which files get written again and again.", [Column("path"), ...])
    def disk(scope: Scope, min_count: Annotated[int, Help("Fewest writes.", least=1)] = 1) -> Result:

The function's parameters are the view's. `scope` stands for --since, --project and --source, and
`settings` is supplied. A trailing `_` is dropped from a name.

The views of the command `ax WORD` live in the module or package
`models.views.WORD`, or in `ax_tui.views.WORD` where they need more than the stores.
"""

import inspect
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from models import clock
from models.errors import UsageError
from models.formats import Kind
from models.settings import Settings
from models.views.scope import SOURCES, Scope

if TYPE_CHECKING:
    from pydantic import BaseModel

Row = dict[str, Any]
# For a whole number with no bound of its own; SQLite cannot take every one.
LARGEST = 10**12


class Help(NamedTuple):
    text: str
    least: float | None = None
    most: float | None = None
    positional: bool = False


Limit = Annotated[int, Help("The most rows to show.", least=1, most=1_000_000)]
NoLimit = Annotated[int | None, Help("The most rows to show.", least=1, most=1_000_000)]
Team = Annotated[bool, Help("Read everyone's rows, from the team store.")]


class Param(NamedTuple):
    name: str
    type: Any  # str, int, float, bool, a Literal or a list of one of these; perhaps `| None`
    default: Any  # `...` when it is required
    help: Help
    alias: str | None = None


class Column(NamedTuple):
    key: str
    kind: Kind = "text"
    title: str | None = None
    shown: bool = True  # False: only in JSON, CSV and previews

    @property
    def heading(self) -> str:
        return self.key.replace("_", " ").capitalize() if self.title is None else self.title


class Link(NamedTuple):
    """Where Enter on a row leads: another view, or "transcript" with `id` and perhaps `seq`."""

    view: str
    args: Mapping[str, Any] = {}


@dataclass
class Result:
    # A time column holds milliseconds. A key that starts with `_` never leaves the program.
    rows: list[Row] = field(default_factory=list)
    omitted: int = 0
    extra: dict[str, Any] = field(default_factory=dict)  # further JSON keys, ready to write
    summary: list[str] = field(default_factory=list)  # lines for people, above the rows
    notes: list[str] = field(default_factory=list)  # and below them
    columns: Sequence[Column] | None = None  # where they depend on the arguments

    @classmethod
    def cut(cls, rows: Iterable[Row], limit: int | None, **fields: Any) -> "Result":
        whole = list(rows)
        return cls(whole[:limit], max(0, len(whole) - limit) if limit else 0, **fields)

    @classmethod
    def page(cls, query: Any, limit: int | None, **fields: Any) -> "Result":
        """The first rows of a query; it is counted only when the page is full."""
        rows = list(query.limit(limit).dicts())
        return cls(rows, query.count() - len(rows) if len(rows) == limit else 0, **fields)

    def data(self) -> dict[str, Any]:
        """As JSON gives it."""
        times = {column.key for column in self.columns or () if column.kind == "time"}
        flags = {column.key for column in self.columns or () if column.kind == "bool"}

        def public(key: str, value: Any) -> Any:
            if key in times:
                return clock.iso(value)
            return bool(value) if key in flags and value is not None else value

        rows = [{key: public(key, value) for key, value in row.items() if key[0] != "_"} for row in self.rows]
        return {
            **self.extra,
            "rows": rows,
            "omitted": self.omitted,
            **({"notes": self.notes} if self.notes else {}),
        }


SCOPE_PARAMS = (
    Param("since", str | None, None, Help("The period: 7 (days), 30m, 24h, 7d, 2w, all, a date or a time.")),
    Param("project", str | None, None, Help("One project, by name or path."), "repo"),
    Param("source", str | None, None, Help(f"One harness: {', '.join(SOURCES)}."), "agent"),
)


@dataclass
class View:
    name: str
    meaning: str
    columns: Sequence[Column]
    query: Callable[..., Result]
    empty: str = "Nothing matches."  # why it may be empty, and what would fill it
    theme: str | None = None  # its group on the Insights screen; None keeps it off that screen
    opens: Callable[[Row], Link | None] | None = None
    scoped: Sequence[str] = ("since", "project", "source")  # the parts of `scope` that it reads
    since: str | None = None  # its default period
    window: Help | None = None  # set if it also takes the period as `window`

    @cached_property
    def _signature(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.query).parameters

    @cached_property
    def scope_params(self) -> dict[str, Param]:
        """By part of the scope. One whose name the view uses for something else goes by its alias."""
        params = {}
        for param in SCOPE_PARAMS:
            if "scope" in self._signature and param.name in self.scoped:
                named = param._replace(name=param.alias, alias=None) if param.alias else param
                params[param.name] = named if param.name in self._signature else param
        if self.since:
            params["since"] = params["since"]._replace(default=self.since)
        return params

    @cached_property
    def params(self) -> list[Param]:
        hints = get_type_hints(self.query, include_extras=True)
        own = []
        for name, parameter in self._signature.items():
            if name not in ("scope", "settings"):
                kind, help = get_args(hints[name])
                default = ... if parameter.default is parameter.empty else parameter.default
                if kind is int and help.most is None and not help.positional:
                    help = help._replace(most=LARGEST)
                own.append(Param(name.removesuffix("_"), kind, default, help))
        if self.window:
            own.append(Param("window", str | None, None, self.window))
        return [*own, *self.scope_params.values()]

    @cached_property
    def model(self) -> "type[BaseModel]":
        """The parameters as a pydantic model, for input that no command line has checked."""
        from pydantic import ConfigDict, Field, create_model

        fields: dict[str, Any] = {
            p.name: (p.type, Field(p.default, description=p.help.text, ge=p.help.least, le=p.help.most))
            for p in self.params
        }
        config = ConfigDict(coerce_numbers_to_str=True)  # since: 7
        return create_model("Arguments", __config__=config, **fields)

    def parse(self, raw: Mapping[str, Any]) -> dict[str, Any]:
        """Arguments from a URL or a model's tool call, checked and converted."""
        from pydantic import ValidationError

        given = self._named(raw)
        if "window" in given:
            given.setdefault("since", given["window"])  # or the default period would contradict it
        for param in self.params:
            value = given.get(param.name)
            kinds: list[Any] = [get_origin(kind) for kind in (param.type, *get_args(param.type))]
            if isinstance(value, str) and list in kinds:
                given[param.name] = [value]
        try:
            return dict(self.model(**given))
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"{first['loc'][0]}: {first['msg']}.") from None

    def run(self, settings: Settings, args: Mapping[str, Any] = {}, scope: Scope | None = None) -> Result:
        """A `scope` gives the parts that `args` do not; parts that the view does not read are ignored."""
        given = self._named(args)
        if (window := given.pop("window", None)) is not None and given.setdefault("since", window) != window:
            raise UsageError(
                f"The period is given twice, as {window} and as --since {given['since']}. Keep one."
            )
        parts = {part: given.pop(param.name, None) for part, param in self.scope_params.items()}
        given = {f"{name}_" if f"{name}_" in self._signature else name: given[name] for name in given}
        if "scope" in self._signature:
            since = parts.get("since") if scope or parts.get("since") is not None else self.since
            asked = Scope.parse(settings, since, parts.get("project"), parts.get("source"))
            given["scope"] = Scope(
                **{part: getattr(scope if scope and parts[part] is None else asked, part) for part in parts}
            )
        if "settings" in self._signature:
            given["settings"] = settings
        result = self.query(**given)
        if result.columns is None:
            result.columns = self.columns
        return result

    def _named(self, args: Mapping[str, Any]) -> dict[str, Any]:
        names = {p.alias: p.name for p in self.params if p.alias} | {p.name: p.name for p in self.params}
        for name in args:
            if name not in names:
                raise UsageError(self.refusal(name))
        return {names[name]: value for name, value in args.items() if value is not None}

    def refusal(self, name: str) -> str:
        """What to say of a parameter that this view does not read."""

        def flag(name: str) -> str:
            return "--" + name.replace("_", "-")

        own = ", ".join(flag(p.name) for p in self.params if not p.help.positional) or "no flags of its own"
        others = [
            other.name.partition(" ")[2]
            for other in views_of(self.name.partition(" ")[0])
            if any(name in (p.name, p.alias) for p in other.params)
        ]
        elsewhere = f" These views read {flag(name)}: {', '.join(others)}." if others else ""
        return f"`{self.name}` does not read {flag(name)}; it takes {own}.{elsewhere}"


VIEWS: dict[str, View] = {}
Query = TypeVar("Query", bound=Callable[..., Result])


def view(name: str, meaning: str, columns: Sequence[Column] = (), **options: Any) -> Callable[[Query], Query]:
    """Register a view; `options` are the further fields of View. The function stays callable as it is."""

    def register(query: Query) -> Query:
        VIEWS[name] = View(name, meaning, columns, query, **options)
        return query

    return register


def load(word: str, package: str = "models.views") -> None:
    """Import the views of one command."""
    if find_spec(f"{package}.{word}"):
        module = import_module(f"{package}.{word}")
        for part in pkgutil.iter_modules(getattr(module, "__path__", [])):
            import_module(f"{module.__name__}.{part.name}")


def views_of(word: str) -> list[View]:
    load(word)
    return [found for name, found in VIEWS.items() if name.partition(" ")[0] == word]


def find_view(name: str) -> View:
    word, _, rest = name.partition(" ")
    siblings = views_of(word)
    if name not in VIEWS:
        valid = ", ".join(sorted(other.name.partition(" ")[2] for other in siblings))
        raise UsageError(f"{rest!r} is not a view of `{word}`. Choose from {valid}.")
    return VIEWS[name]

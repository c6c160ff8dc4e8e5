"""A view's parameters as the fields of a form."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from ax_tui.web.links import REF, Links
from models.views.choices import projects
from models.views.registry import Param
from models.views.scope import SOURCES

PERIODS = ("24h", "7d", "30d", "90d", "365d", "all")


def form(
    action: str, params: Sequence[Param], scope: Mapping[str, Param], args: Mapping[str, Any], links: Links
) -> dict[str, Any]:
    """The scope, the required fields and those that are set are in sight; the rest are folded away."""
    parts = {param.name: part for part, param in scope.items()}
    pairs = links.query(args)
    fields = [
        _field(
            param,
            parts.get(param.name),
            [value for name, value in pairs if name in (param.name, param.alias)],
        )
        for param in params
    ]
    return {
        "action": action,
        "fields": [field for field in fields if field["main"]],
        "more": [field for field in fields if not field["main"]],
        "refs": [pair for pair in pairs if pair[0] == REF],
    }


def _field(param: Param, part: str | None, values: list[str]) -> dict[str, Any]:
    kinds = list(_within(param.type))
    choices = [str(choice) for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    default = "" if param.default in (None, ..., False) else str(param.default)
    return {
        "name": param.name,
        "label": param.name.replace("_", " ").capitalize(),
        "help": param.help.text,
        "main": bool(part or values) or param.default is ... or param.help.positional,
        "required": param.default is ...,
        "given": values,
        "default": default or ("all" if part else ""),
        "flag": bool in kinds,
        "choices": SOURCES if part == "source" else choices,
        "hints": PERIODS if part == "since" else projects() if part == "project" else [],
    }


def _within(kind: Any) -> Iterator[Any]:
    """A type, and those that it is a union or a list of."""
    yield kind
    if get_origin(kind) is not Literal:
        for part in get_args(kind):
            yield from _within(part)

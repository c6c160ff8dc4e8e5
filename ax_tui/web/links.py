"""Addresses of the served pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from secrets import token_hex
from typing import Any
from urllib.parse import quote, urlencode

from ax_tui.catalog import views_for
from ingest.redact import outgoing
from models.views.registry import VIEWS, Link, View, find_view

REF = "_ref"


@dataclass(frozen=True)
class Href:
    """Not a plain string, whose token the redactor would mask."""

    address: str

    def __str__(self) -> str:
        return self.address


class Originals:
    """A link shows an argument redacted. It also carries a reference to the real one, which is kept here."""

    def __init__(self) -> None:
        self._refs: dict[str, str] = {}
        self._values: dict[str, tuple[str, str]] = {}

    def ref(self, shown: str, real: str) -> str:
        ref = self._refs.setdefault(real, token_hex(6))
        self._values[ref] = shown, real
        return ref

    def restore(self, value: str, refs: Sequence[str]) -> str:
        return dict(self._values[ref] for ref in refs if ref in self._values).get(value, value)


@dataclass(frozen=True)
class Links:
    token: str = field(repr=False)
    home: Path
    originals: Originals = field(default_factory=Originals)
    scope: Mapping[str, str] = field(default_factory=dict)  # as typed; every link carries it on

    def within(self, scope: Mapping[str, str]) -> "Links":
        return replace(self, scope=scope)

    def page(self, path: str) -> Href:
        return self._href(path, self.scope)

    def session(self, id: str, seq: int | None = None) -> Href:
        return self._href(f"/sessions/{quote(id, safe='')}", {"seq": seq}, "#here" if seq else "")

    def view(self, name: str, args: Mapping[str, Any] = {}) -> Href:
        view = named(name)
        given = {key: value for key, value in args.items() if value is not None}
        carried = {
            p.name: self.scope.get(part) for part, p in view.scope_params.items() if p.alias not in given
        }
        return self._href(path_of(view), carried | given)

    def follow(self, link: Link | None) -> Href | None:
        if link and link.view == "transcript":
            return self.session(link.args["id"], link.args.get("seq"))
        return self.view(*link) if link else None

    def query(self, args: Mapping[str, Any]) -> list[tuple[str, str]]:
        pairs = []
        for name, given in args.items():
            for value in given if isinstance(given, list | tuple) else [given]:
                if value is not None:
                    real = str(value).lower() if isinstance(value, bool) else str(value)
                    pairs.append((name, shown := outgoing(real, self.home)))
                    if shown != real:
                        pairs.append((REF, self.originals.ref(shown, real)))
        return pairs

    def _href(self, path: str, args: Mapping[str, Any], fragment: str = "") -> Href:
        return Href(f"{path}?{urlencode([*self.query(args), ('token', self.token)])}{fragment}")


def path_of(view: View) -> str:
    return "/views/" + view.name.replace(" ", "/")


def named(name: str) -> View:
    if name not in VIEWS:
        views_for(name.partition(" ")[0])
    return VIEWS.get(name) or find_view(name)

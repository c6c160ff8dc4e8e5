"""Reading one card's file."""

import os
import re
import unicodedata
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePath
from typing import Any

from ax_tui.cards import scopes
from models import clock, frontmatter
from models.errors import AxError
from models.formats import clip

TYPES = ("rule", "lesson", "style", "pattern", "skill", "agent")
STATUSES = ("confirmed", "candidate", "retired")
LONGEST_HEAD = 8000
LONGEST_SUMMARY = 600  # of one that is taken from the body

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "": False}
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")


class BadCard(AxError):
    pass


@dataclass(frozen=True)
class Card:
    id: str
    type: str
    title: str
    summary: str
    body: str
    scopes: list[str]
    key: str | None
    keywords: list[str]
    globs: list[str]
    aliases: list[str]
    baseline: bool
    status: str
    provenance: str
    supersedes: list[str]
    observations: int
    observed_at: int | None


def parse(source: str, relative: PurePath, home: Path) -> Card:
    """`relative` is the file's place in the cards folder."""
    source = unicodedata.normalize("NFC", source.replace("\r\n", "\n").replace("\r", "\n"))
    block, body = frontmatter.split(source)
    if block is None:
        raise BadCard("it does not start with frontmatter: a `title:` line between two `---` lines")
    head, body = _head(block), body.strip()
    place = (
        relative.parent
        if relative.name.lower() == "skill.md" and relative.parent.name
        else relative.with_suffix("")
    )
    folder = relative.parts[0].lower().removesuffix("s")
    kind = _choice(head, "type", TYPES, folder if folder in TYPES else "lesson")
    # A harness's own skill or subagent file works as it is.
    title = _text(head, "title") or (_text(head, "name") if kind in ("skill", "agent") else "")
    if not title:
        raise BadCard("it has no title")
    if (flag := _text(head, "baseline").lower()) not in _FLAGS:
        raise BadCard("baseline must be true or false")
    if not re.fullmatch("[0-9]{0,9}", observations := _text(head, "observations")):
        raise BadCard("observations must be a whole number")
    seen = _text(head, "last_observed")
    return Card(
        id=_text(head, "id") or unicodedata.normalize("NFC", place.as_posix()),
        type=kind,
        title=" ".join(title.split()),
        summary=_text(head, "summary") or _text(head, "description") or _first_line(body, title),
        body=body,
        scopes=list(dict.fromkeys(scope(given, home) for given in _list(head, "scope"))) or ["global"],
        key=_text(head, "key").casefold() or None,
        keywords=_list(head, "triggers.keywords"),
        globs=_list(head, "triggers.globs"),
        aliases=_list(head, "aliases"),
        baseline=_FLAGS[flag],
        status=_choice(head, "status", STATUSES, "confirmed"),
        provenance=_text(head, "provenance") if isinstance(head.get("provenance"), str) else "",
        supersedes=_list(head, "supersedes"),
        observations=int(observations or 0),
        observed_at=clock.parse_time(seen) if seen else None,
    )


def scope(given: str, home: Path) -> str:
    """In its one spelling."""
    kind, _, value = (part.strip() for part in given.partition(":"))
    kind, (repo, at, branch) = kind.lower(), value.partition("@")
    if kind == "global" and not value:
        return kind
    if kind == "dir" and (value.startswith("~") or os.path.isabs(value)) and "\0" not in value:
        return scopes.of_folder(str(home / value[2:]) if value.startswith("~") else value)
    if (kind in ("lang", "repo") and value) or (kind == "dir" and re.fullmatch("[0-9a-fA-F]{12}", value)):
        return f"{kind}:{value.lower()}"
    if kind == "branch" and repo and at and branch:
        return f"branch:{repo.lower()}@{branch}"
    raise BadCard(f"the scope {given!r} is none of global, dir:PATH, lang:NAME, repo:NAME, branch:REPO@GLOB")


def glob_patterns(glob: str) -> set[str]:
    """For SQLite's GLOB, whose `*` crosses folders, against a path that starts with a slash."""
    glob = glob.replace("\\", "/").removeprefix("./").lstrip("/").replace("[!", "[^")
    parts = re.split(r"(\*\*/|\{[^{}]*\})", glob + "*" * glob.endswith("/"), maxsplit=3)
    choices = [
        ["", "*/"] if part == "**/" else part[1:-1].split(",")[:20] if place % 2 else [part]
        for place, part in enumerate(parts)
    ]
    return {"*/" + "".join(chosen) for chosen in product(*choices)}


def _head(source: str) -> dict[str, Any]:
    if len(source) > LONGEST_HEAD:
        raise BadCard(f"its frontmatter is longer than {LONGEST_HEAD:,} characters")
    try:
        head = frontmatter.load(source)
    except frontmatter.Invalid as error:
        raise BadCard(str(error)) from None
    triggers = head.get("triggers") or {}
    if not isinstance(triggers, dict):
        raise BadCard("triggers must hold `keywords`, `globs` or both")
    return head | {f"triggers.{name.lower()}": value for name, value in triggers.items()}


def _text(head: dict[str, Any], name: str) -> str:
    value = head.get(name, "")
    if not isinstance(value, str):
        raise BadCard(f"{name} must be text. Put quotes around it")
    return "" if value in ("null", "~") else value.strip()


def _list(head: dict[str, Any], name: str) -> list[str]:
    items = head.get(name)
    if not isinstance(items, list | dict):
        items = _COMMA_OUTSIDE_BRACES.split(_text(head, name))
    if isinstance(items, dict) or not all(isinstance(item, str) for item in items):
        raise BadCard(f"{name} must be a list of texts, with no space after a colon")
    return [item.strip() for item in items if item.strip()]


def _choice(head: dict[str, Any], name: str, choices: tuple[str, ...], default: str) -> str:
    if (value := _text(head, name).lower() or default) not in choices:
        raise BadCard(f"{name} must be one of {', '.join(choices)}")
    return value


def _first_line(body: str, title: str) -> str:
    """The first line that says something, with the lines that an editor wrapped it onto."""
    for paragraph in re.split(r"\n\s*\n|\n(?=\s*(?:[-*+#]|\d+\.|```))|(?<=[.!?。])[ \t]*\n", body):
        line = " ".join(re.sub(r"\A\s*(?:#+ |```).*", "", paragraph).split())
        if line and line != title:
            return clip(line, LONGEST_SUMMARY)
    return ""

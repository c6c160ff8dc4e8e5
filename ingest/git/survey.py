"""Looks at the disk for checkouts. It runs at every refresh, so it only stats and reads tiny files."""

import os
from typing import NamedTuple

from ingest.git import layout
from ingest.git.folders import is_container
from ingest.git.layout import Place
from models.evidence import Session
from models.git import Checkout
from models.settings import Settings

LIST_FILE = "ax-repos.txt"


class Folder(NamedTuple):
    """What this disk says of a recorded cwd."""

    real: str  # with links followed
    exists: bool
    place: Place | None


class Survey(NamedTuple):
    folders: dict[str, Folder]  # by cwd
    stamps: dict[Place, str]  # every checkout that exists
    pruned: list[Place]  # worktrees that git lists, but whose folder has gone
    problems: list[str]


def look(settings: Settings, extra: tuple[str, ...] = ()) -> Survey:
    cwds = Session.select(Session.cwd).where(Session.cwd != "").distinct().order_by(Session.cwd).scalars()
    folders = {cwd: _folder(cwd, str(settings.home)) for cwd in cwds}
    listed, problems = _listed(settings)
    found = {folder.place for folder in folders.values()} | set(listed)
    known = {*Checkout.select(Checkout.path).scalars(), *extra} - {place.path for place in found if place}
    found.update(map(layout.place_at, known))
    stamps, pruned = {}, []
    clones: dict[str, list[Place]] = {}
    for place in sorted(filter(None, found)):
        if place not in clones.get(place.git_dir, ()):
            clones.setdefault(place.git_dir, []).extend(layout.siblings(place))
    for place in (place for places in clones.values() for place in places):
        if place in found or layout.place_at(place.path) == place:
            stamps[place] = layout.moves(place)
        else:
            pruned.append(place)
    return Survey(folders, stamps, pruned, problems)


def _folder(cwd: str, home: str) -> Folder:
    if not os.path.isabs(cwd) or "\0" in cwd:
        return Folder(cwd, False, None)
    real = os.path.realpath(cwd)
    exists, place = os.path.isdir(real), layout.nearest(real)
    # A home kept under git does not own every project that was once below it.
    if place and not exists and (place.path == home or is_container(place.path)):
        place = None
    return Folder(real, exists, place)


def _listed(settings: Settings) -> tuple[list[Place], list[str]]:
    """The checkouts that the user's list names, and what is wrong with it."""
    chosen = settings.env.get("AX_REPO_LIST")
    file = settings.path(chosen) if chosen else settings.data_dir / LIST_FILE
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        return [], [f"{file} is not UTF-8 text. Save it as UTF-8."]
    except OSError as error:
        expected = isinstance(error, FileNotFoundError) and not chosen
        return [], [] if expected else [f"Cannot read {file}: {error.strerror}."]
    places, problems = [], []
    for number, line in enumerate(lines, 1):
        text = line.partition(" #")[0].strip().strip('"')
        if text and not text.startswith("#"):
            # A relative path starts at the list, so that it means the same wherever ax is run.
            folder = settings.path(text) if text.startswith("~") else file.parent / text
            if folder.is_dir() and (place := layout.nearest(str(folder))):
                places.append(place)
            else:
                problems.append(f"{file}, line {number}: {text} is not a git repository.")
    return places, problems

"""What git's own files tell without starting git: where checkouts are, and whether they moved."""

import os
import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

_ORIGIN = re.compile(r'^\s*\[remote\s+"origin"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE | re.I)
_ADDRESS = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/]*@)?([^/:\\]{2,}):(?!//))(.+)")


class Place(NamedTuple):
    """A checkout."""

    path: str
    own_dir: str  # holds its HEAD
    git_dir: str  # holds the objects and branches, for every worktree of the clone

    @property
    def worktree(self) -> str | None:
        return None if self.own_dir == self.git_dir else os.path.basename(self.own_dir)


def read_text(*parts: str) -> str:
    """A small file's text; empty if it cannot be read."""
    try:
        with open(os.path.join(*parts), encoding="utf-8-sig", errors="replace") as file:
            return file.read().strip()
    except (OSError, ValueError):
        return ""


def place_at(folder: str) -> Place | None:
    """The checkout whose top is exactly this folder."""
    dot_git = os.path.join(folder, ".git")
    if os.access(os.path.join(dot_git, "HEAD"), os.F_OK):
        return Place(folder, dot_git, dot_git)
    if not os.path.isfile(dot_git) or not (pointer := read_text(dot_git)).startswith("gitdir:"):
        return None
    own = os.path.realpath(os.path.join(folder, pointer.removeprefix("gitdir:").strip()))
    if not os.path.isdir(own):
        return None
    return Place(folder, own, os.path.realpath(os.path.join(own, read_text(own, "commondir"))))


def nearest(folder: str) -> Place | None:
    """The checkout that holds a folder, which need not exist."""
    folder = os.path.realpath(folder)
    while not (place := place_at(folder)):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return place


def siblings(place: Place) -> list[Place]:
    """Every checkout of its clone that git knows of, the main one first. Some may have been deleted."""
    git_dir = place.git_dir
    found = [Place(os.path.dirname(git_dir), git_dir, git_dir)] if os.path.basename(git_dir) == ".git" else []
    worktrees = os.path.join(git_dir, "worktrees")
    for name in sorted(os.listdir(worktrees)) if os.path.isdir(worktrees) else ():
        own = os.path.join(worktrees, name)
        if pointer := read_text(own, "gitdir"):
            found.append(Place(os.path.dirname(os.path.realpath(os.path.join(own, pointer))), own, git_dir))
    return found if place in found else [*found, place]


def origin(git_dir: str) -> str | None:
    found = _ORIGIN.search(read_text(git_dir, "config"))
    return normal_remote(found[1]) if found else None


def normal_remote(url: str | None) -> str | None:
    """`host/owner/name`, the same over SSH and HTTPS. A remote that is only a local path gives None."""
    found = _ADDRESS.fullmatch((url or "").strip().lower())
    if not found:
        return None
    return f"{found[1] or found[2]}/{found[3].strip('/').removesuffix('.git')}"


def plain_name(remote: str | None, root: str) -> str:
    """What to call a project. A remote is lower case, so the folder's spelling wins where they agree."""
    folder = re.split(r"[/\\]", root.rstrip("/\\"))[-1] or root
    name = remote.rpartition("/")[2] if remote else folder
    return folder if folder.lower() == name else name


def clone_folder(git_dir: str) -> str:
    """The folder that a clone is named after: a bare one has only worktrees, named after their branches."""
    folder, name = os.path.split(git_dir)
    return folder if name.startswith(".") else git_dir.removesuffix(".git")


def stamp(paths: Iterable[str]) -> str:
    """Changes when any of these files or folders is written, made or removed."""
    seen: list[tuple[str, int, int, int]] = []
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        seen.append((path, status.st_mtime_ns, status.st_size, status.st_ino))
    return fingerprint(seen)


def fingerprint(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=8).hexdigest()


def moves(place: Place) -> str:
    """Changes with every commit, switch, staging, new worktree or new remote."""
    own, shared = place.own_dir, place.git_dir
    paths = [f"{own}/{name}" for name in ("HEAD", "logs/HEAD", "index")]
    paths += [f"{shared}/{name}" for name in ("config", "packed-refs", "shallow", "worktrees", "reftable")]
    # Git replaces a branch's file by renaming, which moves the time of its folder.
    return stamp([*paths, *(folder for folder, _, _ in os.walk(f"{shared}/refs/heads"))])

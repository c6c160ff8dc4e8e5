"""Reading recorded paths as text: they may come from another machine, with either kind of slash."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_HOME = re.compile(r"(?:[A-Z]:|/mnt/[a-z]|/var)?(?:/(?:users|home)(?:/[^/]+)?|/root)?", re.IGNORECASE)
# Folders that hold projects. They count only directly in a home or at the top of a disk.
_CONTAINERS = frozenset({
    "app", "code", "desktop", "dev", "development", "documents", "downloads", "git", "github", "opt",
    "projects", "repos", "source", "src", "srv", "tmp", "work", "workspace", "workspaces",
})  # fmt: skip

# Where harnesses and people put worktrees. Some layouts give the project's root, some only its name.
_WORKTREES = (
    r".*/\.codex/worktrees/[^/]+/(?P<name>[^/]+)",
    r".*/(?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/(?P<name>[^/]+)/[^/]+",
    r"(?P<root>.+?)/\.(?:[a-z]+/)?worktrees/[^/]+",
    r"(?P<root>.*?[^/])[-._]worktrees/[^/]+",
)


class Worktree(NamedTuple):
    path: str
    root: str | None
    name: str  # of the project


def slashed(path: str) -> str:
    """One spelling for comparing: forward slashes, none at the end, and a capital drive letter."""
    if path[1:2] == ":" or path.startswith("\\\\"):
        path = path[0].upper() + path[1:].replace("\\", "/")
    return path.rstrip("/")


def last(path: str) -> str:
    return path.rpartition("/")[2]


def ancestors(path: str) -> Iterator[str]:
    """A slashed path, then each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


def deepest(path: str, known: Mapping[str, T]) -> tuple[T, str] | None:
    """The nearest of the slashed folders that holds `path`, and the way down from it."""
    path = slashed(path)
    for folder in ancestors(path):
        if folder in known:
            return known[folder], path[len(folder) + 1 :]
    return None


def is_home(path: str) -> bool:
    """A home, or a folder above one."""
    return bool(_HOME.fullmatch(slashed(path)))


def is_container(path: str) -> bool:
    above, _, name = slashed(path).rpartition("/")
    return is_home(path) or (name.lower() in _CONTAINERS and is_home(above))


def worktree(path: str) -> Worktree | None:
    """The worktree that a slashed path lies in, going by its shape alone."""
    if "worktrees/" in path or "/conductor/" in path:
        for shape in _WORKTREES:
            if found := re.match(shape, path):
                root = found.groupdict().get("root")
                if root is None:
                    return Worktree(found[0], None, found["name"])
                if not is_home(root):
                    return Worktree(found[0], root, last(root))
    return None

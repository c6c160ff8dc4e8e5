"""Facts about a folder's repository, for hooks. Nothing here raises, and only `is_dirty` starts git."""

import os
from contextlib import suppress

STATUS_SECONDS = 3


class Git:
    """Answers are remembered, since a backtest asks about the same folders thousands of times."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[str, str] | None] = {}
        self._branches: dict[str, str | None] = {}
        self._dirty: dict[str, bool] = {}

    def repo_root(self, folder: str) -> str | None:
        """The top of the working tree. `folder` may also be a file, or not exist yet."""
        found = self._find(folder)
        return found[0] if found else None

    def primary_root(self, folder: str) -> str | None:
        """The top of the main checkout, also from one of its linked worktrees."""
        if not (found := self._find(folder)):
            return None
        common = _line(os.path.join(found[1], "commondir"))
        return os.path.dirname(os.path.normpath(os.path.join(found[1], common))) if common else found[0]

    def is_primary_tree(self, folder: str) -> bool:
        """False in a linked worktree, and outside any repository."""
        found = self._find(folder)
        return found is not None and not os.path.exists(os.path.join(found[1], "commondir"))

    def current_branch(self, folder: str) -> str | None:
        """None on a detached HEAD."""
        if not (found := self._find(folder)):
            return None
        root, git_dir = found
        if root not in self._branches:
            branch = _line(os.path.join(git_dir, "HEAD")).partition("ref: refs/heads/")[2]
            if branch == ".invalid":  # refs are kept in a reftable
                branch = _git(root, "branch", "--show-current")
            self._branches[root] = branch or None
        return self._branches[root]

    def is_dirty(self, folder: str) -> bool:
        """Whether a tracked file has uncommitted changes."""
        if not (root := self.repo_root(folder)):
            return False
        if root not in self._dirty:
            self._dirty[root] = bool(_git(root, "status", "--porcelain", "--untracked-files=no"))
        return self._dirty[root]

    def _find(self, folder: str) -> tuple[str, str] | None:
        """The working tree and its git folder."""
        try:
            folder = os.fspath(folder)
            if folder not in self._found:
                self._found[folder] = _nearest(os.path.abspath(folder)) if folder else None
        except (OSError, TypeError, ValueError):
            return None
        return self._found[folder]


def _nearest(folder: str) -> tuple[str, str] | None:
    while True:
        git_dir = os.path.join(folder, ".git")
        if os.path.isfile(git_dir):
            git_dir = os.path.join(folder, _line(git_dir).removeprefix("gitdir: "))
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            return folder, git_dir
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent


def _line(path: str) -> str:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        return os.fsdecode(file.readline(4096)).strip()
    return ""


def _git(root: str, *args: str) -> str:
    import subprocess

    # A backtest visits old repositories, whose own settings must not start programs.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", root, *args]
    with suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=STATUS_SECONDS)
        return os.fsdecode(done.stdout).strip()
    return ""

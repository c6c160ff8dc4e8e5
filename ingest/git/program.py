"""Runs `git` so that it only reads: no lock, no network, and no program that a repository names."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ingest.git.layout import Place, nearest
from models.errors import AxError

PATIENCE_SECONDS = 120
_CONFIG = {
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "log.showSignature": "false",
    "log.showRoot": "true",
    "i18n.logOutputEncoding": "UTF-8",
    "color.ui": "false",
}
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_ALLOW_PROTOCOL": "none",  # a partial clone would fetch what it lacks
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "LC_ALL": "C",
}
# The user's own choice of config files stays; GIT_DIR and its like would name another repository.
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


class GitError(AxError):
    pass


class GitMissing(GitError):
    pass


def git(folder: str, *args: str, lines: Iterable[str] = (), config: Mapping[str, str] = {}) -> str:
    """Git's output; `lines` are its input."""
    env = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name in _KEPT}
    pairs = {**_CONFIG, **config}
    env |= _ENVIRONMENT | {"GIT_CONFIG_COUNT": str(len(pairs))}
    for number, (key, value) in enumerate(pairs.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    # A git before 2.31 ignores those variables, so what can be is said again as options.
    options = [word for key, value in pairs.items() if "=" not in key for word in ("-c", f"{key}={value}")]
    try:
        done = subprocess.run(
            ["git", "--no-pager", "-C", folder, *options, *args],
            input="".join(f"{line}\n" for line in lines).encode(),
            capture_output=True,
            env=env,
            timeout=PATIENCE_SECONDS,
        )
    except FileNotFoundError:
        raise GitMissing("git is not on the PATH, so commits cannot be read. Install git.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {args[0]} took more than {PATIENCE_SECONDS} seconds in {folder}.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"git cannot read {folder}: {said.rstrip('.') or f'exit status {done.returncode}'}.")
    return done.stdout.decode(errors="replace")


class Status(NamedTuple):
    head: str | None  # None before the first commit
    branch: str | None  # None when detached
    changed: list[str]  # paths with uncommitted changes, from the top of the checkout


def status(folder: str, *paths: str, untracked: bool = True) -> Status:
    """Of the whole checkout, or of the given paths."""
    # Comparing a file runs its filter. The user's own, such as LFS, stay; the repository's do not.
    listed = git(folder, "config", "--list", "--name-only", "--show-scope", "-z").split("\0")
    filters = {
        f"{key.rpartition('.')[0]}.{part}": ""
        for scope, key in zip(listed[::2], listed[1::2], strict=False)
        if key.startswith("filter.") and scope not in ("global", "system")
        for part in ("clean", "process", "required")
    }
    flags = ["--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=all"]
    flags += ["-z", f"--untracked-files={'normal' if untracked else 'no'}"]
    facts, changed = {}, []
    for entry in git(folder, "status", *flags, "--", *paths, config=filters).split("\0"):
        if entry.startswith("# "):
            name, _, value = entry[2:].partition(" ")
            facts[name] = None if value in ("(initial)", "(detached)") else value
        elif entry:
            changed.append(entry.split(" ", {"1": 8, "u": 10}.get(entry[0], 1))[-1])
    return Status(facts.get("branch.oid"), facts.get("branch.head"), changed)


def find_commits(folder: str, revs: Iterable[str]) -> list[str]:
    """The full shas of those that name a commit. They go in as input, so none is taken for an option."""
    answers = git(folder, "cat-file", "--batch-check=%(objectname) %(objecttype)", lines=revs).splitlines()
    return [answer.split()[0] for answer in answers if answer.endswith(" commit")]


def tracked(path: str) -> Place | None:
    """The checkout that tracks this file, or some file in this folder. Give the path with links followed."""
    place = nearest(path)
    return place if place and git(place.path, "ls-files", "--", path) else None

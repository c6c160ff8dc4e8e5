"""What the detectors ask about a command line."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

from ax_tui.improve.detectors import missing
from ingest import shell
from ingest.derive.remotes import remote_of
from ingest.shell import Segment
from ingest.shell_programs import CHANGERS, INCIDENTAL, READERS
from models.samples import Step

_PURPOSES = {
    "test": re.compile(r"test|jest|mocha|spec\b"),
    "lint": re.compile(r"lint|ruff|clippy|flake8|\bvet\b"),
    "types": re.compile(r"type|tsc|mypy|pyright"),
    "build": re.compile(r"build|compile"),
}
_ASKING = frozenset(["--version", "--help", "-V", "-version", "version", "help"])
_LOOKING = frozenset(["type", "whereis", "where", "man", "printenv", "env", "ps", "uname", "whoami"])
_LISTING = frozenset(["list", "ls", "ps", "show", "status", "info", "view", "logs", "search", "config"])
_LIST_SCRIPTS = ("npm", "pnpm", "yarn", "bun")
_DRIVE = re.compile(r"^(?:/([a-z])(?=/|$)|([a-z]):)", re.IGNORECASE)


@lru_cache(maxsize=8192)
def segments(command: str) -> tuple[Segment, ...]:
    return tuple(part for part in shell.segments(command) if part.typed and not part.substituted)


@lru_cache(maxsize=8192)
def work(command: str) -> tuple[Segment, ...]:
    """Its segments without `cd`, `echo` and the like, nor the filters that their output is piped through."""
    parts = segments(command)
    return tuple(
        part
        for at, part in enumerate(parts)
        if part.program
        and part.program not in INCIDENTAL
        and not (at and parts[at - 1].then == "|" and looks(part))
    )


def runs(command: str, names: Sequence[str]) -> bool:
    """Whether a segment has one of these names."""
    # Most lines can be ruled out unread.
    if not any(each.rpartition(" ")[2].lower() in command.lower() for each in names):
        return False
    return any(part.name in names for part in segments(command))


def suspects(failure: Step) -> list[Segment]:
    """The segments that may have failed, the likeliest first."""
    return _suspects(failure.command, failure.error_line)


@lru_cache(maxsize=8192)
def _suspects(command: str, error: str) -> list[Segment]:
    absent = missing.program(error)
    if lacking := [part for part in segments(command) if absent in (part.typed[0], *part.words[:1])]:
        return lacking
    said = set(re.findall(r"[\w.+-]*\w", error.lower()))
    parts = work(command)
    named = [part for part in segments(command) if part.program in said and part.program not in INCIDENTAL]
    if len(parts) < 2 or named:
        return [*named, *(part for part in parts if part not in named)]
    fallible = [part for part in parts if part.verifies or remote_of(part, part.name)]
    last_first = parts[::-1]
    return list(dict.fromkeys([*fallible, *sorted(last_first, key=looks)]))


@lru_cache(maxsize=8192)
def looks(segment: Segment) -> bool:
    """Whether it only looks at something, as an agent does when it wonders what went wrong."""
    named = segment.name
    return (
        named in READERS
        or named in _LOOKING
        or named.rpartition(" ")[2] in _LISTING
        or (segment.words[1:] == ["run"] and segment.program in _LIST_SCRIPTS)
        or (segment.words[1:] == ["-v"] and not segment.verifies)
        or not _ASKING.isdisjoint(segment.words[1:3])
    )


def changes_files(segment: Segment) -> bool:
    return segment.name in CHANGERS


@lru_cache(maxsize=8192)
def purpose(segment: Segment) -> str | None:
    """Which kind of check it is, if any."""
    spelled = " ".join([segment.program, *segment.operands[:2]])
    if not segment.verifies:
        return None
    return next((kind for kind, pattern in _PURPOSES.items() if pattern.search(spelled)), None)


@lru_cache(maxsize=8192)
def spelled(path: str) -> str:
    """One spelling for a folder: Windows shells write `D:\\app`, `D:/app` and `/d/app`."""
    path = _DRIVE.sub(lambda drive: f"/{(drive[1] or drive[2]).lower()}", path.replace("\\", "/"))
    return posixpath.normpath(path)


def folder(step: Step, segment: Segment) -> str:
    """Where the segment ran."""
    return resolved(segment.cwd or ".", step.cwd)


def resolved(path: str, cwd: str | None) -> str:
    return spelled(posixpath.join(spelled(cwd or "/"), spelled(path)))


def inside(path: str | None, root: str | None) -> str | None:
    """The path from the root, `.` for the root itself; None when it lies elsewhere."""
    if not (path and root):
        return None
    path, root = spelled(path), spelled(root).rstrip("/")
    return "." if path == root else path[len(root) + 1 :] if path.startswith(f"{root}/") else None


def shared_start(lines: Iterable[Sequence[str]]) -> tuple[str, ...]:
    columns = takewhile(lambda words: len(set(words)) == 1, zip(*lines, strict=False))
    return tuple(words[0] for words in columns)


def line(words: Iterable[str]) -> str:
    """The words as someone would type them."""
    return " ".join(f'"{word}"' if " " in word or not word else word for word in words)

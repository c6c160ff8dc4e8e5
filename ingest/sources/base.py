"""The reader interface."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from stat import S_IFDIR, S_IFMT, S_IFREG
from typing import IO, TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # finding sources, at every refresh, does without msgspec
    from ingest.records import Batch


class SourceError(Exception):
    """A whole source cannot be read; the message names the cause."""


@dataclass(frozen=True)
class Machine:
    """Where a user's files are. Under AX_HOME, `env` holds no variable that points outside it."""

    home: Path
    env: Mapping[str, str]
    platform: str  # as sys.platform


class Found(NamedTuple):
    """A source. It is read again only when its size or time differs from the last read's."""

    path: str
    size: int
    mtime_ns: int


class Reader(ABC):
    # Raise it when a fix changes what old sources yield: they are then read again.
    version = 1
    # Names besides the harness's own by which `ax ingest --stages` selects some of its sources.
    further_stages: tuple[str, ...] = ()

    @abstractmethod
    def homes(self, machine: Machine) -> list[Path]:
        """The harness's own folders on this machine, such as ~/.claude, existing or not."""

    def folders(self, home: Path) -> list[Path]:
        """The folders of a home that hold sources. They are searched and watched, at any depth."""
        return [home]

    @abstractmethod
    def find(self, folder: Path) -> Iterable[Found]:
        """The sources in one of `folders`. This runs at every refresh, so it opens nothing."""

    @abstractmethod
    def read(self, path: str, cursor: bytes | None) -> "Batch":
        """The next piece of a source, from its start when `cursor` is None."""

    def changed(self, folder: Path, path: str) -> Iterable[Found]:
        """The sources that a change to `path` may concern. Override it where `find` is dear."""
        return self.find(folder)

    def stage(self, path: str) -> str | None:
        """Which of `further_stages` a source belongs to, if any."""
        return None

    def resume(self, session_id: str, path: str, home: Path, machine: Machine) -> list[str] | None:
        """The words of the command that resumes a session, `NAME=value` first where it needs one."""
        return None

    def warnings(self, home: Path) -> list[str]:
        """What `ax doctor` should say of a home, such as that it deletes old transcripts."""
        return []


def walk(folder: Path | str, suffixes: tuple[str, ...]) -> Iterator[Found]:
    """The files below a folder whose names end so. Links to folders are followed once."""
    pending, linked = [os.fspath(folder)], set()
    while pending:
        try:
            entries = list(os.scandir(pending.pop()))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            # Reading it fails the same way, which is how the user comes to hear of it.
            yield Found(error.filename, 0, 0)
            continue
        for entry in entries:
            # Followed by the entry's own test, a link that loops or is forbidden would raise.
            if entry.is_dir(follow_symlinks=False):
                pending.append(entry.path)
            elif entry.is_symlink() and os.path.isdir(entry.path):
                if (real := os.path.realpath(entry.path)) not in linked:
                    linked.add(real)
                    pending.append(entry.path)
            elif entry.name.endswith(suffixes):
                yield from stat(entry.path)


def stat(path: str) -> list[Found]:
    """That file as a source, or nothing if it has gone."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError:
        return [Found(path, 0, 0)]  # reading it names the cause
    return [Found(path, status.st_size, status.st_mtime_ns)]


def open_file(path: str, buffering: int = -1) -> IO[bytes]:
    """A source, read-only. Opening a named pipe would wait for ever."""
    if S_IFMT(os.stat(path).st_mode) not in (S_IFREG, S_IFDIR):
        raise SourceError("it is a pipe or a device, not a file")
    return open(path, "rb", buffering)

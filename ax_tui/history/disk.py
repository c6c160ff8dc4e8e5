"""Reading and replacing a user's file, so that it is always whole."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from ax_tui.history.units import Refused

LARGEST = 4_000_000


def load(path: Path) -> str | None:
    """The exact text, byte order mark and line ends included; None when there is no such file."""
    try:
        facts = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(facts.st_mode):
        raise Refused("it is not an ordinary file")
    if facts.st_size > LARGEST:
        raise Refused(f"it is larger than {LARGEST // 1_000_000} MB")
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := path.read_bytes().decode()):
            return text
    raise Refused("it is not UTF-8 text. Save it as UTF-8 first")


def mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else None


def missing_folders(path: Path) -> list[Path]:
    return [folder for folder in path.parents if not folder.exists()]


def check_writable(path: Path) -> None:
    if path.exists():
        facts = path.stat()
        if not facts.st_mode & 0o222 or not os.access(path, os.W_OK):
            raise Refused("it is read-only")
        if facts.st_nlink > 1:
            raise Refused("it has a hard link, which replacing it would break")
    folder = next(folder for folder in path.parents if folder.exists())
    if not folder.stat().st_mode & 0o222 or not os.access(folder, os.W_OK):
        raise Refused(f"the folder {folder} is read-only")


def spare(path: Path, uid: str) -> Path:
    """Where the new content waits. A later run can name it, and so clear it up after a kill."""
    return path.with_name(f".ax-{uid}.tmp")


def replace(path: Path, text: str | None, uid: str, mode: int | None = None) -> None:
    if text is None:
        path.unlink()
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        waiting = spare(path, uid)
        try:
            waiting.touch(mode=0o666 if mode is None else 0o600, exist_ok=False)
            with waiting.open("wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            if path.exists() and hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(waiting, path.stat().st_uid, path.stat().st_gid)
            if mode is not None:
                waiting.chmod(mode)
            os.replace(waiting, path)
        finally:
            waiting.unlink(missing_ok=True)
    # Windows cannot open a folder, and some file systems cannot flush one.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def remove_if_empty(folders: list[str]) -> None:
    for folder in folders:
        with suppress(OSError):
            os.rmdir(folder)

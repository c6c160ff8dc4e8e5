"""Saving a page or a shared session."""

from pathlib import Path

from ax_tui.history import disk
from ax_tui.history.units import Refused
from models.errors import AxError
from models.history import new_uid

_SIGNS = (
    b'<meta name="generator" content="ax">',
    b'"ax_version":',
    b'"compared": "',
    b"table,item,metric,column,",
    b"<!-- Written by ax -->",
)


def is_someone_elses(path: Path) -> bool:
    """Whether saving here would destroy something that ax cannot write again."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(500)
    return bool(head) and not any(sign in head for sign in _SIGNS)


def save(path: Path, text: str) -> None:
    """Whole or not at all. A new file is private to the user."""
    real = path.resolve()
    try:
        if path.exists() and not path.is_file():
            raise Refused("it is not an ordinary file")
        if not real.parent.is_dir():
            raise Refused(f"there is no folder {path.parent}")
        disk.check_writable(real)
        disk.replace(real, text, new_uid(), disk.mode_of(real) or 0o600)
    except Refused as why:
        raise AxError(f"Cannot write {path}: {why}.") from None

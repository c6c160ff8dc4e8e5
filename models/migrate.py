"""Numbered migrations. A store's `user_version` is the number of the last one applied."""

import sqlite3
from contextlib import closing
from pathlib import Path

from models.errors import AxError


class StoreError(AxError):
    pass


def migrate(path: Path, folder: Path) -> None:
    steps = {int(file.name.partition("_")[0]): file for file in sorted(folder.glob("*.sql"))}
    latest = max(steps, default=0)
    try:
        if path.exists() and _version(path, latest) == latest:
            return
        from filelock import FileLock

        # The app, a cron job and an MCP server may all start at once.
        with FileLock(path.with_suffix(".migrating"), mode=0o600):
            path.touch(mode=0o600)
            _apply(path, steps, _version(path, latest))
    except sqlite3.OperationalError as error:
        raise StoreError(
            f"Cannot open {path}: {error}. Check that its folder is writable and has room."
        ) from None
    except sqlite3.DatabaseError as error:
        raise StoreError(
            f"{path} is damaged ({error}), and ax has left it as it is. Restore it from a backup, "
            "or move it away to start afresh."
        ) from None


def _version(path: Path, latest: int) -> int:
    with closing(sqlite3.connect(path, timeout=20)) as db:
        db.execute("BEGIN")  # or another ax could make the store between the two questions
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        tables = db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
    if version > latest:
        raise StoreError(
            f"{path} was written by a newer ax (format {version}; this one reads up to {latest}). Upgrade ax."
        )
    if tables and not version:
        raise StoreError(f"{path} is some other program's database. Set AX_DATA_DIR to another folder.")
    return version


def _apply(path: Path, steps: dict[int, Path], version: int) -> None:
    pending = [number for number in steps if number > version]
    with closing(sqlite3.connect(path, timeout=20, isolation_level=None)) as db:
        if version and pending:
            backup = path.with_name(f"{path.stem}.format-{version}.db")
            backup.touch(mode=0o600)
            with closing(sqlite3.connect(backup)) as copy:
                db.backup(copy)
        db.execute("PRAGMA page_size = 16384")  # for a new store: calls are wide, and waste less of it
        db.execute("PRAGMA journal_mode = WAL")
        if pending:
            script = ";\n".join(steps[number].read_text(encoding="utf-8") for number in pending)
            db.executescript(f"BEGIN IMMEDIATE;\n{script};\nPRAGMA user_version = {pending[-1]};\nCOMMIT;")

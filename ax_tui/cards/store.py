"""cards.db, through plain sqlite3. `index.opened` creates and migrates it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ax_tui.cards.config import Config

NAME = "cards.db"
FORMAT = 1  # the number of the last migration
KEEP_DAYS = 7


def connect(path: str, wait_seconds: float) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)
    db.row_factory = sqlite3.Row
    try:
        if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise sqlite3.DatabaseError(f"{path} has format {found}, and this ax reads {FORMAT}")
        db.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.Error:
        db.close()
        raise
    return db


@contextmanager
def writing(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def state(db: sqlite3.Connection, name: str) -> Any:
    row = db.execute("SELECT value FROM state WHERE name = ?", [name]).fetchone()
    return json.loads(row[0]) if row else None


def set_state(db: sqlite3.Connection, name: str, value: Any) -> None:
    if json.dumps(state(db, name)) != (text := json.dumps(value)):
        db.execute("REPLACE INTO state VALUES (?, ?)", [name, text])


def config(db: sqlite3.Connection) -> Config:
    """As it was at the last sync."""
    saved = state(db, "config") or {}
    return Config(**{name: saved[name] for name in Config._fields if name in saved})


def stamp(path: str) -> str | None:
    """Changes when the file is saved; None once it has gone."""
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return f"{facts.st_mtime_ns} {facts.st_size}"

"""One ingest at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def ingest_lock(data_dir: Path, wait_seconds: float = 0, name: str = "ingest.lock") -> Iterator[bool]:
    """Yields whether it was had. It is an empty SQLite file: portable, freed when its holder dies,
    and 50 ms quicker to import than filelock, which every read command would pay."""
    path = data_dir / name
    if not path.exists():
        path.touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)) as db:
        try:
            db.execute("PRAGMA journal_mode = MEMORY")
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            had = False
        else:
            had = True
        yield had

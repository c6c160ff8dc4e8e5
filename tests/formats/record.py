"""Keeps the demo's stores as this version writes them: `python -m tests.formats.record NAME`.

Add one whenever a release changes a store's format, and never replace one. Run it from an installed
ax whose path says nothing of you, since the hook entries name their Python.
"""

import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from unittest.mock import patch
from zipfile import ZIP_LZMA, ZipFile

from ax_tui.catalog import view_named
from ax_tui.demo.history import demo_settings
from ax_tui.refresh import refresh
from models.store import close_stores

NOW = "2026-03-09T12:00:00Z"
# What people stored, and what they cannot get back once the transcripts are gone.
ASKED = {
    "sessions list": {"include_subagents": True},
    "costs summary": {"by": "day", "limit": 100},
    "recall": {"query": ["test"], "scope": "all", "sources": "turn,commit"},
    "improve list": {"status": "accepted"},
    "history list": {"limit": 100},
    "history audit": {"limit": 100},
    "retro list": {"since": "all"},
    "cards list": {},
}


def answers(settings):
    return {name: view_named(name).run(settings, args).data()["rows"] for name, args in ASKED.items()}


def row_counts(data_dir):
    close_stores()
    counts = {}
    for name in ("evidence", "ledger", "cards"):
        with closing(sqlite3.connect(data_dir / f"{name}.db")) as db:
            for (table,) in db.execute("SELECT name FROM pragma_table_list WHERE type = 'table'").fetchall():
                if not table.startswith("sqlite_"):
                    counts[f"{name}.{table}"] = db.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0]
    return counts


def record(name):
    os.environ.update(AX_NOW=NOW, TZ="UTC")
    with (
        patch("getpass.getuser", lambda: "dev"),
        patch("platform.node", lambda: "laptop"),
        demo_settings() as settings,
    ):
        refresh(settings)
        told = {
            "home": str(settings.home),
            "answers": answers(settings),
            "rows": row_counts(settings.data_dir),
        }
        (settings.home / "expected.json").write_text(json.dumps(told))
        home = settings.home
        files = [home / "expected.json", *home.glob(".local/share/ax/**/*"), *home.glob(".ax/cards/**/*")]
        with ZipFile(Path(__file__).with_name(f"{name}.zip"), "x", ZIP_LZMA) as archive:
            for file in sorted(files):
                archive.write(file, file.relative_to(home))


if __name__ == "__main__":
    record(sys.argv[1])

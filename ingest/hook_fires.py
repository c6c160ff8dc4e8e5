"""The `hooks` stage: moves the log of ax's hooks into the store, masked, and deletes it."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from ingest import hook_log
from ingest.context import Context
from models import formats

TAKEN = "hook-fires.taken"
LONGEST = 600
_TEXTS = ("event", "call", "tool", "subject", "message")


def run(context: Context) -> int:
    folder = context.settings.data_dir
    taken = folder / TAKEN
    # One may be left from an ingest that was killed.
    stored = _store(context, taken) if taken.exists() else 0
    for name in (hook_log.OLDER, hook_log.NAME):
        try:
            os.replace(folder / name, taken)
        except (FileNotFoundError, PermissionError):  # Windows refuses while a hook is writing
            continue
        stored += _store(context, taken)
    return stored


def _store(context: Context, path: Path) -> int:
    from models.evidence import Forgotten
    from models.hooks import HookFire
    from models.store import among, evidence, insert_rows

    lines = [line for line in path.read_bytes().splitlines() if line.strip()]
    read = [row for row in map(_row, lines) if row]
    if bad := len(lines) - len(read):
        context.warn(f"Skipped {formats.count(bad, 'damaged line')} of the hooks' log.")
    rows = {row[0]: row for row in read}
    with evidence.atomic("IMMEDIATE"):
        known = set(HookFire.select(HookFire.uid).where(among(HookFire.uid, rows)).scalars())
        forgotten = set(Forgotten.select(Forgotten.id).scalars())
        new = [row for uid, row in rows.items() if uid not in known and row[1] not in forgotten]
        columns = ("uid", "session_id", "at", "duration_ms", "harness", "name", "verdict", *_TEXTS)
        insert_rows(HookFire, columns, new)
    path.unlink()
    return len(new)


def _row(line: bytes) -> tuple[Any, ...] | None:
    from ingest.redact import excerpt
    from ingest.rows import LARGEST, session_id

    def text(key: str) -> str:
        return str(fire.get(key) or "").encode(errors="replace").decode()

    with suppress(ValueError, TypeError, KeyError, OverflowError, RecursionError):
        fire = json.loads(line)
        at, duration = int(fire["at"]), float(fire["duration_ms"])
        if 0 <= at < LARGEST and 0 <= duration < LARGEST and text("uid"):
            session = session_id(text("harness"), text("session")) if text("session") else None
            named = (text("harness"), text("name"), text("verdict"))
            rest = (excerpt(text(key), LONGEST) if fire.get(key) else None for key in _TEXTS)
            return (text("uid"), session, at, duration, *named, *rest)
    return None

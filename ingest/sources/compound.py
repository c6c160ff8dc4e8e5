"""Sources that are made of several files. Kept apart from their readers, which import much more."""

import os
from collections.abc import Iterable

from ingest.sources.base import Found, stat


def compound(path: str, others: Iterable[str]) -> list[Found]:
    """`path` as a source that also changes when one of `others` does; nothing if it has gone."""
    if not (files := stat(path)):
        return []
    # An empty file says nothing: merely reading a database can leave an empty WAL.
    files += [found for other in others for found in stat(other) if found.size]
    return [Found(path, sum(found.size for found in files), max(found.mtime_ns for found in files))]


def database(path: str, *others: str) -> list[Found]:
    """A SQLite database, whose newest rows may be in its WAL alone."""
    return compound(path, [f"{path}-wal", *others])


def names(folder: str) -> list[str]:
    """What a folder holds, sorted; nothing if it is not a folder that can be listed."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []

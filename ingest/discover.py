"""Where ax looks, and which sources have something new."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ingest.context import Options
from ingest.sources import reader_for
from ingest.sources.base import Found, Machine
from models import clock
from models.errors import AxError
from models.evidence import HARNESSES, SourceFile
from models.settings import Settings
from models.store import among, evidence

# Each replaces its harness's own folders.
FOLDER_VARIABLES = {harness: f"AX_{harness.upper()}_DIR" for harness in HARNESSES} | {
    "claude": "AX_TRANSCRIPTS_DIR",
    "cursor": "AX_CURSOR_USER_DIR",
}


class Place(NamedTuple):
    harness: str
    home: Path
    folder: Path


class Pending(NamedTuple):
    place: Place
    found: Found
    unread: int  # bytes, as near as can be told without opening it
    afresh: bool  # to be read from its start


def machine_of(settings: Settings) -> Machine:
    return Machine(settings.home, settings.env, sys.platform)


def places(settings: Settings) -> list[Place]:
    further = settings.section("homes", dict[str, list[str]])
    for name in further:
        if name not in HARNESSES:
            raise AxError(
                f"{settings.config_file}: homes.{name}: no such harness. Choose from {', '.join(HARNESSES)}."
            )
    found: dict[tuple[str, str], Place] = {}
    for harness in HARNESSES:
        reader = reader_for(harness)
        homes = reader.homes(machine_of(settings))
        folders = [(home, folder) for home in homes for folder in reader.folders(home)]
        if chosen := settings.env.get(FOLDER_VARIABLES[harness]):
            folders = [(homes[0], settings.path(chosen))]
        # A relative path in the config file must not depend on where ax was started.
        listed = [
            settings.path(text) if text[:1] == "~" else settings.home / text
            for text in further.get(harness, ())
        ]
        folders += [(home, folder) for home in listed for folder in reader.folders(home)]
        for home, folder in folders:
            found.setdefault((harness, os.path.realpath(folder)), Place(harness, home, folder))
    return list(found.values())


def pending(settings: Settings, options: Options, *, stored: bool = True) -> list[Pending]:
    """The sources to read, newest first. Without `stored`, there is no store yet."""
    sources = {found.path: (place, found) for place, some in _sources(settings, options) for found in some}
    fields = (SourceFile.path, SourceFile.size, SourceFile.mtime_ns, SourceFile.version, SourceFile.retry_at)
    query = SourceFile.select(*fields)
    if options.paths is not None:
        query = query.where(among(SourceFile.path, sources))
    known = {row[0]: row for row in evidence.execute(query).fetchall()} if stored else {}
    versions = {harness: reader_for(harness).version for harness in HARNESSES}
    waiting = []
    for path, (place, found) in sources.items():
        _, size, mtime_ns, version, retry_at = known.get(path) or (path, -1, 0, None, None)
        afresh = options.reset or version != versions[place.harness]
        due = retry_at is not None and (options.retry or retry_at <= clock.now())
        if afresh or due or (size, mtime_ns) != (found.size, found.mtime_ns):
            grown = not afresh and 0 <= size <= found.size
            waiting.append(Pending(place, found, found.size - size if grown else found.size, afresh))
    return sorted(waiting, key=lambda source: (-source.found.mtime_ns, source.found.path))


def _sources(settings: Settings, options: Options) -> Iterator[tuple[Place, Iterable[Found]]]:
    for place in places(settings):
        reader = reader_for(place.harness)
        if options.stages is not None and options.stages.isdisjoint(stages_of(place.harness)):
            continue
        found: Iterable[Found]
        if options.paths is None:
            found = reader.find(place.folder)
        else:
            inside = [path for path in options.paths if path.startswith(f"{place.folder}{os.sep}")]
            found = [source for path in inside for source in reader.changed(place.folder, path)]
        if options.since is not None:
            found = [source for source in found if source.mtime_ns >= options.since * 1_000_000]
        if options.stages is not None:
            found = [source for source in found if stage_of(place.harness, source.path) in options.stages]
        yield place, found


def stages_of(harness: str) -> tuple[str, ...]:
    return (harness, *reader_for(harness).further_stages)


def stage_of(harness: str, path: str) -> str:
    return reader_for(harness).stage(path) or harness

"""Hears of changes to transcript folders. Events are only hints; the worker also rescans on a timer."""

import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from watchdog import events
from watchdog.observers import Observer

# Not open or close events: our own reads raise those.
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]
# Past this many changed paths, one scan is quicker than looking at each.
MOST_PATHS = 500


class Watcher(events.FileSystemEventHandler):
    """One watch for each of a harness's folders, however many lie below it."""

    def __init__(self, folders: Iterable[Path], wake: Callable[[], None]) -> None:
        self.problem: str | None = None  # why some folder is not being watched
        self._folders = [str(folder) for folder in folders]
        self._wake = wake
        self._guard = threading.Lock()
        self._paths: set[str] = set()
        self._lost = False
        self._observer: Any = None
        self._watched: dict[str, int] | None = None

    def keep_watching(self) -> bool:
        """Start over if a folder has come, gone or been replaced, since its watch is then silent."""
        present = {folder: os.stat(folder).st_ino for folder in self._folders if os.path.isdir(folder)}
        if present == self._watched:
            return False
        self.close()
        self._watched, self.problem = present, None
        self._observer = Observer()
        self._observer.start()
        for folder in present:
            try:
                self._observer.schedule(self, folder, recursive=True, event_filter=_WANTED)
            except OSError as error:
                self.problem = (
                    f"Cannot watch {folder} ({error.strerror or error}), so ax checks it on a timer."
                )
        return True

    def take(self) -> frozenset[str] | None:
        """The paths that changed since the last call; None when anything may have."""
        with self._guard:
            paths, lost = frozenset(self._paths), self._lost
            self._paths, self._lost = set(), False
        return None if lost else paths

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
            self._observer = None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        path = os.fsdecode(event.dest_path or event.src_path)
        if isinstance(event, events.DirDeletedEvent):
            if path in self._folders:
                self._watched = None  # a new folder may get the same inode
        elif path.endswith("-shm"):  # reading a database touches this
            return
        else:
            with self._guard:
                if (
                    isinstance(event, events.EventsLostEvent | events.DirMovedEvent)
                    or len(self._paths) > MOST_PATHS
                ):
                    self._lost = True
                elif not event.is_directory:
                    self._paths.add(path)
        self._wake()

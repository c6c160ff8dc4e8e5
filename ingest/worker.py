"""The background thread that keeps the stores fresh, in the app and in `ax watch`."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from ingest.context import Cancelled, Options, Progress
from ingest.report import Report
from models.settings import Settings
from models.store import close_stores, evidence, fault, ledger

if TYPE_CHECKING:
    from ingest.watcher import Watcher

Refresh = Callable[[Settings, Options, Callable[[Progress], None], Callable[[], bool]], Report]

TICK = 0.5  # seconds between looks at the stores and the folders themselves
GATHER = 0.05  # a burst of writes is read once
SETTLE = 2.0  # from a new line to the stages that follow it
# Those stages go through a changed session whole, and lines wait meanwhile, so slow ones run less often.
REST_PER_WORK = 10
BACKLOG = 1 << 20  # bytes; the time that reading more takes says nothing of the next refresh
RESCAN = 60.0
POLL = 2.0  # when a folder cannot be watched
RETRY = 10.0  # after the store or the settings failed
QUIET = 0.3  # between reports of progress


class Status(NamedTuple):
    # waiting: another ax holds the ingest lock. polling: some folder cannot be watched.
    state: Literal["indexing", "live", "polling", "waiting", "error"]
    progress: Progress | None = None
    changed: bool = False  # either store has changed since the last status, by any process
    message: str | None = None
    report: Report | None = None  # of the refresh that has just ended


class Worker(threading.Thread):
    """`on_status` is called on this thread. The stores must be open."""

    def __init__(
        self,
        settings: Settings,
        refresh: Refresh,
        on_status: Callable[[Status], None],
        interval: float = RESCAN,
    ) -> None:
        super().__init__(name="ingest", daemon=True)
        self._settings, self._refresh, self._on_status, self._interval = (
            settings,
            refresh,
            on_status,
            interval,
        )
        self._wake, self._leaving = threading.Event(), threading.Event()
        self._watcher: Watcher | None = None
        self._due = 0.0  # of the next whole refresh
        self._rested = 0.0  # when new lines may next bring that forward
        self._asked = False
        self._next_progress = 0.0
        self._status = Status("indexing")
        self._versions: object = None

    def rescan(self) -> None:
        self._asked = True
        self._wake.set()

    def stop(self) -> None:
        """Returns once the transaction in hand has ended."""
        self._leaving.set()
        self._wake.set()
        if self.is_alive():
            self.join()

    def run(self) -> None:
        try:
            while not self._leaving.is_set():
                try:
                    self._turn()
                except Exception as error:  # shown, and tried again: the disk may have room by then
                    self._due = time.monotonic() + RETRY
                    self._tell(Status("error", message=fault(error) or str(error) or type(error).__name__))
                if self._wake.wait(TICK):
                    self._leaving.wait(GATHER)
                    self._wake.clear()
        except Cancelled:
            pass
        finally:
            if self._watcher:
                self._watcher.close()
            close_stores()

    def _turn(self) -> None:
        if self._watcher is None:
            from ingest.discover import places
            from ingest.watcher import Watcher

            self._watcher = Watcher([place.folder for place in places(self._settings)], self._wake.set)
        restarted, paths = self._watcher.keep_watching(), self._watcher.take()
        asked, self._asked = self._asked, False
        if restarted or asked or paths is None or time.monotonic() >= self._due:
            self._read(Options(retry=asked), self._watcher.problem)
        elif paths:
            self._read(Options(paths=paths, retry=False), self._watcher.problem)
        elif self._changed():
            self._on_status(self._status._replace(changed=True))

    def _read(self, options: Options, problem: str | None) -> None:
        # A short refresh shows no progress, so the top line does not flicker.
        self._next_progress = time.monotonic() + (0 if self._status.state == "indexing" else QUIET)
        report = self._refresh(self._settings, options, self._show, self._leaving.is_set)
        now = time.monotonic()
        if report.busy:
            self._due = now
            self._tell(
                Status("waiting", changed=self._changed(), message="Another ax is reading transcripts.")
            )
            return
        if options.paths is None:
            self._due = now + (min(POLL, self._interval) if problem else self._interval)
            self._rested = now + (0 if report.bytes > BACKLOG else REST_PER_WORK * report.seconds)
        elif report.changed:
            self._due = min(self._due, max(now + SETTLE, self._rested))
        message = problem or next(iter(report.problems), None)
        self._tell(Status("polling" if problem else "live", None, self._changed(), message, report))

    def _show(self, progress: Progress) -> None:
        if time.monotonic() >= self._next_progress:
            changed = self._changed()
            # Until there is something to show, do not make the first rows wait their turn.
            self._next_progress = time.monotonic() + (QUIET if progress.done else 0)
            self._tell(Status("indexing", progress, changed))

    def _tell(self, status: Status) -> None:
        if status != self._status:
            self._on_status(status)
        self._status = status._replace(changed=False, report=None)

    def _changed(self) -> bool:
        # SQLite counts others' commits and our own changes separately.
        before = self._versions
        self._versions = [
            (db.pragma("data_version"), db.connection().total_changes()) for db in (evidence, ledger)
        ]
        return self._versions != before

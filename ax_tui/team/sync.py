"""Sends what is waiting. Nothing is lost by stopping at any point."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain

from ax_tui.team.batches import Batch, batches
from ax_tui.team.records import Sender
from ingest.lock import ingest_lock
from ingest.redact import mask
from models import clock, formats
from models.history import AppEvent
from models.settings import Settings
from models.store import ledger
from models.team import TeamLink, active_link, waiting
from models.team_server import PATIENCE, TeamError, linked, required_link

BATCH = 250  # rows
SMALL_BATCH = 40  # for a refresh, so that it gets through a slow link in time
# A refresh waits this long for an answer, and starts no batch after BUDGET. Both in seconds.
BRIEFLY = 2.0
BUDGET = 1.0
# It then rests this many times as long as it took, so that a distant server slows few commands.
REST = 30
LONGEST_REST = clock.MINUTE
FIRST_RETRY = clock.MINUTE
LONGEST_RETRY = 30 * clock.MINUTE


def sync(settings: Settings) -> int:
    """Send everything now, and say how many rows that was."""
    with turn(settings, PATIENCE) as had:
        if not had:
            raise TeamError("Another ax is still sending rows to the team store. Try again when it is done.")
        link = required_link()
        try:
            return _send(link, batches(Sender.of(link, settings), BATCH), PATIENCE, math.inf)
        except TeamError as error:
            _note_failure(link, str(error))
            left = formats.count(waiting(link), "row")
            raise TeamError(f"{error} Nothing is lost: {left} will be sent later.") from None


def sync_if_due(settings: Settings) -> None:
    """A refresh's share of the sending. What goes wrong shows in `ax history team status`."""
    with turn(settings, 0) as had:
        link = active_link()
        # A wait that is longer than any of ours means that the clock was set back.
        if not had or not link or 0 < link.next_at - _now() <= LONGEST_RETRY:
            return
        try:
            todo = batches(Sender.of(link, settings), SMALL_BATCH)
            if first := next(todo, None):
                _send(link, chain([first], todo), BRIEFLY, BUDGET)
        except Exception as error:
            _note_failure(link, str(error) or type(error).__name__)


def _send(link: TeamLink, todo: Iterator[Batch], patience: float, budget: float) -> int:
    began, sent = time.monotonic(), 0
    with linked(link, patience) as server:
        for batch in todo:
            server.transaction(partial(batch.write, server))
            with ledger.atomic("IMMEDIATE"):
                batch.mark()
            sent += batch.rows
            if time.monotonic() - began > budget:
                break
    rest = min(LONGEST_REST, round((time.monotonic() - began) * REST * clock.SECOND))
    TeamLink.update(synced_at=clock.now(), failures=0, next_at=_now() + rest).execute()
    return sent


def _note_failure(link: TeamLink, error: str) -> None:
    error = mask(error)
    retry_at = _now() + min(LONGEST_RETRY, FIRST_RETRY << min(link.failures, 10))
    with ledger.atomic("IMMEDIATE"):
        TeamLink.update(
            failed_at=clock.now(), error=error, failures=link.failures + 1, next_at=retry_at
        ).execute()
        # One event for an outage, however long it lasts.
        if not link.failures:
            AppEvent.create(type="team.sync_failed", status="failed", details={"error": error})


def turn(settings: Settings, wait_seconds: float) -> AbstractContextManager[bool]:
    """Two senders at once could leave the older of two versions of a row in the store."""
    return ingest_lock(settings.data_dir, wait_seconds, "team.lock")


def _now() -> int:
    """Waiting goes by the real clock, also under AX_NOW."""
    return time.time_ns() // 1_000_000

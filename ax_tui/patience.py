"""Waits that can be given up, so that leaving the app does not wait for a model."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event, Thread
from typing import TypeVar

from models.errors import AxError

T = TypeVar("T")

LOOK_SECONDS = 0.05
_leaving: ContextVar[Event | None] = ContextVar("leaving", default=None)


@contextmanager
def until(leaving: Event) -> Iterator[None]:
    """Inside it, `waited` gives up once the event is set."""
    token = _leaving.set(leaving)
    try:
        yield
    finally:
        _leaving.reset(token)


def waited(slow: Callable[[], T]) -> T:
    """Its result. It may be left to run on, so it must change nothing."""
    if (leaving := _leaving.get()) is None:
        return slow()
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(slow())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not wait([outcome], LOOK_SECONDS).done:
        if leaving.is_set():
            raise AxError("ax was closed before the answer came.")
    return outcome.result()

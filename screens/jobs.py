"""Work done off the UI thread, with its outcome handed back on it."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from textual.dom import DOMNode

from models.errors import AxError
from models.store import close_stores, fault


class Job(NamedTuple):
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]


class Jobs:
    """One job runs in each lane. A newer one takes the next turn, and the older one's outcome is dropped."""

    def __init__(self, node: DOMNode) -> None:
        self._node = node
        self._latest: dict[Hashable, Job] = {}

    @property
    def busy(self) -> bool:
        return bool(self._latest)

    def start(self, lane: Hashable, job: Job) -> None:
        running = lane in self._latest
        self._latest[lane] = job
        if not running:
            self._run(lane, job)

    def _run(self, lane: Hashable, job: Job) -> None:
        def work() -> None:
            try:
                outcome = job.done, job.work()
            except Exception as error:  # shown to the user; the app lives on
                outcome = job.failed, error
            finally:
                close_stores()
            self._node.call_later(self._finish, lane, job, *outcome)

        self._node.run_worker(work, thread=True)

    def _finish(self, lane: Hashable, job: Job, then: Callable[[Any], object], value: Any) -> None:
        if self._latest[lane] is job:
            del self._latest[lane]
            then(value)
        else:
            self._run(lane, self._latest[lane])


def explain(error: Exception) -> str:
    if isinstance(error, AxError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return fault(error) or f"Something went wrong in ax: {type(error).__name__}: {error}"

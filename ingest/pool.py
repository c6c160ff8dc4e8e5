"""Worker processes for backlogs. They compute; only the parent writes."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from models import clock
from models.store import put_off_checkpoints, use_stores

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

Task = TypeVar("Task")
Made = TypeVar("Made")

# One writer cannot keep up with more.
MAX_WORKERS = 6


class Pool:
    """Starts its processes only when a job is worth them."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._executor: ProcessPoolExecutor | None = None
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._workers = min(cores or 1, MAX_WORKERS)

    def map(
        self, work: Callable[[Task], Made], tasks: Iterable[Task], *, worth_it: bool
    ) -> Iterator[tuple[Task, Made]]:
        """Each task with its result, in order. `tasks` may be a deque that grows meanwhile."""
        waiting = tasks if isinstance(tasks, deque) else deque(tasks)
        running: deque[tuple[Task, Future[Made]]] = deque()
        while waiting or running:
            # The first is done here, so that a result comes while the processes start.
            own = None if running or (worth_it and self._executor) else waiting.popleft()
            # Enough to last through a commit, and no more: results that wait for the writer take memory.
            while worth_it and waiting and len(running) < 2 * self._workers + 8:
                task = waiting.popleft()
                running.append((task, self._started().submit(work, task)))
            if self._executor:
                put_off_checkpoints(not waiting)  # the processes would run out of work during one
            if own is None:
                task, future = running.popleft()
                yield task, future.result()
            else:
                yield own, work(own)

    def load(self, modules: Sequence[str]) -> None:
        """Processes that are running and have nothing to do import now what they will need."""
        for _ in range(self._workers) if self._executor else ():
            self._started().submit(_load, modules)

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown(cancel_futures=True)
            self._executor = None
            put_off_checkpoints(False)

    def _started(self) -> "ProcessPoolExecutor":
        if self._executor is None:
            import multiprocessing
            from concurrent.futures import ProcessPoolExecutor

            # Not fork, which would copy other threads' locks and open SQLite handles.
            spawn = multiprocessing.get_context("spawn")
            self._executor = ProcessPoolExecutor(
                self._workers, spawn, _prepare, (self._data_dir, clock.fixed())
            )
        return self._executor


def _prepare(data_dir: Path, now: int | None) -> None:
    import atexit
    import gc
    import signal
    import threading

    # The terminal belongs to the parent, and so does the answer to Ctrl+C.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # keys and the writer come first
    gc.set_threshold(200_000)  # rows hold no cycles
    atexit.register(gc.freeze)  # or Python would search all objects once more on its way out
    clock.fix(now)
    use_stores(data_dir, cache_kib=6000)  # each commit of the writer empties it


def _load(modules: Sequence[str]) -> None:
    for name in modules:
        import_module(name)


def _leave_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

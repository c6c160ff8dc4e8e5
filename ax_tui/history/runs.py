"""Runs and app events.

    with runs.record(settings, "hooks install", flags={"scope": "global"}) as run:
        changes.apply(run, change)
        runs.emit("hook.installed", name="no-force-push")
        run.summary = "Installed no-force-push"

A `record` inside another joins it, so use cases can call each other and still make one run.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from models import clock
from models.history import AppEvent, ApplyEvent, ModelUse, Run, new_uid
from models.settings import Settings
from models.store import ledger

_current: ContextVar["Recorder | None"] = ContextVar("run", default=None)


class Recorder:
    """A run in progress. Set `summary`, `results` and, when only a part worked, `status` and `error`."""

    def __init__(self, settings: Settings, fields: dict[str, Any]) -> None:
        self.settings = settings
        self.summary = ""
        self.results: dict[str, Any] = {}
        self.steps: dict[str, int] = {}
        self.status = "ok"
        self.error: str | None = None
        self._fields = {**fields, "at": clock.now()}
        self._began = time.monotonic()
        self._held = ExitStack()
        self._id: int | None = None

    @property
    def id(self) -> int:
        """The run's number. Asking for it stores a lazy run, so ask before opening a transaction."""
        return self.start() if self._id is None else self._id

    @property
    def started(self) -> bool:
        return self._id is not None

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self._began) * 1000)

    def start(self) -> int:
        if self._id is None:
            from filelock import FileLock

            uid = new_uid()
            # The system drops the lock with the process, which is how a later run knows that it is gone.
            lock = _lock_file(self.settings, uid)
            self._held.callback(_remove, lock)
            self._held.enter_context(FileLock(lock, mode=0o600))
            self._fields["settings"] = {**self._fields["settings"], "ax_version": _version()}
            with ledger.atomic("IMMEDIATE"):
                self._id = Run.create(uid=uid, **self._fields).id
                emit("run.started", command=self._fields["command"])
            settle(self.settings)
        return self._id

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Time a part of the run."""
        began = self.elapsed_ms
        try:
            yield
        finally:
            self.steps[name] = self.steps.get(name, 0) + self.elapsed_ms - began

    def charge(
        self, step: str, provider: str, model: str | None, prompt: int | None, output: int | None
    ) -> None:
        """Record the tokens of one model call."""
        ModelUse.create(
            run_id=self.id,
            step=step,
            provider=provider,
            model=model,
            prompt_tokens=prompt,
            output_tokens=output,
        )

    def finish(self) -> None:
        with self._held:
            if self._id is not None:
                from ingest.redact import mask

                with ledger.atomic("IMMEDIATE"):
                    Run.update(
                        status=self.status,
                        ended_at=clock.now(),
                        duration_ms=self.elapsed_ms,
                        steps=self.steps,
                        summary=mask(self.summary),
                        results=self.results,
                        error=self.error and mask(self.error),
                    ).where(Run.id == self._id).execute()
                    emit("run.finished", self.status, command=self._fields["command"])


@contextmanager
def record(
    settings: Settings,
    command: str,
    *,
    scope: Mapping[str, Any] = {},
    flags: Mapping[str, Any] = {},
    parent: int | None = None,
    lazy: bool = False,
) -> Iterator[Recorder]:
    """Record a run. An exception makes it failed or interrupted, and goes on its way.

    A `lazy` run is stored only if something asks for its id, or it fails.
    """
    if outer := _current.get():
        if not lazy:
            outer.start()
        yield outer
        return
    fields = {"command": command, "scope": _given(scope), "settings": _given(flags), "parent_id": parent}
    run = Recorder(settings, fields)
    token = _current.set(run)
    try:
        if not lazy:
            run.start()
        yield run
    except Exception as error:
        run.status, run.error = "failed", str(error) or type(error).__name__
        # A fault that lasts, such as a bad setting, meets every read, and is worth one run.
        last = Run.select().order_by(Run.id.desc()).first()
        if not last or (last.command, last.status) != (command, "failed"):
            run.start()
        raise
    except BaseException:
        run.status = "interrupted"
        raise
    finally:
        try:
            run.finish()
        finally:
            _current.reset(token)


def current() -> Recorder | None:
    """The run that this thread is in."""
    return _current.get()


def current_id() -> int | None:
    run = _current.get()
    return run.id if run else None


def emit(type: str, status: str = "ok", /, **details: Any) -> None:
    """Add an app event, under the current run if there is one."""
    from ingest.redact import mask_data

    AppEvent.create(type=type, status=status, run_id=current_id(), details=mask_data(details))


def settle(settings: Settings) -> None:
    """Close the runs whose process is gone, and the file changes that they left unconfirmed."""
    for run in list(Run.select(Run.id, Run.uid).where(Run.status == "running")):
        from filelock import FileLock, Timeout

        lock = _lock_file(settings, run.uid)
        with suppress(Timeout):
            with FileLock(lock, timeout=0, mode=0o600):
                unfinished = (Run.id == run.id) & (Run.status == "running")
                Run.update(status="interrupted").where(unfinished).execute()
            _remove(lock)
    if ApplyEvent.select().where(ApplyEvent.state == "pending").exists():
        from ax_tui.history.changes import settle_changes

        settle_changes(settings)


def _lock_file(settings: Settings, uid: str) -> Path:
    return settings.data_dir / f"run-{uid}.lock"


def _remove(lock: Path) -> None:
    with suppress(OSError):
        lock.unlink()


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _version() -> str:
    from importlib.metadata import version

    return version("ax-tui")

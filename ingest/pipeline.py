"""Runs the stages of one ingest. The caller holds the ingest lock."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from importlib.util import find_spec

from peewee import DatabaseError

from ingest.context import Context, Options, Progress, revision
from ingest.discover import pending, stages_of
from ingest.pool import Pool
from ingest.report import Report
from ingest.stages import AFTER_TRANSCRIPTS, BEFORE_TRANSCRIPTS, Stage
from models.errors import AxError, UsageError
from models.evidence import HARNESSES, Mark
from models.settings import Settings

TRANSCRIPTS = "transcripts"
# Derived rows depend on these tables of the config file.
RULE_SETTINGS = ("words", "epochs")


def stage_names(last: Sequence[Stage] = ()) -> list[str]:
    readers = [name for harness in HARNESSES for name in stages_of(harness)]
    return [*(s.name for s in BEFORE_TRANSCRIPTS), *readers, *(s.name for s in (*AFTER_TRANSCRIPTS, *last))]


def check_stages(options: Options, last: Sequence[Stage]) -> None:
    valid = stage_names(last)
    if unknown := sorted((options.stages or set()) - set(valid)):
        raise UsageError(f"{unknown[0]!r} is not a stage. Choose from {', '.join(valid)}.")


def ingest(
    settings: Settings,
    options: Options,
    last: Sequence[Stage],
    show: Callable[[Progress], None],
    stopping: Callable[[], bool],
) -> Report:
    """`last` are the caller's own stages, which follow the others."""
    check_stages(options, last)
    start, first_revision = time.perf_counter(), revision()
    with closing(Pool(settings.data_dir)) as pool:
        report = Report()
        run = _Run(Context(settings, options, pool, show, stopping, report), report)
        # A change to a few files shows at once; the other stages follow with the next whole refresh.
        whole = options.paths is None
        for stage in BEFORE_TRANSCRIPTS if whole else ():
            run.stage(stage)
        if not options.derive_only:
            run.transcripts()
        for stage in (*AFTER_TRANSCRIPTS, *last) if whole else ():
            run.stage(stage)
    report.changed = revision() != first_revision
    report.seconds = time.perf_counter() - start
    return report


class _Run:
    def __init__(self, context: Context, report: Report) -> None:
        self.context, self.report, self.options = context, report, context.options
        self.marks = {name: mark for name, *mark in Mark.select().tuples()}
        rules = [context.settings.config.get(name) for name in RULE_SETTINGS]
        self.rules = json.dumps(rules, sort_keys=True, default=str) if any(rules) else ""

    def transcripts(self) -> None:
        for harness in HARNESSES:
            for name in filter(self._wanted, stages_of(harness)):
                self.report.stage(name)
        if sources := pending(self.context.settings, self.options):
            from ingest.transcripts import read_transcripts

            self.context.stage = TRANSCRIPTS
            with self._contained(TRANSCRIPTS):
                read_transcripts(self.context, sources, self.report)

    def stage(self, stage: Stage) -> None:
        if not self._wanted(stage.name) or (self.options.derive_only and not stage.derived):
            return
        outcome, start = self.report.stage(stage.name), time.perf_counter()
        version = f"{stage.version}{self.rules}"
        last_version, seen = self.marks.get(stage.name, (None, 0))
        if last_version != version or self.options.reset or self.options.derive_only:
            seen = 0
        if stage.derived and seen == revision():
            return
        self.context.stage, self.context.seen = stage.name, seen
        module, _, function = stage.target.partition(":")
        if not _exists(module) or not hasattr(import_module(module), function):
            return
        with self._contained(stage.name):
            self.context.progress(0, 0)
            outcome.count = getattr(import_module(module), function)(self.context)
            if [version, revision()] != self.marks.get(stage.name):
                Mark.replace(name=stage.name, version=version, revision=revision()).execute()
        outcome.seconds = time.perf_counter() - start

    def _wanted(self, name: str) -> bool:
        return self.options.stages is None or name in self.options.stages

    @contextmanager
    def _contained(self, name: str) -> Iterator[None]:
        """A stage that fails does not stop the others. A bad setting or a failing store does."""
        try:
            yield
        except AxError:
            raise
        except Exception as error:
            cause = getattr(error, "orig", error) if isinstance(error, DatabaseError) else error
            if getattr(cause, "sqlite_errorcode", 0) & 0xFF in _STORE_FAULTS:
                raise
            self.context.pool.close()
            self.report.stage(name).error = f"{type(error).__name__}: {error}"


_STORE_FAULTS = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_CANTOPEN,
)


def _exists(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False

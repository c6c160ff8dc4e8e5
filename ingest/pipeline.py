"""Runs the stages of one ingest. The caller holds the ingest lock."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pkgutil import resolve_name

from ingest.context import Context, Options, Progress, revision
from ingest.discover import pending, stages_of
from ingest.pool import Pool
from ingest.report import Report, StageReport
from ingest.stages import AFTER_TRANSCRIPTS, BEFORE_TRANSCRIPTS, Stage
from models.errors import AxError, UsageError
from models.evidence import HARNESSES, Mark
from models.settings import Settings
from models.store import fault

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
    derived = [stage.name for stage in _derived(last)]
    if options.derive_only and (reading := sorted((options.stages or set()) - set(derived))):
        raise UsageError(f"--derive-only leaves out {reading[0]!r}. Choose from {', '.join(derived)}.")


def _derived(last: Sequence[Stage]) -> tuple[Stage, ...]:
    return *(stage for stage in AFTER_TRANSCRIPTS if stage.derived), *last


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
        before, after = BEFORE_TRANSCRIPTS, (*AFTER_TRANSCRIPTS, *last)
        if options.paths is not None:  # these show at once; the rest follows with the next whole refresh
            before = after = ()
        elif options.derive_only:
            before, after = (), _derived(last)
        for stage in before:
            run.stage(stage)
        if not options.derive_only:
            run.transcripts()
        for stage in after:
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
        self.versions, self.behind = "", False

    def transcripts(self) -> None:
        for harness in HARNESSES:
            for name in filter(self._wanted, stages_of(harness)):
                self.report.stage(name)
        if sources := pending(self.context.settings, self.options):
            from ingest.transcripts import read_transcripts

            self.context.stage = TRANSCRIPTS
            with self._contained(TRANSCRIPTS):
                read_transcripts(self.context, sources, self.report)
                self.context.pool.load([stage.target.partition(":")[0] for stage in _derived(())])

    def stage(self, stage: Stage) -> None:
        if stage.derived:
            self.versions += f"{stage.version}."  # each builds on those before it
        version = f"{self.versions if stage.derived else stage.version}{self.rules}"
        last_version, seen = self.marks.get(stage.name, (None, 0))
        if last_version != version or self.options.reset or self.options.derive_only:
            seen = 0
        current = stage.derived and seen == revision()
        if self._wanted(stage.name):
            outcome = self.report.stage(stage.name)
            if not current:
                self._run(stage, seen, outcome)
                current = not outcome.error
                # After a stage that fell behind, this one must see the same sessions again.
                if current and not self.behind and [version, revision()] != self.marks.get(stage.name):
                    Mark.replace(name=stage.name, version=version, revision=revision()).execute()
        self.behind |= stage.derived and not current

    def _run(self, stage: Stage, seen: int, outcome: StageReport) -> None:
        start = time.perf_counter()
        self.context.stage, self.context.seen = stage.name, seen
        with self._contained(stage.name):
            self.context.progress(0, 0)
            outcome.count = resolve_name(stage.target)(self.context)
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
            if fault(error):
                raise
            self.context.pool.close()
            self.report.stage(name).error = f"{type(error).__name__}: {error}"

"""Makes runs of refreshes. Most refreshes are the app's or a read's own, and come by the hundred."""

from collections import Counter
from contextlib import AbstractContextManager

from ax_tui.history.runs import Recorder, record
from ingest.context import Options
from ingest.report import Report
from ingest.stages import AFTER_TRANSCRIPTS
from models import clock, formats
from models.history import Run
from models.improve import Proposal
from models.settings import Settings

AUTOMATIC = "refresh"
# Automatic refreshes that follow one another within this time share a run.
SHARED_FOR = clock.HOUR
# One that has been reading this long is stored at once, so that a crash leaves a trace.
LONG_MS = 3000


def recording(settings: Settings, options: Options, *, asked: bool) -> AbstractContextManager[Recorder]:
    command = ("ingest here" if options.here else "ingest") if asked else AUTOMATIC
    scope = {"since": clock.iso(options.since), "stages": sorted(options.stages or ()) or None}
    rules = {stage.name: stage.version for stage in AFTER_TRANSCRIPTS}
    flags = {"reset": options.reset, "derive_only": options.derive_only, "rule_versions": rules}
    return record(settings, command, scope=scope, flags=flags, lazy=not asked)


def note(run: Recorder, report: Report) -> None:
    """Put what a refresh did into its run, or into the run before. One that did nothing writes nothing."""
    if not (run.started or report.changed):
        return
    counts = {stage.name: stage.count for stage in report.stages if stage.count}
    counts |= {"files": report.files, "bytes": report.bytes, "sessions": report.sessions, "refreshes": 1}
    steps = {stage.name: round(stage.seconds * 1000) for stage in report.stages if stage.seconds}
    last = None if run.started else Run.select().order_by(Run.id.desc()).first()
    alike = last and (last.command, last.status) == (AUTOMATIC, report.status)
    if last and alike and 0 <= clock.now() - last.at < SHARED_FOR:
        last.results, last.steps = _added(last.results, counts), _added(last.steps, steps)
        last.ended_at, last.duration_ms = clock.now(), (last.duration_ms or 0) + run.elapsed_ms
        last.summary = _summary(last.results)
        last.save()
        return
    counts["new_proposals"] = Proposal.select().where(Proposal.run_id == run.id).count()
    run.status, run.results, run.steps, run.summary = report.status, counts, steps, _summary(counts)
    run.error = "\n".join(report.problems) if report.status == "partial" else None


def _added(earlier: dict[str, int], more: dict[str, int]) -> dict[str, int]:
    total = Counter(earlier)
    total.update(more)
    return dict(total)


def _summary(counts: dict[str, int]) -> str:
    if counts["refreshes"] > 1:
        read = f"{formats.size(counts['bytes'])} in {counts['refreshes']:,} refreshes"
    else:
        read = formats.count(counts["files"], "source") if counts["files"] else "no new transcripts"
    found = counts.get("new_proposals")
    return f"Read {read}" + (f"; {formats.count(found, 'new proposal')}" if found else "")

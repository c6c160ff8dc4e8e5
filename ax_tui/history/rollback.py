"""Returns what a run changed to its state before that run. Only the recorded unit changes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ax_tui.history import changes, disk, markers, runs
from ax_tui.history.changes import Change, same
from ax_tui.history.units import Block, Refused, Unit, newline_of, unit_of, with_newline
from ingest.redact import mask_data
from models.history import ApplyEvent, find_run
from models.settings import Settings
from models.store import ledger

Outcome = Literal["restorable", "restored", "unchanged", "unknown", "conflict", "failed", "waiting"]


@dataclass(frozen=True)
class Row:
    event: ApplyEvent
    outcome: Outcome
    reason: str = ""
    current: str | None = None
    change: Change | None = None

    def data(self) -> dict[str, Any]:
        """With secrets masked."""
        event = self.event
        named = {"event": event.id, "path": event.path, "unit": event.unit, "key": event.key}
        texts = mask_data({"current": self.current, "restore": event.prior, "prior_state": event.prior_state})
        return {**named, "outcome": self.outcome, "reason": self.reason, **texts}


@dataclass(frozen=True)
class Report:
    rows: list[Row]
    run: int | None = None  # the rollback's own; None for a preview

    def count(self, *outcomes: Outcome) -> int:
        tally = Counter(row.outcome for row in self.rows)
        return sum(tally[outcome] for outcome in outcomes)

    @property
    def ok(self) -> bool:
        return not self.count("conflict", "failed", "waiting")

    def data(self) -> dict[str, Any]:
        counts = {
            "found": len(self.rows),
            "restorable": self.count("restorable"),
            "restored": self.count("restored"),
            "skipped": self.count("unknown", "conflict"),
            "failed": self.count("failed", "waiting"),
        }
        return {"run": self.run, **counts, "rows": [row.data() for row in self.rows], "omitted": 0}

    @property
    def diff(self) -> str:
        """Of a preview: what restoring would do."""
        return changes.diff_of(row.change for row in self.rows if row.change)

    @property
    def summary(self) -> str:
        done = f"restored {self.count('restored')}" if self.run else f"can restore {self.count('restorable')}"
        rest = {
            "already as before": self.count("unchanged"),
            "skipped": self.count("unknown", "conflict"),
            "failed" if self.run else "cannot be written": self.count("failed", "waiting"),
        }
        others = ", ".join(f"{number} {word}" for word, number in rest.items() if number)
        return f"{done} of {len(self.rows)}" + (f"; {others}" if others else "")


def events_of(run: int) -> list[ApplyEvent]:
    confirmed = (ApplyEvent.run_id == find_run(run).id) & (ApplyEvent.state != "pending")
    return list(ApplyEvent.select().where(confirmed).order_by(ApplyEvent.id.desc()))


def preview(settings: Settings, run: int, *, force: bool = False) -> Report:
    """What `rollback` would do."""
    runs.settle(settings)
    return preview_events(events_of(run), force=force)


def rollback(settings: Settings, run: int, *, force: bool = False) -> Report:
    """Restore what can be restored. `force` also overwrites a unit that was changed since."""
    find_run(run)
    with runs.record(settings, "history rollback", flags={"force": force}, parent=run) as recorder:
        report = restore(recorder, events_of(run), force=force)
        recorder.summary = f"Run {run}: {report.summary}"
        return report


def preview_events(events: Sequence[ApplyEvent], *, force: bool = False) -> Report:
    """`events` come newest first, here and in `restore`."""
    files: dict[str, str | None] = {}
    rows = []
    for event in events:
        rows.append(row := _assess(event, force, files))
        if row.change:
            files[event.path] = row.change.after
    return Report(rows)


def restore(run: runs.Recorder, events: Sequence[ApplyEvent], *, force: bool = False) -> Report:
    rows: list[Row] = []
    stuck = set()
    for event in events:
        asset = (event.path, event.unit, event.key)
        if asset in stuck and event.state == "applied":
            rows.append(Row(event, "waiting", "A later change to it must be restored first."))
            continue
        rows.append(row := _restored(run, _assess(event, force, {})))
        if row.outcome == "failed":
            stuck.add(asset)
            ApplyEvent.update(error=row.reason).where(ApplyEvent.id == event.id).execute()
    report = Report(rows, run.id)
    run.results = dict(Counter(row.outcome for row in rows))
    if not report.ok:
        run.status = "partial" if report.count("restored") else "failed"
        run.error = next(row.reason for row in rows if row.outcome in ("failed", "conflict"))
    runs.emit("rollback.done", run.status, **run.results)
    return report


def _restored(run: runs.Recorder, row: Row) -> Row:
    event = row.event
    try:
        if row.change and changes.apply(run, row.change, proposal_id=event.proposal_id, undoes_id=event.id):
            return replace(row, outcome="restored")
    except Refused as error:
        return replace(row, outcome="failed", reason=str(error))
    if row.outcome in ("restorable", "unchanged") and event.state == "applied":
        with ledger.atomic("IMMEDIATE"):
            changes.mark_undone(event)
            changes.follow(event)
        return replace(row, outcome="unchanged")
    return row


def _assess(event: ApplyEvent, force: bool, files: dict[str, str | None]) -> Row:
    """`files` holds what a preview's earlier rows would have made of each file."""
    if event.state == "rolled_back":
        return Row(event, "unchanged", "Already rolled back.")
    if event.prior_state == "unknown":
        return Row(event, "unknown", "ax never saw what was there before.")
    path, unit = Path(event.path), _unit(event)
    try:
        with changes.leaving_alone(path):
            file = files[event.path] if event.path in files else disk.load(path)
            current = changes.read_in(file, unit)
            if same(current, event.prior):
                return Row(event, "unchanged", "Already as it was before.", current)
            if not force and not same(current, event.new):
                return Row(event, "conflict", f"Changed since, {_changed_by(event)}.", current)
            prior = event.prior
            if prior and file and event.file_after and newline_of(file) != newline_of(event.file_after):
                prior = with_newline(prior, newline_of(file))
            root = Path(event.root) if event.root else None
            change = changes.checked(Change(path, unit, current, prior, file, None, root, event.mode))
    except Refused as error:
        return Row(event, "failed", str(error))
    if event.origin == "written" and file == event.file_after and prior is not None:
        change = replace(change, after=event.file_before)
    return Row(event, "restorable", "", current, change)


def _unit(event: ApplyEvent) -> Unit:
    """A block that was removed goes back after the line that it followed."""
    if event.unit == Block.kind and event.new is None and event.prior and event.file_before:
        above = event.file_before.partition(event.prior)[0].strip()
        return Block(event.key, markers.strip(above).rpartition("\n")[2])
    return unit_of(event.unit, event.key)


def _changed_by(event: ApplyEvent) -> str:
    asset = (ApplyEvent.path == event.path) & (ApplyEvent.unit == event.unit) & (ApplyEvent.key == event.key)
    standing = (ApplyEvent.state == "applied") & ApplyEvent.undoes_id.is_null()
    later = ApplyEvent.select(ApplyEvent.run_id).where(asset & standing & (ApplyEvent.run_id > event.run_id))
    run = later.order_by(ApplyEvent.id.desc()).scalar()
    return f"by run {run}" if run else "outside ax"

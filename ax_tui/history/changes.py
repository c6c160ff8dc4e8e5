"""The one way in which ax changes a user's file.

    change = changes.plan(path, HookEntry("PreToolUse", "ax:no-force-push"), json.dumps(entry))
    ...show change.diff, and ask...
    with runs.record(settings, "hooks install") as run:
        changes.apply(run, change)

Both raise `Refused`, with the reason, when the file must be left alone. `ax_tui.history.rollback`
undoes a run's changes.
"""

import difflib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import Path

from filelock import FileLock

from ax_tui.history import disk, markers, runs
from ax_tui.history.units import Refused, Unit, WholeFile, newline_of, unit_of
from models.history import ApplyEvent
from models.settings import Settings
from models.store import ledger

BOM = "\ufeff"
# How many of a file's events are searched for the form that it had before ax added to it.
LOOK_BACK = 50


@dataclass(frozen=True)
class Change:
    path: Path  # with links resolved
    unit: Unit
    prior: str | None  # the unit, before and after
    new: str | None
    before: str | None  # the file, before and after
    after: str | None
    root: Path | None = None
    mode: int | None = None

    @property
    def needed(self) -> bool:
        return self.before != self.after

    @property
    def diff(self) -> str:
        """A unified diff; empty when nothing would change."""
        return unified_diff(self.path, self.before, self.after)


def plan(
    path: Path, unit: Unit, text: str | None, *, root: Path | None = None, mode: int | None = None
) -> Change:
    """What it takes for the unit to hold `text`, or with None to be gone. Nothing is written.

    Missing folders get made, but never `root`: give the repository or harness folder that must already
    be there. `mode` is for a new file; one that exists keeps its own.
    """
    real = Path(os.path.realpath(path))
    with leaving_alone(path):
        if text is None and unit == WholeFile() and path.is_symlink():
            raise Refused("it is a link to another file. Remove the link yourself")
        if text and b"\0" in text.encode():
            raise Refused("the new text holds a null character")
        before = disk.load(real)
        new = None if text is None else unit.dress(text, newline_of(before))
        return checked(Change(real, unit, read_in(before, unit), new, before, None, root, mode))


def checked(change: Change) -> Change:
    """The change with its `after` worked out, if it can be made."""
    if same(change.prior, change.new):
        return replace(change, after=change.before)
    if change.root and not change.root.is_dir():
        raise Refused(f"{change.root} is not on this disk")
    disk.check_writable(change.path)
    after = _written(change.before, change.unit, change.new)
    if change.new is None:
        after = _as_it_was(change.path, change.before, after, [change.unit])
    return replace(change, after=after)


def read(path: Path, unit: Unit) -> str | None:
    """The unit as it stands now; a block comes with its tags."""
    with leaving_alone(path):
        return read_in(disk.load(path), unit)


def read_in(file: str | None, unit: Unit) -> str | None:
    return unit.read(file and file.removeprefix(BOM))


def same(one: str | None, other: str | None) -> bool:
    """Line ends aside, since git and editors convert them."""
    return (one and one.replace("\r\n", "\n")) == (other and other.replace("\r\n", "\n"))


def apply(
    run: runs.Recorder,
    change: Change,
    *,
    proposal_id: str | None = None,
    alternative_id: int | None = None,
    undoes_id: int | None = None,
) -> ApplyEvent | None:
    """Make a planned change; None when there was nothing to do.

    Edits made elsewhere in the file since the plan are kept, and an edit to the unit itself refuses
    it. With a `proposal_id`, that proposal's experiment lands in the same step.
    """
    run_id = run.id
    try:
        with _lock(run.settings), leaving_alone(change.path):
            change = _replanned(change)
            if not change.needed:
                return None
            mode = disk.mode_of(change.path)
            event: ApplyEvent = ApplyEvent.create(
                run_id=run_id,
                path=str(change.path),
                unit=change.unit.kind,
                key=change.unit.key,
                prior_state="absent" if change.prior is None else "text",
                prior=change.prior,
                new=change.new,
                file_before=change.before,
                file_after=change.after,
                mode=mode,
                root=change.root and str(change.root),
                made_folders=[str(folder) for folder in disk.missing_folders(change.path)],
                state="pending",
                proposal_id=proposal_id,
                alternative_id=alternative_id,
                undoes_id=undoes_id,
            )
            try:
                disk.replace(change.path, change.after, event.uid, change.mode if mode is None else mode)
            except OSError:
                _settle(event)
                raise
            _confirm(event)
            return event
    except Refused as error:
        runs.emit("apply.failed", "failed", path=str(change.path), reason=str(error))
        raise


def diff_of(changes: Iterable[Change]) -> str:
    """One diff for each file, of changes that will be applied in this order."""
    files: dict[Path, list[Change]] = {}
    for change in changes:
        if change.needed:
            files.setdefault(change.path, []).append(change)
    diffs = []
    for path, (first, *rest) in files.items():
        after = first.after
        for change in rest:
            after = _written(after, change.unit, change.new)
        if rest and rest[-1].new is None:
            after = _as_it_was(path, first.before, after, [change.unit for change in (first, *rest)])
        diffs.append(unified_diff(path, first.before, after))
    return "".join(diffs)


def unified_diff(path: Path | str, before: str | None, after: str | None) -> str:
    if before == after:
        return ""
    old, new = (
        [line.text.rstrip("\r\n") + "\n" for line in markers.lines((text or "").removeprefix(BOM))]
        for text in (before, after)
    )
    names = ("/dev/null" if text is None else str(path) for text in (before, after))
    return "--- {}\n+++ {}\n".format(*names) + "".join(list(difflib.unified_diff(old, new))[2:])


def settle_changes(settings: Settings) -> None:
    """Decide whether each unconfirmed write happened. A live one holds the lock, so these are dead."""
    with _lock(settings):
        for event in list(ApplyEvent.select().where(ApplyEvent.state == "pending").order_by(ApplyEvent.id)):
            # A file that cannot be read now is tried again by the next run.
            with suppress(Refused, OSError):
                _settle(event)


def mark_undone(event: ApplyEvent) -> None:
    """The event no longer stands; what it undid stands again, and so on down."""
    state = "rolled_back"
    step: ApplyEvent | None = event
    while step:
        ApplyEvent.update(state=state, error=None).where(ApplyEvent.id == step.id).execute()
        state = "applied" if state == "rolled_back" else "rolled_back"
        step = ApplyEvent.get_or_none(ApplyEvent.id == step.undoes_id)


def follow(event: ApplyEvent) -> None:
    """Bring the event's proposal, if it has one, into line with its files."""
    if event.proposal_id:
        from ax_tui.improve.lifecycle import follow_files

        follow_files(event.proposal_id, event.at)


@contextmanager
def leaving_alone(path: Path) -> Iterator[None]:
    """Give any failure the file's name."""
    try:
        yield
    except Refused as error:
        raise Refused(f"{path} was left alone: {error}.") from None
    except OSError as error:
        raise Refused(f"{path} was left alone: {error.strerror or error}.") from None
    except UnicodeEncodeError:
        raise Refused(f"{path} was left alone: its name or the new text is not valid Unicode.") from None


def _lock(settings: Settings) -> FileLock:
    return FileLock(settings.data_dir / "changes.lock", mode=0o600)


def _written(file: str | None, unit: Unit, new: str | None) -> str | None:
    body = unit.write(file and file.removeprefix(BOM), new)
    return BOM + body if body is not None and file and file.startswith(BOM) else body


def _as_it_was(path: Path, before: str | None, after: str | None, removed: list[Unit]) -> str | None:
    """A removal that takes out the last of what ax added restores the file's very bytes.

    That is how a file that ax created goes again, and how an empty `"hooks": { }` keeps its spelling.
    It holds only as far back as nobody else has touched the file.
    """
    written = ApplyEvent.select().where((ApplyEvent.path == str(path)) & (ApplyEvent.origin == "written"))
    events = written.order_by(ApplyEvent.id.desc()).limit(LOOK_BACK)
    touched, state = set(removed), before
    with suppress(Refused):
        for event in dropwhile(lambda event: event.file_after != before, events):
            if event.file_after != state:
                break
            touched.add(unit_of(event.unit, event.key))
            state = event.file_before
            if all(read_in(file, unit) is None for unit in touched for file in (state, after)):
                return state
    return after


def _replanned(change: Change) -> Change:
    if os.path.realpath(change.path) != str(change.path):
        raise Refused("it has become a link since the preview")
    now = disk.load(change.path)
    current = read_in(now, change.unit)
    if not same(current, change.prior) and not same(current, change.new):
        raise Refused("it has been edited since the preview. Look at it again")
    fresh = checked(replace(change, prior=current, before=now))
    return change if now == change.before else fresh


def _settle(event: ApplyEvent) -> None:
    path = Path(event.path)
    waiting = disk.spare(path, event.uid)
    if waiting.exists() or same(read_in(disk.load(path), unit_of(event.unit, event.key)), event.prior):
        waiting.unlink(missing_ok=True)
        disk.remove_if_empty(event.made_folders)
        event.delete_instance()
    else:
        # If it is neither text, someone has edited it since. The event then keeps the prior state safe.
        _confirm(event)


def _confirm(event: ApplyEvent) -> None:
    if event.file_after is None:
        for earlier in ApplyEvent.select(ApplyEvent.made_folders).where(ApplyEvent.path == event.path):
            disk.remove_if_empty(earlier.made_folders)
    with ledger.atomic("IMMEDIATE"):
        event.state = "applied"
        event.save(only=[ApplyEvent.state])
        if event.undoes_id:
            mark_undone(ApplyEvent.get_by_id(event.undoes_id))
        runs.emit("apply.done", path=event.path, unit=event.unit, apply_event=event.id)
        follow(event)

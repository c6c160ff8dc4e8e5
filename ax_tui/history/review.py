"""Going over a run's proposals and retros again. Each decision is saved as it is made.

Wrap a whole review in `reviewing`, so that its decisions share one run that points to the original.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ax_tui.history import alternatives, changes, markers, runs
from ax_tui.history.changes import Change
from ax_tui.history.units import Refused
from ax_tui.improve import decisions, forms, lifecycle, targets
from ax_tui.retros.fields import as_text, checked
from models import clock, formats
from models.errors import UsageError
from models.history import Alternative, Decision, items_of
from models.improve import Proposal
from models.retros import FIELDS, Retro
from models.settings import Settings
from models.store import ledger


@dataclass(frozen=True)
class Item:
    kind: str
    id: str
    subject: Proposal | Retro
    alternatives: list[Alternative]
    current_id: int | None
    in_place: str | None = None  # the text now in a proposal's target


def items(settings: Settings, run: int, *, unevaluated_only: bool = False) -> Iterator[Item]:
    for kind, id in items_of(run):
        about = Decision.select(Decision.choice).where((Decision.kind == kind) & (Decision.item == id))
        if unevaluated_only and about.order_by(Decision.id.desc()).scalar() in ("accepted", "rejected"):
            continue
        if kind == "retro" and (retro := Retro.get_or_none(Retro.session_id == int(id))):
            yield Item(kind, id, retro, alternatives.of(kind, id), retro.alternative_id)
        elif kind == "proposal" and (proposal := Proposal.get_or_none(Proposal.id == id)):
            target, text = targets.target(settings, proposal), None
            with suppress(Refused):
                text = changes.read(target.path, target.unit)
            in_place = text and markers.strip(text)
            yield Item(kind, id, proposal, alternatives.of(kind, id), proposal.wording_id, in_place)


@contextmanager
def reviewing(settings: Settings, run: int, *, apply: bool = False) -> Iterator[runs.Recorder]:
    with runs.record(settings, "history review", flags={"apply": apply}, parent=run, lazy=True) as review:
        yield review
        if review.started:
            decided = Decision.select().where(Decision.run_id == review.id).count()
            review.summary = f"Run {run}: {formats.count(decided, 'decision')}"
            review.results = {"decisions": decided}


def reword(item: Item, text: str) -> Alternative:
    """Add the user's own wording of a proposal."""
    if not text.strip():
        raise UsageError("The wording is empty.")
    return alternatives.store(item.kind, item.id, text.replace("\r\n", "\n").strip(), "user")


def rewrite(item: Item, fields: Mapping[str, str | None]) -> Alternative:
    """Add the user's own version of a retro."""
    data = checked(fields)
    return alternatives.store(item.kind, item.id, as_text(data), "user", data={**data, "source": "manual"})


def pick(run: runs.Recorder, item: Item, chosen: Alternative) -> None:
    """Make it the current wording or retro, reopening a rejected proposal. No file changes."""
    run_id = run.id
    with ledger.atomic("IMMEDIATE"):
        if isinstance(item.subject, Retro):
            fields = {name: chosen.data.get(name) for name in (*FIELDS, "source")}
            update = Retro.update(**fields, alternative_id=chosen.id, run_id=run_id, updated_at=clock.now())
            update.where(Retro.id == item.subject.id).execute()
        else:
            if item.subject.status == "rejected":
                lifecycle.reopen(item.subject)
            Proposal.update(wording_id=chosen.id).where(Proposal.id == item.id).execute()
        alternatives.decide(item.kind, item.id, "accepted", chosen.id)


def apply(run: runs.Recorder, item: Item, chosen: Alternative) -> tuple[Path, Change | None]:
    """Write a proposal's wording to its target, or for a hook or automation to a brief."""
    proposal = Proposal.get_by_id(item.id)
    run.start()
    if proposal.form not in forms.WRITTEN:
        return decisions.write_brief(run.settings, proposal, chosen.text, force=True), None
    change = decisions.preview(run.settings, proposal.id, chosen.text)
    return decisions.put_in_place(run, proposal, chosen.text, change), change


def reject(run: runs.Recorder, item: Item) -> None:
    if item.kind == "proposal":
        decisions.reject(run.settings, item.id)
    else:
        alternatives.decide(item.kind, item.id, "rejected")


def skip(item: Item) -> None:
    alternatives.decide(item.kind, item.id, "skipped")

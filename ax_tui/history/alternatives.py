"""Candidate texts for an item (a proposal or a retro), and what a person made of them."""

from typing import Any, Literal

from ax_tui.history import runs
from models.history import Alternative, Decision
from models.store import ledger

Origin = Literal["template", "agent", "user"]


def of(kind: str, item: str) -> list[Alternative]:
    return list(Alternative.select().where(_about(kind, item)).order_by(Alternative.rank))


def store(kind: str, item: str, text: str, origin: Origin, **fields: Any) -> Alternative:
    """The item's alternative with this text, added if new. `fields`: confidence, model, tokens, data."""
    known: Alternative | None = Alternative.get_or_none(_about(kind, item) & (Alternative.text == text))
    if known:
        return known
    run_id = runs.current_id()
    with ledger.atomic("IMMEDIATE"):
        rank = Alternative.select().where(_about(kind, item)).count() + 1
        made: Alternative = Alternative.create(
            kind=kind, item=item, run_id=run_id, rank=rank, origin=origin, text=text, **fields
        )
    return made


def decide(
    kind: str,
    item: str,
    choice: Literal["accepted", "rejected", "skipped", "reopened"],
    chosen: int | None = None,
    reason: str | None = None,
) -> None:
    """Record a decision. Accepting chooses one alternative; it and rejecting pass over the others."""
    run_id = runs.current_id()
    with ledger.atomic("IMMEDIATE"):
        Decision.create(
            run_id=run_id, kind=kind, item=item, choice=choice, alternative_id=chosen, reason=reason
        )
        if choice != "skipped":
            others = "unevaluated" if choice == "reopened" else "passed_over"
            Alternative.update(decision=others).where(_about(kind, item)).execute()
            Alternative.update(decision="chosen").where(Alternative.id == chosen).execute()


def _about(kind: str, item: str) -> Any:
    return (Alternative.kind == kind) & (Alternative.item == item)

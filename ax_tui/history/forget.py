"""Takes what the ledger holds of forgotten sessions out of it."""

from models.compare import Judgement
from models.evidence import Session
from models.history import Alternative
from models.improve import Proposal
from models.retros import Retro
from models.store import among, ledger


def forget_in_ledger(ids: list[int]) -> None:
    """Their retros go, and proposals stop citing them. Call it while the sessions are still stored."""
    named = set(Session.select(Session.native_id).where(among(Session.id, ids)).scalars())
    with ledger.atomic("IMMEDIATE"):
        for proposal in list(Proposal.select(Proposal.id, Proposal.evidence)):
            kept = [cited for cited in proposal.evidence if cited["session"] not in named]
            if kept != proposal.evidence:
                Proposal.update(evidence=kept).where(Proposal.id == proposal.id).execute()
        for id in ids:
            Judgement.delete().where(Judgement.item.contains(f"{id}:")).execute()
        Retro.delete().where(among(Retro.session_id, ids)).execute()
        Alternative.delete().where(
            (Alternative.kind == "retro") & among(Alternative.item, map(str, ids))
        ).execute()
    ledger.pragma("main.wal_checkpoint(TRUNCATE)")

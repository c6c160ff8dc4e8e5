"""Retro fields as texts to score, whether the columns are runs or sessions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ax_tui.compare import anchors
from ax_tui.compare.material import RETRO_BAND, Context, Passage, Reference
from models.evidence import Session
from models.history import Alternative
from models.lookup import with_subagents
from models.retros import FIELDS


def passages(
    sessions: Sequence[Session], retros: Sequence[Mapping[str, Any]], home: Path, prefix: str = ""
) -> list[Passage]:
    """The fields that every retro fills. `sessions` holds the one that each retro is of."""
    distinct = {session.id: session for session in sessions}
    named = {id: anchors.of_sessions(with_subagents(session), home) for id, session in distinct.items()}
    written = {id: _written_by_a_person(id) for id in distinct}

    def context(session: Session, name: str) -> Context:
        text = written[session.id].get(name)
        asked = session.first_prompt or session.title or ""
        reference = Reference("live", text) if text else None
        return Context(f"{session.id}:{name}", asked, named[session.id], reference)

    return [
        Passage(
            prefix + name,
            f"the `{name}` field of a retrospective on a coding session",
            RETRO_BAND,
            [retro[name] for retro in retros],
            [context(session, name) for session in sessions],
        )
        for name in FIELDS
        if all(retro.get(name) for retro in retros)
    ]


def _written_by_a_person(session_id: int) -> dict[str, Any]:
    """The one that they picked, else their latest."""
    theirs = (Alternative.kind == "retro") & (Alternative.item == str(session_id))
    query = Alternative.select().where(theirs & (Alternative.origin == "user"))
    found = query.order_by((Alternative.decision == "chosen").desc(), Alternative.id.desc()).first()
    return dict(found.data) if found else {}

"""Saving a retro. Every version is kept as an alternative, and one of them is the session's current retro."""

from typing import Any, NamedTuple

from ax_tui.history import alternatives, runs
from ax_tui.retros.fields import Fields, as_text, checked
from models import clock, formats
from models.errors import NotFound
from models.evidence import Session
from models.history import Alternative
from models.lookup import find_session
from models.retros import Retro, Source
from models.settings import Settings
from models.store import ledger
from models.views.scope import Scope

ORIGINS: dict[Source, alternatives.Origin] = {"heuristic": "template", "manual": "user"}


class Saved(NamedTuple):
    run: int
    retro: Retro  # the current one
    current: bool  # False: a written retro stays, and this draft is only an alternative


def session_for(settings: Settings, id: str | None) -> Session:
    """The one named, else the one in AX_SESSION_ID, else the main session that was active last."""
    if id is not None or (id := settings.env.get("AX_SESSION_ID")):
        return find_session(id)
    query = Session.select().where((Session.root_id == Session.id) & Session.parent.is_null())
    latest: Session | None = query.where(Scope().active()).order_by(Session.ended_at.desc()).first()
    if latest is None:
        raise NotFound("ax has read no session yet. `ax doctor` shows where it looked.")
    return latest


def save(settings: Settings, session: Session, fields: Fields, source: Source, **made_by: Any) -> Saved:
    """`made_by` holds the model and its tokens, if one wrote it."""
    fields, item = checked(fields), str(session.id)
    flags = {"session": session.native_id, "source": source}
    with (
        runs.record(settings, "retro emit", scope={"project": session.project}, flags=flags) as run,
        ledger.atomic("IMMEDIATE"),
    ):
        origin, data = ORIGINS.get(source, "agent"), {**fields, "source": source}
        version = alternatives.store("retro", item, as_text(fields), origin, data=data, **made_by)
        retro: Retro = Retro.get_or_none(Retro.session_id == session.id) or Retro(session_id=session.id)
        current = source != "heuristic" or retro.source in (None, "heuristic")
        if current and (retro.alternative_id, retro.source) != (version.id, source):
            if retro.alternative_id != version.id:
                picked = (Alternative.id == retro.alternative_id) & (Alternative.decision == "chosen")
                Alternative.update(decision="passed_over").where(picked).execute()
            for name, value in data.items():
                setattr(retro, name, value)
            retro.alternative_id, retro.run_id, retro.updated_at = version.id, run.id, clock.now()
            retro.save()
        what = "Saved the retro" if current else "Kept a draft beside the retro"
        run.summary = f"{what} of {formats.short_id(session.native_id)}"
        run.results = {"retros": 1}
        return Saved(run.id, retro, current)

"""One session's records in order, for the transcript screen."""

from typing import NamedTuple

from models.errors import NotFound
from models.evidence import Call, Event, Session, Turn
from models.lookup import find_session
from models.store import evidence
from models.views.browse import is_running

# What else happened is told by a call, or is of no use to a reader.
_TOLD = Event.kind.in_(["compaction", "plan", "interrupt", "api_error"]) | (
    (Event.kind == "hook") & Event.status.in_(["blocked", "error", "timeout"])
)


class Transcript(NamedTuple):
    session: Session
    running: bool
    parent: Session | None
    origin: Session | None  # the session that it was forked from
    subagents: list[Session]
    records: list[Turn | Call | Event]


def session_named(id: str | int) -> Session:
    """By `Session.id`, or by the id that users see."""
    if isinstance(id, str):
        return find_session(id)
    session: Session | None = Session.get_or_none(Session.id == id)
    if session is None:
        raise NotFound("That session is not in the store.")
    return session


def transcript(session: Session) -> Transcript:
    with evidence.atomic():  # one moment of a session that is still being written
        records: list[Turn | Call | Event] = [
            *Turn.select().where(Turn.session_id == session.id).order_by(Turn.seq, Turn.id),
            *Call.select().where(Call.session_id == session.id).order_by(Call.seq, Call.id),
            *Event.select().where((Event.session_id == session.id) & _TOLD).order_by(Event.seq, Event.id),
        ]
    records.sort(key=lambda record: record.seq)
    return Transcript(
        session,
        is_running(session),
        Session.get_or_none(Session.id == (session.parent_id or 0)),
        Session.get_or_none(Session.id == (session.forked_from_id or 0)),
        list(
            Session.select().where(Session.parent_id == session.id).order_by(Session.started_at, Session.id)
        ),
        records,
    )


def version_of(session: Session) -> tuple[int, int, float | None, bool]:
    """Changes whenever its transcript would."""
    return session.revision, session.subagents, session.total_usd, is_running(session)


def call_named(uid: str) -> Call | None:
    call: Call | None = Call.get_or_none(Call.uid == uid)
    return call

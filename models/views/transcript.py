"""One session's records in order, for the transcript screen."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from peewee import JSONField, Tuple, fn

from models.errors import NotFound
from models.evidence import Call, Event, Session, Turn
from models.lookup import find_session
from models.store import among, evidence
from models.views.browse import is_running
from models.views.scope import EVERYTHING

# What else happened is told by a call, or is of no use to a reader.
_TOLD = Event.kind.in_(["compaction", "plan", "interrupt", "api_error"]) | (
    (Event.kind == "hook") & Event.status.in_(["blocked", "error", "timeout"])
)
# Each kind of record, with what can change once it is stored.
_PARTS: tuple[tuple[Any, Any, list[Any]], ...] = (
    (Turn, EVERYTHING, [Turn.kind, fn.length(Turn.text)]),
    (
        Call,
        EVERYTHING,
        [
            Call.status,
            Call.refused_by,
            Call.exit_code,
            Call.duration_ms,
            Call.reply_bytes,
            Call.child_id,
            Call.parent_uid,
            Call.input_hash,
            Call.feedback,
        ],
    ),
    (Event, _TOLD, [Event.status, Event.text, Event.data]),
)

Stamp = tuple[Any, ...]  # stands for one record in one state; it starts with its seq and id
Read = dict[Stamp, Turn | Call | Event]


class Transcript(NamedTuple):
    session: Session
    running: bool
    parent: Session | None
    origin: Session | None  # the session that it was forked from
    subagents: list[Session]
    records: Read  # in order


def session_named(id: str | int) -> Session:
    """By `Session.id`, or by the id that users see."""
    if isinstance(id, str):
        return find_session(id)
    session: Session | None = Session.get_or_none(Session.id == id)
    if session is None:
        raise NotFound("That session is not in the store.")
    return session


def transcript(session: Session, before: Read) -> Transcript:
    """Of the records read `before`, only those that have changed are read again."""
    found: Read = {}
    with evidence.atomic():  # one moment of a session that is still being written
        for model, wanted, changing in _PARTS:
            thin = model.select(model.seq, model.id, model.uid, model.at, *changing)
            query = thin.where((model.session_id == session.id) & wanted).order_by(model.seq, model.id)
            stamps = list(evidence.execute(query))
            fresh = _by_id(model, [stamp[1] for stamp in stamps if stamp not in before])
            found |= {stamp: fresh[stamp[1]] if stamp[1] in fresh else before[stamp] for stamp in stamps}
    records = {stamp: found[stamp] for stamp in sorted(found, key=itemgetter(0))}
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


def _by_id(model: Any, ids: list[int]) -> dict[int, Any]:
    """To be read, never saved. Peewee's own way to make them takes five times as long."""
    fields = model._meta.sorted_fields
    names, coded = (
        [field.name for field in fields],
        [field for field in fields if isinstance(field, JSONField)],
    )
    records = {}
    for row in evidence.execute(model.select(*fields).where(among(model.id, ids))):
        record = model.__new__(model)
        record.__data__ = values = dict(zip(names, row, strict=True))
        for field in coded:
            values[field.name] = field.python_value(values[field.name])
        records[values["id"]] = record
    return records


def version_of(session: Session) -> tuple[int, int, float | None, bool]:
    """Changes whenever its transcript would."""
    return session.revision, session.subagents, session.total_usd, is_running(session)


def calls_named(uids: Iterable[str]) -> dict[str, Call]:
    return {call.uid: call for call in Call.select().where(among(Call.uid, uids))}


def calls_after(call: Call, most: int) -> list[Call]:
    later = (Call.session_id == call.session_id) & (Tuple(Call.seq, Call.id) > Tuple(call.seq, call.id))
    return list(Call.select().where(later).order_by(Call.seq, Call.id).limit(most))

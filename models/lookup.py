"""Finding one row by its full id or a unique prefix."""

from typing import Any, TypeVar

from peewee import Field, Model

from models.errors import AxError, NotFound
from models.evidence import Session
from models.store import among

M = TypeVar("M", bound=Model)
LISTED = 8


def by_prefix(model: type[M], field: Field, prefix: str, noun: str) -> M:
    typed = prefix.strip()
    for spelling in dict.fromkeys((typed, typed.lower()) if typed else ()):
        query: Any = model.select().where((field >= spelling) & (field < spelling + "\U0010ffff"))
        found: list[M] = list(query.order_by(field).limit(LISTED + 1))
        ids = [getattr(row, field.name) for row in found]
        if len(found) == 1 or spelling in ids:
            return found[0]
        if found:
            more = ", …" if len(ids) > LISTED else ""
            raise AxError(f"{prefix!r} matches more than one {noun}: {', '.join(ids[:LISTED])}{more}")
    raise NotFound(f"No {noun} has an id that starts with {prefix!r}.")


def find_session(prefix: str) -> Session:
    return by_prefix(Session, Session.native_id, prefix, "session")


def with_subagents(session: Session) -> list[int]:
    """Its id, then those of its subagents at any depth."""
    ids = [session.id]
    while more := set(Session.select(Session.id).where(among(Session.parent_id, ids)).scalars()) - set(ids):
        ids += more
    return ids

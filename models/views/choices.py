"""What there is to choose from, most recent or most used first."""

from peewee import fn

from models.evidence import Event, Session


def projects() -> list[str]:
    query = Session.select(Session.project).where(Session.project.is_null(False)).group_by(Session.project)
    return list(query.order_by(fn.max(Session.ended_at).desc()).scalars())


def harnesses() -> list[str]:
    return list(Session.select(Session.harness).distinct().order_by(Session.harness).scalars())


def skills() -> list[str]:
    query = Event.select(Event.name).where((Event.kind == "skill") & Event.name.is_null(False))
    return list(query.group_by(Event.name).order_by(fn.count().desc(), Event.name).scalars())

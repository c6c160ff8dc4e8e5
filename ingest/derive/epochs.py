"""Named periods of a person's way of working:

    [epochs]
    before = {}
    with-rules = { since = 2026-03-01 }
    planning = { skill = "planner:*" }

One with neither key holds the time before the others, once one of them has begun.
"""

import datetime
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from peewee import fn

from models import clock
from models.errors import AxError, UsageError
from models.evidence import Event, Session
from models.messages import Epoch, EpochSign, SessionHealth
from models.settings import Settings
from models.store import among, evidence, insert_rows

BEGINNING = -(1 << 62)


@dataclass(frozen=True)
class Opening:
    since: str | datetime.date | datetime.datetime | None = None
    skill: str | None = None


DEFAULT = {"gsd": Opening(), "superpowers": Opening(skill="superpowers:*")}


def openings(settings: Settings) -> dict[str, Opening]:
    configured = settings.section("epochs", dict[str, Opening])
    for name, opening in configured.items():
        if opening.since and opening.skill:
            raise AxError(f"{settings.config_file}: epochs.{name}: give `since` or `skill`, not both.")
    if sum(not (opening.since or opening.skill) for opening in configured.values()) > 1:
        raise AxError(f"{settings.config_file}: epochs: only one epoch may have neither `since` nor `skill`.")
    return configured or DEFAULT


def signs(settings: Settings, sessions: list[int]) -> list[tuple[int, str, int]]:
    """The rows of EpochSign."""
    patterns = {name: opening.skill.lower() for name, opening in openings(settings).items() if opening.skill}
    uses = Event.select(Event.session_id, Event.name, Event.at).where(
        among(Event.session_id, sessions) & (Event.kind.concat("") == "skill") & Event.at.is_null(False)
    )
    first: dict[tuple[int, str], int] = {}
    for session, skill, at in evidence.execute(uses):
        for epoch, pattern in patterns.items():
            if fnmatchcase((skill or "").lower(), pattern):
                first[session, epoch] = min(at, first.get((session, epoch), at))
    return [(*key, at) for key, at in first.items()]


def assign(settings: Settings, sessions: list[int]) -> None:
    """Give these sessions their epoch; all of them, if an epoch's start has moved."""
    starts = _starts(settings)
    with evidence.atomic("IMMEDIATE"):
        holding = (
            Epoch.select(Epoch.name)
            .join(
                Session, on=(Session.id == SessionHealth.session_id) & (Epoch.starts_at <= Session.started_at)
            )
            .order_by(Epoch.starts_at.desc(), Epoch.name)
            .limit(1)
        )
        update = SessionHealth.update(epoch=holding)
        if starts == dict(Epoch.select().tuples()):
            update = update.where(among(SessionHealth.session_id, sessions))
        else:
            Epoch.delete().execute()
            insert_rows(Epoch, ["name", "starts_at"], starts.items())
        update.execute()


def _starts(settings: Settings) -> dict[str, int]:
    starts: dict[str, Any] = {}
    for name, opening in openings(settings).items():
        if opening.skill:
            starts[name] = EpochSign.select(fn.min(EpochSign.at)).where(EpochSign.epoch == name).scalar()
        else:
            try:
                starts[name] = clock.parse_time(str(opening.since)) if opening.since else BEGINNING
            except UsageError as error:
                raise AxError(f"{settings.config_file}: epochs.{name}.since: {error}") from None
    begun = {name: at for name, at in starts.items() if at is not None}
    return begun if any(at != BEGINNING for at in begun.values()) else {}

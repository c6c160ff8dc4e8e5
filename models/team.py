"""This machine's side of the team store: where it is, and what has yet to be sent there."""

from typing import Any

from peewee import JOIN, AutoField, BigIntegerField, BooleanField, CompositeKey, IntegerField, TextField, fn

from models.evidence import Forgotten, Session
from models.store import LedgerModel, ledger

FORGOTTEN = "forgotten"


class TeamLink(LedgerModel):
    """There is at most one."""

    id = TextField(primary_key=True)  # random, since a host's name changes and need not be unique
    url = TextField()  # never with a password
    store = TextField()  # the id of the store that was found there
    enabled = BooleanField()
    since = BigIntegerField()  # sessions that ended earlier stay here
    synced_at = BigIntegerField(null=True)
    failed_at = BigIntegerField(null=True)
    error = TextField(null=True)
    failures = IntegerField(default=0)  # in a row
    next_at = BigIntegerField(default=0)  # no refresh tries before this


class TeamQueue(LedgerModel):
    """A ledger row that was added, changed or deleted. Triggers write these."""

    id = AutoField()
    kind = TextField()  # its table
    key = TextField()  # its uid; of a proposal, its id


class TeamSent(LedgerModel):
    """What the store was last told of evidence, which triggers in the ledger cannot watch."""

    kind = TextField()  # session, outcomes
    key = TextField()  # Session.id, Experiment.uid
    state = TextField()

    class Meta:
        primary_key = CompositeKey("kind", "key")


def active_link() -> TeamLink | None:
    link: TeamLink | None = TeamLink.get_or_none(TeamLink.enabled)
    return link


def session_state() -> Any:
    """Changes whenever a session's figures may have. Revisions alone start over in a rebuilt store."""
    parts = (Session.revision, Session.root_id, Session.ended_at, Session.requests, Session.usd)
    return fn.printf("%d %d %d %d %.8f %s", *parts, Session.project)


def unsent_sessions(link: TeamLink) -> list[int]:
    """Those that are new, changed or forgotten. One that is merely no longer stored here stays there."""

    def beside_sent(table: Any) -> Any:
        same = (TeamSent.kind == "session") & (TeamSent.key == table.id.cast("TEXT"))
        return table.select(table.id).join(TeamSent, JOIN.LEFT_OUTER, on=same)

    new = TeamSent.state.is_null() & (fn.ifnull(Session.ended_at, 0) >= link.since)
    changed = beside_sent(Session).where(new | (TeamSent.state != session_state()))
    forgotten = beside_sent(Forgotten).where(fn.ifnull(TeamSent.state, "") != FORGOTTEN)
    return [id for query in (forgotten, changed) for (id,) in ledger.execute(query)]


def waiting(link: TeamLink) -> int:
    queued: int = TeamQueue.select(TeamQueue.kind, TeamQueue.key).distinct().count()
    return queued + len(unsent_sessions(link))

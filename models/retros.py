"""What each session taught."""

from peewee import AutoField, BigIntegerField, IntegerField, TextField

from models import clock
from models.store import LedgerModel

FIELDS = ("tried", "worked", "failed", "next")


class Retro(LedgerModel):
    """A session's current retro.

    Every version, this one included, is an Alternative of kind "retro" whose `item` is the session_id
    as text and whose `data` holds FIELDS and `source`. `ax history review` copies a picked one here.
    """

    id = AutoField()
    session_id = BigIntegerField()  # Session.id; unique
    tried = TextField()
    worked = TextField(null=True)
    failed = TextField(null=True)
    next = TextField(null=True)
    source = TextField()  # heuristic, manual, claude_stop_hook, codex_rollout
    alternative_id = IntegerField(null=True)
    run_id = IntegerField(null=True)
    created_at = BigIntegerField(default=clock.now)
    updated_at = BigIntegerField(default=clock.now)

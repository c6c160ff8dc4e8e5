"""What each session taught."""

from typing import Any, Literal

from peewee import AutoField, BigIntegerField, IntegerField, TextField

from models import clock
from models.store import LedgerModel

FIELDS = ("tried", "worked", "failed", "next")

# `agent` is a model that ax asked; the two before it are the session's own agent.
Source = Literal["heuristic", "manual", "claude_stop_hook", "codex_rollout", "agent"]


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
    source = TextField()  # a Source
    alternative_id = IntegerField(null=True)
    run_id = IntegerField(null=True)
    created_at = BigIntegerField(default=clock.now)
    updated_at = BigIntegerField(default=clock.now)


def is_ordinary(failed: Any) -> bool:
    """Whether a failed CallFact teaches nothing: a red test, a declined call, or an edit that missed."""
    missed = failed.action in ("edit", "write", "read") and failed.status == "error"
    return bool(missed or failed.outcome == "expected_feedback" or failed.refused_by == "user")

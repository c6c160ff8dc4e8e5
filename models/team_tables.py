"""The tables of the team store. They are bound to no database: a `Server` runs their queries."""

from typing import Any

from peewee import BigIntegerField, BooleanField, DoubleField, IntegerField, Model, TextField, fn

# Raised only by a change that an older ax would misread. New keys in `Record.data` are not one.
FORMAT = 1


class Table(Model):
    class Meta:
        primary_key = False
        legacy_table_names = False


class Record(Table):
    """A row of someone's ledger; `ax_tui.team.records` says what `data` holds for each kind."""

    kind = TextField()
    uid = TextField()
    machine = TextField()
    user = TextField()
    host = TextField()
    at = BigIntegerField()
    data = TextField()  # jsonb, which the driver decodes

    class Meta:
        table_name = "ax_record"

    @classmethod
    def text(cls, key: str) -> Any:
        return fn.jsonb_extract_path_text(cls.data, key)


class SessionCopy(Table):
    """A session as one machine holds it."""

    session_id = BigIntegerField()
    machine = TextField()
    user = TextField()
    host = TextField()
    root_id = BigIntegerField()
    parent_id = BigIntegerField(null=True)
    harness = TextField()
    source = TextField()
    project = TextField(null=True)
    ended_at = BigIntegerField()  # 0 when unknown
    requests = IntegerField()
    written = BigIntegerField()  # the server numbers every write

    class Meta:
        table_name = "ax_session_copy"


class CountedSession(SessionCopy):
    """A view, with the one copy of each session that counts."""

    class Meta:
        table_name = "ax_session"


class SpendRow(Table):
    """A copy's like requests in one quarter of an hour, so that days can be cut in any time zone."""

    session_id = BigIntegerField()
    machine = TextField()
    at = BigIntegerField(null=True)
    model = TextField(null=True)
    purpose = TextField(null=True)
    reason = TextField(null=True)  # why it has no price
    requests = IntegerField()
    input = BigIntegerField(null=True)
    output = BigIntegerField(null=True)
    cache_read = BigIntegerField(null=True)
    cache_write = BigIntegerField(null=True)
    estimated_tokens = BigIntegerField(null=True)
    usd = DoubleField(null=True)
    saved_usd = DoubleField(null=True)

    class Meta:
        table_name = "ax_spend"


class Outcome(Table):
    """What one session showed of an experiment's problem. It is written once."""

    arrival = BigIntegerField()
    experiment = TextField()  # its uid
    session_id = BigIntegerField()
    machine = TextField()
    opportunity = BooleanField()
    hit = BooleanField()
    other = BooleanField()
    used = BooleanField(null=True)

    class Meta:
        table_name = "ax_outcome"

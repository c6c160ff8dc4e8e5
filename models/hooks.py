"""The fires of ax's own hooks. What transcripts say of anyone's hooks is in Event, under the kind `hook`."""

from peewee import AutoField, BigIntegerField, DoubleField, TextField

from models.store import EvidenceModel


class HookFire(EvidenceModel):
    id = AutoField()
    uid = TextField()
    session_id = BigIntegerField(null=True)  # for a subagent's call, its parent's; it may not be stored
    at = BigIntegerField()
    harness = TextField()
    name = TextField()
    event = TextField(null=True)
    verdict = TextField()  # allow, block, warn, inject; error and timeout let the call through
    duration_ms = DoubleField()  # without Python's start
    call = TextField(null=True)  # the harness's id for it
    tool = TextField(null=True)
    subject = TextField(null=True)  # the command or the paths; not kept for a pass
    message = TextField(null=True)

"""The files that steer agents, their versions, and the tools that each repository uses."""

from peewee import BigIntegerField, CompositeKey, IntegerField, TextField

from models.store import EvidenceModel


class GuidanceSource(EvidenceModel):
    """A file or a folder."""

    path = TextField(primary_key=True)
    scope = TextField()  # repository, global
    provider = TextField()  # claude, codex, shared
    strength = TextField()  # tracked, untracked, generated, plugin-cache
    repository_id = BigIntegerField(null=True)
    hash = TextField()  # of its present content
    stamp = TextField()  # of its files' sizes and times
    removed_at = BigIntegerField(null=True)


class GuidanceRevision(EvidenceModel):
    path = TextField()
    hash = TextField()
    commit_sha = TextField(null=True)  # the commit that holds this content
    at = BigIntegerField()  # when its newest file was written
    files = IntegerField()
    size = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("path", "hash")


class Stack(EvidenceModel):
    """A language or a tool of a repository."""

    repository_id = BigIntegerField()
    name = TextField()
    basis = TextField()  # declared (by a manifest), observed (in calls)
    manifest = TextField(null=True)
    calls = IntegerField(null=True)

    class Meta:
        primary_key = CompositeKey("repository_id", "name", "basis")

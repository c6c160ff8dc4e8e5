"""Repositories, their commits, and the sessions that made them. Paths inside a repository use `/`."""

from peewee import AutoField, BigIntegerField, BooleanField, CompositeKey, IntegerField, JSONField, TextField

from models.store import EvidenceModel


class Repository(EvidenceModel):
    """One project under git, however many clones and worktrees hold it."""

    id = BigIntegerField(primary_key=True)  # a hash of `identity`
    identity = TextField()  # the remote, else the root commit, else the path
    name = TextField()  # the `project` of its sessions
    remote = TextField(null=True)  # host/owner/name
    root = TextField()  # its main checkout
    first_commit = TextField(null=True)
    default_branch = TextField(null=True)
    read_since = BigIntegerField(null=True)  # how far back its commits have been read


class Checkout(EvidenceModel):
    """A clone or a linked worktree. It stays after its folder has gone."""

    id = BigIntegerField(primary_key=True)  # a hash of `path`
    repository_id = BigIntegerField()
    path = TextField()
    git_dir = TextField()  # the .git folder that a clone shares with its worktrees
    worktree = TextField(null=True)  # its name; None for a main checkout
    branch = TextField(null=True)
    head = TextField(null=True)
    dirty = BooleanField(null=True)  # as of `seen_at`
    missing = BooleanField()
    problem = TextField(null=True)  # a sentence on why its history is partial or unread
    seen_at = BigIntegerField(null=True)  # when git was last asked about it
    stamp = TextField(null=True)  # of git's own files at that time


class Commit(EvidenceModel):
    """Never a merge. `commit_index` holds `search.indexed(message)` under `id`."""

    id = AutoField()
    repository_id = BigIntegerField()
    sha = TextField()
    parent = TextField(null=True)
    at = BigIntegerField()  # author time
    committed_at = BigIntegerField()
    author = TextField()
    subject = TextField()
    message = TextField()  # whole, with its subject
    checkout_id = BigIntegerField(null=True)  # where it was made, if a reflog says
    local = BooleanField()  # False: its author has never worked in this clone, so it was pulled
    reachable = BooleanField()  # False: on no branch any more, and kept because a session made it

    class Meta:
        table_name = "git_commit"


class Touched(EvidenceModel):
    commit_id = IntegerField()
    path = TextField()
    added = IntegerField(null=True)  # None for a binary file
    deleted = IntegerField(null=True)

    class Meta:
        primary_key = CompositeKey("commit_id", "path")


class CommitSighting(EvidenceModel):
    """A sha that a call printed on committing, whether or not its repository is on this disk."""

    session_id = BigIntegerField()
    sha = TextField()  # usually shortened
    branch = TextField(null=True)
    at = BigIntegerField(null=True)
    looked_up = BooleanField()

    class Meta:
        primary_key = CompositeKey("session_id", "sha")


class Produced(EvidenceModel):
    """The session, which may be a subagent, made the commit."""

    session_id = BigIntegerField()
    commit_id = IntegerField()
    basis = TextField()  # observed: it printed the sha. window: inferred from the time
    checkout_id = BigIntegerField(null=True)

    class Meta:
        primary_key = CompositeKey("session_id", "commit_id")


class CommitClass(EvidenceModel):
    commit_id = IntegerField(primary_key=True)
    kind = TextField()  # feature, fix, refactor, test, docs, chore, unknown
    confidence = TextField()  # high, medium, low


class LaterFixedBy(EvidenceModel):
    feature_id = IntegerField()  # both are commits
    fix_id = IntegerField()
    files = JSONField()  # those that they share
    confidence = TextField()

    class Meta:
        primary_key = CompositeKey("feature_id", "fix_id")


class SkillCandidate(EvidenceModel):
    """An area of a repository whose features needed fixing soon after."""

    repository_id = BigIntegerField()
    area = TextField()  # the first two parts of its files' paths
    name = TextField()
    trigger = TextField()
    gap = TextField()
    behaviour = TextField()
    impact = TextField()
    confidence = TextField()
    fixes = IntegerField()  # distinct fix commits
    evidence = JSONField()  # the newest of their shas
    files = JSONField()
    commands = JSONField()  # verification commands of the sessions that worked there
    last_at = BigIntegerField()

    class Meta:
        primary_key = CompositeKey("repository_id", "area")

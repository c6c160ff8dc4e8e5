"""The repository that a command was run in."""

from typing import Any, NamedTuple

from ingest.git import layout
from models.errors import AxError, NotFound
from models.evidence import Session
from models.git import Checkout, Commit, Repository
from models.settings import Settings
from models.store import among


class Here(NamedTuple):
    id: int | None  # of the stored repository; None until an ingest has come across it
    project: str
    root: str  # its main checkout
    folders: tuple[str, ...]  # all its checkouts, deleted worktrees included
    checkout: str  # the one that holds the current folder
    remote: str | None

    def sessions(self) -> Any:
        """The condition on Session."""
        if self.id is not None:
            return Session.repository_id == self.id
        # It may still have sessions that were recorded under its remote on another machine.
        remotes = Session.select(Session.remote).where(Session.remote.is_null(False)).distinct().scalars()
        return among(
            Session.remote, [r for r in remotes if self.remote and layout.normal_remote(r) == self.remote]
        )


class Resolved(NamedTuple):
    sha: str
    at: int  # author time
    subject: str
    parent_at: int | None  # the first parent's author time; None for a root commit
    id: int | None  # of the stored commit; None for a merge, or one older than what was read


def current_repository(settings: Settings) -> Here | None:
    """None outside a repository. The stores must be open; git is not started."""
    place = layout.nearest(str(settings.cwd))
    if place is None:
        return None
    folders = [sibling.path for sibling in layout.siblings(place)]
    remote = layout.origin(place.git_dir)
    known = Checkout.select(Checkout.repository_id).where(Checkout.git_dir == place.git_dir)
    stored = Repository.get_or_none(Repository.id.in_(known))
    if stored is None and remote:
        stored = Repository.get_or_none(Repository.remote == remote)
    if stored is None:
        return Here(
            None, layout.plain_name(remote, folders[0]), folders[0], tuple(folders), place.path, remote
        )
    folders += Checkout.select(Checkout.path).where(Checkout.repository_id == stored.id).scalars()
    return Here(stored.id, stored.name, stored.root, tuple(dict.fromkeys(folders)), place.path, remote)


def require_repository(settings: Settings) -> Here:
    here = current_repository(settings)
    if here is None:
        raise AxError(f"{settings.cwd} is not inside a git repository. Run this from one.")
    return here


def resolve_commit(settings: Settings, rev: str) -> Resolved:
    """A commit of the current repository, by anything that git accepts: HEAD~2, a tag, a short sha."""
    from ingest.git.program import find_commits, git
    from ingest.redact import mask

    here, typed = require_repository(settings), rev.strip()
    # The first spelling peels a tag; the second serves `:/text`, which takes no suffix.
    spellings = [f"{typed}^{{commit}}", typed] if typed and typed.isprintable() else []
    found = find_commits(here.checkout, spellings)
    if not found:
        if len(typed) >= 4 and set(typed.lower()) <= set("0123456789abcdef"):
            objects = git(here.checkout, "rev-parse", f"--disambiguate={typed.lower()}").split()
            if matches := find_commits(here.checkout, objects):
                raise AxError(f"{rev!r} matches more than one commit: {', '.join(m[:12] for m in matches)}")
        raise NotFound(f"{rev!r} names no commit in {here.project}.")
    log = git(here.checkout, "log", "-2", "--first-parent", "-z", "--format=%at %s", found[0], "--")
    own, *parents = (entry.partition(" ") for entry in log.split("\0") if entry)
    stored = Commit.select(Commit.id).where((Commit.sha == found[0]) & (Commit.repository_id == here.id))
    parent_at = int(parents[0][0]) * 1000 if parents else None
    return Resolved(found[0], int(own[0]) * 1000, mask(own[2]), parent_at, stored.scalar())

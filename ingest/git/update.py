"""Brings the git evidence up to date, asking git only about the repositories that need it."""

from collections import defaultdict
from typing import Any

from peewee import SQL, fn

from ingest.context import Context, touch
from ingest.git import attribution, checkouts, projects
from ingest.git.history import History, remove_commits
from ingest.git.layout import Place
from ingest.git.program import GitError, GitMissing, status
from ingest.git.survey import Survey
from models import clock
from models.evidence import FileUse, Session
from models.git import Checkout, Commit, CommitSighting, Produced, Repository
from models.store import among, evidence

LEAST_HISTORY = 30 * clock.DAY


def update(context: Context, survey: Survey) -> int:
    """Returns the number of commits stored, plus the sessions that changed project."""
    clones = _clones(survey, context.options.here)
    stamps = dict(Checkout.select(Checkout.path, Checkout.stamp).tuples())
    reset = context.options.reset
    moved = {place for place, stamp in survey.stamps.items() if reset or stamps.get(place.path) != stamp}
    pending = [places for places in clones.values() if moved.intersection(places)]
    stirred = set()
    for done, places in enumerate(pending):
        context.progress(done, 2 * len(pending))
        stirred.add(checkouts.register(context, places, moved))
    with evidence.atomic("IMMEDIATE"):
        checkouts.note_missing(context, survey)
        checkouts.name_repositories()
        written = projects.assign(survey)
        changed = context.changed_sessions()
        attribution.find_sightings(changed)
    _notice_edits(
        changed, {place.path for places in clones.values() for place in places if place not in moved}
    )
    for done, (repository, since) in enumerate(_to_read(context, stirred), len(pending)):
        context.progress(done, max(done + 1, 2 * len(pending)))
        written += _read(context, repository, since, clones, survey)
    with evidence.atomic("IMMEDIATE"):
        if changed and attribution.attribute(attribution.commits_near(changed)):
            touch()
        unclaimed = ~Commit.reachable & Commit.id.not_in(Produced.select(Produced.commit_id))
        remove_commits(list(Commit.select(Commit.id).where(unclaimed).scalars()))
    return written


def _clones(survey: Survey, here: tuple[str, ...]) -> dict[str, list[Place]]:
    clones = defaultdict(list)
    for place in survey.stamps:
        clones[place.git_dir].append(place)
    return {key: places for key, places in clones.items() if not here or any(p.path in here for p in places)}


def _notice_edits(sessions: list[int], folders: set[str]) -> None:
    """An edit moves none of git's files, so ask again about a clean checkout in which one was made."""
    edited = (
        FileUse.select(SQL("1"))
        .join(Session, on=Session.id == FileUse.session_id)
        .where(among(Session.id, sessions) & (Session.checkout_id == Checkout.id))
        .where(FileUse.relation.in_(["edited", "deleted"]) & (FileUse.at > Checkout.seen_at))
    )
    clean = Checkout.select().where(~Checkout.dirty & among(Checkout.path, folders) & fn.EXISTS(edited))
    for checkout in list(clean):
        try:
            dirty = bool(status(checkout.path).changed)
        except GitError:
            dirty = None
        Checkout.update(dirty=dirty, seen_at=clock.now()).where(Checkout.id == checkout.id).execute()


def _to_read(context: Context, stirred: set[int]) -> list[tuple[int, int]]:
    """The repositories that moved, must be read further back, or may hold a sha that a session printed."""
    starts = Session.select(Session.repository_id, fn.min(Session.started_at)).group_by(Session.repository_id)
    earliest = dict(starts.tuples())
    sighted = set(
        _unknown_sightings().select(Session.repository_id).where(~CommitSighting.looked_up).scalars()
    )
    found = []
    for id, read_since in Repository.select(Repository.id, Repository.read_since).tuples():
        since = context.options.since
        if since is None:
            recent = clock.now() - LEAST_HISTORY
            since = min(recent, earliest.get(id) or recent)
        # Whole days, so that a slightly older session does not send us back to git.
        since = max(0, since - since % (clock.SECOND if context.options.since else clock.DAY))
        if id in stirred or id in sighted or read_since is None or since < read_since:
            found.append((id, since if read_since is None else min(since, read_since)))
    return found


def _unknown_sightings() -> Any:
    stored = Commit.select(SQL("1")).where(attribution.names_commit())
    sightings = CommitSighting.select(CommitSighting.sha)
    return sightings.join(Session, on=Session.id == CommitSighting.session_id).where(~fn.EXISTS(stored))


def _read(
    context: Context, repository: int, since: int, clones: dict[str, list[Place]], survey: Survey
) -> int:
    git_dirs = set(Checkout.select(Checkout.git_dir).where(Checkout.repository_id == repository).scalars())
    present = sorted(git_dirs & clones.keys())
    if not present:
        return 0
    known = set(Commit.select(Commit.sha).where(Commit.repository_id == repository).scalars())
    fresh = SQL("1") if context.options.reset else ~CommitSighting.looked_up
    sighted = list(_unknown_sightings().where((Session.repository_id == repository) & fresh).scalars())
    history = History(since, complete=len(present) == len(git_dirs))
    for git_dir in present:
        try:
            history.read_clone(clones[git_dir], known, sighted)
        except GitError as error:
            checkouts.note_problem(context, git_dir, str(error))
            history.complete = False
            if isinstance(error, GitMissing):
                return 0  # with no stamp stored, it is read as soon as git is there
    with evidence.atomic("IMMEDIATE"):
        if changed := history.store(repository):
            attribution.attribute(changed)
            touch()
        Repository.update(read_since=since).where(Repository.id == repository).execute()
        theirs = CommitSighting.session_id.in_(
            Session.select(Session.id).where(Session.repository_id == repository)
        )
        CommitSighting.update(looked_up=True).where(theirs & ~CommitSighting.looked_up).execute()
        for place in (place for git_dir in present for place in clones[git_dir]):
            Checkout.update(stamp=survey.stamps[place]).where(Checkout.path == place.path).execute()
    return len(history.new)

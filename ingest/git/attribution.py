"""Which session produced which commit."""

import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from peewee import SQL

from ingest.git import folders
from ingest.shell import runs
from models import clock
from models.evidence import Call, FileUse, Session
from models.git import Checkout, Commit, CommitSighting, Produced, Touched
from models.store import among, evidence, insert_rows

_COMMITS = re.compile(r"\bgit\b.*\b(?:commit|cherry-pick|revert)\b", re.DOTALL)
# [main 1a2b3c4] subject, [main (root-commit) 1a2b3c4] subject, [detached HEAD 1a2b3c4] subject
_PRINTED = re.compile(r"\[(?<!\S\[)([^\s\]]+)( [^\]\n]{1,30})? ([0-9a-f]{7,64})\] ")
# Word for word the condition of the index call_commit.
_LIKELY = SQL("(commit_sha IS NOT NULL OR (instr(command, 'git') AND instr(output, '] ')))")

Link = tuple[int, int, str, int | None]  # the columns of Produced
Suspects = dict[int, dict[int, int]]  # by commit: sessions, each with its checkout


def find_sightings(sessions: list[int]) -> None:
    """Note the shas that these sessions printed, even in a failed `git commit && git push`."""
    theirs = among(CommitSighting.session_id, sessions)
    looked_up = CommitSighting.select(CommitSighting.session_id, CommitSighting.sha)
    done = set(looked_up.where(theirs & CommitSighting.looked_up).tuples())
    calls = Call.select(Call.session_id, Call.at, Call.command, Call.output, Call.commit_sha)
    rows = {}
    for session, at, command, output, recorded in evidence.execute(
        calls.where(among(Call.session_id, sessions) & _LIKELY)
    ):
        printed = _PRINTED.findall(output or "") if _COMMITS.search(command or "") else []
        shas = {sha: None if "HEAD" in branch + note else branch for branch, note, sha in printed}
        if re.fullmatch("[0-9a-f]{7,64}", recorded or "") and not recorded.startswith(tuple(shas)):
            shas[recorded] = None
        for sha, branch in shas.items():
            rows[session, sha] = (session, sha, branch, at, (session, sha) in done)
    CommitSighting.delete().where(theirs).execute()
    insert_rows(CommitSighting, ("session_id", "sha", "branch", "at", "looked_up"), rows.values())


def names_commit() -> Any:
    """The condition that a sighting's short sha starts a commit's."""
    return (Commit.sha >= CommitSighting.sha) & (Commit.sha < CommitSighting.sha.concat("g"))


def commits_near(sessions: list[int]) -> set[int]:
    """The commits whose producers may change when these sessions do."""
    linked = Produced.select(Produced.commit_id).where(among(Produced.session_id, sessions))
    sighted = CommitSighting.select(Commit.id).join(Commit, on=names_commit())
    found = {*linked.scalars(), *sighted.where(among(CommitSighting.session_id, sessions)).scalars()}
    commits = list(Commit.select(Commit.id, Commit.at).order_by(Commit.at).namedtuples())
    for _, during in _during(commits, among(Session.id, sessions)):
        found.update(commit.id for commit in during)
    return found


def attribute(commit_ids: Iterable[int]) -> bool:
    """Work out these commits' producers afresh. Returns whether any link changed."""
    # A fork holds the same commits as its origin, and they are judged together.
    shas = Commit.select(Commit.sha).where(among(Commit.id, commit_ids))
    ids = list(Commit.select(Commit.id).where(Commit.sha.in_(shas)).scalars())
    if not ids:
        return False
    observed = _observed(ids)
    links = observed | _windows(set(ids) - {commit for _, commit, _, _ in observed})
    fields = Produced._meta.sorted_fields
    if links == set(Produced.select(*fields).where(among(Produced.commit_id, ids)).tuples()):
        return False
    Produced.delete().where(among(Produced.commit_id, ids)).execute()
    insert_rows(Produced, [field.name for field in fields], links)
    return True


def _observed(ids: list[int]) -> set[Link]:
    # A session may commit in a repository other than its own; a short sha then needs the time to agree.
    near = Commit.committed_at.between(CommitSighting.at - clock.DAY, CommitSighting.at + clock.DAY)
    own = Session.repository_id == Commit.repository_id
    unindexed_id: Any = Commit.id + 0  # so that SQLite looks commits up by sha
    query = (
        CommitSighting.select(Session.id, Commit.sha, Commit.id, Commit.checkout_id, Session.checkout_id, own)
        .join(Session, on=Session.id == CommitSighting.session_id)
        .join(Commit, on=names_commit())
        .where(among(unindexed_id, ids) & (own | near))
        # Where several repositories hold the sha, the likeliest comes last and wins.
        .order_by(Commit.checkout_id.is_null(False), own, Commit.repository_id)
    )
    links: dict[tuple[int, str], Link] = {
        (session, sha): (session, commit, "observed", made_in or (checkout if is_own else None))
        for session, sha, commit, made_in, checkout, is_own in query.tuples()
    }
    return set(links.values())


def _during(commits: list[Any], sessions: Any) -> Iterator[tuple[int, list[Any]]]:
    """Each session with the commits, sorted by time, that were authored while it ran."""
    if not commits:
        return
    times = [commit.at for commit in commits]
    spans = Session.select(Session.id, Session.started_at, Session.ended_at)
    overlaps = (Session.ended_at >= times[0]) & (Session.started_at < times[-1] + clock.SECOND)
    for session, start, end in spans.where(sessions & overlaps).tuples():
        # Git's times are whole seconds.
        if during := commits[bisect_left(times, start - start % clock.SECOND) : bisect_right(times, end)]:
            yield session, during


def _windows(ids: set[int]) -> set[Link]:
    fields = Commit.id, Commit.at, Commit.committed_at, Commit.repository_id, Commit.checkout_id
    query = Commit.select(*fields).where(among(Commit.id, ids) & Commit.local).order_by(Commit.at)
    running = dict(_during(list(query.namedtuples()), Session.tool_calls > 0))
    editors, committers = _editors(running), _committers(running)
    links: set[Link] = set()
    for commit in editors.keys() | committers.keys():
        edited, committed = editors.get(commit, {}), committers.get(commit, {})
        # Running `git commit` at that very moment says more than having edited one of its files.
        both = {session: checkout for session, checkout in edited.items() if session in committed}
        chosen = both or committed or edited
        links.update((session, commit, "window", checkout) for session, checkout in chosen.items())
    return links


def _committers(running: dict[int, list[Any]]) -> Suspects:
    """Those in the middle of a `git commit`. It may have printed no sha, or one since rebased away."""
    fields = Session.id, Session.repository_id, Session.checkout_id, Call.at, Call.duration_ms, Call.command
    calls = Call.select(*fields).join(Session, on=Session.id == Call.session_id)
    calls = calls.where(among(Call.session_id, running) & Call.command.contains("commit"))
    found: Suspects = defaultdict(dict)
    for session, repository, checkout, at, duration, command in calls.where(
        Call.at.is_null(False) & Call.status.in_(["ok", "error"])
    ).tuples():
        for commit in running[session]:
            during = at - at % clock.SECOND <= commit.at <= at + (duration or 0)
            there = checkout and commit.repository_id == repository and commit.checkout_id in (None, checkout)
            if during and there and runs(command, "git", "commit"):
                found[commit.id][session] = checkout
    return found


def _editors(running: dict[int, list[Any]]) -> Suspects:
    """Those that had edited one of the commit's files, in the checkout where it was made."""
    edits = _edits(list(running))
    candidates = {commit.id for session in edits for commit in running[session]}
    files = defaultdict(list)
    touched = Touched.select(Touched.commit_id, Touched.path).where(among(Touched.commit_id, candidates))
    for id, path in touched.tuples():
        files[id].append(path)
    found: Suspects = defaultdict(dict)
    for session, edited in edits.items():
        for commit in running[session]:
            deadline = max(commit.at, commit.committed_at) + clock.SECOND
            checkouts = [
                checkout
                for path in files[commit.id]
                for checkout, at in edited.get((commit.repository_id, path), {}).items()
                if at < deadline and commit.checkout_id in (None, checkout)
            ]
            if checkouts:
                found[commit.id][session] = min(checkouts)
    return found


def _edits(sessions: list[int]) -> dict[int, dict[tuple[int, str], dict[int, int]]]:
    """By session, then repository and path within it: when it was first edited in each checkout."""
    checkouts = {folders.slashed(row.path): row for row in Checkout.select()}
    real = cache(os.path.realpath)
    changes = among(FileUse.session_id, sessions) & FileUse.relation.in_(["edited", "deleted"])
    query = FileUse.select(FileUse.session_id, FileUse.path, FileUse.at).where(changes)
    edits: dict[int, dict[tuple[int, str], dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for session, path, at in query.order_by(FileUse.at).tuples():
        if os.path.isabs(path) and "\0" not in path:
            folder, name = os.path.split(path)
            if found := folders.deepest(os.path.join(real(folder), name), checkouts):
                checkout, inside = found
                edits[session][checkout.repository_id, inside].setdefault(checkout.id, at or 0)
    return edits

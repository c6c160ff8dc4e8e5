"""Shared by the tests of git evidence."""

from ax_tui.demo.claude import ClaudeSession
from models.evidence import Session
from models.git import Commit, Produced


def working(home, id, cwd, at="2026-03-02T09:00:00Z", **options):
    return ClaudeSession(home, id, cwd=str(cwd), at=at, **options).prompt("Work on it")


def commit_in(session, repository, message, files, *, quiet=False):
    """The session runs `git commit`."""
    sha = repository.commit(message, files, at=session.at)
    session.shell(f"git commit -m '{message}'", "" if quiet else repository.printed)
    return sha


def links():
    query = Produced.select(Commit.subject, Session.native_id, Produced.basis)
    query = query.join(Commit, on=Commit.id == Produced.commit_id)
    return sorted(query.join(Session, on=Session.id == Produced.session_id).tuples())


def subjects():
    return list(Commit.select(Commit.subject).order_by(Commit.at, Commit.subject).scalars())


def projects():
    return dict(Session.select(Session.native_id, Session.project).tuples())

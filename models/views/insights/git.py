"""Repositories, checkouts, and how much of their history sessions account for."""

from collections import defaultdict
from typing import Any

from peewee import Field, fn

from models.calls import FAILED, CallFact
from models.evidence import Session
from models.git import Checkout, Commit, Produced, Repository, Touched
from models.views.registry import Column, Limit, Link, Result, Row, view
from models.views.scope import EVERYTHING, Scope

NO_REPOSITORY = (
    "No session ran in a git repository that is on this disk. "
    "To add one without a session, put its path in ax-repos.txt in the data folder."
)


def in_project(scope: Scope) -> Any:
    """The condition on Repository."""
    if not scope.project:
        return EVERYTHING
    theirs = Session.select(Session.repository_id).where(Scope(project=scope.project).sessions())
    named = (fn.lower(Repository.name) == scope.project.lower()) | (Repository.root == scope.project)
    return named | Repository.id.in_(theirs)


def _by(key: Field, value: Any, query: Any = None) -> dict[int, Any]:
    query = key.model.select() if query is None else query
    return defaultdict(int, query.select(key, value).group_by(key).tuples())


def _sessions(scope: Scope) -> Any:
    """As in `sessions list`, a subagent is part of its session."""
    return Session.select().where(scope.active() & (Session.root_id == Session.id))


def _open_sessions(row: Row) -> Link:
    return Link("sessions list", {"project": row["repository"] if "repository" in row else row["name"]})


@view(
    "insights repositories",
    "The git repositories that sessions worked in, with their remotes and checkouts.",
    [
        Column("name"),
        Column("remote"),
        Column("root"),
        Column("first_commit", "id", shown=False),
        Column("default_branch"),
        Column("checkout_count", "int", "Checkouts"),
        Column("last_seen", "time"),
        Column("checkouts", "list", shown=False),
        Column("problem", shown=False),
    ],
    empty=NO_REPOSITORY,
    theme="Git",
    opens=_open_sessions,
    scoped=("project",),
)
def repositories(scope: Scope, limit: Limit = 20) -> Result:
    worked, committed = (
        _by(Session.repository_id, fn.max(Session.ended_at)),
        _by(Commit.repository_id, fn.max(Commit.at)),
    )
    checkouts = defaultdict(list)
    for checkout in Checkout.select().order_by(Checkout.path):
        checkouts[checkout.repository_id].append(checkout)
    rows: list[Row] = []
    for repository in Repository.select().where(in_project(scope)).order_by(Repository.name):
        present = [checkout for checkout in checkouts[repository.id] if not checkout.missing]
        problems = dict.fromkeys(c.problem for c in present or checkouts[repository.id] if c.problem)
        rows.append(
            {
                key: getattr(repository, key)
                for key in ("name", "remote", "root", "first_commit", "default_branch")
            }
            | {
                "checkout_count": len(present),
                "last_seen": max(worked[repository.id] or 0, committed[repository.id]) or None,
                "checkouts": [{"path": checkout.path, "branch": checkout.branch} for checkout in present],
                "problem": " ".join(problems) or None,
            }
        )
    result = Result.cut(sorted(rows, key=lambda row: -(row["last_seen"] or 0)), limit)
    result.notes = list(dict.fromkeys(row["problem"] for row in result.rows if row["problem"]))
    if not rows:
        result.notes = _elsewhere(scope)
    return result


def _elsewhere(scope: Scope) -> list[str]:
    query = Session.select(Session.project).where(scope.sessions() & Session.project_root.is_null(False))
    count = query.distinct().count()
    note = (
        f"Projects whose folders are not on this disk: {count:,}. `ax costs summary --by=project` lists them."
    )
    return [note] if count else []


@view(
    "insights checkouts",
    "Each clone and worktree: its branch, and the sessions, failures and commits that came from it.",
    [
        Column("repository"),
        Column("path"),
        Column("branch"),
        Column("worktree", shown=False),
        Column("head", "id", shown=False),
        Column("dirty", "bool"),
        Column("missing", "bool", "Deleted"),
        Column("sessions", "int"),
        Column("turns", "int", shown=False),
        Column("calls", "int"),
        Column("failures", "int"),
        Column("commits", "int"),
        Column("files", "int"),
    ],
    empty=NO_REPOSITORY,
    theme="Git",
    opens=_open_sessions,
)
def checkouts(scope: Scope, limit: Limit = 20) -> Result:
    active = Session.select().where(scope.active() & Session.checkout_id.is_null(False))
    failed = active.join(CallFact, on=CallFact.session_id == Session.id).where(FAILED)
    produced = Produced.select().where(
        Produced.session_id.in_(Session.select(Session.id).where(scope.active()))
    )
    touched = produced.join(Touched, on=Touched.commit_id == Produced.commit_id)
    counts = {
        "sessions": _by(Session.checkout_id, fn.count(Session.root_id.distinct()), active),
        "turns": _by(Session.checkout_id, fn.sum(Session.turns), active),
        "calls": _by(Session.checkout_id, fn.sum(Session.tool_calls), active),
        "failures": _by(Session.checkout_id, fn.count(), failed),
        "commits": _by(Produced.checkout_id, fn.count(Produced.commit_id.distinct()), produced),
        "files": _by(Produced.checkout_id, fn.count(Touched.path.distinct()), touched),
    }
    fields = (
        Checkout.path,
        Checkout.branch,
        Checkout.worktree,
        Checkout.head,
        Checkout.dirty,
        Checkout.missing,
    )
    query = Checkout.select(Checkout.id, Repository.name.alias("repository"), *fields)
    query = query.join(Repository, on=Repository.id == Checkout.repository_id).where(in_project(scope))
    rows = list(query.order_by(Checkout.path).dicts())
    for row in rows:
        id = row.pop("id")
        row.update({name: by_checkout[id] for name, by_checkout in counts.items()})
    return Result.cut(sorted(rows, key=lambda row: (-row["sessions"], -row["turns"], -row["commits"])), limit)


@view(
    "insights git",
    "For each repository, how many commits were read and how many of them a session is known to have made.",
    [
        Column("repository"),
        Column("checkouts", "int"),
        Column("sessions", "int"),
        Column("sessions_with_checkout", "int", "In a checkout"),
        Column("commits", "int"),
        Column("attributed", "int", "By a session"),
        Column("touched", "int", "File changes"),
        Column("produced", "int", "Links"),
        Column("observed", "int", "Observed links"),
    ],
    empty=NO_REPOSITORY,
    theme="Git",
    opens=_open_sessions,
    scoped=("since", "project"),
)
def git(scope: Scope, limit: Limit = 20) -> Result:
    commits = Commit.select().where(scope.times(Commit.at))
    produced = commits.join(Produced, on=Produced.commit_id == Commit.id)
    of_session, of_commit = Session.repository_id, Commit.repository_id
    counts = {
        "checkouts": _by(Checkout.repository_id, fn.count(), Checkout.select().where(~Checkout.missing)),
        "sessions": _by(of_session, fn.count(), _sessions(scope)),
        "sessions_with_checkout": _by(of_session, fn.count(Session.checkout_id), _sessions(scope)),
        "commits": _by(of_commit, fn.count(), commits),
        "attributed": _by(of_commit, fn.count(Commit.id.distinct()), produced),
        "touched": _by(of_commit, fn.count(), commits.join(Touched, on=Touched.commit_id == Commit.id)),
        "produced": _by(of_commit, fn.count(), produced),
        "observed": _by(of_commit, fn.count(), produced.where(Produced.basis == "observed")),
    }
    named = (
        Repository.select(Repository.id, Repository.name).where(in_project(scope)).order_by(Repository.name)
    )
    rows = [
        {"repository": name, **{key: by[id] for key, by in counts.items()}} for id, name in named.tuples()
    ]
    return Result.cut(
        sorted(rows, key=lambda row: (-row["sessions"], -row["produced"], -row["commits"])), limit
    )

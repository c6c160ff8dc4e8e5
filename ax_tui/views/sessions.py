"""Sessions of the current repository."""

from typing import Annotated

from ax_tui.here import require_repository, resolve_commit
from ax_tui.views import compare  # noqa: F401 (it registers `sessions compare`)
from models import clock, formats
from models.evidence import Session
from models.git import Produced
from models.settings import Settings
from models.store import among
from models.views.registry import Column, Help, NoLimit, Result, view
from models.views.scope import Scope
from models.views.sessions import COLUMNS, IncludeSubagents, listing, open_transcript

AROUND_ROOT = 3 * clock.DAY


@view(
    "sessions here",
    "Recent sessions of the current repository, its worktrees included.",
    COLUMNS,
    empty="No session ran in this repository in that time. Try more --days.",
    opens=open_transcript,
    scoped=("source",),
)
def here(
    settings: Settings,
    scope: Scope,
    days: Annotated[int, Help("How many days back.", least=1, most=36_500)] = 14,
    limit: NoLimit = None,
    include_subagents: IncludeSubagents = False,
) -> Result:
    repository = require_repository(settings)
    recent = Scope(clock.now() - days * clock.DAY, source=scope.source).active()
    result = listing(
        repository.sessions() & recent, limit, include_subagents or scope.source == "claude-subagent"
    )
    result.extra["project"] = repository.project
    return result


@view(
    "sessions near",
    "Sessions of the current repository that ran between a commit and its parent, with its producers marked.",
    [COLUMNS[0], Column("produced"), *COLUMNS[1:]],
    empty="No session of this repository ran at that time.",
    opens=open_transcript,
    scoped=("source",),
)
def near(
    settings: Settings,
    scope: Scope,
    rev: Annotated[str, Help("A commit: HEAD, a sha, a tag.", positional=True)],
    limit: NoLimit = None,
    include_subagents: IncludeSubagents = False,
) -> Result:
    commit = resolve_commit(settings, rev)
    # After a rebase, a parent can be newer than its child.
    start, end = sorted((commit.at, commit.at if commit.parent_at is None else commit.parent_at))
    if commit.parent_at is None:
        start, end = start - AROUND_ROOT, end + AROUND_ROOT
    overlaps = (Session.started_at < end + clock.SECOND) & (Session.ended_at >= start)
    links = Produced.select(Session.id, Session.root_id, Produced.basis).join(
        Session, on=Session.id == Produced.session_id
    )
    # What a subagent made also marks the session that it worked for.
    bases = {id: basis for *ids, basis in links.where(Produced.commit_id == commit.id).tuples() for id in ids}
    nearby = require_repository(settings).sessions() & overlaps
    result = listing(
        (nearby | among(Session.id, bases)) & scope.sessions(),
        limit,
        include_subagents or scope.source == "claude-subagent",
    )
    producers = Session.select(Session.id, Session.native_id).where(among(Session.id, bases))
    marks = {native_id: bases[id] for id, native_id in producers.tuples()}
    for row in result.rows:
        row["produced"] = marks.get(row["id"])
    result.extra |= {"commit": commit.sha, "from": clock.iso(start), "to": clock.iso(end)}
    result.summary = [f"{commit.sha[:10]} {commit.subject}"]
    period = f"{formats.moment(start)} to {formats.moment(end)}"
    result.summary.append(
        f"Sessions from {period}:" if result.rows else f"No session ran here from {period}."
    )
    return result

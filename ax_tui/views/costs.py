"""`ax costs for`: what one session, topic, commit or branch cost."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated, Any

from models import formats, search
from models.errors import UsageError
from models.evidence import Request, Session, Turn
from models.lookup import find_session
from models.settings import Settings
from models.store import among
from models.views.costs.spend import Spend, matching
from models.views.costs.wording import FIGURES, result_of
from models.views.registry import Column, Help, Result, Row, view
from models.views.scope import Scope


@dataclass
class Selection:
    sessions: Any  # the condition on Session
    about: str
    facts: Row = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@view(
    "costs for",
    "What one session, topic, commit or branch cost, subagents included. Give exactly one of session, "
    "query, terms, commit and branch.",
    [Column("source"), Column("model"), *FIGURES, Column("pricing_source", title="Prices")],
)
def costs_for(
    settings: Settings,
    scope: Scope,
    session: Annotated[str | None, Help("A session's id, or the start of one.")] = None,
    query: Annotated[str | None, Help("Sessions with a prompt or reply that has all these words.")] = None,
    terms: Annotated[str | None, Help("Sessions that mention any of these, separated by commas.")] = None,
    commit: Annotated[
        str | None, Help("Sessions that produced this commit of the current repository.")
    ] = None,
    branch: Annotated[str | None, Help("Sessions of the current repository that ran on this branch.")] = None,
    here: Annotated[bool, Help("Only sessions of the current repository.")] = False,
    limit: Annotated[int, Help("The most sessions to list; totals cover all.", least=1, most=1_000_000)] = 50,
) -> Result:
    selector = {"session": session, "query": query, "terms": terms, "commit": commit, "branch": branch}
    selector = {name: value for name, value in selector.items() if value is not None}
    if len(selector) != 1:
        raise UsageError("Give exactly one of --session, --query, --terms, --commit and --branch.")
    if session is not None:
        found = find_session(session)
        selection = Selection(Session.id == found.id, f"session {formats.short_id(found.native_id)}")
    elif commit is not None:
        selection = _commit(settings, commit)
    elif branch is not None:
        selection = _branch(settings, branch.strip())
    else:
        selection = _topic(scope, query, terms)
    wanted = selection.sessions & scope.active()
    if here:
        wanted &= _in_this_repository(settings)
    families = _families(set(Session.select(Session.id).where(wanted).scalars()))
    members = [id for family in families.values() for id in family]
    spend = Spend(among(Request.session_id, members) & scope.rows(Request.session_id, Request.at))
    result = result_of(spend, spend.by("source", "model"))
    sources = _pricing_sources(settings, spend)
    for row in result.rows:
        row["pricing_source"] = ", ".join(sorted(sources[row["model"]])) or None
    listed = _sessions(spend, families)
    result.extra |= selection.facts | {
        "selector": selector,
        "totals": spend.totals | {"sessions": len(listed)},
        "pricing_sources": sorted(set().union(*sources.values())),
        "session_ids": [row["id"] for row in listed[:limit]],
        "sessions": listed[:limit],
        "sessions_omitted": len(listed[limit:]),
    }
    if branch is not None:
        _note_other_branches(result, Spend(spend.condition & matching("branch", branch.strip())))
    if listed:
        work = (
            f"{formats.count(spend.totals['requests'], 'request')} in {formats.count(len(listed), 'session')}"
        )
        result.summary[:1] = [f"{formats.usd(spend.totals['usd'])} for {selection.about}: {work}"]
        result.summary += selection.notes
        result.notes[:0] = ["", *map(_line, listed[:limit]), *_more(len(listed[limit:])), ""]
    else:
        result.summary = [f"No session was found for {selection.about}.", *selection.notes]
    return result


def _in_this_repository(settings: Settings) -> Any:
    from ax_tui.here import require_repository

    return require_repository(settings).sessions()


def _topic(scope: Scope, query: str | None, terms: str | None) -> Selection:
    if query is not None:
        words = search.terms(query)
    else:
        words = [term.strip() for term in (terms or "").replace("\0", " ").split(",") if search.terms(term)]
    if not words:
        raise UsageError(f"--{'terms' if query is None else 'query'} needs at least one word.")
    found = Turn.id.in_(search.matching_turn_ids(search.match_query(words, any_term=query is None)))
    mentions = Turn.select(Turn.session_id).where(found & scope.times(Turn.at))
    return Selection(Session.id.in_(mentions), " or ".join(map(repr, words if query is None else [query])))


def _branch(settings: Settings, name: str) -> Selection:
    visited = Session.id.in_(Request.select(Request.session_id).where(Request.branch == name))
    return Selection(_in_this_repository(settings) & ((Session.branch == name) | visited), f"branch {name}")


def _note_other_branches(result: Result, on_branch: Spend) -> None:
    amount = result.extra["on_branch_usd"] = on_branch.totals["usd"]
    if amount != result.extra["totals"]["usd"]:
        result.summary.append(
            f"Of that, {formats.usd(amount)} was spent on this branch and the rest on others."
        )


def _commit(settings: Settings, rev: str) -> Selection:
    from ax_tui.here import resolve_commit
    from models.git import Produced

    commit = resolve_commit(settings, rev)
    makers = list(Produced.select().where(Produced.commit_id == commit.id))
    ids = {maker.session_id for maker in makers}
    members = [id for family in _families(ids).values() for id in family]
    made = Produced.select(Produced.commit_id).where(among(Produced.session_id, members))
    others = made.where(Produced.commit_id != commit.id).distinct().count()
    notes = (
        [f"That is their whole cost, shared with {formats.count(others, 'other commit')}."] if others else []
    )
    if makers and all(maker.basis != "observed" for maker in makers):
        notes.append("No session was seen making it: these were running then, and edited its files.")
    facts = {"commit": {"sha": commit.sha, "subject": commit.subject}, "other_commits": others}
    return Selection(among(Session.id, ids), f"commit {commit.sha[:8]} ({commit.subject})", facts, notes)


def _families(chosen: set[int]) -> dict[int, list[int]]:
    """Each chosen session that is not below another one, with itself and its subagents at any depth."""
    roots = Session.select(Session.root_id).where(among(Session.id, chosen))
    relatives: Any = Session.select(Session.id, Session.parent_id).where(Session.root_id.in_(roots))
    parents = dict(relatives.tuples())
    families: dict[int, list[int]] = defaultdict(list)
    for id in parents:
        line = [id]
        while (parent := parents[line[-1]]) in parents and parent not in line:
            line.append(parent)
        if heads := [ancestor for ancestor in line if ancestor in chosen]:
            families[heads[-1]].append(id)
    return families


def _sessions(spend: Spend, families: dict[int, list[int]]) -> list[Row]:
    """The dearest first."""
    head_of = {id: head for head, family in families.items() for id in family}
    cells = defaultdict(list)
    for cell in spend.cells:
        cells[head_of[cell.session_id]].append(cell)
    query: Any = Session.select(Session.id, Session.native_id, Session.title).where(
        among(Session.id, families)
    )
    rows: list[Row] = [
        {"id": native_id, "title": title, "usd": spend.add(cells[id])["usd"] if id in cells else None}
        for id, native_id, title in query.tuples()
    ]
    return sorted(rows, key=lambda row: (-(row["usd"] or 0), row["id"]))


def _line(session: Row) -> str:
    title = formats.cell("text", session["title"])[:70]
    return f"{formats.usd(session['usd']):>9}  {formats.short_id(session['id'])}  {title}"


def _more(omitted: int) -> list[str]:
    return [f"{formats.count(omitted, 'more session')} counted; --limit lists more."] if omitted else []


def _pricing_sources(settings: Settings, spend: Spend) -> dict[str | None, set[str]]:
    from ingest.pricing.pricer import Pricer

    pricer = Pricer(settings, keep=False)
    sources: dict[str | None, set[str]] = defaultdict(set)
    priced: Any = Request.select(Request.model, Request.provider, Request.speed).where(
        Request.usd.is_null(False)
    )
    for model, provider, speed in priced.where(spend.condition).distinct().tuples():
        sources[model].update(filter(None, [pricer.tariff(model, provider, speed).source]))
    return sources

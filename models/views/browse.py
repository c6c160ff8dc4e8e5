"""The queries of the Sessions screen: the order of the list, a page of it, and one session's preview."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from peewee import fn

from models import clock, search
from models.evidence import Call, FileUse, Request, Session, Turn
from models.git import Commit, Produced
from models.store import among, evidence
from models.views.scope import EVERYTHING, Scope

# Shorter than `clock.IDLE`: a mark that says "running" must soon go out.
RUNNING = 5 * clock.MINUTE
LISTED = 6  # failures, files and commits in a preview
BEYOND_IDS = 1 << 48
SHORTEST_ID = 6
SHORTEST_PREFIX = 3
LONGEST_ENDING = 6  # that stemming takes off a word

TOP = Session.id == Session.root_id  # as the index session_list spells it
ORDERS: dict[str, Any] = {
    "when": Session.ended_at,
    "project": Session.project.collate("NOCASE"),
    "title": Session.title.collate("NOCASE"),
    "harness": Session.harness,
    "prompts": Session.prompts,
    "calls": Session.tool_calls,
    "errors": Session.tool_errors,
    "cost": Session.total_usd,
}


class Listing(NamedTuple):
    ids: list[int]
    matched: int  # without unfolded subagents
    total: int  # whatever the scope and the search
    hits: dict[int, int]  # in a search, each session's first matching turn, else that of a subagent
    depths: dict[int, int]  # of unfolded subagents


class Listed(NamedTuple):
    session: Session
    running: bool
    snippet: str | None
    turn: Turn | None  # that the snippet is from


class Details(NamedTuple):
    session: Session
    running: bool
    parent: Session | None
    contexts: list[int]  # the prompt tokens of each request
    failures: list[Call]  # the last few
    files: list[tuple[str, int | None, int | None]]  # changed, with lines added and removed
    commits: list[tuple[str, str]]


def listing(
    scope: Scope, sort: str = "when", descending: bool = True, text: str = "", unfolded: Collection[int] = ()
) -> Listing:
    """Top-level sessions, and the subagents of those unfolded. A search also reads their subagents."""
    hits: dict[int, int] = {}
    condition = scope.active() & TOP
    if text:
        words = search.terms(text)
        hits = _hits(words)
        condition &= _named(words or [text]) | among(Session.id, [*hits, *_with_id(words)])
    first = ORDERS[sort].desc(nulls="last") if descending else ORDERS[sort].asc(nulls="last")
    order = [first] if sort == "when" else [first, Session.ended_at.desc()]
    ids = _column(Session.select(Session.id).where(condition).order_by(*order, Session.id))
    depths: dict[int, int] = {}
    matched = len(ids)
    for root in () if text else unfolded:
        if root in ids:
            below, place = _subagents(root), ids.index(root) + 1
            ids[place:place] = below
            depths |= below
    return Listing(ids, matched, Session.select().where(TOP).count(), hits, depths)


def _rows(query: Any) -> list[Any]:
    """Plain tuples, at a fraction of the cost of Peewee's."""
    return list(evidence.execute(query))


def _column(query: Any) -> list[int]:
    return [row[0] for row in _rows(query)]


def _hits(words: list[str]) -> dict[int, int]:
    def matching(terms: list[str], condition: Any = EVERYTHING) -> dict[int, int]:
        match = search.match_query(terms, prefix=len(terms[-1]) >= SHORTEST_PREFIX)
        own_first = fn.min(Turn.id + (Session.id != Session.root_id) * BEYOND_IDS)
        query = Turn.select(Session.root_id, own_first).join(Session, on=Session.id == Turn.session_id)
        query = query.where(Turn.id.in_(search.matching_turn_ids(match)) & condition)
        return {root: turn % BEYOND_IDS for root, turn in _rows(query.group_by(Session.root_id))}

    if not words:
        return {}
    *typed, last = words
    # The index holds stems, so "authentica" is a prefix of nothing in it.
    stem = last[: max(SHORTEST_PREFIX, len(last) - LONGEST_ENDING)]
    return matching(words) or (matching([*typed, stem], Turn.text.contains(last)) if stem != last else {})


def _named(words: list[str]) -> Any:
    condition: Any = EVERYTHING
    for word in words:
        condition &= Session.title.contains(word) | Session.project.contains(word)
    return condition


def _with_id(words: list[str]) -> list[int]:
    if len(words) != 1 or len(words[0]) < SHORTEST_ID:
        return []
    starts = (Session.native_id.between(start, start + "\uffff") for start in {words[0], words[0].lower()})
    return [id for starting in starts for id in _column(Session.select(Session.id).where(starting))]


def _subagents(root: int) -> dict[int, int]:
    """Each below its parent, with its depth."""
    children: dict[int | None, list[int]] = {}
    query = Session.select(Session.id, Session.parent_id).where(
        (Session.root_id == root) & (Session.id != root)
    )
    for child in query.order_by(Session.started_at.desc(), Session.id):
        children.setdefault(child.parent_id, []).append(child.id)
    depths, pending = {}, [(child, 1) for child in children.pop(root, [])]
    while pending:
        child_id, depth = pending.pop()
        depths[child_id] = depth
        pending += [(below, depth + 1) for below in children.pop(child_id, [])]
    return depths


def page(ids: Sequence[int], hits: dict[int, int], text: str) -> dict[int, Listed]:
    words = search.terms(text)
    turns = Turn.select().where(among(Turn.id, (hits[id] for id in ids if id in hits)))
    found = {turn.id: turn for turn in turns}
    running = _running(ids)
    rows = {}
    for session in Session.select().where(among(Session.id, ids)):
        turn = found.get(hits.get(session.id, 0))
        snippet = search.snippet(turn.text, words) if turn else None
        rows[session.id] = Listed(session, session.id in running, snippet, turn)
    return rows


def _running(ids: Sequence[int]) -> set[int]:
    """A session also runs while it waits for a subagent that does."""
    recent = Session.ended_at.between(clock.now() - RUNNING, clock.now() + RUNNING) & ~Session.closed
    query = Session.select(Session.id, Session.root_id).where(
        among(Session.id, ids) | among(Session.root_id, ids)
    )
    return {id for pair in _rows(query.where(recent)) for id in pair}


def is_running(session: Session) -> bool:
    return session.id in _running([session.id])


def details(session_id: int) -> Details | None:
    """Files and commits include those of its subagents, since they are the session's work."""
    session = Session.get_or_none(Session.id == session_id)
    if session is None:
        return None
    family = Session.select(Session.id).where((Session.root_id == session_id) | (Session.id == session_id))
    size = Request.input + fn.coalesce(Request.cache_read, 0) + fn.coalesce(Request.cache_write, 0)
    requests = Request.select(size).where(
        (Request.session_id == session_id) & Request.purpose.is_null() & (size > 0)
    )
    failures = Call.select().where(
        (Call.session_id == session_id) & Call.status.in_(["error", "blocked", "cancelled"])
    )
    changed = FileUse.session_id.in_(family) & FileUse.relation.in_(["edited", "deleted"])
    files = FileUse.select(FileUse.path, fn.sum(FileUse.added), fn.sum(FileUse.removed)).where(changed)
    made = Produced.select(Produced.commit_id).where(Produced.session_id.in_(family))
    return Details(
        session,
        is_running(session),
        Session.get_or_none(Session.id == (session.parent_id or session.forked_from_id or 0)),
        _column(requests.order_by(Request.seq)),
        list(failures.order_by(Call.seq.desc()).limit(LISTED))[::-1],
        _rows(files.group_by(FileUse.path).order_by(fn.count().desc(), FileUse.path)),
        _rows(Commit.select(Commit.sha, Commit.subject).where(Commit.id.in_(made)).order_by(Commit.at)),
    )

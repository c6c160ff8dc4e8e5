"""The sessions that await a retro, the retros, and what recurs across them."""

from collections import Counter, defaultdict
from typing import Annotated, Any

from peewee import JOIN

from models import clock
from models.calls import FAILED, CallFact
from models.evidence import Session
from models.improve import Proposal
from models.messages import CORRECTS, SIGNALS, MessageSignal, SessionHealth
from models.retros import FIELDS, Retro, is_ordinary
from models.store import among
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope

RECURS_IN = 2


def _transcript(row: Row) -> Link | None:
    return Link("transcript", {"id": row["session"], "seq": row.get("seq")}) if row["session"] else None


def _proposal(row: Row) -> Link | None:
    return Link("improve show", {"id": row["proposal"]}) if row["proposal"] else _transcript(row)


@view(
    "retro pending",
    "Finished sessions that have no retro yet: those that recorded an end, then those that went idle.",
    [
        Column("ended_at", "time", "Active"),
        Column("session", "id"),
        Column("reason"),
        Column("turns", "int"),
        Column("failures", "int", "Failed"),
        Column("project"),
        Column("model"),
        Column("title"),
        Column("corrections", "int", shown=False),
        Column("source", shown=False),
    ],
    empty="No session awaits a retro. One comes here when it ends or goes idle.",
    opens=_transcript,
    since="7",
)
def pending(
    scope: Scope,
    idle_min: Annotated[int, Help("Minutes without activity that count as an end.", 0, 1_000_000)] = 30,
    limit: Annotated[int, Help("The most rows for each reason.", least=1, most=1_000_000)] = 20,
    include_subagents: Annotated[bool, Help("List subagents too.")] = False,
) -> Result:
    wanted = scope.active() & Retro.id.is_null() & (Session.turns + Session.tool_calls > 0)
    if not include_subagents and scope.source != "claude-subagent":
        wanted &= Session.parent.is_null() & Session.parent_id.is_null()
    named = (Session.ended_at, Session.turns, Session.project, Session.model, Session.title, Session.source)
    query = (
        Session.select(Session.native_id.alias("session"), Session.id.alias("_key"), *named)
        .select_extend(SessionHealth.failures, SessionHealth.corrections)
        .join(Retro, JOIN.LEFT_OUTER, on=Retro.session_id == Session.id)
        .join_from(Session, SessionHealth, JOIN.LEFT_OUTER, on=SessionHealth.session_id == Session.id)
        .order_by(Session.ended_at.desc(), Session.id)
        # Only the ledger's connection sees both stores.
        .bind(Retro._meta.database)
    )
    quiet = (Session.ended_at <= clock.now() - idle_min * clock.MINUTE) | Session.ended_at.is_null()
    result = Result()
    for reason, condition in (("ended", Session.closed), ("idle", ~Session.closed & quiet)):
        page = Result.page(query.where(wanted & condition), limit)
        result.rows += [{**row, "reason": reason} for row in page.rows]
        result.omitted += page.omitted
    return result


@view(
    "retro list",
    "What past sessions tried, what worked, what failed and what to do next; the newest retro first.",
    [
        Column("id", "int", "Retro"),
        Column("updated_at", "time", "Saved"),
        Column("session", "id"),
        Column("project"),
        Column("source", title="Written by"),
        Column("title", shown=False),
        *(Column(name, shown=name in ("tried", "next")) for name in FIELDS),
    ],
    empty="No retros. `ax retro emit` saves one for the latest session.",
    opens=_transcript,
    since="7",
)
def listed(scope: Scope, limit: Limit = 20) -> Result:
    own = (Retro.id, Retro.updated_at, Retro.source, Retro.tried, Retro.worked, Retro.failed, Retro.next)
    about = (Session.native_id.alias("session"), Session.project, Session.title)
    query = _retros(scope).select(*own, *about, Retro.session_id.alias("_key"))
    return Result.page(query.order_by(Retro.updated_at.desc(), Retro.id.desc()), limit)


@view(
    "retro patterns",
    "Failures and corrections that recur across the sessions that have a retro, each with its proposal.",
    [
        Column("kind"),
        Column("sessions", "int"),
        Column("count", "int", "Times"),
        Column("pattern"),
        Column("proposal"),
        Column("status"),
        Column("at", "time", "Last seen"),
        Column("example", shown=False),
        Column("proposal_title", shown=False),
        Column("session", "id", "Latest session", shown=False),
    ],
    empty="Nothing recurs yet. A failure or correction comes here once two sessions with a retro have it.",
    opens=_proposal,
    since="30",
)
def patterns(scope: Scope, limit: Limit = 30) -> Result:
    sessions = reviewed(scope)
    proposals = sorted(Proposal.select(), key=lambda proposal: proposal.frequency)
    by_citation = {cited["ref"]: proposal for proposal in proposals for cited in proposal.evidence}
    rows = []
    for row in (*failures(sessions), *corrections(sessions)):
        if row["sessions"] >= RECURS_IN and not row.pop("ordinary", False):
            rows.append(row | _about(_answering(row["_uids"], by_citation)))
    ids = {str(id) for id in _retros(scope).select(Retro.id).scalars()}
    for proposal in proposals:
        cited = [cited for cited in cited_retros(proposal) if cited["ref"] in ids]
        if cited and all(row["proposal"] != proposal.id for row in rows):
            counts = {"sessions": proposal.sessions, "count": proposal.frequency, "at": proposal.latest_at}
            example = {"example": cited[0]["text"], "session": cited[0]["session"], "seq": None}
            rows.append(
                {"kind": "lesson", "pattern": proposal.title, **counts, **example, **_about(proposal)}
            )
    return Result.cut(sorted(rows, key=lambda row: (-row["sessions"], -row["count"], row["pattern"])), limit)


def cited_retros(proposal: Proposal) -> list[Row]:
    return [cited for cited in proposal.evidence if cited["kind"] == "retro"]


def reviewed(scope: Scope) -> dict[int, tuple[int, str]]:
    """The sessions that have a retro and their subagents, each with its topmost session and its own id."""
    ids = list(_retros(scope).select(Retro.session_id).scalars())
    query = Session.select(Session.id, Session.root_id, Session.native_id)
    found = query.where(among(Session.id, ids) | among(Session.root_id, ids)).tuples()
    return {id: (root, native) for id, root, native in found}


def failures(sessions: dict[int, tuple[int, str]]) -> list[Row]:
    """Their failed calls by cause."""
    names = "uid session_id seq at tool command action status outcome refused_by cause signature error_line"
    query = CallFact.select(*(getattr(CallFact, name) for name in names.split()))
    groups = defaultdict(list)
    for call in query.where(among(CallFact.session_id, sessions) & FAILED).namedtuples():
        groups[call.cause or call.signature, is_ordinary(call)].append(call)
    rows = []
    for (_, ordinary), calls in groups.items():
        usual = Counter((call.command or call.tool, call.error_line) for call in calls).most_common(1)[0][0]
        what, error = usual[0], (usual[1] or "failed").removeprefix(f"{usual[0]}: ")
        rows.append(
            {**_group("failure", f"{what}: {error}", calls, sessions), "example": None, "ordinary": ordinary}
        )
    return rows


def corrections(sessions: dict[int, tuple[int, str]]) -> list[Row]:
    """Their corrections by kind."""
    query = MessageSignal.select().where(among(MessageSignal.session_id, sessions) & CORRECTS)
    groups = defaultdict(list)
    for said in query.order_by(MessageSignal.at).namedtuples():
        groups[SIGNALS.get(said.signal, SIGNALS["generic_correction"])[0]].append(said)
    return [
        {**_group("correction", label, said, sessions), "example": said[-1].excerpt}
        for label, said in groups.items()
    ]


def _group(kind: str, pattern: str, records: list[Any], sessions: dict[int, tuple[int, str]]) -> Row:
    latest = max(records, key=lambda record: record.at or 0)
    return {
        "kind": kind,
        "pattern": pattern,
        "sessions": len({sessions[record.session_id][0] for record in records}),
        "count": len(records),
        "at": latest.at,
        "session": sessions[latest.session_id][1],
        "seq": latest.seq,
        "_uids": [record.uid for record in records],
    }


def _answering(uids: list[str], by_citation: dict[str, Proposal]) -> Proposal | None:
    """The proposal that shares half of its evidence with these records, or cites half of them."""
    for proposal, shared in Counter(by_citation[uid] for uid in uids if uid in by_citation).most_common(1):
        own = len(proposal.evidence) - len(cited_retros(proposal))
        if 2 * shared >= min(own, len(uids)):
            return proposal
    return None


def _about(proposal: Proposal | None) -> Row:
    names = {"proposal": "id", "status": "status", "proposal_title": "title"}
    return {key: getattr(proposal, name, None) for key, name in names.items()}


def _retros(scope: Scope) -> Any:
    joined = Retro.select().join(Session, JOIN.LEFT_OUTER, on=Session.id == Retro.session_id)
    return joined.where(scope.sessions() & scope.times(Retro.updated_at))

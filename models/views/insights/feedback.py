"""What people and agents say: signals, reactions and common phrases."""

from typing import Annotated, Any, Literal

from peewee import SQL, fn

from models.errors import UsageError
from models.evidence import Session, Turn
from models.messages import SIGNALS, MessageSignal, Ngram
from models.store import among
from models.views.insights import parts
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope

REPLY = 240
NO_REACTIONS = "Nobody approved or corrected an agent's reply. Widen --since, or drop a filter."
REACTING = MessageSignal.polarity.in_(["accept", "revise", "reject"])

_SIGNAL_COLUMNS = [
    Column("kind"),
    Column("signal", shown=False),
    Column("label"),
    Column("meaning", shown=False),
    Column("turns", "int"),
    Column("sessions", "int"),
    parts.LAST_SEEN,
]
_EXAMPLES = [Column("example", title="Latest example"), Column("examples", "list", shown=False)]


def add_replies(rows: list[Row]) -> None:
    """Replace the uid under `reply` with the end of that reply, which is what a person answers."""
    turns = Turn.select(Turn.uid, Turn.text).where(among(Turn.uid, {row["reply"] for row in rows} - {None}))
    texts = {uid: " ".join(text.split()) for uid, text in turns.tuples()}
    for row in rows:
        text = texts.get(row["reply"])
        row["reply"] = text if text is None or len(text) <= REPLY else "…" + text[1 - REPLY :]


def _by_signal(scope: Scope, condition: Any, columns: list[Any], examples: int, limit: int) -> Result:
    """The first of `columns` is the count."""
    m = MessageSignal
    query = m.select(
        m.signal, *columns, parts.session_count().alias("sessions"), fn.max(m.at).alias("last_seen")
    )
    query = parts.with_session(query, m, scope).where(condition).group_by(m.signal)
    result = Result.cut(query.order_by(fn.count().desc(), SQL("sessions DESC"), m.signal).dicts(), limit)
    for row in result.rows:
        latest = parts.with_session(m.select(m.excerpt, Session.native_id, m.seq), m, scope)
        latest = latest.where(condition & (m.signal == row["signal"])).order_by(m.at.desc(), m.uid)
        found = list(latest.limit(examples).tuples())
        row["label"], row["meaning"] = SIGNALS[row["signal"]]
        row["examples"] = [excerpt for excerpt, _, _ in found]
        row["example"] = row["examples"][0]
        row["_latest"] = {"session": found[0][1], "seq": found[0][2]}
    return result


def _open_signal(row: Row) -> Link:
    if row.get("kind", "correction") in ("correction", "rejection", "approval"):
        return Link("insights reactions", {"signal": row["signal"]})
    return parts.open_place(row["_latest"])


@view(
    "insights feedback-language",
    "The ways in which people correct or approve their agents, commonest first, with the latest examples.",
    [*_SIGNAL_COLUMNS, *_EXAMPLES],
    empty=NO_REACTIONS,
    theme="Feedback",
    opens=_open_signal,
)
def feedback_language(scope: Scope, limit: Limit = 20) -> Result:
    return _by_signal(scope, REACTING, [fn.count().alias("turns"), MessageSignal.act.alias("kind")], 5, limit)


@view(
    "insights message-signals",
    "What prompts and replies do, by signal: corrections, requests, approvals, and the agent's own claims.",
    [*_SIGNAL_COLUMNS, Column("confidence", "float"), *_EXAMPLES],
    empty="No prompt or reply matched a signal. Widen --since, or drop a filter.",
    theme="Feedback",
    opens=_open_signal,
)
def message_signals(scope: Scope, limit: Limit = 20) -> Result:
    m = MessageSignal
    columns = [fn.count().alias("turns"), m.act.alias("kind"), parts.mean(m.confidence, "confidence")]
    return _by_signal(scope, m.signal.is_null(False), columns, 5, limit)


@view(
    "insights reactions",
    "Each time a person accepted, revised or rejected an agent's work, with what both said; newest first.",
    [
        Column("at", "time", "Time"),
        Column("polarity"),
        Column("act", shown=False),
        Column("signal"),
        Column("confidence", "float", shown=False),
        Column("prompt", title="Person"),
        Column("reply", title="Agent, just before"),
        Column("project", shown=False),
        Column("id", "id", shown=False),
        *parts.PLACE,
    ],
    empty=NO_REACTIONS,
    theme="Feedback",
    opens=parts.open_place,
)
def reactions(
    scope: Scope,
    signal: Annotated[str | None, Help("One signal, such as stop_doing.")] = None,
    polarity: Annotated[Literal["accept", "revise", "reject"] | None, Help("One polarity.")] = None,
    limit: Limit = 20,
) -> Result:
    m = MessageSignal
    query = m.select(
        m.at, m.polarity, m.act, m.signal, m.confidence, m.excerpt.alias("prompt"),
        m.reacts_to.alias("reply"), Session.project, m.uid.alias("id"), Session.native_id.alias("session"),
        m.seq,
    )  # fmt: skip
    query = parts.with_session(query, m, scope).where(m.polarity == polarity if polarity else REACTING)
    if signal is not None:
        if (name := signal.strip().lower()) not in SIGNALS:
            raise UsageError(f"{signal!r} is not a signal. Choose from {', '.join(SIGNALS)}.")
        query = query.where(m.signal == name)
    result = Result.page(query.order_by(m.at.desc(), m.seq.desc(), m.uid), limit)
    add_replies(result.rows)
    return result


@view(
    "insights reaction-themes",
    "Reactions counted by signal and polarity, with examples.",
    [
        Column("signal", shown=False),
        Column("label"),
        Column("meaning", shown=False),
        *(Column(key, "int") for key in ("reactions", "sessions", "accept", "revise", "reject")),
        parts.LAST_SEEN._replace(shown=False),
        *_EXAMPLES,
    ],
    empty=NO_REACTIONS,
    theme="Feedback",
    opens=_open_signal,
)
def reaction_themes(scope: Scope, limit: Limit = 20) -> Result:
    counts = [fn.sum(MessageSignal.polarity == name).alias(name) for name in ("accept", "revise", "reject")]
    return _by_signal(scope, REACTING, [fn.count().alias("reactions"), *counts], 3, limit)


_NEAR = ("corrections", "after_failure", "before_edit", "about_checks")


@view(
    "insights user-language",
    "Phrases that people type again and again, and how often each was a correction, followed a failed call, "
    "led to an edit or spoke of checks. Highest sum of those first.",
    [
        Column("text", title="Phrase"),
        Column("n", "int", shown=False),
        *(Column(key, "int") for key in ("count", "sessions", *_NEAR)),
        Column("near", "int", "Sum"),
        Column("first_seen", "time", shown=False),
        parts.LAST_SEEN,
    ],
    empty="No phrase of two or three words is in more than one prompt. Try --min-count 1, or widen --since.",
    theme="Feedback",
    opens=lambda row: Link("recall", {"query": row["text"].split(), "sources": "turn", "scope": "all"}),
)
def user_language(
    scope: Scope,
    min_count: Annotated[int, Help("The fewest prompts that hold a phrase.", least=1)] = 2,
    limit: Limit = 20,
) -> Result:
    g = Ngram
    counters = [getattr(g, key) for key in _NEAR]
    query = g.select(
        g.text,
        fn.sum(g.count).alias("count"),
        fn.count().alias("sessions"),
        *(fn.sum(counter).alias(counter.name) for counter in counters),
        fn.sum(sum(counters[1:], counters[0])).alias("near"),
        fn.min(g.first_at).alias("first_seen"),
        fn.max(g.last_at).alias("last_seen"),
    )
    query = (
        query.where(scope.rows(g.session_id, g.last_at)).group_by(g.text).having(fn.sum(g.count) >= min_count)
    )
    result = Result.page(query.order_by(SQL("near DESC"), fn.sum(g.count).desc(), g.text), limit)
    for row in result.rows:
        row["n"] = len(row["text"].split())
    return result

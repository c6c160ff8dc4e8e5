"""The `session-health` stage: a session's counts, cache misses, pressure, unchecked edits and epoch."""

from collections import defaultdict
from typing import Any, NamedTuple

from peewee import Case, fn

from ingest.context import Context, Derived
from ingest.derive import epochs
from models import clock
from models.calls import CallFact, FileWrite
from models.evidence import Event, Request, Session
from models.messages import EpochSign, MessageSignal, Pressure, SessionHealth
from models.settings import Settings
from models.store import among, evidence

# No test or build would read these.
NOT_CODE = (
    ".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt", ".log", ".png", ".jpg", ".svg",
    "/license", "/.gitignore",
)  # fmt: skip
SMALLEST_MISS = 10_000  # tokens
PAUSE = 5 * clock.MINUTE  # the shortest life of a cached prompt


class _Cache(NamedTuple):
    largest_prompt: int | None
    misses: int
    paused_misses: int
    missed_tokens: int


def run(context: Context) -> int:
    sessions = context.changed_sessions()
    done = context.derive(compute, (SessionHealth, EpochSign), sessions)
    epochs.assign(context.settings, sessions)
    return done


def compute(settings: Settings, sessions: list[int]) -> Derived:
    def totals(model: Any, *columns: Any) -> dict[int, list[Any]]:
        query = model.select(model.session_id, *columns).where(among(model.session_id, sessions))
        return {id: values for id, *values in evidence.execute(query.group_by(model.session_id))}

    fact = CallFact
    ran = fact.verifies & fact.status.not_in(["blocked", "cancelled"])
    calls = totals(
        fact,
        fn.count("*"),
        fn.sum(fact.failed),
        fn.sum((fact.action == "subagent") & ~fact.failed),
        fn.sum(ran),
        fn.max(Case(None, [(ran, fact.position)], -1)),
        fn.max(Case(None, [(ran, fact.at)])),
    )
    speech = totals(MessageSignal, fn.sum(MessageSignal.corrects), fn.sum(MessageSignal.halts))
    events = totals(Event, fn.sum(Event.kind == "interrupt"), fn.sum(Event.kind == "plan"))
    requests, writes, rows = _requests(sessions), _writes(sessions), []
    for session in _sessions(sessions):
        id = session.id
        count, failures, dispatches, checks, last_check, checked_at = calls.get(id, (0, 0, 0, 0, -1, None))
        corrections, halts = speech.get(id, (0, 0))
        interrupts, plans = events.get(id, (0, 0))
        prompt = None if session.input is None else session.input + session.cache_read + session.cache_write
        tokens = None if prompt is None else prompt + session.output
        read, written = (
            (session.cache_read / prompt, session.cache_write / prompt) if prompt else (None, None)
        )
        cache = _cache_use(requests[id], caches=bool(read))
        edits = _code_edits(writes[id], session)
        rows.append((
            id, None, count, failures, corrections, interrupts + halts, dispatches, plans,
            prompt, tokens, cache.largest_prompt, read, written, *cache[1:],
            _pressure(session, cache.largest_prompt, prompt, read, interrupts + halts),
            len(edits), checks, sum(position > last_check for position, _, _ in edits),
            *(edits[-1][1:] if edits else (None, None)), checked_at,
        ))  # fmt: skip
    yield SessionHealth, rows
    yield EpochSign, epochs.signs(settings, sessions)


def _sessions(sessions: list[int]) -> Any:
    s = Session
    buckets = [fn.coalesce(field, 0).alias(field.name) for field in (s.output, s.cache_read, s.cache_write)]
    query = s.select(s.id, s.cwd, s.project_root, s.compactions, s.estimated_tokens, s.input, *buckets)
    return query.where(among(s.id, sessions)).namedtuples()


def _requests(sessions: list[int]) -> dict[int, list[tuple[Any, ...]]]:
    r = Request
    cached = fn.coalesce(r.cache_read, 0)
    size = r.input + cached + fn.coalesce(r.cache_write, 0)
    query = r.select(r.session_id, r.seq, r.uid, r.at, size, cached)
    return _by_session(query.where(among(r.session_id, sessions) & r.purpose.is_null() & (size > 0)))


def _writes(sessions: list[int]) -> dict[int, list[tuple[Any, ...]]]:
    w = FileWrite
    same_call = (CallFact.session_id == w.session_id) & (CallFact.position == w.position)
    query = w.select(w.session_id, w.position, CallFact.seq, w.at, w.path, w.deleted).join(
        CallFact, on=same_call
    )
    return _by_session(query.where(among(w.session_id, sessions)))


def _by_session(query: Any) -> dict[int, list[tuple[Any, ...]]]:
    rows = defaultdict(list)
    for row in evidence.execute(query):
        rows[row[0]].append(row)
    return rows


def _cache_use(requests: list[tuple[Any, ...]], *, caches: bool) -> _Cache:
    """A miss sends again what the request before had sent, and finds under half of it cached."""
    largest = before = misses = paused = tokens = 0
    before_at = None
    for _, _, _, at, size, cached in sorted(requests):
        # A prompt that shrank was compacted or rewound, so it is new text.
        if caches and size >= before > 2 * cached and before - cached >= SMALLEST_MISS:
            misses += 1
            paused += at is not None and before_at is not None and at - before_at >= PAUSE
            tokens += before - cached
        before, before_at = size, at
        if size > largest:
            largest = size
    return _Cache(largest or None, misses, paused, tokens)


def _code_edits(writes: list[tuple[Any, ...]], session: Any) -> list[tuple[int, int, int | None]]:
    """The position, seq and time of each call that changed the project's code and was not cleared away."""
    folders = tuple(
        _plain(folder).rstrip("/") + "/" for folder in (session.project_root, session.cwd) if folder
    )
    edits = set()
    removed: tuple[str, ...] = ()
    for _, position, seq, at, path, deleted in sorted(writes, reverse=True):
        plain = _plain(path)
        if deleted:
            removed += (plain.rstrip("/") + "/",)
        inside = not folders or plain.startswith(folders)
        if inside and not plain.endswith(NOT_CODE) and not f"{plain}/".startswith(removed):
            edits.add((position, seq, at))
    return sorted(edits)


def _plain(path: str) -> str:
    return path.lower().replace("\\", "/")


def _pressure(
    session: Any, largest: int | None, prompt: int | None, read_ratio: float | None, interruptions: int
) -> Pressure:
    largest, estimate = largest or 0, session.estimated_tokens or 0
    if not (prompt or estimate or session.compactions):
        return "unknown"
    # A first request has nothing to find in the cache, so the sum must pass the largest.
    uncached = (prompt or 0) >= max(20_000, 2 * largest) and (read_ratio or 0) < 0.1
    if largest >= 80_000 or estimate >= 120_000 or uncached or session.compactions:
        return "high"
    return "medium" if max(largest, estimate) >= 40_000 or interruptions >= 2 else "low"

"""Requests, from usage records or else from running counters; and the plan limits beside them."""

from msgspec import Struct

from ingest.records import Event, Request
from ingest.sources.codex.thread import Thread
from ingest.sources.codex.wire import Counters, Limits, Payload, Window

STANDARD_TIERS = (None, "", "default", "auto", "standard")
MAX_WINDOWS = 16


class UsageState(Struct):
    total: tuple[int, ...] | None = None
    inherits: bool = False  # its first counter may be its source's, with no reply behind it
    recorded: bool = False  # this turn has usage records, so its counters are second reports
    last: Request | None = None
    last_counts: tuple[int, ...] | None = None
    last_was_record: bool = False
    windows: dict[str, Event] = {}


class Meter:
    def __init__(self, state: UsageState, thread: Thread) -> None:
        self.state = state
        self.thread = thread

    def record(self, payload: Payload) -> str | None:
        """Count one `token_usage_record`, and return its request's key."""
        state, thread = self.state, self.thread
        if payload.usage is None:
            return None
        counts = payload.usage.counts()
        key = thread.key(payload.response_id) if payload.response_id else thread.request_key()
        counted = state.last and not state.last_was_record and state.last_counts == counts
        if counted and state.last and state.last.key.startswith(thread.key(f"{thread.place.scope}:")):
            key = state.last.key  # its counter came first
        request = self._request(key, counts)
        request.model = payload.model or request.model
        if isinstance(payload.service_tier, str):
            request.speed = _speed(payload.service_tier)
        state.recorded = state.last_was_record = True
        return key

    def counters(self, info: Counters, *, copied: bool) -> None:
        state = self.state
        before = state.total
        total = info.total_token_usage.counts() if info.total_token_usage else None
        if total:
            if total == before:
                return
            state.total = total
        if copied or state.recorded or (state.inherits and before is None):
            return
        if info.last_token_usage:
            counts = info.last_token_usage.counts()
        elif total and before and sum(total) > sum(before):
            counts = tuple(max(now - then, 0) for now, then in zip(total, before, strict=True))
        else:
            counts = total or ()  # the first count, or the counter began again
        if any(counts) and not (state.last_was_record and before is None):
            self._request(self.thread.request_key(), counts)
            state.last_was_record = False

    def compaction(self, response_id: str | None) -> int | None:
        """Label the request that wrote the summary. Returns the size of the context before it."""
        last, counts = self.state.last, self.state.last_counts
        if last and response_id and last.key == self.thread.key(response_id):
            last.purpose = "compaction"
            self.thread.add(last)
        return counts[0] if counts else None

    def limits(self, limits: Limits) -> None:
        prefix = "" if limits.limit_id in (None, "codex") else f"{limits.limit_id} "
        if limits.primary:
            self._window(f"{prefix}primary", limits.primary, limits.plan_type)
        if limits.secondary:
            self._window(f"{prefix}secondary", limits.secondary, limits.plan_type)

    def _window(self, name: str, window: Window, plan: str | None) -> None:
        if window.used_percent is None:
            return
        windows, at = self.state.windows, self.thread.place.at
        resets_at = window.resets_at * 1000 if window.resets_at else None
        if at and window.resets_in_seconds is not None:
            resets_at = at + window.resets_in_seconds * 1000
        # Every reply repeats the reading, so an unchanged one only becomes newer.
        event = windows.get(name)
        if event is None or event.data["used_percent"] != window.used_percent:
            if len(windows) >= MAX_WINDOWS:
                windows.clear()
            event = windows[name] = self.thread.event("limit", name=name)
        event.at = at
        event.data = {
            "used_percent": window.used_percent,
            "window_minutes": window.window_minutes,
            "resets_at": resets_at,
            "plan": plan,
        }
        self.thread.add(event)

    def _request(self, key: str, counts: tuple[int, ...]) -> Request:
        thread, place = self.thread, self.thread.place
        prompt, read, written, output, reasoning = counts
        place.requests += 1
        self.state.last_counts = counts
        self.state.last = Request(
            session=thread.id,
            key=key,
            seq=thread.next_seq(),
            at=place.at,
            model=place.model,
            provider=place.provider,
            input=max(prompt - read - written, 0),
            output=output,
            cache_read=read,
            cache_write=written,
            reasoning=min(reasoning, output),
            speed=_speed(place.tier),
            branch=thread.session.branch,
        )
        return thread.add(self.state.last)


def _speed(tier: str | None) -> str | None:
    return None if tier in STANDARD_TIERS else tier

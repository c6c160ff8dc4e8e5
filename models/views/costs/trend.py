"""Spend over time, beside the period before."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice, pairwise
from typing import NamedTuple

from models import clock
from models.evidence import Request
from models.store import evidence
from models.views.costs.spend import dollars
from models.views.costs.summary import sessions_link
from models.views.registry import Link
from models.views.scope import Scope

# How each is labelled on an axis, and named in full.
UNITS = {
    "hour": ("%H:%M", "%a %d %b %H:%M"),
    "day": ("%d %b", "%a %d %b %Y"),
    "week": ("%d %b %Y", "Week of %d %b %Y"),
    "month": ("%b %Y", "%B %Y"),
    "year": ("%Y", "%Y"),
}
HOURLY_UP_TO = clock.DAY + clock.HOUR


class Step(NamedTuple):
    label: str
    name: str
    usd: float | None  # None: there were requests, and none has a price
    previous: float | None  # the same stretch of the period before
    link: Link


class Trend(NamedTuple):
    unit: str
    steps: list[Step]
    previous: float | None  # the whole period before
    previous_link: Link | None  # None for all time, which has no period before


def trend(scope: Scope, most: int) -> Trend:
    """In the finest unit that needs no more than `most` steps."""
    span = None if scope.since is None else max(0, clock.now() - scope.since)
    amounts = _Amounts(replace(scope, since=scope.since and scope.since - (span or 0)))
    if scope.since is not None:
        first, last = scope.since, max(*amounts.times[-1:], clock.now(), scope.since)
    elif amounts.times:
        first, last = amounts.times[0], amounts.times[-1]
    else:
        return Trend("day", [], None, None)
    for unit in list(UNITS)[0 if span is not None and last - first <= HOURLY_UP_TO else 1 :]:
        starts = list(islice(_starts(unit, first, last), most + 1))
        if len(starts) <= most:
            break
    steps = []
    for begins, end in pairwise([*starts, last + 1]):
        start = max(begins, first)
        before = None if span is None else amounts.spent(start - span, min(end - span, first))
        link = sessions_link(replace(scope, since=start), until=clock.iso(end))
        label, name = (clock.local(begins).strftime(form) for form in UNITS[unit])
        steps.append(Step(label, name, amounts.spent(start, end), before, link))
    if span is None:
        return Trend(unit, steps, None, None)
    link = sessions_link(replace(scope, since=max(0, first - span)), until=clock.iso(first))
    return Trend(unit, steps, amounts.spent(first - span, first), link)


class _Amounts:
    """The cost of each request that has a time. One query for them all is quicker than one for each step."""

    def __init__(self, scope: Scope) -> None:
        condition = scope.rows(Request.session_id, Request.at) & Request.at.is_null(False)
        query = Request.select(Request.at, Request.usd).where(condition).order_by(Request.at)
        rows = evidence.execute(query).fetchall()
        self.times, self.amounts = [row[0] for row in rows], [row[1] for row in rows]

    def spent(self, start: int, end: int) -> float | None:
        amounts = self.amounts[bisect_left(self.times, start) : bisect_left(self.times, end)]
        return dollars(amounts) if amounts else 0


def _starts(unit: str, first: int, last: int) -> Iterator[int]:
    """When each of the user's hours, days, weeks, months or years in that time begins."""
    local = clock.local(first)
    if unit == "hour":
        hour = local.replace(minute=0, second=0, microsecond=0)
        yield from range(round(hour.timestamp()) * 1000, last + 1, clock.HOUR)
        return
    day = _beginning(unit, local.date())
    longest = timedelta({"day": 1, "week": 7, "month": 31, "year": 366}[unit])
    while (start := clock.start_of(day)) <= last:
        yield start
        day = _beginning(unit, day + longest)


def _beginning(unit: str, day: date) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return day if unit == "day" else day.replace(day=1, month=1 if unit == "year" else day.month)

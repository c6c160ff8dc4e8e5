"""Spend over time, beside the period before."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import islice, pairwise
from typing import Any, NamedTuple

from peewee import fn

from models import clock
from models.evidence import Request
from models.views.costs.spend import DIGITS
from models.views.costs.summary import sessions_link
from models.views.registry import Link
from models.views.scope import Scope

# How each is labelled on an axis, and named in full.
UNITS = {
    "hour": ("%H:%M", "%a %d %b %H:%M"),
    "day": ("%d %b", "%a %d %b %Y"),
    "week": ("%d %b", "Week of %d %b %Y"),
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
    condition = scope.rows(Request.session_id, Request.at)
    dated = Request.select(Request.at).where(condition & Request.at.is_null(False)).limit(1)
    first, last = dated.order_by(Request.at).scalar(), dated.order_by(Request.at.desc()).scalar()
    if scope.since is not None:
        first, last = scope.since, max(last or 0, clock.now(), scope.since)
    elif first is None:
        return Trend("day", [], None, None)
    span = None if scope.since is None else max(0, clock.now() - scope.since)
    for unit in list(UNITS)[0 if span is not None and last - first <= HOURLY_UP_TO else 1 :]:
        starts = list(islice(_starts(unit, first, last), most + 1))
        if len(starts) <= most:
            break
    ever = replace(scope, since=None).rows(Request.session_id, Request.at)
    steps = []
    for begins, end in pairwise([*starts, last + 1]):
        start = max(begins, first)
        before = None if span is None else _spent(ever, start - span, min(end - span, first))
        link = sessions_link(replace(scope, since=start), until=clock.iso(end))
        label, name = (clock.local(begins).strftime(form) for form in UNITS[unit])
        steps.append(Step(label, name, _spent(ever, start, end), before, link))
    if span is None:
        return Trend(unit, steps, None, None)
    link = sessions_link(replace(scope, since=max(0, first - span)), until=clock.iso(first))
    return Trend(unit, steps, _spent(ever, first - span, first), link)


def _spent(condition: Any, start: int, end: int) -> float | None:
    query = Request.select(fn.count(), fn.sum(Request.usd))
    requests, usd = query.where(condition & (Request.at >= start) & (Request.at < end)).scalar(as_tuple=True)
    return None if requests and usd is None else round(usd or 0, DIGITS)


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

"""Sessions by period."""

import re
from datetime import timedelta
from typing import Annotated

from models import clock
from models.evidence import Session
from models.views.registry import Help, NoLimit, Result, view
from models.views.scope import Scope
from models.views.sessions import COLUMNS, IncludeSubagents, listing, open_transcript


@view(
    "sessions list",
    "Every session, newest first, with its counts, tokens and cost.",
    COLUMNS,
    empty="No sessions match. `ax doctor` says where ax looked.",
    opens=open_transcript,
)
def sessions(scope: Scope, limit: NoLimit = None, include_subagents: IncludeSubagents = False) -> Result:
    return listing(scope.active(), limit, include_subagents or scope.source == "claude-subagent")


@view(
    "sessions around",
    "Sessions that started within some days of a date.",
    COLUMNS,
    empty="No session started then. Try more --days.",
    opens=open_transcript,
    scoped=("project", "source"),
)
def around(
    scope: Scope,
    date: Annotated[str, Help("A date (2026-03-02) or an ISO time.", positional=True)],
    days: Annotated[int, Help("How many days either side.", least=0, most=3650)] = 3,
    limit: NoLimit = None,
    include_subagents: IncludeSubagents = False,
) -> Result:
    moment = clock.parse_time(date)
    first, last = moment - days * clock.DAY, moment + days * clock.DAY
    if not re.search(r"\d[Tt ]\d", date):  # a date stands for its whole day
        day = clock.local(moment).date()
        first, last = clock.start_of(day - timedelta(days)), clock.start_of(day + timedelta(days + 1)) - 1
    return listing(scope.active() & Session.started_at.between(first, last), limit, include_subagents)

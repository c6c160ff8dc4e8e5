"""`ax insights overview`: the findings, ranked."""

import shlex

from models import clock, formats
from models.evidence import Session
from models.views.insights import parts
from models.views.insights.findings import FINDERS, Finding
from models.views.registry import Column, Limit, Link, Result, Row, view
from models.views.scope import Scope

# So that a long tail of one kind cannot hide the other kinds.
FIRST_OF_A_KIND = 5


@view(
    "insights overview",
    "Start here: what keeps going wrong, as ranked sentences. Recurring failures and their trend, broken "
    "hooks, wasted re-reads, overstated tasks, unchecked edits and cache misses, each with its sample and "
    "evidence.",
    [
        Column("rank", "int", "#"),
        Column("finding"),
        Column("kind", shown=False),
        *(Column(key, "int", shown=False) for key in ("times", "sessions", "examined")),
        Column("trend", shown=False),
        parts.LAST_SEEN._replace(shown=False),
        Column("evidence", shown=False),
    ],
    empty="Nothing stands out. A failure is a finding once it recurs in two sessions; try a longer period.",
    theme="Overview",
    opens=lambda row: row["_link"],
)
def overview(scope: Scope, limit: Limit = 20) -> Result:
    first: list[Finding] = []
    rest: list[Finding] = []
    for finder in FINDERS:
        found = sorted(finder(scope), key=_order)
        first += found[:FIRST_OF_A_KIND]
        rest += found[FIRST_OF_A_KIND:]
    ranked = sorted(first, key=_order) + sorted(rest, key=_order)
    rows = [_row(rank, finding, scope) for rank, finding in enumerate(ranked[:limit], 1)]
    examined = Session.select(parts.session_count()).where(scope.active() & (Session.turns > 0)).scalar()
    result = Result(rows, len(ranked) - len(rows), extra={"sessions_examined": examined})
    if rows:
        result.summary = [f"{formats.count(len(ranked), 'finding')} in {formats.count(examined, 'session')}."]
    return result


def _order(finding: Finding) -> tuple[float, int, str]:
    """By sessions, not by count: one bad afternoon is no pattern."""
    return -finding.sessions * finding.weight, -finding.times, finding.finding


def _row(rank: int, finding: Finding, scope: Scope) -> Row:
    row = {
        "rank": rank,
        **finding._asdict(),
        "evidence": _command(finding.link, scope),
        "_link": finding.link,
    }
    del row["link"], row["weight"]
    return row


def _command(link: Link, scope: Scope) -> str:
    """The command line that shows what a link leads to."""
    if link.view == "transcript":
        return shlex.join(["ax", "sessions", "show", link.args["id"]])
    within = {"since": clock.iso(scope.since), "project": scope.project, "agent": scope.source}
    words = ["ax", *link.view.split()]
    for name, value in {**link.args, **within}.items():
        if value is not None:
            words += ["--" + name.replace("_", "-"), *([] if value is True else [value])]
    return shlex.join(words)

"""Everyone's spending, added up by the same code as one machine's."""

from dataclasses import replace
from typing import Any, NamedTuple

from peewee import fn

from models import formats
from models.evidence import TOKEN_KEYS, Session
from models.team_history import during, model_calls
from models.team_server import reading
from models.team_tables import CountedSession, SpendRow
from models.views.costs.spend import SLOT, Cell, Owner, Spend
from models.views.registry import Row
from models.views.scope import Scope


class TeamUsage(NamedTuple):
    scope: Scope  # as it was read: the store knows times to a quarter of an hour
    spend: Spend
    calls: list[Row]  # ax's own
    machines: int
    notes: list[str]


class _Pooled(Spend):
    """Each cell stands for many sessions, so that the server sends a few rows and not one a session."""

    def __init__(self) -> None:
        super().__init__(None)
        self.cells, self.owners = [], {}
        self.roots: list[set[int]] = []  # of each cell

    def put(self, harness: str, roots: list[int], model: str | None, *figures: Any) -> None:
        place = len(self.cells)
        self.cells.append(Cell(place, model, None, None, *figures))
        self.owners[place] = Owner(place, harness, harness, None, None, None)
        self.roots.append(set(roots))

    def add(self, cells: list[Cell]) -> Row:
        roots = set[int]().union(*(self.roots[cell.session_id] for cell in cells))
        return super().add(cells) | {"sessions": len(roots)}


def team_usage(scope: Scope) -> TeamUsage:
    scope = replace(scope, since=scope.since and scope.since // SLOT * SLOT)
    with reading() as (server, notes):
        rows = server.read(_query(scope))
        calls = model_calls(server, scope.since)
    spend, machines = _Pooled(), {machine for machine, *_ in rows}
    for _, *row in rows:
        spend.put(*row)
    said = f"From {formats.count(len(machines), 'machine')}, each at its own prices."
    return TeamUsage(scope, spend, calls, len(machines), [said, *notes] if rows else notes)


def _query(scope: Scope) -> Any:
    session = CountedSession
    owner, alike = (session.machine, session.harness), (SpendRow.model, SpendRow.reason)
    counts = ("requests", *TOKEN_KEYS, "estimated_tokens")
    sums: list[Any] = [fn.sum(getattr(SpendRow, name)).cast("bigint") for name in counts]
    sums += [fn.sum(SpendRow.usd), fn.sum(SpendRow.saved_usd)]
    counted = (session.session_id == SpendRow.session_id) & (session.machine == SpendRow.machine)
    query = SpendRow.select(*owner, fn.array_agg(session.root_id), *alike, *sums)
    query = query.join(session, on=counted).where(during(SpendRow.at, scope.since))
    if scope.source:
        query = query.where((session.harness == scope.source) | (session.source == scope.source))
    if scope.project:
        # A folder means nothing on other machines, so it stands for the projects that it holds here.
        here = Session.select(Session.project).distinct().where(Scope(project=scope.project).sessions())
        names = [scope.project, *filter(None, here.scalars())]
        query = query.where(fn.lower(session.project).in_([fn.lower(name) for name in names]))
    return query.group_by(*owner, *alike)

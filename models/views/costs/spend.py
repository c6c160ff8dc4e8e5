"""Adding up requests. Every cost figure comes from here, so totals are the same wherever they appear."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property
from math import fsum
from typing import Any, NamedTuple

from peewee import SQL, fn

from models import clock
from models.evidence import TOKEN_KEYS, Request, Session, Subtotal
from models.store import among, evidence
from models.views.registry import Row
from models.views.scope import EVERYTHING, Scope

# Finer than any price, and coarser than what the order of additions can change.
DIGITS = 8
# In every zone, a day begins on a quarter of an hour.
SLOT = 15 * clock.MINUTE


class Owner(NamedTuple):
    """What a cost is grouped by, of the session that made it."""

    root_id: int
    harness: str
    source: str
    project: str | None
    branch: str | None
    parent_id: int | None


class Cell(NamedTuple):
    """The sum of one session's requests that are alike in everything that a view groups by."""

    session_id: int
    model: str | None
    branch: str | None
    purpose: str | None
    reason: str | None
    requests: int
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    estimated_tokens: int | None
    usd: float | None
    saved_usd: float | None

    @property
    def tokens(self) -> int:
        return (self.input or 0) + (self.output or 0) + (self.cache_read or 0) + (self.cache_write or 0)


_ALIKE = (Request.session_id, Request.model, Request.branch, Request.purpose, Request.unpriced_reason)
_SUMMED = (*TOKEN_KEYS, "estimated_tokens", "usd", "saved_usd")

KEYS: dict[str, Callable[[Cell, Owner], Any]] = {
    "source": lambda cell, owner: owner.source,
    "harness": lambda cell, owner: owner.harness,
    "project": lambda cell, owner: owner.project,
    "model": lambda cell, owner: cell.model,
    "branch": lambda cell, owner: cell.branch or owner.branch,
    "role": lambda cell, owner: "subagent" if owner.parent_id or cell.purpose == "subagent" else "main",
    "session": lambda cell, owner: owner.root_id,
}


def matching(key: str, value: str | None) -> Any:
    """The condition on Request for one value of `model`, `branch`, `role` or `project`."""

    def owners(condition: Any) -> Any:
        return Request.session_id.in_(Session.select(Session.id).where(condition))

    if key == "role":
        delegated = owners(Session.parent_id.is_null(False)) | (fn.ifnull(Request.purpose, "") == "subagent")
        return delegated if value == "subagent" else ~delegated
    if key == "branch":
        inherited = Request.branch.is_null() & owners(Session.branch == value)
        return inherited if value is None else inherited | (Request.branch == value)
    return owners(Session.project == value) if key == "project" else Request.model == value


def on_day(day: date | None) -> Any:
    if day is None:
        return Request.at.is_null()
    return (Request.at >= clock.start_of(day)) & (Request.at < clock.start_of(day + timedelta(1)))


def _sums() -> list[Any]:
    return [fn.count(), *(fn.sum(Request._meta.fields[name]) for name in _SUMMED)]


def dollars(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return round(fsum(known), DIGITS) if known else None


@dataclass
class Spend:
    """The requests that meet a condition."""

    condition: Any
    subtotals: Any = None  # the same condition on Subtotal, where it can be put that way

    @classmethod
    def within(cls, scope: Scope) -> "Spend":
        all_time = scope.times(Request.at) is EVERYTHING
        subtotals = scope.rows(Subtotal.session_id, Request.at) if all_time else None
        return cls(scope.rows(Request.session_id, Request.at), subtotals)

    @cached_property
    def cells(self) -> list[Cell]:
        query: Any
        if self.subtotals is None:
            query = Request.select(*_ALIKE, *_sums()).where(self.condition).group_by(*_ALIKE)
        else:
            query = Subtotal.select(*Subtotal._meta.sorted_fields[1:]).where(self.subtotals)
            query = query.order_by(Subtotal.session_id)
        return list(map(Cell._make, evidence.execute(query).fetchall()))

    @cached_property
    def owners(self) -> dict[int, Owner]:
        query = Session.select(Session.id, *(Session._meta.fields[name] for name in Owner._fields))
        cells = self.cells  # read first, so that a session stored meanwhile is here too
        if self.subtotals is not EVERYTHING:
            query = query.where(among(Session.id, sorted({cell.session_id for cell in cells})))
        return {values[0]: Owner._make(values[1:]) for values in evidence.execute(query).fetchall()}

    @cached_property
    def totals(self) -> Row:
        """With no requests everything is zero; `usd` is None when there are some and none has a price."""
        if not self.cells:
            return dict.fromkeys(("sessions", "requests", *_SUMMED, "tokens", "unpriced_tokens"), 0)
        totals = self.add(self.cells)
        return totals | {key: totals[key] or 0 for key in TOKEN_KEYS}

    def add(self, cells: list[Cell]) -> Row:
        columns = dict(zip(Cell._fields, zip(*cells, strict=True), strict=True))
        row: Row = {
            "sessions": len({self.owners[id].root_id for id in columns["session_id"]}),
            "requests": sum(columns["requests"]),
        }
        for key in TOKEN_KEYS:
            values = columns[key]
            row[key] = None if values.count(None) == len(values) else sum(filter(None, values))
        counted = [row[key] for key in TOKEN_KEYS if row[key] is not None]
        return row | {
            "tokens": sum(counted) if counted else None,
            "estimated_tokens": sum(filter(None, columns["estimated_tokens"])),
            "unpriced_tokens": sum(cell.tokens for cell in cells if cell.reason),
            "usd": dollars(columns["usd"]),
            "saved_usd": dollars(columns["saved_usd"]),
        }

    def by(self, *keys: str) -> list[Row]:
        """A row for each value of some of the KEYS, the dearest first."""
        return self.top(keys, None)[0]

    def top(self, keys: Sequence[str], limit: int | None) -> tuple[list[Row], int]:
        """The first rows of `by`, and how many are left out."""
        owners = [self.owners[cell.session_id] for cell in self.cells]
        values = zip(*(map(KEYS[key], self.cells, owners) for key in keys), strict=True)
        groups: dict[tuple[Hashable, ...], list[Cell]] = defaultdict(list)
        for value, cell in zip(values, self.cells, strict=True):
            groups[value].append(cell)

        def rank(value: tuple[Hashable, ...]) -> tuple[float, int]:
            usd = sum([cell.usd or 0 for cell in groups[value]])
            return -usd, 0 if usd else -sum(cell.tokens for cell in groups[value])

        shown = sorted(groups, key=rank)[:limit]
        rows = [dict(zip(keys, value, strict=True)) | self._row(groups[value]) for value in shown]
        return rows, len(groups) - len(rows)

    def by_day(self) -> list[Row]:
        """One row for each of the user's days, the latest first; requests without a time come last."""
        slot = Request.at / SQL(str(SLOT))  # spelled as in the index request_spend
        query = Request.select(*_ALIKE, *_sums(), slot).where(self.condition).group_by(*_ALIKE, slot)
        day_of = cache(lambda slot: None if slot is None else clock.local(slot * SLOT).date().isoformat())
        days: dict[str | None, list[Cell]] = defaultdict(list)
        for values in evidence.execute(query):
            days[day_of(values[-1])].append(Cell._make(values[:-1]))
        # Days need a pass of their own, which then serves for the totals too.
        self.cells = [cell for cells in days.values() for cell in cells]
        rows = [{"day": day} | self._row(cells) for day, cells in days.items()]
        return sorted(rows, key=lambda row: row["day"] or "", reverse=True)

    def unpriced(self) -> list[Row]:
        groups: dict[tuple[str | None, str], list[Cell]] = defaultdict(list)
        for cell in self.cells:
            if cell.reason and (cell.tokens or cell.reason == "no_usage"):
                groups[cell.model, cell.reason].append(cell)
        rows: list[Row] = [
            {
                "model": model,
                "reason": reason,
                "requests": sum(cell.requests for cell in cells),
                "tokens": sum(cell.tokens for cell in cells),
            }
            for (model, reason), cells in groups.items()
        ]
        return sorted(rows, key=lambda row: (-row["tokens"], -row["requests"]))

    def _row(self, cells: list[Cell]) -> Row:
        row = self.add(cells)
        whole = self.totals["usd"]
        reasons = [cell.reason for cell in cells if cell.reason and (cell.tokens or row["usd"] is None)]
        return row | {
            "share": round(row["usd"] / whole, 4) if whole and row["usd"] is not None else None,
            "unpriced_model_reason": max(reasons, key=lambda reason: reason != "synthetic", default=None),
            "token_source_quality": (
                "estimate"
                if row["estimated_tokens"]
                else "unavailable"
                if row["tokens"] is None
                else "explicit"
            ),
            "model_source_quality": "explicit" if any(cell.model for cell in cells) else "unavailable",
        }

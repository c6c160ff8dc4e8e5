"""All that the Costs screen shows, from one pass over the requests."""

from typing import NamedTuple

from models import formats
from models.evidence import TOKEN_KEYS
from models.views.costs.limits import limits
from models.views.costs.spend import Spend
from models.views.costs.summary import grouped, sessions_link
from models.views.costs.trend import Trend, trend
from models.views.registry import Link, Result, Row
from models.views.scope import Scope

MOST_ROWS = 500


class Overview(NamedTuple):
    totals: Row
    trend: Trend
    figures: list[Row]  # each has a name, a value as text, and `gap` if it is missing from the cost
    breakdowns: dict[str, Result]


def overview(scope: Scope, groupings: tuple[str, ...], steps: int) -> Overview:
    spend = Spend.within(scope)
    over_time = trend(scope, steps)
    breakdowns = {by: grouped(spend, by, MOST_ROWS, scope, {}) for by in groupings}
    return Overview(spend.totals, over_time, _figures(spend, over_time, scope), breakdowns)


def change(now: float | None, before: float | None) -> str:
    if now is None or not before:
        return ""
    if now >= 3 * before:
        return f"up {now / before:,.0f}-fold"
    return f"{'up' if now >= before else 'down'} {abs(now / before - 1):.0%}"


def _figures(spend: Spend, over_time: Trend, scope: Scope) -> list[Row]:
    def figure(name: str, value: str, link: Link | None = None, gap: bool = False) -> Row:
        return {"name": name, "value": value, "_link": link or sessions_link(scope), "gap": gap}

    totals, unpriced = spend.totals, sessions_link(scope, unpriced=True)
    rows = [figure("Cost", formats.usd(totals["usd"]))]
    if over_time.previous_link:
        rows.append(figure("Period before", formats.usd(over_time.previous), over_time.previous_link))
    if totals["unpriced_tokens"]:
        rows.append(figure("Unpriced tokens", formats.short(totals["unpriced_tokens"]), unpriced, True))
    if totals["estimated_tokens"]:
        rows.append(
            figure("Estimated tokens", "~" + formats.short(totals["estimated_tokens"]), unpriced, True)
        )
    if uncounted := sum(row["requests"] for row in spend.unpriced() if row["reason"] == "no_usage"):
        rows.append(figure("Uncounted requests", f"{uncounted:,}", unpriced, True))
    saved = totals["saved_usd"]
    rows.append(
        figure("Cache added" if (saved or 0) < 0 else "Cache saved", formats.usd(saved and abs(saved)))
    )
    rows += [figure(key.replace("_", " ").capitalize(), formats.short(totals[key])) for key in TOKEN_KEYS]
    for limit in limits(scope).rows:
        if not limit["expired"]:
            age = formats.ago(limit["recorded_at"])
            name = f"{limit['harness'].title()} {limit['window']}, {age if age == 'now' else age + ' ago'}"
            rows.append(figure(name, f"{limit['used']:.0%} used", Link("costs limits")))
    return [*rows, *(figure(key.capitalize(), f"{totals[key]:,}") for key in ("sessions", "requests"))]

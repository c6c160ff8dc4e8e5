"""Where the parts of a chart go. Places across are percentages, so a chart fits any width unstretched."""

import math
from typing import Any

from ax_tui.web.links import Links
from models import formats
from models.views.costs.trend import Trend
from models.views.registry import Result

TOP, BOTTOM = 10, 190  # pixels
LABELS = 5
GRID_LINES = 4


def columns(trend: Trend, links: Links | None) -> dict[str, Any] | None:
    """Spend over time; None when nothing was spent."""
    most = max((step.usd or 0 for step in trend.steps), default=0)
    if not most:
        return None
    gap = _round_up(max(most / GRID_LINES, 0.01))
    ticks = [gap * number for number in range(math.ceil(most / gap) + 1)]
    slot = 100 / len(trend.steps)
    width = min(slot * 0.76, 6)
    every = math.ceil(len(trend.steps) / LABELS)

    def height(usd: float) -> float:
        return round(usd / ticks[-1] * (BOTTOM - TOP), 1)

    bars, labels = [], []
    for place, step in enumerate(trend.steps):
        middle = slot * (place + 0.5)
        if place % every == every // 2:
            labels.append({"x": round(middle, 2), "text": step.label})
        if step.usd:
            tall = max(height(step.usd), 1.5)
            bars.append(
                {
                    "x": round(middle - width / 2, 2),
                    "y": round(BOTTOM - tall, 1),
                    "height": tall,
                    "text": f"{step.name}: {formats.usd(step.usd)}",
                    "href": links and links.follow(step.link),
                }
            )
    lines = [
        {"y": BOTTOM - height(usd), "text": formats.usd(usd).removesuffix(".00" if gap >= 1 else "")}
        for usd in ticks
    ]
    return {"unit": trend.unit, "width": round(width, 2), "bars": bars, "labels": labels, "lines": lines}


def _round_up(amount: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(amount))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= amount)


def shares(by: str, result: Result, most_rows: int, links: Links | None) -> dict[str, Any]:
    """A breakdown of the cost as bars."""
    rows = result.rows[:most_rows]
    most = max((row["usd"] or 0 for row in rows), default=0) or 1
    bars = [
        {
            "name": row[by] or "(none)",
            "value": formats.usd(row["usd"]),
            "width": round((row["usd"] or 0) / most * 100, 1),
            "href": links and links.follow(row["_link"]),
        }
        for row in rows
    ]
    return {
        "by": by,
        "bars": bars,
        "omitted": len(result.rows) - len(rows) + result.omitted,
        "href": links and links.view("costs summary", {"by": by, "limit": 1000}),
    }

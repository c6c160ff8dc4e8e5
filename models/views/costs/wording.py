"""What every cost view says around its rows."""

from typing import Any

from models import formats
from models.prices import REASONS
from models.views.costs.spend import Spend
from models.views.registry import Column, Result, Row

NAMED = 4
LIST_PRICES = "Costs are estimates at API list prices, not a bill."
NOTHING = "No model requests in this scope. Try a longer --since; `ax doctor` shows where ax looks."

FIGURES = (
    Column("sessions", "int"),
    Column("requests", "int"),
    Column("input", "tokens"),
    Column("output", "tokens"),
    Column("cache_read", "tokens"),
    Column("cache_write", "tokens"),
    Column("usd", "usd", "Cost"),
    Column("share", "ratio"),
    Column("tokens", "tokens", shown=False),
    Column("saved_usd", "usd", "Cache saved", shown=False),
    Column("unpriced_tokens", "tokens", shown=False),
    Column("estimated_tokens", "tokens", shown=False),
    Column("unpriced_model_reason", shown=False),
    Column("token_source_quality", shown=False),
    Column("model_source_quality", shown=False),
)


def headline(totals: Row) -> list[str]:
    work = f"{formats.count(totals['requests'], 'request')} in {formats.count(totals['sessions'], 'session')}"
    cost = "Cost unknown" if totals["usd"] is None else formats.usd(totals["usd"])
    lines = [f"{cost} for {work}"]
    if totals["tokens"]:
        keys = ("input", "output", "cache_read", "cache_write")
        lines.append(
            "Tokens: " + ", ".join(f"{formats.short(totals[k])} {k.replace('_', ' ')}" for k in keys)
        )
    if saved := totals["saved_usd"]:
        lines[-1] += f". The cache {'saved' if saved > 0 else 'added'} {formats.usd(abs(saved))}."
    return lines


def gaps(spend: Spend) -> list[str]:
    """What the cost leaves out."""
    unpriced, lines = spend.unpriced(), []
    if counted := [row for row in unpriced if row["tokens"]]:
        names = [f"{row['model'] or 'unnamed'} ({REASONS[row['reason']]})" for row in counted[:NAMED]]
        more = f" and {len(counted) - NAMED} more" if len(counted) > NAMED else ""
        tokens = formats.short(spend.totals["unpriced_tokens"])
        lines.append(f"Not in the cost: {tokens} unpriced tokens of {', '.join(names)}{more}.")
    if uncounted := sum(row["requests"] for row in unpriced if row["reason"] == "no_usage"):
        guess = spend.totals["estimated_tokens"]
        size = f", estimated from their text at {formats.short(guess)} tokens" if guess else ""
        lines.append(f"Not in the cost: {formats.count(uncounted, 'request')} with no token counts{size}.")
    return lines


def result_of(spend: Spend, rows: list[Row], omitted: int = 0, **fields: Any) -> Result:
    """The totals cover the omitted rows too."""
    result = Result(rows, omitted, extra={"totals": spend.totals, "unpriced": spend.unpriced()}, **fields)
    if spend.cells:
        result.summary = headline(spend.totals)
        result.notes = gaps(spend)
        if any(row["reason"].startswith("unknown") for row in result.extra["unpriced"]):
            result.notes.append("`ax pricing --refresh`, or [prices] in the config file, can add a price.")
        result.notes.append(LIST_PRICES)
    return result

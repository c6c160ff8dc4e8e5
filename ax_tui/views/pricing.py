"""`ax pricing`."""

from collections.abc import Iterator
from typing import Annotated, Any

from peewee import fn

from models import clock
from models.evidence import Request
from models.prices import REASONS
from models.settings import Settings
from models.views.registry import Column, Help, Limit, Result, Row, view

BUCKETS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")

COLUMNS = (
    Column("model"),
    Column("provider"),
    *(Column(bucket, "rate") for bucket in BUCKETS),
    Column("long_context_above", "tokens", shown=False),
    Column("web_search", "rate", shown=False),
    Column("source"),
    Column("requests", "int"),
    Column("unpriced_reason", shown=False),
)


@view(
    "pricing",
    "Today's list price of each model in USD per million tokens; the models in your history come first.",
    COLUMNS,
    empty="No model or provider has that in its name. `ax pricing --refresh` fetches newer models.",
)
def pricing(
    settings: Settings,
    query: Annotated[str | None, Help("Only models or providers with this in their name.")] = None,
    limit: Limit = 30,
) -> Result:
    words = (query or "").lower().split()
    rows: dict[tuple[str, str | None], Row] = {}
    for row in _every_price(settings):
        if all(word in f"{row['provider'] or ''}/{row['model']}".lower() for word in words):
            rows.setdefault((row["model"], row["provider"]), row)
    result = Result.cut(rows.values(), limit)
    if result.rows:
        result.summary = ["USD per million tokens, at standard speed and below any long-context tier."]
    result.notes = [
        f"{row['model']}: {REASONS[row['unpriced_reason']]}." for row in result.rows if row["unpriced_reason"]
    ]
    return result


def _every_price(settings: Settings) -> Iterator[Row]:
    """Those in use, those of the config file, then the catalogue's."""
    from ingest.pricing.catalogue import UNLISTED, tariff_of
    from ingest.pricing.pricer import Pricer
    from ingest.pricing.tariff import Tariff

    def row(model: str, tariff: Tariff, requests: int | None = None) -> Row:
        first, *longer = tariff.tiers(clock.now()) if tariff.table else [None]
        return {
            "model": model,
            "provider": tariff.provider,
            **{key: first and round(getattr(first, key), 8) for key in (*BUCKETS, "web_search")},
            "long_context_above": next((tier.above for tier in longer if tier), None),
            "source": tariff.source,
            "requests": requests,
            "unpriced_reason": tariff.reason,
        }

    pricer = Pricer(settings, keep=False)
    used: dict[tuple[str, str | None], Row] = {}
    query: Any = Request.select(Request.model, Request.provider, fn.count()).where(
        Request.model != "<synthetic>"
    )
    for model, provider, requests in query.group_by(Request.model, Request.provider).tuples():
        tariff = pricer.tariff(model, provider, None)
        used.setdefault((model, tariff.provider), row(model, tariff, 0))["requests"] += requests
    yield from sorted(used.values(), key=lambda row: -row["requests"])
    for model in (*pricer.overrides.prices, *pricer.overrides.aliases, *UNLISTED):
        yield row(model, pricer.tariff(model, None, None))
    for source, providers in pricer.catalogue.editions():
        for seller in providers:
            for entry in seller.models:
                tariff = tariff_of(entry, seller.id, source)
                if tariff.table and not pricer.overrides.tariff(entry.id.lower(), None):
                    yield row(entry.id, tariff)

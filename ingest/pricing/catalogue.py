"""The genai-prices catalogue, as tariffs. It takes most of a second to import: do so only when needed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any

from genai_prices import types
from genai_prices.data_snapshot import find_provider_by_id
from genai_prices.units import UnitRegistry

from ingest.pricing.names import BEDROCK, spellings, version
from ingest.pricing.tariff import LONG_WRITE, Rates, Tariff
from models.prices import refreshed_catalogue
from models.settings import Settings

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
# These run models on the user's own machine, where a maker's price does not apply.
LOCAL = ("ollama", "lmstudio", "lm-studio", "llama.cpp", "llamacpp", "oss")
# Each provider has its own word for a speed tier.
SPEED_WORDS = ("speed", "service_tier", "processing")
# For as long as the catalogue lacks them: the rates that give Claude Code's own totals (`cost-state`).
UNLISTED = {
    "claude-opus-5-6": Rates(4, 20, 0.20, 5, 4 * LONG_WRITE, 10),
    "claude-sonnet-5-6": Rates(2, 10, 0.10, 2.50, 2 * LONG_WRITE, 10),
}

Providers = list[types.Provider]


def parse(data: bytes) -> Providers:
    """The catalogue in its published form; ValueError if this is anything else."""
    try:
        raw = json.loads(data)
        raw, units = (raw["providers"], UnitRegistry(raw["units"])) if isinstance(raw, dict) else (raw, None)
        providers = types._providers_from_raw(raw, units)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(error) from None
    if not any(provider.models for provider in providers):
        raise ValueError("no models")
    return providers


class Catalogue:
    def __init__(self, settings: Settings) -> None:
        self.file = refreshed_catalogue(settings)

    @cached_property
    def refreshed(self) -> Providers:
        """Empty if there is no download, or none that can be read."""
        with suppress(OSError, ValueError):
            return parse(self.file.read_bytes())
        return []

    def editions(self) -> Iterator[tuple[str, Providers]]:
        """The bundled one comes second, since an old download lacks the models that a newer ax knows."""
        yield "refreshed", self.refreshed
        from genai_prices.data import providers

        yield "bundled", providers

    def tariff(self, model: str, provider: str | None, speed: str | None) -> Tariff:
        if provider in LOCAL:
            return Tariff("unknown_model")
        for source, providers in self.editions():
            if found := _find(providers, model, provider):
                return tariff_of(*found, source, speed)
        if rates := next((UNLISTED[name] for name in spellings(model) if name in UNLISTED), None):
            return Tariff("unknown_speed") if speed else Tariff(None, "bundled", "anthropic", [[[rates]]])
        named = any(model == known.id for _, providers in self.editions() for known in providers)
        return Tariff("provider_only" if named or model == provider else "unknown_model")


def _find(providers: Providers, model: str, provider: str | None) -> tuple[types.ModelInfo, str] | None:
    """At the seller that the record or the name gives, else at the model's maker."""
    names = spellings(model)
    prefix = model.partition("/")[0] if "/" in model else None
    bedrock = "aws" if any(map(BEDROCK.fullmatch, names)) else None
    sellers = [find_provider_by_id(providers, hint) for hint in (bedrock, provider, prefix) if hint]
    makers = [p for p in providers if p.model_match and p.model_match.is_match(names[-1])]
    for seller in filter(None, sellers + makers):
        for name in names:
            entry = seller.find_model(name, all_providers=providers)
            if entry and not _is_other_version(entry, name):
                return entry, seller.id
    return None


def _is_other_version(entry: types.ModelInfo, name: str) -> bool:
    """The catalogue matches many names by their start, so its 4-1 would also take 4-10 or 4-1-fast."""
    if not entry.is_match(name + "~"):
        return False
    return ("-fast" in name and "-fast" not in entry.id) or version(entry.id) not in (None, version(name))


def tariff_of(entry: types.ModelInfo, provider: str, source: str, speed: str | None = None) -> Tariff:
    """Asks the catalogue for its prices at each moment at which they can change."""
    context = dict.fromkeys(SPEED_WORDS, speed) if speed else {}
    variants = [v for v in entry.price_variants or () if v.when.items() <= context.items()]
    if speed and not variants:
        return Tariff("unknown_speed")
    dated: list[Any] = [*variants, *(entry.prices if isinstance(entry.prices, list) else ())]
    days, hours = {EPOCH.date()}, {time()}
    for rule in (price.constraint for price in dated):
        if isinstance(rule, types.StartDateConstraint):
            days.add(rule.start_date)
        elif rule:
            hours |= {_utc(rule.start_time), _utc(rule.end_time)}
    listed = min((getattr(v.constraint, "start_date", date.min) for v in variants), default=date.min)

    def tiers(day: date, hour: time) -> list[Rates]:
        moment = datetime.combine(day, hour, UTC)
        if day >= listed:
            return _tiers(entry.get_prices(moment, context))
        # A speed tier is often listed long after it went on sale. Before then, take the premium
        # with which it was first listed over that day's standard price.
        first = datetime.combine(listed, hour, UTC)
        fast, usual = _tiers(entry.get_prices(first, context)), _tiers(entry.get_prices(first))
        then = _tiers(entry.get_prices(moment))
        if then == usual:
            return fast
        keys = ("input", "output", "cache_read")
        premium = [getattr(fast[0], key) / (getattr(usual[0], key) or 1) for key in keys]
        return [rates.times(*premium) for rates in then]

    table = [[tiers(day, hour) for hour in sorted(hours)] for day in sorted(days)]
    latest = table[-1][0][0]
    if not (latest.input or latest.output or "free" in entry.id):
        return Tariff("unknown_model")  # it is not sold by the token, or is listed without a price
    return Tariff(
        source=source,
        provider=provider,
        table=table,
        periods=[_milliseconds(day, time()) for day in sorted(days)[1:]],
        parts=[_milliseconds(EPOCH.date(), hour) for hour in sorted(hours)[1:]],
    )


def _utc(hour: time) -> time:
    return datetime.combine(date(2000, 1, 2), hour, hour.tzinfo or UTC).astimezone(UTC).time()


def _milliseconds(day: date, hour: time) -> int:
    return (datetime.combine(day, hour, UTC) - EPOCH) // MILLISECOND


def _tiers(price: types.ModelPrice) -> list[Rates]:
    tiered = [value for value in vars(price).values() if isinstance(value, types.TieredPrices)]
    starts = {0, *(tier.start for value in tiered for tier in value.tiers)}
    return [_rates(vars(price), above) for above in sorted(starts)]


def _rates(prices: dict[str, Any], above: int) -> Rates:
    def rate(key: str, otherwise: float) -> float:
        value = prices.get(key)
        if isinstance(value, types.TieredPrices):
            value = [value.base, *(tier.price for tier in value.tiers if tier.start <= above)][-1]
        return otherwise if value is None else float(value)

    fresh = rate("input_mtok", 0)
    return Rates(
        fresh,
        rate("output_mtok", 0),
        rate("cache_read_mtok", fresh),
        rate("cache_write_mtok", fresh),
        rate("cache_write_1h_mtok", fresh * LONG_WRITE if prices.get("cache_write_mtok") else fresh),
        rate("web_searches_kcount", 0),
        above,
    )

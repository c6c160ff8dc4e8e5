"""The `prices` and `aliases` tables of the config file."""

import dataclasses
import math
from dataclasses import dataclass, field
from datetime import date

from msgspec.structs import replace

from ingest.pricing.names import spellings
from ingest.pricing.tariff import LONG_WRITE, Rates, Tariff
from models import clock
from models.errors import AxError
from models.settings import Settings

SHORT_WRITE = 1.25
SEARCH = 10.0


@dataclass
class LongContext:
    above: int
    input: float  # multiples of the usual price
    output: float


@dataclass
class Price:
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None
    web_search: float = SEARCH
    long_context: LongContext | None = None
    speeds: dict[str, float] = field(default_factory=dict)  # multiples of the usual price
    since: date | None = None

    def tiers(self, speed: float) -> list[Rates]:
        usual = Rates(
            self.input,
            self.output,
            self.input if self.cache_read is None else self.cache_read,
            self.input * SHORT_WRITE if self.cache_write is None else self.cache_write,
            self.input * LONG_WRITE if self.cache_write_1h is None else self.cache_write_1h,
            self.web_search,
        ).times(speed, speed, speed)
        if long := self.long_context:
            return [usual, replace(usual.times(long.input, long.output, long.input), above=long.above)]
        return [usual]

    def numbers(self) -> list[float]:
        parts = [vars(self), self.speeds, vars(self.long_context) if self.long_context else {}]
        return [value for part in parts for value in part.values() if isinstance(value, int | float)]


class Overrides:
    def __init__(self, settings: Settings) -> None:
        self.prices = {name.strip().lower(): dated for name, dated in _read_prices(settings).items()}
        aliases = settings.section("aliases", dict[str, str])
        self.aliases = {name.strip().lower(): model.strip().lower() for name, model in aliases.items()}

    def tariff(self, model: str, speed: str | None) -> Tariff | None:
        dated = next((self.prices[name] for name in spellings(model) if name in self.prices), None)
        if not dated:
            return None
        if speed and not all(speed in price.speeds for price in dated):
            return Tariff("unknown_speed")
        table = [[price.tiers(price.speeds[speed] if speed else 1)] for price in dated]
        return Tariff(source="config", table=table, periods=[_start(price) for price in dated[1:]])


def _start(price: Price) -> int:
    return clock.start_of(price.since) if price.since else 0


def _read_prices(settings: Settings) -> dict[str, list[Price]]:
    """A model has one table, or an array of them that differ in `since`."""
    given = settings.section("prices", dict[str, object])
    prices = {}
    for name, value in given.items():
        where = f"{settings.config_file}: prices.{name}"
        if isinstance(value, dict) and any(key[:1].isdigit() for key in value):
            raise AxError(f'{where}: put a name that has a dot in quotes, as in [prices."gpt-5.4"].')
        entries = value if isinstance(value, list) else [value]
        key = f"prices.{name}"
        prices[name] = sorted(
            (dataclasses.replace(settings, config={key: entry}).section(key, Price) for entry in entries),
            key=_start,
        )
        if not all(math.isfinite(n) and n >= 0 for price in prices[name] for n in price.numbers()):
            raise AxError(f"{where}: a price must be a number of zero or more.")
    return prices

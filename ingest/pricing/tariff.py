"""One model's prices at one speed, for every date and prompt size."""

from bisect import bisect_right

from msgspec import Struct

from models.clock import DAY

# What a write to the one-hour cache costs, in input tokens, where no price is given for it.
LONG_WRITE = 2.0


class Rates(Struct, frozen=True):
    """USD per million tokens, and per thousand searches."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float
    web_search: float
    above: int = 0  # they hold for a prompt of more tokens than this

    def times(self, fresh: float, output: float, cached: float) -> "Rates":
        return Rates(
            self.input * fresh,
            self.output * output,
            self.cache_read * cached,
            self.cache_write * fresh,
            self.cache_write_1h * fresh,
            self.web_search,
            self.above,
        )


class Tariff(Struct):
    reason: str | None = None  # why there is no price: a key of `models.prices.REASONS`
    source: str | None = None  # config, refreshed or bundled
    provider: str | None = None  # whose price list it is
    # By period, then by part of the day, then by prompt size.
    table: list[list[list[Rates]]] = []
    periods: list[int] = []  # when each period but the first starts
    parts: list[int] = []  # when each part but the first starts, after midnight UTC

    def tiers(self, at: int | None) -> list[Rates]:
        """Without a time, the latest prices."""
        if at is None:
            return self.table[-1][0]
        return self.table[bisect_right(self.periods, at)][bisect_right(self.parts, at % DAY)]

    def rates(self, at: int | None, prompt: int) -> Rates:
        tiers = self.tiers(at)
        for tier in reversed(tiers):
            if prompt > tier.above:
                return tier
        return tiers[0]

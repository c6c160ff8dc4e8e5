"""The cost of one request."""

from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from ingest.pricing.edition import edition
from ingest.pricing.overrides import Overrides
from ingest.pricing.tariff import Tariff
from ingest.rows import RequestRow
from models.prices import KnownPrice
from models.settings import Settings

if TYPE_CHECKING:
    from ingest.pricing.catalogue import Catalogue


class Pricer:
    """Use one for one ingest. With `keep` it stores what it looks up, which only an ingest may do."""

    def __init__(self, settings: Settings, *, keep: bool = True) -> None:
        self.settings, self.keep = settings, keep
        self._tariffs: dict[tuple[str | None, str | None, str | None], Tariff] = {}

    def price(self, row: RequestRow) -> None:
        """Set `usd` and `saved_usd`, or else `unpriced_reason`."""
        row.usd = row.saved_usd = None
        if row.input is None and row.output is None and row.cache_read is None and row.cache_write is None:
            row.unpriced_reason = "synthetic" if row.model == "<synthetic>" else "no_usage"
            return
        tariff = self.tariff(row.model, row.provider, row.speed)
        row.unpriced_reason = tariff.reason
        if tariff.reason:
            return
        fresh, read, written = row.input or 0, row.cache_read or 0, row.cache_write or 0
        rates = tariff.rates(row.at, fresh + read + written)
        long = min(row.cache_write_1h, written)
        cached = read * rates.cache_read + (written - long) * rates.cache_write + long * rates.cache_write_1h
        tokens = fresh * rates.input + (row.output or 0) * rates.output + cached
        row.usd = tokens / 1e6 + row.web_searches * rates.web_search / 1e3
        row.saved_usd = ((read + written) * rates.input - cached) / 1e6

    def tariff(self, model: str | None, provider: str | None, speed: str | None) -> Tariff:
        key = model, provider, speed
        found = self._tariffs.get(key)
        if found is None:
            found = self._tariffs[key] = self._resolve(*((part or "").strip().lower() for part in key))
        return found

    @cached_property
    def overrides(self) -> Overrides:
        return Overrides(self.settings)

    @cached_property
    def catalogue(self) -> "Catalogue":
        from ingest.pricing.catalogue import Catalogue

        return Catalogue(self.settings)

    def _resolve(self, model: str, provider: str, speed: str) -> Tariff:
        if model in ("", "<synthetic>"):
            return Tariff("synthetic" if model else "no_model")
        if model in self.overrides.aliases and model not in self.overrides.prices:
            model, provider = self.overrides.aliases[model], ""
        return self.overrides.tariff(model, speed) or self._listed(model, provider, speed)

    def _listed(self, model: str, provider: str, speed: str) -> Tariff:
        key = {"model": model, "provider": provider, "speed": speed, "edition": edition(self.settings)}
        if known := KnownPrice.get_or_none(**key):
            return msgspec.json.decode(known.tariff, type=Tariff)
        tariff = self.catalogue.tariff(model, provider, speed)
        if self.keep:
            KnownPrice.insert(**key, tariff=msgspec.json.encode(tariff)).on_conflict_replace().execute()
        return tariff

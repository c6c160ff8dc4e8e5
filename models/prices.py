"""Prices that have been looked up, and why a request may have none."""

from pathlib import Path

from peewee import BlobField, CompositeKey, TextField

from models.settings import Settings
from models.store import EvidenceModel

# The values of `Request.unpriced_reason`, and how each reads.
REASONS = {
    "no_usage": "no token counts were recorded",
    "no_model": "no model was recorded",
    "synthetic": "written by the harness, not by a model",
    "provider_only": "a provider, not a model",
    "unknown_model": "no known price",
    "unknown_speed": "no known price at that speed",
}


class KnownPrice(EvidenceModel):
    """The catalogue's answer for one recorded name, kept because the catalogue is slow to load."""

    model = TextField()
    provider = TextField()  # empty where none was recorded; so is speed
    speed = TextField()
    edition = TextField()  # of the catalogue that gave the answer
    tariff = BlobField()  # an `ingest.pricing.tariff.Tariff` as JSON

    class Meta:
        primary_key = CompositeKey("model", "provider", "speed")


def refreshed_catalogue(settings: Settings) -> Path:
    """Where `ax pricing --refresh` keeps its download."""
    return settings.data_dir / "prices.json"

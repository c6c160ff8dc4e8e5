"""What each request costs: by the config file's prices, else by the genai-prices catalogue."""

from ingest.pricing.pricer import Pricer
from ingest.pricing.stage import run

__all__ = ["Pricer", "run"]

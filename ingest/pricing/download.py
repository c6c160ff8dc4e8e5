"""Fetches the catalogue's current data. Nothing else about pricing uses the network."""

import os
from http.client import HTTPException
from urllib.request import Request, urlopen

from genai_prices.update_prices import DEFAULT_UPDATE_URL

from ingest.pricing.catalogue import parse
from models.errors import AxError
from models.prices import refreshed_catalogue
from models.settings import Settings

PATIENCE_SECONDS = 20
LARGEST = 50_000_000


def download(settings: Settings) -> int:
    """Keep the download only if it is a catalogue. Returns how many models it lists."""
    url = settings.env.get("AX_PRICES_URL", DEFAULT_UPDATE_URL)
    try:
        with urlopen(Request(url, headers={"User-Agent": "ax"}), timeout=PATIENCE_SECONDS) as response:
            data = response.read(LARGEST)
    except (OSError, ValueError, HTTPException) as error:
        raise AxError(f"Cannot download {url}: {error}. The prices are unchanged.") from None
    try:
        providers = parse(data)
    except ValueError:
        raise AxError(f"{url} is not a price catalogue that ax can read. The prices are unchanged.") from None
    file = refreshed_catalogue(settings)
    if not file.exists() or file.read_bytes() != data:
        draft = file.with_suffix(f".{os.getpid()}.tmp")
        draft.write_bytes(data)
        draft.replace(file)
    return sum(len(provider.models) for provider in providers)

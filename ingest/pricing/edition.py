"""Which catalogue and rules the prices come from."""

from importlib.util import find_spec
from pathlib import Path

from models.prices import refreshed_catalogue
from models.settings import Settings

RULES = 4  # raise it when the way of pricing changes: stored requests are then priced again


def edition(settings: Settings) -> str:
    """Changes whenever the catalogue's answers may, and is found without loading it."""
    spec = find_spec("genai_prices")
    files = [refreshed_catalogue(settings), Path((spec and spec.origin) or "").with_name("data.py")]
    stats = [file.stat() for file in files if file.exists()]
    return " ".join([str(RULES), *(f"{stat.st_size}:{stat.st_mtime_ns}" for stat in stats)])

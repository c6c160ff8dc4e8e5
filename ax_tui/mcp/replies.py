"""What a tool sends back: redacted, and small enough that no client throws it away."""

import json
from pathlib import Path
from typing import Any

from ingest.redact import mask_data, outgoing

MOST_CHARACTERS = 32_000
LONGEST_TEXT = 4000


def reply(data: dict[str, Any], home: Path) -> str:
    """JSON. Where it is too long, long texts lose their middle, then the longest lists lose their ends."""
    data = outgoing(data, home)
    if len(_dump(data)) >= MOST_CHARACTERS:
        data = mask_data(data, LONGEST_TEXT)
    while (size := len(_dump(data))) >= MOST_CHARACTERS:
        sizes = {
            key: len(_dump(value)) for key, value in data.items() if value and isinstance(value, list | dict)
        }
        key = max(sizes, key=sizes.__getitem__)
        whole = data[key]
        # Never more than half at once, so that lists of like size shrink together.
        kept = min(len(whole) - 1, int(len(whole) * max(0.5, 1 - (size - MOST_CHARACTERS) / sizes[key])))
        data[key] = whole[:kept] if isinstance(whole, list) else dict(list(whole.items())[:kept])
        counter = "omitted" if key == "rows" else f"{key}_omitted"
        data[counter] = data.get(counter, 0) + len(whole) - kept
    return _dump(data)


def _dump(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=str)

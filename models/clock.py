"""The clock and time windows. A time is milliseconds since the epoch; a day is the user's own."""

import re
import time
from datetime import UTC, date, datetime

from models.errors import UsageError

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

# A session with no activity for this long counts as ended.
IDLE = 30 * MINUTE

_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "": DAY, "w": 7 * DAY}
_fixed: int | None = None


def now() -> int:
    return time.time_ns() // 1_000_000 if _fixed is None else _fixed


def fix(moment: int | None) -> None:
    """Stop the clock at that moment, or with None let it run."""
    global _fixed
    _fixed = moment


def fixed() -> int | None:
    return _fixed


def iso(at: int | None) -> str | None:
    if at is None:
        return None
    spelling = "milliseconds" if at % 1000 else "seconds"
    return datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec=spelling).replace("+00:00", "Z")


def local(at: int) -> datetime:
    return datetime.fromtimestamp(at / 1000, UTC).astimezone()


def start_of(day: date) -> int:
    return round(datetime(day.year, day.month, day.day).timestamp() * 1000)  # noqa: DTZ001


def parse_time(text: str) -> int:
    """A date or an ISO 8601 time, in the user's zone unless it has an offset."""
    try:
        return round(datetime.fromisoformat(text.strip().upper()).timestamp() * 1000)
    except (ValueError, OverflowError, OSError):
        raise UsageError(f"{text!r} is not a date (2026-03-02) or a time (2026-03-02T09:30).") from None


def parse_since(text: str) -> int | None:
    """The start of a window; None for `all`."""
    spelled = text.strip().lower()
    if spelled == "all":
        return None
    # Eight digits are a date without its dashes.
    if span := re.fullmatch(r"([0-9]{1,7}(?:\.[0-9]+)?) ?([mhdw]?)", spelled):
        return max(0, now() - round(float(span[1]) * _UNITS[span[2]]))
    try:
        return parse_time(text)
    except UsageError:
        raise UsageError(
            f"{text!r} is not a period. Give days (7), 30m, 24h, 7d, 2w, all, a date (2026-03-02) "
            "or an ISO time."
        ) from None

import time

import pytest

from models import clock, formats
from models.errors import UsageError


@pytest.mark.parametrize(
    ("typed", "start"),
    [
        ("7", "2026-03-03T12:00:00Z"),
        ("7D", "2026-03-03T12:00:00Z"),
        (" 30m", "2026-03-10T11:30:00Z"),
        ("24h", "2026-03-09T12:00:00Z"),
        ("2w", "2026-02-24T12:00:00Z"),
        ("2026-03-02", "2026-03-02T07:00:00Z"),
        ("20260302", "2026-03-02T07:00:00Z"),
        ("2026-03-02 09:30", "2026-03-02T16:30:00Z"),
        ("2026-03-02t09:30z", "2026-03-02T09:30:00Z"),
        ("2026-03-02T09:30+01:00", "2026-03-02T08:30:00Z"),
        ("all", None),
    ],
)
def test_periods(typed, start, monkeypatch):
    monkeypatch.setenv("TZ", "MST7")
    time.tzset()
    clock.fix(clock.parse_time("2026-03-10T12:00Z"))
    assert clock.iso(clock.parse_since(typed)) == start


@pytest.mark.parametrize("typed", ["", "yesterday", "-3", "7y", "03/02/2026", "2026-13-01", "1e9", "nan"])
def test_anything_else_is_an_error(typed):
    with pytest.raises(UsageError, match="not a period"):
        clock.parse_since(typed)


@pytest.mark.parametrize(
    ("kind", "value", "shown"),
    [
        ("usd", None, "n/a"),
        ("usd", 0.001, "<$0.01"),
        ("usd", 1234.5, "$1,234.50"),
        ("tokens", 999, "999"),
        ("tokens", 999_700, "1.0M"),
        ("tokens", 123_456, "123k"),
        ("bytes", 2_500_000_000, "2.5 GB"),
        ("duration", 1500, "1.5 s"),
        ("duration", 2_520_000, "42 min"),
        ("text", "two\n lines", "two lines"),
    ],
)
def test_cells(kind, value, shown):
    assert formats.cell(kind, value) == shown

"""SQLite has no percentiles."""


def percentile(ordered: list[int], percent: int) -> int | None:
    """By nearest rank, so it is always one of the values."""
    return ordered[(len(ordered) * percent - 1) // 100] if ordered else None

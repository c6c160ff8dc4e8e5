"""How numbers and times read, the same on every screen, page and command."""

from typing import Any, Literal

from models import clock

Kind = Literal[
    "text",
    "id",
    "int",
    "float",
    "tokens",
    "usd",
    "rate",
    "ratio",
    "bytes",
    "duration",
    "time",
    "bool",
    "list",
]
NUMERIC = frozenset(("int", "float", "tokens", "usd", "rate", "ratio", "bytes", "duration"))


def usd(amount: float | None) -> str:
    if amount is None:
        return "n/a"
    if 0 < amount < 0.005:
        return "<$0.01"
    return f"-${-amount:,.2f}" if amount < 0 else f"${amount:,.2f}"


def short(number: float | None) -> str:
    if number is None:
        return "n/a"
    for unit in ("", "k", "M", "B"):
        if abs(number) < 999.5 or unit == "B":
            break
        number /= 1000
    return f"{number:.1f}{unit}" if unit and abs(number) < 99.95 else f"{number:.0f}{unit}"


def size(count: float) -> str:
    spelled = short(count).replace("B", "G")
    return f"{spelled} B" if spelled[-1].isdigit() else f"{spelled[:-1]} {spelled[-1]}B"


def duration(ms: float) -> str:
    for limit, unit, name in (
        (clock.SECOND, 1, "ms"),
        (90_000, clock.SECOND, "s"),
        (5_400_000, clock.MINUTE, "min"),
    ):
        if ms < limit:
            return f"{ms / unit:.1f} s" if name == "s" and ms < 9950 else f"{ms / unit:.0f} {name}"
    return f"{ms / clock.HOUR:.1f} h" if ms < 2 * clock.DAY else f"{ms / clock.DAY:.0f} days"


def moment(at: int | None) -> str:
    return "unknown" if at is None else f"{clock.local(at):%Y-%m-%d %H:%M}"


def ago(at: int | None) -> str:
    if at is None:
        return "-"
    age = clock.now() - at
    for unit, name in ((365 * clock.DAY, "y"), (clock.DAY, "d"), (clock.HOUR, "h"), (clock.MINUTE, "m")):
        if age >= unit:
            return f"{age // unit}{name}"
    return "now"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def short_id(full: str) -> str:
    """Enough of an id to name it. Time-ordered UUIDs share their first digits, so they keep more."""
    if len(full) == 36 and full[8] == "-":
        return full[:18] if full[14] == "7" else full[:8]
    return full


def cell(kind: Kind, value: Any, *, relative: bool = False) -> str:
    """A value on one line."""
    if value is None:
        return "n/a" if kind in ("usd", "tokens") else "-"
    match kind:
        case "id":
            return short_id(value)
        case "int":
            return f"{round(value):,}"
        case "float":
            return f"{value:,.2f}"
        case "tokens":
            return short(value)
        case "usd":
            return usd(value)
        case "rate":  # a list price, which may be finer than a cent
            return f"${value:,.4f}".removesuffix("0").removesuffix("0")
        case "ratio":
            return f"{value:.0%}"
        case "bytes":
            return size(value)
        case "duration":
            return duration(value)
        case "time":
            return ago(value) if relative else moment(value)
        case "bool":
            return "yes" if value else "no"
        case "list":
            value = ", ".join(map(str, value))
    return " ".join(str(value).split())

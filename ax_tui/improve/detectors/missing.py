"""What an error line says is not installed."""

import re
from functools import lru_cache


def any_of(*patterns: str) -> re.Pattern[str]:
    """In each, `@` stands for a name, perhaps in quotes."""
    return re.compile("|".join(patterns).replace("@", r"""[`'"‘]?([\w@][\w@./:+-]*(?<![:.]))[`'"’]?"""), re.I)


_PROGRAM = any_of(
    r"command not found: @",
    r"(?<!\S)@: (?:command )?not found(?!: \S)",
    r"(?<!\S)@ is not recognized as",
    r"(?<!\S)@: executable file not found",
    r"failed to spawn: @",
)
_MODULE = any_of(r"no module named @", r"cannot find (?:module|package) @", r"cannot load such file -- @")


def named(pattern: re.Pattern[str], error: str) -> str | None:
    found = pattern.search(error)
    return found[found.lastindex] if found and found.lastindex else None


@lru_cache(maxsize=8192)
def program(error: str) -> str | None:
    return named(_PROGRAM, error)


@lru_cache(maxsize=8192)
def module(error: str) -> str | None:
    """A file that the project's own code imports is none."""
    name = named(_MODULE, error)
    return None if name and re.match(r"[A-Z]:|.*\.[cm]?[jt]s$", name) else name


def anything(error: str) -> bool:
    return bool(program(error) or module(error))

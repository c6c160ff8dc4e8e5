"""The ways in which one model's name is spelled."""

import re

BEDROCK = re.compile(r"(?:[a-z-]+\.)?(?:anthropic|openai)\.(.+?)(?:-v\d+(?::\d+)?)?")
_WINDOW = re.compile(r"\[\w+\]$")  # claude-opus-4-6[1m]
_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")
# Cursor puts the version first, and adds how hard the model thought.
_CURSOR = re.compile(r"claude-(\d+(?:\.\d+)?)-(opus|sonnet|haiku)(?:-(?:low|medium|x?high|max|thinking))*")
_VERSION = re.compile(r"\d+(?:[.-]\d{1,3}(?![\da-z]))*")


def spellings(model: str) -> list[str]:
    """The name as recorded, then without its context window, provider, Bedrock wrapping and date."""
    plain = _WINDOW.sub("", model)
    last = plain.rpartition("/")[2]
    bare = wrapped[1] if (wrapped := BEDROCK.fullmatch(last)) else last
    undated = _DATE.sub("", bare)
    names = [model, plain, last, bare, undated]
    if cursor := _CURSOR.fullmatch(undated):
        number = cursor[1].replace(".", "-")
        # Up to 3.7, the maker too put the version first.
        names.append(f"claude-{number}-{cursor[2]}" if number[0] == "3" else f"claude-{cursor[2]}-{number}")
    return list(dict.fromkeys(names))


def version(model: str) -> str | None:
    """`4.5` for claude-opus-4-5-20251101, and `4` for claude-opus-4-0."""
    found = _VERSION.search(model)
    return found[0].replace("-", ".").removesuffix(".0") if found else None

"""The YAML block at the top of a card, skill or brief."""

import json
import re
from typing import Any

from models.errors import AxError

_BLOCK = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_WORD = re.compile(r"[a-z0-9]+(?:[_-][a-z0-9]+)*")
# Words that YAML would read as a number, a date, a flag or nothing.
_NOT_TEXT = re.compile(r"[0-9][0-9e_-]*|0b[01_]+|0[xo].*|true|false|null|yes|no|on|off|y|n")
# The C loader is far quicker, but has no limit on nesting, so it gets only what cannot nest deeply.
_LONGEST_FOR_C = 8000


class Invalid(AxError):
    """Its message is a clause, to follow the name of the file."""


def split(text: str) -> tuple[str | None, str]:
    """The lines between the two `---`, or None without them; and the rest."""
    found = _BLOCK.match(text)
    return (found[1], text[found.end() :]) if found else (None, text)


def load(head: str) -> dict[str, Any]:
    """Names in lower case. Every value is text, so `404` and `no` stay what they look like."""
    import yaml

    quick = yaml.__with_libyaml__ and len(head) <= _LONGEST_FOR_C
    try:
        fields = yaml.load(head.expandtabs(2), yaml.CBaseLoader if quick else yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" on line {mark.line + 2}" if mark else ""
        advice = "Put quotes around a value with : or *"
        raise Invalid(f"its frontmatter is not valid YAML{where}. {advice}") from None
    if not isinstance(fields, dict):
        raise Invalid("its frontmatter is not a list of `name: value` lines")
    return {name.lower(): value for name, value in fields.items()}


def dump(**fields: object) -> str:
    """The whole block, with one line for each field."""
    return "".join(["---\n", *(f"{key}: {_scalar(value)}\n" for key, value in fields.items()), "---\n"])


def _scalar(value: object) -> str:
    if isinstance(value, str):
        value = "".join(filter(str.isprintable, " ".join(value.split())))
        if _WORD.fullmatch(value) and not _NOT_TEXT.fullmatch(value):
            return value
    # JSON is YAML. Some readers end the frontmatter at any three dashes, so those are escaped.
    return json.dumps(value, ensure_ascii=False).replace("--", "-\\u002d")

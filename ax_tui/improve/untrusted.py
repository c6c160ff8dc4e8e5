"""The one way to put transcript or tool text into a file that an agent will obey."""

import re
import unicodedata

from ingest.redact import mask

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
# Controls, invisible marks (which can hide a whole sentence), surrogates and private letters.
_HIDDEN = ("Cc", "Cf", "Cs", "Co")


def quote(text: str, limit: int = 120, *, block: bool = False) -> str:
    """Untrusted text as Markdown code that nothing in it can leave.

    It gives the first line as inline code, or with `block` every line in a fence. Secrets are masked,
    invisible characters are dropped, and at most `limit` characters stay.
    """
    lines = [_visible(line) for line in _COLOURS.sub("", text[: 20 * limit + 1000]).splitlines()]
    kept = mask("\n".join(line for line in lines if line.strip()))
    if not block:
        kept = " ".join(kept.partition("\n")[0].split())
    kept = kept.replace("`", "'").replace("<!--", "<! --").replace("-->", "-- >")
    if len(kept) > limit:
        kept = kept[: limit - 1] + "…"
    if block:
        return f"```text\n{kept}\n```"
    # In a skill, an exclamation mark just before a backtick runs what follows as a command.
    return f"`{kept} `" if not kept or kept.endswith("!") else f"`{kept}`"


def _visible(line: str) -> str:
    return "".join(letter for letter in line.expandtabs(4) if unicodedata.category(letter) not in _HIDDEN)

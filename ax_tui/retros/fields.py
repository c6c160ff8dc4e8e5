"""A retro's four fields, checked and masked, whether they come from a file, a form or a model."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from ingest.redact import mask
from models.errors import UsageError
from models.retros import FIELDS

LONGEST_FIELD = 4000
LARGEST_FILE = 100_000
EXAMPLE = '{"tried": "...", "worked": "...", "failed": null, "next": null}'

Fields = dict[str, str | None]


def checked(given: Mapping[str, object]) -> Fields:
    """All four, as they may be stored. A blank one is None, and a list is one line for each item."""
    fields = {name: _text(name, given.get(name)) for name in FIELDS}
    if not fields["tried"]:
        raise UsageError("A retro must say what was tried: `tried` is missing or empty.")
    return fields


def as_text(fields: Fields) -> str:
    return "\n".join(f"{name}: {fields[name]}" for name in FIELDS if fields[name])


def read_file(path: Path) -> Fields:
    try:
        with path.open("rb") as file:
            return read(file, str(path))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror or error}.") from None


def read(file: BinaryIO, name: str) -> Fields:
    try:
        return checked(_parsed(file.read(LARGEST_FILE + 1)))
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None


def _parsed(raw: bytes) -> dict[str, object]:
    if len(raw) > LARGEST_FILE:
        raise UsageError(f"It is larger than {LARGEST_FILE // 1000} kB, which is too much for a retro.")
    if not raw.strip():
        raise UsageError(f"It is empty. Give {EXAMPLE}.")
    if raw.lstrip().startswith(b"```"):
        raise UsageError("It starts with a Markdown fence. Give only the JSON inside it.")
    try:
        # Objects come as tuples of pairs, so that a key given twice is seen.
        pairs = json.loads(raw, strict=False, object_pairs_hook=tuple)
    except UnicodeDecodeError:
        raise UsageError("It is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"It is not JSON ({error}). Give {EXAMPLE}.") from None
    if not isinstance(pairs, tuple):
        raise UsageError(f"It must hold one JSON object, such as {EXAMPLE}.")
    given: dict[str, object] = {}
    for key, value in pairs:
        name = key.strip().lower()
        # A misspelt key would otherwise lose its text without a word.
        if name not in FIELDS:
            raise UsageError(f"{key[:60]!r} is not a field of a retro. They are {', '.join(FIELDS)}.")
        if name in given:
            raise UsageError(f"`{name}` is given twice.")
        given[name] = value
    return given


def _text(name: str, value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if not isinstance(value, str | None):
        raise UsageError(f"`{name}` must be text, a list of texts or null.")
    text = "\n".join((value or "").replace("\0", "").strip().splitlines())
    if len(text) > LONGEST_FIELD:
        raise UsageError(f"`{name}` has {len(text):,} characters, and the most is {LONGEST_FIELD:,}.")
    # Half of an emoji is valid JSON, but cannot be stored.
    return mask(text.encode(errors="replace").decode()) or None

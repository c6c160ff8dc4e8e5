"""What a Pi entry cannot say by itself: its session's parent, and the model on its branch."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ingest.sources.jsonl import MAX_LINE_BYTES
from ingest.sources.loose import Json, embedded, first, obj, string

_FILE_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+Z_(.+)")

Model = tuple[str | None, str | None]  # provider, model


def id_in(path: str) -> str:
    """The session id in a file's name. The path may be another system's, or only the id."""
    name = re.split(r"[/\\]", path)[-1].removesuffix(".jsonl")
    named = _FILE_NAME.fullmatch(name)
    return named[1] if named else name


def origin_of(named: str, fork: str) -> str:
    """The id of the session that a fork's header names. A renamed file beside it still holds its own."""
    name = re.split(r"[/\\]", named)[-1]
    recorded = None if _FILE_NAME.fullmatch(name) else _header_id(os.path.join(os.path.dirname(fork), name))
    return recorded or id_in(named)


def parent_of(path: str) -> str | None:
    """A subagent's file lies below a folder that is named after its parent's file."""
    for folder in Path(path).parents:
        if folder.name == "sessions":
            break
        if recorded := _header_id(f"{folder}.jsonl"):
            return recorded
        if named := _FILE_NAME.fullmatch(folder.name):
            return named[1]
    return None


def model_of(source: Json) -> Model:
    provider, model = first(source, "provider"), first(source, "modelId", "model")
    if model and not provider and "/" in model:
        provider, _, model = model.partition("/")
    return provider, model


def model_at(path: str, entry_id: str) -> Model | None:
    """The model in use at an entry, by its own branch. This reads the file again, so it is a last resort."""
    models: dict[str, Model | None] = {}
    for entry in _entries(path):
        message, here = obj(entry.get("message")), string(entry.get("id"))
        if entry.get("type") == "model_change" or message.get("role") == "assistant":
            models[here] = model_of(message or entry)
        else:
            models[here] = models.get(string(entry.get("parentId")))
        if here == entry_id:
            return models[here]
    return None


def _header_id(path: str) -> str | None:
    with suppress(OSError):
        for entry in islice(_entries(path), 3) if os.path.isfile(path) else ():
            if entry.get("type") == "session":
                return first(entry, "id")
    return None


def _entries(path: str) -> Iterator[Json]:
    with open(path, "rb") as file:
        while raw := file.readline(MAX_LINE_BYTES):
            if entry := embedded(raw.removeprefix(codecs.BOM_UTF8)):
                yield entry

"""The `ax-session.json` format. Keys may be added; a change to an existing one needs a new VERSION."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError

from models import formats
from models.errors import AxError

NAME = "ax-session.json"
VERSION = 1
LARGEST = 32_000_000  # bytes
LONGEST = 200_000  # items in a list


def _in_range(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 9999:
        raise ValueError("the year is out of range")
    return moment


T = TypeVar("T")
Many = Annotated[list[T], Field(fail_fast=True, max_length=LONGEST)]
Time = Annotated[AwareDatetime, AfterValidator(_in_range)]
Count = Annotated[int, Field(ge=0, lt=1 << 63, strict=True)]
Dollars = Annotated[float, Field(allow_inf_nan=False, strict=True)]


class Facts(BaseModel):
    id: str
    source: str
    title: str | None = None
    project: str | None = None
    cwd: str | None = None
    branch: str | None = None
    model: str | None = None
    agent: str | None = None
    parent: str | None = None
    forked_from: str | None = None
    started_at: Time | None = None
    ended_at: Time | None = None


class Counts(BaseModel):
    prompts: Count
    turns: Count
    tool_calls: Count
    tool_errors: Count
    compactions: Count
    subagents: Count


class Usage(BaseModel):
    input: Count | None = None
    output: Count | None = None
    cache_read: Count | None = None
    cache_write: Count | None = None
    estimated_tokens: Count | None = None
    unpriced_tokens: Count = 0
    usd: Dollars | None = None
    total_usd: Dollars | None = None


class Call(BaseModel):
    seq: int = 0
    at: Time | None = None
    tool: str
    status: str
    exit_code: int | None = None
    duration_ms: Count | None = None
    command: str | None = None
    target: str | None = None
    description: str | None = None
    arguments: dict[str, str] = {}
    output: str | None = None
    diff: str | None = None
    feedback: str | None = None
    subagent: str | None = None
    nested: bool = False


class Turn(BaseModel):
    """Something said or noted, with the calls that followed it."""

    seq: int = 0
    at: Time | None = None
    kind: str
    name: str | None = None
    status: str | None = None
    text: str
    calls: Many[Call] = []


class File(BaseModel):
    path: str
    edits: Count
    added: Count | None = None
    removed: Count | None = None


class Commit(BaseModel):
    sha: str
    subject: str


class Thread(BaseModel):
    """One transcript: the session's own, or a subagent's."""

    session: Facts
    counts: Counts
    usage: Usage
    turns: Many[Turn]
    files: Many[File] = []
    commits: Many[Commit] = []


class Versioned(BaseModel):
    schema_version: Annotated[int, Field(ge=1, strict=True)]


class Header(Versioned):
    exported_at: Time
    ax_version: str
    redactions: dict[str, Count] = {}


class Document(Thread, Header):
    subagents: Many[Thread] = []  # of every depth; `session.parent` gives the tree


def milliseconds(moment: datetime | None) -> int | None:
    return None if moment is None else round(moment.timestamp() * 1000)


def dump(document: Document) -> str:
    """JSON that reads well in any language, and is safe to print on a terminal."""
    text = json.dumps(document.model_dump(mode="json"), indent=1, ensure_ascii=False)
    text = re.sub(r"[^\n -~]", lambda c: c[0] if c[0].isprintable() else json.dumps(c[0])[1:-1], text) + "\n"
    if len(text.encode()) > LARGEST:
        raise AxError(f"This session comes to more than {formats.size(LARGEST)} of JSON. Use --html FILE.")
    return text


def read(path: Path) -> Document:
    """A file from someone else. Its text is untrusted."""
    with path.open("rb") as file:
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise AxError(f"{path} is larger than {formats.size(LARGEST)}, the limit for a shared session.")
    try:
        text = data.decode("utf-8-sig")
        found = Versioned.model_validate_json(text).schema_version
        if found > VERSION:
            raise AxError(
                f"{path} is from a newer ax (format {found}; this one reads {VERSION}). Upgrade ax."
            )
        return Document.model_validate_json(text)
    except UnicodeDecodeError:
        raise AxError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValidationError as error:
        raise AxError(f"{path} is not a session from `ax share`: {_cause(error)}.") from None


def _cause(error: ValidationError) -> str:
    first = error.errors(include_input=False)[0]
    if "recursion limit" in first["msg"]:
        return "it is nested too deeply"
    place = ".".join(map(str, first["loc"]))
    return f"{place[:200]}: {first['msg']}" if place else first["msg"]

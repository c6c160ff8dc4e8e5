"""What a hook's file declares, and what it makes of given calls. Its code never runs in this process."""

import json
import marshal
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from ax_tui.hooks.sdk import EVENTS, TOOL_EVENTS
from models.errors import AxError, NotFound

NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)
_TOOL = re.compile(r"[\w.-]+", re.ASCII)

Replayed = tuple[int, str, dict[str, Any]]  # an id, the harness and the payload


class Declared(NamedTuple):
    name: str
    events: list[str]
    tools: list[str]
    proposal: str | None = None


class Answer(NamedTuple):
    id: int
    verdict: str
    message: str
    error: str | None


def declared(source: Path | str) -> list[Declared]:
    """The hooks of a file, or of one of ax's own modules by its name. Raises if any could not work."""
    hooks, _ = replay(source, [])
    if not hooks:
        raise AxError(f"{source} declares no hook. Put @hook(name=...) above a function.")
    for hook in hooks:
        if fault := _fault(hook, hooks):
            raise AxError(f"{source}: {fault}.")
    return hooks


def replay(source: Path | str, batches: Iterable[list[Replayed]]) -> tuple[list[Declared], list[Answer]]:
    if isinstance(source, Path) and not source.is_file():
        raise NotFound(f"{source} is not a file.")
    with TemporaryFile() as calls:
        for batch in batches:
            marshal.dump(marshal.dumps(batch), calls)
        calls.seek(0)
        command = [sys.executable, "-I", "-m", "ax_tui.hooks.trial", str(source)]
        done = subprocess.run(command, stdin=calls, capture_output=True, text=True, errors="replace")
    # A hook that ends the process can leave half a line.
    lines = [json.loads(line) for line in done.stdout.split("\n")[:-1]]
    if not lines or "done" not in lines[-1]:
        fault = lines[-1].get("fault") if lines else done.stderr.strip()
        raise AxError(f"{source} cannot be used: {fault or 'it ended its own process'}.")
    return [Declared(*hook) for hook in lines[0]["hooks"]], [Answer(**line) for line in lines[1:-1]]


def _fault(hook: Declared, hooks: list[Declared]) -> str | None:
    if not isinstance(hook.name, str) or not NAME.fullmatch(hook.name):
        return f"the name {hook.name!r} must be up to 64 letters, digits, dots, dashes and underscores"
    if sum(other.name == hook.name for other in hooks) > 1:
        return f"two hooks are named {hook.name}"
    for event in hook.events or [""]:
        if event not in EVENTS:
            return f"{event!r} is not an event. Choose from {', '.join(EVENTS)}"
        if hook.tools and event not in TOOL_EVENTS:
            return f"{hook.name} names tools, so it would never run on {event}. Give that a hook of its own"
    for tool in hook.tools:
        if not isinstance(tool, str) or not _TOOL.fullmatch(tool):
            return f"{tool!r} is not a tool's exact name, such as Bash or Edit"
    if hook.proposal is not None and not re.fullmatch(r"[0-9a-f]{12}", str(hook.proposal)):
        return f"{hook.proposal!r} is not a proposal's whole id"
    return None

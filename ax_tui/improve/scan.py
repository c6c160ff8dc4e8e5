"""Finds ax's markers in guidance, skills, subagents, hook settings and schedules."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ax_tui.history import disk, markers
from ax_tui.history.units import Block, HookEntry, Unit, WholeFile
from models import frontmatter

GUIDANCE = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md")
SCHEDULES = (".service", ".timer", ".plist", ".cron")
AGENT_FILES = ("skills/*/SKILL.md", "agents/*.md", "settings.json", "settings.local.json", "hooks.json")
DEEPEST = 3
NOT_OURS = ("node_modules", "vendor", "target", "venv")

_AX_ID = re.compile(r"""^ax_id:[ \t]*["']?([A-Za-z0-9_-]+)""", re.MULTILINE)
_IN_FILE = re.compile(r"\bax:([0-9a-f]{12})\b")
_IN_COMMAND = re.compile(r"""#\s*ax:([0-9a-f]{12})\s*$|^\s*echo\s+["']?ax:([0-9a-f]{12})["']?\s*&&""")


class Found(NamedTuple):
    id: str
    path: Path
    unit: Unit
    file: str


@dataclass
class Scan:
    found: list[Found] = field(default_factory=list)
    errors: list[tuple[Path, str | None, str]] = field(default_factory=list)  # the file, the id, the fault
    files: int = 0


def marker_stands(proposal_id: str, path: str) -> bool | None:
    """Whether that file holds the proposal's marker; None when it cannot be told."""
    result = scan([Path(path)])
    if any(found.id == proposal_id for found in result.found):
        return True
    return None if any(id in (None, proposal_id) for _, id, _ in result.errors) else False


def in_agent_folder(folder: Path) -> list[Path]:
    return [file for pattern in (*GUIDANCE, *AGENT_FILES) for file in sorted(folder.glob(pattern))]


def in_repository(root: Path) -> Iterator[Path]:
    for name in (".claude", ".codex", ".agents"):
        yield from in_agent_folder(root / name)
    for pattern in AGENT_FILES[:2]:
        yield from sorted(root.glob(pattern))
    for folder, inner, names in os.walk(root):
        deep = len(Path(folder).relative_to(root).parts) >= DEEPEST
        inner[:] = [] if deep else sorted(name for name in inner if name[0] != "." and name not in NOT_OURS)
        yield from (
            Path(folder, name) for name in sorted(names) if name in GUIDANCE or name.endswith(SCHEDULES)
        )


def scan(files: Iterable[Path]) -> Scan:
    result = Scan()
    for path in dict.fromkeys(Path(os.path.realpath(file)) for file in files):
        try:
            if not path.is_file():
                continue
            with path.open("rb") as file:
                text = file.read(disk.LARGEST).decode("utf-8-sig", errors="replace")
        except OSError as error:
            result.errors.append((path, None, f"it cannot be read ({error.strerror})"))
            continue
        result.files += 1
        if path.suffix == ".json":
            _settings(path, text, result)
        elif path.suffix.lower() in (".md", ".mdc"):
            _markdown(path, text, result)
        else:
            _markdown(path, text, result)
            marked = {found.id for found in result.found if found.path == path}
            ids = [id for id in dict.fromkeys(_IN_FILE.findall(text)) if id not in marked]
            result.found += [Found(id, path, WholeFile(), text) for id in ids]
    return result


def _markdown(path: Path, text: str, result: Scan) -> None:
    if named := _AX_ID.search(frontmatter.split(text)[0] or ""):
        result.found.append(Found(named[1], path, WholeFile(), text))
    blocks, problems = markers.parse(text)
    result.errors += [
        (path, problem.id, f"on line {problem.line}, {problem.message}") for problem in problems
    ]
    broken = {problem.id for problem in problems}
    result.found += [
        Found(block.id, path, Block(block.id), text) for block in blocks if block.id not in broken
    ]


def _settings(path: Path, text: str, result: Scan) -> None:
    try:
        events = _part(json.loads(text.strip() or "{}"), "hooks", dict)
    except (ValueError, RecursionError) as error:
        result.errors.append((path, None, f"it is not valid JSON ({error})"))
        return
    for event in events:
        for group in _part(events, event, list):
            for handler in _part(group, "hooks", list):
                if marked := _IN_COMMAND.search(_part(handler, "command", str)):
                    id = marked[1] or marked[2]
                    result.found.append(Found(id, path, HookEntry(event, f"ax:{id}"), text))


def _part(holder: Any, key: str, kind: type) -> Any:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()

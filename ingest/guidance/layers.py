"""How well a checkout equips an agent to find things, read them, check its work and stay in bounds."""

import os
import re
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from ingest.git import layout
from ingest.guidance.sources import Source
from ingest.guidance.stacks import scripts
from ingest.shell import is_verification

PROGRAMS = {"perception": ("rg", "fd", "fzf", "grep", "find"), "representation": ("jq", "yq", "bat", "delta")}
ADVICE = {
    "perception": "Install rg and fd, and name them in the guidance, so that searches are quick and narrow.",
    "representation": "Install jq, and bat or delta, so that data and diffs can be read in small pieces.",
    "verification": "Add test and lint scripts, and tell agents to run them before they stop.",
    "boundary": "Give each session a worktree, install a guard (`ax hooks`), or write a branch rule.",
}

_MAIN = r"\b(?:to|on|into|from) (?:the )?`?(?:main|master)\b"
_BRANCH_POLICY = re.compile(
    rf"\b(?:never|not|don't|avoid|no)\b[^.\n]{{0,60}}\b(?:commit|push|work|edit)[^.\n]{{0,40}}{_MAIN}"
    r"|\b(?:use|create|work (?:on|in))\b[^.\n]{0,30}\b(?:(?:feature|topic|new|separate) branch|worktree)",
    re.IGNORECASE,
)
_SETTINGS = ("settings.json", "settings.local.json", "hooks.json")


class Signal(NamedTuple):
    name: str
    origin: str  # script, path, calls, git, hook or guidance
    layer: str | None
    calls: int | None = None


def layer_of(command: str) -> str | None:
    if is_verification(command):
        return "verification"
    return next((layer for layer, names in PROGRAMS.items() if command.partition(" ")[0] in names), None)


def signals(
    root: str, guidance: list[Source], used: list[tuple[str, int]], search_path: str
) -> Iterator[Signal]:
    for script in scripts(root):
        yield Signal(script, "script", layer_of(script))
    for layer, names in PROGRAMS.items():
        yield from (Signal(name, "path", layer) for name in names if shutil.which(name, path=search_path))
    for command, calls in used:
        yield Signal(command, "calls", layer_of(command), calls)
    place = layout.nearest(root)
    if place and any(other.worktree and os.path.isdir(other.path) for other in layout.siblings(place)):
        yield Signal("linked worktrees", "git", "boundary")
    paths = [path for source in guidance for path, _, _ in source.files]
    if any(_guards(layout.read_text(path)) for path in paths if os.path.basename(path) in _SETTINGS):
        yield Signal("installed guards", "hook", "boundary")
    if any(_BRANCH_POLICY.search(layout.read_text(s.path)) for s in guidance if s.path.endswith(".md")):
        yield Signal("written branch policy", "guidance", "boundary")


def _guards(settings: str) -> bool:
    """Whether they hold a hook that runs before a call, or a rule that denies one."""
    return bool(re.search(r'"(?:PreToolUse|deny)"\s*:\s*\[\s*[{"]', settings))

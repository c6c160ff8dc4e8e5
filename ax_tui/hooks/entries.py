"""The command line that an installed entry holds: writing it, and reading it back."""

import json
import shlex
import sys
from pathlib import Path, PurePath
from typing import NamedTuple

from ax_tui.hooks.declared import Declared
from ax_tui.hooks.runner import MARKER
from models.settings import Settings

TIMEOUT = 10
CODEX_END_TIMEOUT = 3  # given more for SessionEnd, Codex complains at every start
RUNNER = ["-I", "-m", "ax_tui.hooks"]


class Ours(NamedTuple):
    python: str
    source: str
    name: str


def entry(settings: Settings, provider: str, source: Path | str, hook: Declared, event: str) -> str:
    """The JSON of one group. It depends on nothing that an upgrade changes, so Codex's trust lasts."""
    line = command_here(settings, provider, source, hook)
    timeout = CODEX_END_TIMEOUT if (provider, event) == ("codex", "SessionEnd") else TIMEOUT
    matcher = {"matcher": "|".join(hook.tools)} if hook.tools else {}
    return json.dumps({**matcher, "hooks": [{"type": "command", "command": line, "timeout": timeout}]})


def command_here(settings: Settings, provider: str, source: Path | str, hook: Declared) -> str:
    home = settings.home if "AX_HOME" in settings.env else None
    return command(Path(sys.executable), settings.data_dir, provider, source, hook, home)


def command(
    python: PurePath,
    data_dir: PurePath,
    provider: str,
    source: PurePath | str,
    hook: Declared,
    home: PurePath | None = None,
) -> str:
    words = [python, *RUNNER, data_dir, provider, source, MARKER + hook.name, *([home] if home else [])]
    # Forward slashes, because on Windows it is Git Bash that runs this.
    line = shlex.join(word.as_posix() if isinstance(word, PurePath) else word for word in words)
    # With ax or its Python gone, the shell's own failure must not reach the harness either.
    return f"{line} || exit 0" + (f" # ax:{hook.proposal}" if hook.proposal else "")


def words_of(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return line.split()


def ours(line: str) -> Ours | None:
    """None for a command that ax did not install."""
    words = words_of(line) if MARKER in line else []
    for place, word in enumerate(words):
        if place and word.startswith(MARKER):
            return Ours(words[0], words[place - 1], word.removeprefix(MARKER))
    return None

"""Finds a hook's code from what the user typed."""

import os
from pathlib import Path

from models.settings import Settings

FOLDER = "~/.ax/hooks"
BUILT_IN = {"retro": "ax_tui.hooks.retro"}


def find(settings: Settings, text: str) -> Path | str:
    """A path, the name of a file in the usual folder, or the name of a hook that comes with ax."""
    path = Path(os.path.normpath(settings.path(text)))
    usual = settings.path(FOLDER) / f"{text.removesuffix('.py')}.py"
    return next(filter(os.path.isfile, (path, usual)), None) or BUILT_IN.get(text, path)


def names(settings: Settings) -> list[str]:
    return list(dict.fromkeys([*sorted(file.stem for file in settings.path(FOLDER).glob("*.py")), *BUILT_IN]))

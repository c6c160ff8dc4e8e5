"""Reads the settings: `AX_*` variables, then the config file, then defaults."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from models import clock
from models.errors import AxError, UsageError
from models.settings import Settings

# The tables of the config file. Each is checked by the code that reads it.
SECTIONS = ("aliases", "app", "cards", "epochs", "homes", "keys", "model", "prices", "roles", "words")

# Under AX_HOME, these would lead out of it.
OUTSIDE = ("XDG_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_", "GEMINI_CLI_HOME", "OPENCODE_", "CURSOR_")
WINDOWS_FOLDERS = ("APPDATA", "LOCALAPPDATA")


def load_settings(environ: Mapping[str, str] = os.environ, *, demo: bool = False) -> Settings:
    env = {name: value for name, value in environ.items() if value}
    if "AX_HOME" in env:
        home = _folder(env["AX_HOME"])
        env = {name: value for name, value in env.items() if not name.startswith(OUTSIDE + WINDOWS_FOLDERS)}
    else:
        home = Path.home()
    data_dir = env.get("AX_DATA_DIR") or Path(env.get("XDG_DATA_HOME") or home / ".local/share", "ax")
    config_file = Path(env.get("XDG_CONFIG_HOME") or home / ".config", "ax", "config.toml")
    try:
        clock.fix(clock.parse_time(env["AX_NOW"]) if "AX_NOW" in env else None)
    except UsageError as error:
        raise UsageError(f"AX_NOW: {error}") from None
    return Settings(home, _folder(data_dir), config_file, _cwd(home), env, _read(config_file), demo)


def _folder(text: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(text)))


def _cwd(home: Path) -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:  # a shell left in a deleted worktree
        return home


def _read(file: Path) -> dict[str, Any]:
    if not file.exists():
        return {}
    import tomllib

    try:
        config = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise AxError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise AxError(f"{file} is not valid TOML: {error}.") from None
    for name in config:
        if name not in SECTIONS:
            raise AxError(f"{file}: {name}: ax has no such table. Choose from {', '.join(SECTIONS)}.")
    return config

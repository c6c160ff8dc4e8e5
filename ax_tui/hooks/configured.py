"""Every hook in the harnesses' settings, whoever put it there. This only reads."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ax_tui.hooks import entries
from ax_tui.improve.targets import claude_home, codex_home
from ingest.git import layout
from models.settings import Settings

Provider = Literal["claude", "codex"]
HookScope = Literal["global", "project", "local"]
PROVIDERS: tuple[Provider, ...] = ("claude", "codex")
SCOPES: tuple[HookScope, ...] = ("global", "project", "local")

_SCRIPT = re.compile(r"\.(?:sh|bash|py|js|mjs|cjs|ts|rb|pl|ps1)$")


class Configured(NamedTuple):
    provider: str
    scope: str
    path: Path
    event: str
    matcher: str | None
    command: str
    ours: entries.Ours | None
    file: str | None  # the script that it runs, where that can be told
    trust: str | None  # Codex only: trusted, untrusted, changed or disabled


class Found(NamedTuple):
    hooks: list[Configured]
    problems: list[tuple[Path, str]]


def project_root(settings: Settings) -> Path:
    place = layout.nearest(str(settings.cwd))
    return Path(place.path) if place else settings.cwd


def settings_file(settings: Settings, provider: str, scope: str) -> Path | None:
    """Where ax installs. Codex has no local scope."""
    if scope == "global":
        folder = claude_home(settings) if provider == "claude" else codex_home(settings)
    else:
        folder = project_root(settings) / f".{provider}"
    if scope == "local":
        return folder / "settings.local.json" if provider == "claude" else None
    return folder / ("settings.json" if provider == "claude" else "hooks.json")


def configured(
    settings: Settings, providers: Sequence[str] = PROVIDERS, scopes: Sequence[str] = SCOPES
) -> Found:
    found = Found([], [])
    for provider in providers:
        for scope in scopes:
            path = settings_file(settings, provider, scope)
            # In the home folder, the project's file is the global one.
            if path and (scope == "global" or path != settings_file(settings, provider, "global")):
                for file in (path, path.with_name("config.toml")) if provider == "codex" else (path,):
                    read(settings, provider, scope, file, found)
    return found


def read(settings: Settings, provider: str, scope: str, path: Path, found: Found) -> None:
    """Add one file's hooks and problems to `found`."""
    try:
        config = parsed(path)
    except (OSError, ValueError, RecursionError) as error:
        found.problems.append((path, f"It cannot be read: {error}."))
        return
    if config.get("disableAllHooks") is True:
        found.problems.append((path, "It sets disableAllHooks, so Claude Code runs none."))
    if path.name == "hooks.json" and (extra := sorted(set(config) - {"hooks", "description"})):
        found.problems.append((path, f"Codex ignores the whole file because of the key {extra[0]!r}."))
    states = _trust_states(settings) if provider == "codex" else None
    for event, place, matcher, handler in _handlers(config):
        # A hook of another type has a prompt or an address instead.
        line = next((str(handler[key]) for key in ("command", "url", "prompt") if handler.get(key)), "")
        own = entries.ours(line)
        file = own.source if own else _script(settings, line) if "command" in handler else None
        trust = None if states is None else _trust(states, path, event, place, matcher, handler)
        found.hooks.append(Configured(provider, scope, path, event, matcher, line, own, file, trust))


def parsed(path: Path) -> dict[str, Any]:
    text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    config = tomllib.loads(text) if path.suffix == ".toml" else json.loads(text.strip() or "{}")
    if not isinstance(config, dict):
        raise ValueError("its top level is not a JSON object")
    return config


def _handlers(config: dict[str, Any]) -> Iterator[tuple[str, str, str | None, dict[str, Any]]]:
    events = _part(config, "hooks", dict)
    for event in events:
        for number, group in enumerate(_part(events, event, list)):
            for inner, handler in enumerate(_part(group, "hooks", list)):
                if isinstance(handler, dict):
                    yield event, f"{number}:{inner}", _part(group, "matcher", str) or None, handler


def _part(holder: Any, key: str, kind: type) -> Any:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()


def _script(settings: Settings, line: str) -> str | None:
    folders = {"CLAUDE_PROJECT_DIR": project_root(settings), "HOME": settings.home}
    words = entries.words_of(line)[:4]
    for word in [*filter(_SCRIPT.search, words), *(word for word in words[:1] if "/" in word)]:
        for name, folder in folders.items():
            word = word.replace(f"${{{name}}}", str(folder)).replace(f"${name}", str(folder))
        if not re.search(r"[$*`=\0]", word):
            return str(settings.path(word) if word.startswith("~") else folders["CLAUDE_PROJECT_DIR"] / word)
    return None


def _trust_states(settings: Settings) -> dict[str, Any]:
    try:
        config = parsed(codex_home(settings) / "config.toml")
    except (OSError, ValueError):
        return {}
    return dict(_part(_part(config, "hooks", dict), "state", dict))


def _trust(
    states: dict[str, Any], path: Path, event: str, place: str, matcher: str | None, handler: dict[str, Any]
) -> str:
    """Codex records trust under the entry's place, with a hash of what it then said."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
    state = _part(states, f"{path}:{event}:{place}", dict) or _part(
        states, f"{path.parent.resolve() / path.name}:{event}:{place}", dict
    )
    if state.get("enabled") is False:
        return "disabled"
    if "trusted_hash" not in state:
        return "untrusted"
    # The hash covers Codex's defaults too, which are known here only for entries shaped like ax's.
    if not entries.ours(str(handler.get("command"))):
        return "trusted"
    identity = {"event_name": event, "hooks": [{"async": False, **handler}]}
    identity |= {"matcher": matcher} if matcher else {}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return "trusted" if state["trusted_hash"] == f"sha256:{digest}" else "changed"

"""How the user likes the app: the `[app]` and `[keys]` tables, and the theme last picked."""

import pkgutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module

from models import clock
from models.errors import AxError, UsageError
from models.settings import Settings

THEME_FILE = "theme"


@dataclass(frozen=True)
class Preferences:
    theme: str | None = None  # None: the one last picked in the app
    period: str = "all"
    screen: str = "sessions"


def load(settings: Settings, themes: Collection[str], screens: Collection[str]) -> Preferences:
    given = settings.section("app", Preferences)
    theme = given.theme and _among(settings, "app.theme", given.theme, sorted(themes))
    screen = _among(settings, "app.screen", given.screen, [name.lower() for name in screens])
    try:
        clock.parse_since(given.period)
    except UsageError as error:
        raise AxError(f"{settings.config_file}: app.period: {error}") from None
    with suppress(OSError):
        remembered = (settings.data_dir / THEME_FILE).read_text(errors="replace").strip()
        theme = theme or (remembered if remembered in themes else None)
    return replace(given, theme=theme, screen=screen, period=given.period.strip().lower())


def remember_theme(settings: Settings, theme: str) -> None:
    with suppress(OSError):
        (settings.data_dir / THEME_FILE).write_text(theme)


def keymap(settings: Settings) -> dict[str, str]:
    """The user's keys by the name of their action."""
    keys: dict[str, str] = settings.section("keys", dict[str, str])
    for name, typed in keys.items():
        if not all(part.strip() for part in typed.split(",")):
            raise AxError(f'{settings.config_file}: keys.{name}: name a key, as in "o" or "ctrl+o,f2".')
    names = sorted(key_names()) if keys else []
    return {
        _among(settings, f"keys.{name}", name, names): typed.replace(" ", "") for name, typed in keys.items()
    }


def key_names() -> set[str]:
    """Every action that has a key. It imports all screens, so it runs only for a user who remaps."""
    from widgets.keys import NAMES

    for package in map(import_module, ("screens", "widgets")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    return NAMES


def _among(settings: Settings, place: str, typed: str, known: list[str]) -> str:
    if (name := typed.strip().lower()) not in known:
        raise AxError(
            f"{settings.config_file}: {place}: ax has no {typed!r}. Choose from {', '.join(known)}."
        )
    return name

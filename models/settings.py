"""The settings as a value. `ax_tui.settings` reads them once, and everything else is handed this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from models.errors import AxError

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    home: Path
    data_dir: Path
    config_file: Path
    cwd: Path
    # Under AX_HOME this holds no variable that points a harness or ax outside it.
    env: Mapping[str, str] = field(repr=False)
    config: Mapping[str, Any] = field(repr=False)
    demo: bool = False

    def section(self, name: str, kind: type[T]) -> T:
        """A table of the config file as `kind`: a dataclass whose fields have defaults, or a dict type."""
        if name not in self.config:
            return kind()
        # Imported only here: it would add a third to the time of every command.
        from pydantic import ConfigDict, ValidationError, create_model

        holder = create_model("Section", __config__=ConfigDict(extra="forbid"), value=(kind, ...))
        try:
            value: T = holder(value=self.config[name]).value  # type: ignore[attr-defined]
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join([name, *map(str, first["loc"][1:])])
            unknown = first["type"] in ("unexpected_keyword_argument", "extra_forbidden")
            fix = "ax has no such setting; remove it or check its spelling" if unknown else first["msg"]
            raise AxError(f"{self.config_file}: {key}: {fix}.") from None
        return value

    def path(self, text: str) -> Path:
        """A path as a person types it: `~` is the home, and a relative one starts at the cwd."""
        if text == "~" or text.startswith(("~/", "~\\")):
            return self.home / text[2:]
        return self.cwd / text

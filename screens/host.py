"""What a screen may ask of the app, and the scope that all screens share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from models.settings import Settings
from models.views.registry import Link, View
from models.views.scope import Scope

PERIODS = ("24h", "7d", "30d", "90d", "365d", "all")


class Choice(NamedTuple):
    """The scope as the user put it, so that `7d` moves with the clock."""

    period: str = "all"
    project: str | None = None
    harness: str | None = None

    def scope(self, settings: Settings) -> Scope:
        return Scope.parse(settings, self.period, self.project, self.harness)

    def words(self) -> str:
        """For messages, as in "the last 7d, project shop"; empty when nothing is narrowed."""
        period = f"the last {self.period}" if self.period in PERIODS else f"the period {self.period}"
        parts = [self.period != "all" and period, self.project and f"project {self.project}", self.harness]
        return ", ".join(part for part in parts if part)


class Ingest(NamedTuple):
    state: str = "starting"  # then indexing, live, polling, waiting or error; or off
    stage: str = ""
    done: int = 0
    total: int = 0
    message: str | None = None

    @property
    def busy(self) -> bool:
        return self.state in ("starting", "indexing", "waiting")


class Host(Protocol):
    settings: Settings
    choice: Choice
    ingest: Ingest
    tabs: Sequence[tuple[int, str]]  # each screen's number and name

    def choose(self, choice: Choice) -> None: ...

    def rescan(self) -> None: ...

    def data_changed(self) -> None:
        """Every screen reloads: the one in sight soon, the others when they are next shown."""

    def open_link(self, link: Link) -> None: ...

    def find_view(self, name: str) -> View:
        """It imports the view's module, so call it inside a query."""

    def all_views(self) -> Mapping[str, View]:
        """It imports every view, so call it inside a query."""

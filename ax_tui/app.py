"""The app: its screens, the theme, the shared scope and the ingest worker's lifetime."""

import threading
from collections.abc import Iterable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.screen import Screen

from ax_tui import catalog, preferences
from models.errors import AxError
from models.settings import Settings
from models.views.registry import Link, View
from screens.base import AxScreen
from screens.dialogs import Pick
from screens.host import Choice, Ingest
from screens.palette import Palette
from widgets.keys import MOVES, key
from widgets.text import clean

if TYPE_CHECKING:
    from ingest.worker import Status, Worker


class Entry(NamedTuple):
    name: str
    screen: str
    actions: str | None = None  # a class built with the settings, and handed to the screen last

    def build(self, settings: Settings, *args: Any) -> AxScreen:
        actions = [resolve_name(self.actions)(settings)] if self.actions else []
        screen: AxScreen = resolve_name(self.screen)(*args, *actions)
        return screen


# In the order of their keys. Each is imported when it is first shown.
SCREENS = (
    Entry("Sessions", "screens.sessions:SessionsScreen", "ax_tui.session_actions:SessionActions"),
    Entry("Insights", "screens.insights:InsightsScreen"),
    Entry("Costs", "screens.costs:CostsScreen"),
    Entry("Proposals", "screens.proposals:ProposalsScreen", "ax_tui.proposal_actions:ProposalActions"),
    Entry("Retros", "screens.retros:RetrosScreen", "ax_tui.retros.actions:RetroActions"),
    Entry("Hooks", "screens.hooks:HooksScreen", "ax_tui.hooks.actions:HookActions"),
)
# Where a Link leads, by its `view`; the screen is built with the Link. Any other name is a view's.
LINKED = {
    "compare": Entry("Compare", "screens.compare:CompareScreen", "ax_tui.compare.actions:CompareActions"),
    "improve show": Entry(
        "Proposal", "screens.proposals:LinkedProposal", "ax_tui.proposal_actions:ProposalActions"
    ),
    "trace": Entry("Trace", "screens.trace:TraceScreen", "ax_tui.session_actions:SessionActions"),
    "transcript": Entry(
        "Transcript", "screens.transcript:TranscriptScreen", "ax_tui.session_actions:SessionActions"
    ),
}
ANY_VIEW = Entry("View", "screens.view:ViewScreen")


class AxApp(App[str]):
    """It exits with "demo" when the user asks to see the demo."""

    TITLE = "ax"
    CSS = "SearchIcon { visibility: hidden; }"  # an emoji, which many terminals cannot draw
    BINDINGS = [
        *(
            key(str(number), f"show_screen({name.lower()!r})", name, f"Go to {name}", name=name.lower())
            for number, (name, *_) in enumerate(SCREENS, 1)
        ),
        key("colon,ctrl+p", "command_palette", "Commands", "Search every command", show=True),
        key("question_mark", "help", "Help", "List the keys that work here", show=True),
        key("q", "quit", "Quit", "Leave ax"),
    ]

    def __init__(self, settings: Settings, *, live: bool = True) -> None:
        """Without `live` it reads no transcripts, and shows the stores as they are."""
        super().__init__()
        self.settings = settings
        self.tabs = [(number, entry.name) for number, entry in enumerate(SCREENS, 1)]
        self.ingest = Ingest("starting" if live else "off")
        self.animation_level = "none"
        self._preferred = preferences.load(settings, self.available_themes, [name for _, name in self.tabs])
        self._keys = preferences.keymap(settings)
        self.choice = Choice(self._preferred.period)
        self.theme = self._preferred.theme or self.theme
        self._starter = threading.Thread(target=self._start_ingest) if live else None
        self._ingest_worker: Worker | None = None
        for entry in SCREENS:
            self.add_mode(entry.name.lower(), partial(entry.build, settings))

    def on_mount(self) -> None:
        self.set_keymap(self._keys)
        self.switch_mode(self._preferred.screen)
        self.watch(self, "theme", self._remember_theme, init=False)
        if self._starter:
            self.call_after_refresh(self._starter.start)
        self.set_interval(60, self._minute_passed)

    def _minute_passed(self) -> None:
        for screen in self._ax_screens():
            screen.minute_passed()

    def _remember_theme(self, theme: str) -> None:
        self.run_worker(partial(preferences.remember_theme, self.settings, theme), thread=True)

    # Ingest.

    def _start_ingest(self) -> None:
        from ax_tui.refresh import refresh
        from ingest.worker import Worker

        def report(status: "Status") -> None:
            self.call_later(self.show_ingest, status)

        self._ingest_worker = Worker(self.settings, refresh, report)
        self._ingest_worker.start()

    def stop_ingest(self) -> None:
        """Call it once the app has run."""
        if self._starter and self._starter.is_alive():
            self._starter.join()
        if self._ingest_worker:
            self._ingest_worker.stop()

    def show_ingest(self, status: "Status") -> None:
        before, self.ingest = (
            self.ingest,
            Ingest(status.state, *(status.progress or ("", 0, 0)), status.message),
        )
        for screen in self._ax_screens():
            if self.ingest != before:
                screen.show_status()
            if self.ingest.state != before.state:
                screen.ingest_changed()
        if status.changed or (before.busy and not self.ingest.busy):
            self.data_changed()

    # What screens may ask: `screens.host.Host`.

    def rescan(self) -> None:
        if self._ingest_worker:
            self._ingest_worker.rescan()

    def data_changed(self) -> None:
        for screen in self._ax_screens():
            screen.outdate()

    def choose(self, choice: Choice) -> None:
        self.choice = choice
        for screen in self._ax_screens():
            screen.show_status()
            screen.outdate(urgent=True)

    def open_link(self, link: Link) -> None:
        self.push_screen(LINKED.get(link.view, ANY_VIEW).build(self.settings, link))

    def find_view(self, name: str) -> View:
        return catalog.view_named(name)

    def all_views(self) -> Mapping[str, View]:
        return catalog.all_views()

    def _ax_screens(self) -> list[AxScreen]:
        stacks = self._screen_stacks.values()
        return [screen for stack in stacks for screen in stack if isinstance(screen, AxScreen)]

    # Keys and commands.

    async def action_show_screen(self, name: str) -> None:
        """Each screen keeps its place; its own key, pressed again, leads back to its start."""
        if name == self.current_mode:
            while len(self.screen_stack) > 1:
                await self.pop_screen()
            return
        try:
            await self.switch_mode(name)
        except AxError as error:
            self.notify(clean(str(error)), severity="error", markup=False)

    def copy_to_clipboard(self, text: str) -> None:
        from ax_tui import clipboard

        super().copy_to_clipboard(text)
        if not self.is_headless:
            self.run_worker(partial(clipboard.copy, text), thread=True)

    def get_key_display(self, binding: Binding) -> str:
        return super().get_key_display(binding).replace("⏎", "enter")

    def action_help(self) -> None:
        from screens.help import Help

        self.push_screen(Help(self.screen))

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, Palette):
            self.push_screen(Palette())

    def action_change_theme(self) -> None:
        def chosen(theme: str | None) -> None:
            self.theme = theme or self.theme

        self.push_screen(
            Pick("Theme", {name: name for name in sorted(self.available_themes)}, self.theme), chosen
        )

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        offered = {move.id for move in MOVES} | {None, "command_palette"}
        for node, binding, enabled, _ in screen.active_bindings.values():
            if enabled and binding.id not in offered:
                offered.add(binding.id)
                group = "ax" if node is self else getattr(screen, "NAME", "ax")
                yield SystemCommand(
                    f"{group}: {binding.description.lower()}",
                    f"{binding.tooltip} ({self.get_key_display(binding)})".replace("[", "\\["),
                    partial(self.run_action, binding.action, node),
                )
        yield SystemCommand("ax: theme", "Change the colours", self.action_change_theme)

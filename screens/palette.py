"""Textual's command palette, made safe for keys that arrive faster than it draws."""

from textual.await_complete import AwaitComplete
from textual.command import CommandList, CommandPalette


class Palette(CommandPalette):
    def dismiss(self, result: None = None) -> AwaitComplete:
        """A second Enter, already on its way, would close the screen below."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        # A list that has not been laid out raises when asked for its next page.
        return action != "command_list" or any(found.size for found in self.query(CommandList))

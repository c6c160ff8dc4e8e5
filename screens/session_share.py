"""Saving sessions as files to send."""

from collections.abc import Sequence
from typing import Protocol

from models import formats
from screens.base import AxScreen
from screens.dialogs import Confirm, Pick
from widgets.keys import key

SHARE = key("E", "share", "Share", "Export sessions as sanitised files")
KINDS = {"html": "HTML: a page for any browser", "json": "JSON: for `ax sessions show --file`"}


class Shares(Protocol):
    preview: str
    command: str

    def save(self) -> str:
        """Says what it did."""


class Sharer(Protocol):
    def shares(self, ids: Sequence[int], kind: str) -> Shares: ...


def share(screen: AxScreen, actions: Sharer, ids: Sequence[int]) -> None:
    title = f"Share {formats.count(len(ids), 'session')}"

    def prepare(kind: str | None) -> None:
        if kind:
            screen.fetch(None, lambda: actions.shares(ids, kind), ask)

    def ask(shares: Shares) -> None:
        dialog = Confirm(title, shares.preview, command=shares.command, verb="Save")
        screen.confirm(dialog, lambda: screen.perform(shares.save, screen.tell))

    screen.app.push_screen(Pick(f"{title} as", KINDS), prepare)

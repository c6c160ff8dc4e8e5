"""What the Retros screen needs from outside the stores."""

from collections.abc import Mapping
from pathlib import Path
from threading import Event

from ax_tui import patience
from models.errors import NotFound
from models.evidence import Session
from models.settings import Settings


class RetroActions:
    """Each method runs off the UI thread and imports what it needs there. A session is its Session.id."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._leaving = Event()

    def draft(self, session: int) -> dict[str, str | None]:
        from ax_tui.retros import heuristic

        return heuristic.draft(_session(session))

    def save(self, session: int, fields: Mapping[str, str | None], *, edited: bool) -> None:
        from ax_tui.retros import versions

        versions.save(self.settings, _session(session), dict(fields), "manual" if edited else "heuristic")

    def brief(self, session: int) -> Path:
        from ax_tui.retros import brief

        return brief.write(self.settings, _session(session))

    def request(self, session: int) -> tuple[str, str]:
        """Who would be asked, and the digest that would be sent."""
        from ax_tui import model_call
        from ax_tui.retros import brief
        from ax_tui.retros.digest import digest

        found = _session(session)
        provider, model = model_call.chosen(self.settings)
        model = model or (brief.suggested_model(found) if provider == "claude" else None)
        who = {"claude": "Claude Code", "codex": "Codex", "endpoint": "your endpoint"}[provider]
        return f"{who} ({model})" if model else who, digest(self.settings, found)

    def ask_agent(self, session: int) -> None:
        from ax_tui.retros.agent import write_retro

        with patience.until(self._leaving):
            write_retro(self.settings, _session(session))

    def stop_asking(self) -> None:
        self._leaving.set()


def _session(id: int) -> Session:
    session: Session | None = Session.get_or_none(Session.id == id)
    if session is None:
        raise NotFound("ax no longer holds that session.")
    return session

"""The period, project and harness that a view is asked about."""

import os
from dataclasses import dataclass
from typing import Any

from peewee import SQL, Field, fn

from models import clock
from models.errors import UsageError
from models.evidence import HARNESSES, Session
from models.settings import Settings

SOURCES = (*HARNESSES, "claude-subagent")
EVERYTHING = SQL("1")


@dataclass(frozen=True)
class Scope:
    since: int | None = None
    project: str | None = None  # a name, or an absolute path
    source: str | None = None

    @classmethod
    def parse(cls, settings: Settings, since: str | None, project: str | None, source: str | None) -> "Scope":
        if source is not None and (source := source.strip().lower()) not in SOURCES:
            raise UsageError(f"{source!r} is not a source. Choose from {', '.join(SOURCES)}.")
        if project and (project in (".", "..", "~") or project.startswith(("./", "../", "~/"))):
            project = os.path.normpath(settings.path(project))
        return cls(None if since is None else clock.parse_since(since), project or None, source)

    def sessions(self) -> Any:
        """The condition on Session, leaving time aside."""
        condition: Any = EVERYTHING
        if self.project:
            condition &= _in_project(self.project)
        if self.source:
            condition &= (Session.harness == self.source) | (Session.source == self.source)
        return condition

    def times(self, at: Field) -> Any:
        """The condition on a time. Under AX_NOW, what came after that moment is left out."""
        condition: Any = EVERYTHING
        if self.since is not None:
            condition &= at >= self.since
        if (now := clock.fixed()) is not None:
            condition &= (at <= now) | at.is_null()
        return condition

    def rows(self, session_id: Field, at: Field) -> Any:
        """The whole condition for a table that has a session and a time; it needs no join."""
        condition = self.times(at)
        if self.project or self.source:
            condition &= session_id.in_(Session.select(Session.id).where(self.sessions()))
        return condition

    def active(self) -> Any:
        """The whole condition on Session: those at work during the period."""
        condition = self.sessions() & Scope().times(Session.started_at)
        return condition if self.since is None else condition & (Session.ended_at >= self.since)


def _in_project(project: str) -> Any:
    named = (Session.project == project) | (fn.lower(Session.project) == project.lower())
    if "/" not in project and "\\" not in project:
        return named
    folder = project.rstrip("/\\")
    below = fn.substr(Session.cwd, 1, len(folder) + 1).in_([folder, folder + "/", folder + "\\"])
    return named | below | (Session.project_root == folder)

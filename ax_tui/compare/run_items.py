"""Choosing runs, and finding the text that each run gave an item."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from ax_tui.history.ingests import AUTOMATIC
from models.errors import NotFound, UsageError
from models.evidence import Session
from models.history import Alternative, ApplyEvent, Decision, Run, find_run, items_of
from models.improve import Proposal, find_proposal
from models.lookup import find_session
from models.views.scope import Scope

Key = tuple[str, str]  # an item's kind and id


@dataclass
class Filters:
    command: str | None = None
    project: str | None = None
    form: str | None = None  # a proposal's, or `retro`
    item: str | None = None  # the start of a proposal's or a session's id

    @cached_property
    def _item(self) -> Key | None:
        if self.item is None:
            return None
        try:
            return "proposal", find_proposal(self.item).id
        except NotFound:
            try:
                return "retro", str(find_session(self.item).id)
            except NotFound:
                raise NotFound(f"No proposal or session has an id that starts with {self.item!r}.") from None

    @cached_property
    def _projects(self) -> set[str]:
        """In lower case. A path stands for the projects of the sessions under it."""
        query = Session.select(Session.project).where(Scope(project=self.project).sessions()).distinct()
        return {name.lower() for name in (self.project, *query.scalars()) if name}

    def items(self, run: Run) -> dict[Key, Proposal | Session]:
        """Those of the run that pass, with the proposal or session that each is about."""
        kept: dict[Key, Proposal | Session] = {}
        for key in items_of(run.id):
            kind, id = key
            if self._item not in (None, key):
                continue
            subject = Session.get_or_none(id=int(id)) if kind == "retro" else Proposal.get_or_none(id=id)
            if subject and self.form in (None, getattr(subject, "form", kind)) and self._in(subject.project):
                kept[key] = subject
        return kept

    def passing(self, condition: Any) -> Iterator[Run]:
        """Newest first."""
        query = Run.select().where(condition).order_by(Run.id.desc())
        if self.command:
            words = " ".join(self.command.lower().split()).removeprefix("ax ")
            query = query.where((Run.command == words) | Run.command.startswith(f"{words} "))
        about_items = bool(self.form or self._item)
        with_items = set(Run.select(Run.id).where(_has_items()).scalars())
        for run in list(query):
            in_scope = not about_items and self._in(run.scope.get("project"))
            if in_scope or (run.id in with_items and self.items(run)):
                yield run

    def _in(self, project: str | None) -> bool:
        return not self.project or (project or "").lower() in self._projects


def chosen(ids: list[int], last: int | None, filters: Filters) -> list[int]:
    """The runs named that pass the filters, else the latest that do, oldest first."""
    if ids and last:
        raise UsageError("Give run numbers or --last, not both.")
    if ids:
        named = [find_run(id).id for id in ids]
        passed = {run.id for run in filters.passing(Run.id.in_(named))}
        return [id for id in named if id in passed]
    # Otherwise the runs that comparing itself leaves behind would always be the latest.
    incidental = Run.command.endswith(" compare") | ((Run.command == AUTOMATIC) & ~_has_items())
    wanted = Run.id.is_null(False) if filters.command else ~incidental
    return [run.id for run in islice(filters.passing(wanted), last or 2)][::-1]


def top_text(run: Run, key: Key) -> Alternative | None:
    """What the run chose or wrote, else the best that it offered, else the best on offer at the time."""
    kind, item = key
    decided = (Decision.run_id == run.id) & (Decision.kind == kind) & (Decision.item == item)
    written = (
        (ApplyEvent.run_id == run.id) & (ApplyEvent.proposal_id == item) & ApplyEvent.undoes_id.is_null()
    )
    stored = Alternative.select().where((Alternative.kind == kind) & (Alternative.item == item))
    versions = {version.id: version for version in stored.order_by(Alternative.rank)}
    picked = [
        *Decision.select(Decision.alternative_id).where(decided).order_by(Decision.id.desc()).scalars(),
        *ApplyEvent.select(ApplyEvent.alternative_id).where(written).order_by(ApplyEvent.id.desc()).scalars(),
    ]
    offered = [version for version in versions.values() if (version.run_id or 0) <= run.id]
    newest = max(offered, key=lambda version: version.run_id or 0, default=None)
    return next((versions[id] for id in picked if id in versions), newest)


def _has_items() -> Any:
    return (
        Run.id.in_(Alternative.select(Alternative.run_id).where(Alternative.run_id.is_null(False)))
        | Run.id.in_(Decision.select(Decision.run_id).where(Decision.run_id.is_null(False)))
        | Run.id.in_(ApplyEvent.select(ApplyEvent.run_id).where(ApplyEvent.proposal_id.is_null(False)))
    )

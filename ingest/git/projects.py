"""Gives every session its project. All cwds are judged together, so read order cannot matter."""

from collections import defaultdict
from typing import NamedTuple

from ingest.context import touch
from ingest.git import folders, layout
from ingest.git.checkouts import distinct_names
from ingest.git.survey import Survey
from models.evidence import Session
from models.git import Checkout, Repository
from models.store import among

GENERAL = "general"


class Project(NamedTuple):
    project: str | None
    project_root: str | None = None
    repository_id: int | None = None
    checkout_id: int | None = None


class Recorded(NamedTuple):
    cwd: str
    remote: str | None


def assign(survey: Survey) -> int:
    """Returns how many sessions changed project."""
    fields = [getattr(Session, name) for name in Project._fields]
    query = Session.select(Session.id, Session.cwd, Session.remote, Session.branch, *fields)
    sessions = [row for row in query.tuples() if row[1] in survey.folders]
    recorded = {
        (cwd, url): Recorded(cwd, layout.normal_remote(url)) for cwd, url in {r[1:3] for r in sessions}
    }
    # Outside a repository, Claude Code records the branch as HEAD or as nothing.
    under_git = {cwd for _, cwd, url, branch, *_ in sessions if url or branch not in (None, "", "HEAD")}
    projects = _decide(survey, set(recorded.values()), under_git)
    changes: dict[Project, list[int]] = defaultdict(list)
    for row in sessions:
        project = projects.get(recorded[row[1:3]])
        if project and project != row[4:]:
            changes[project].append(row[0])
    for project, ids in changes.items():
        Session.update(**project._asdict()).where(among(Session.id, ids)).execute()
    changed = [id for ids in changes.values() for id in ids]
    if changed:
        touch(changed)
    return len(changed)


def _decide(survey: Survey, recorded: set[Recorded], under_git: set[str]) -> dict[Recorded, Project]:
    repositories = {row.id: row for row in Repository.select()}
    checkouts = {folders.slashed(row.path): row for row in Checkout.select()}
    projects, elsewhere = {}, []
    for entry in recorded:
        real, exists, place = survey.folders[entry.cwd]
        if place and folders.slashed(place.path) not in checkouts:
            continue  # `ax ingest here` has left that repository for later
        checkout = found[0] if (found := folders.deepest(real, checkouts)) else None
        if checkout and (place or checkout.missing):
            repository = repositories[checkout.repository_id]
            projects[entry] = Project(repository.name, repository.root, repository.id, checkout.id)
        elif not entry.remote and (exists or folders.is_home(entry.cwd)):
            projects[entry] = Project(GENERAL)
        else:
            elsewhere.append(entry)
    return projects | _Elsewhere(elsewhere, under_git, list(repositories.values())).projects()


class _Elsewhere:
    """Names the cwds that are not on this disk, from their paths and what the harness recorded."""

    def __init__(self, recorded: list[Recorded], under_git: set[str], stored: list[Repository]) -> None:
        self.recorded = sorted(recorded, key=lambda entry: (entry.cwd, entry.remote or ""))
        self.stored = stored
        self.own = {entry: self._own_root(entry) for entry in self.recorded}
        self.under_git = {
            root for entry, root in self.own.items() if entry.cwd in under_git or _worktree(entry.cwd)
        }
        self.spelled: dict[str, str] = {}
        self.remotes: dict[str, set[str]] = defaultdict(set)
        for entry, root in self.own.items():
            self.spelled.setdefault(root, entry.cwd[: len(root)])
            if entry.remote:
                self.remotes[root].add(entry.remote)

    @staticmethod
    def _own_root(entry: Recorded) -> str:
        """The top of the project, as far as this one path shows it."""
        if shape := _worktree(entry.cwd):
            return shape.root or shape.path
        path = folders.slashed(entry.cwd)
        name = entry.remote and folders.last(entry.remote)
        named = [above for above in folders.ancestors(path) if folders.last(above).lower() == name]
        return next((above for above in reversed(named) if not folders.is_container(above)), path)

    def _root(self, entry: Recorded) -> str:
        """The topmost folder above it in which another session of the same project ran."""
        root = own = self.own[entry]
        for above in folders.ancestors(own):
            if above not in self.spelled or folders.is_home(above):
                continue
            if above not in self.under_git and (own in self.under_git or folders.is_container(above)):
                continue
            mine, theirs = self.remotes.get(root), self.remotes.get(above)
            if not (mine and theirs and mine != theirs):
                root = above
        return root

    def projects(self) -> dict[Recorded, Project]:
        roots = {entry: self._root(entry) for entry in self.recorded}
        shared: dict[str, set[str]] = defaultdict(set)
        for entry, root in roots.items():
            shared[root].update(filter(None, [entry.remote]))
        # Few harnesses record the remote, so one session's holds for the others in its folder.
        remotes = {
            entry: entry.remote or (min(shared[root]) if len(shared[root]) == 1 else None)
            for entry, root in roots.items()
        }
        by_remote = self._by_remote(roots, remotes)
        projects = {entry: by_remote[remote] for entry, remote in remotes.items() if remote}
        nameless = {}
        for entry, root in roots.items():
            if entry not in projects:
                shape = folders.worktree(root)
                if shape and shape.root is None:
                    nameless[entry] = Project(shape.name, self.spelled[root])
                else:
                    projects[entry] = Project(folders.last(root), self.spelled[root])
        # A worktree that shows only its project's name joins the project of that name.
        named = {p.project: p for p in [*projects.values(), *map(_of_repository, self.stored)]}
        return projects | {entry: named.setdefault(own.project, own) for entry, own in nameless.items()}

    def _by_remote(
        self, roots: dict[Recorded, str], remotes: dict[Recorded, str | None]
    ) -> dict[str, Project]:
        projects = {row.remote: _of_repository(row) for row in self.stored if row.remote}
        best: dict[str, str] = {}
        for entry in sorted(
            roots, key=lambda entry: (bool(folders.worktree(roots[entry])), len(roots[entry]))
        ):
            if (remote := remotes[entry]) and remote not in projects:
                best.setdefault(remote, self.spelled[roots[entry]])
        every = [*projects, *best]
        for remote, root in best.items():
            namesakes = [other for other in every if folders.last(other) == folders.last(remote)]
            name = layout.plain_name(remote, root)
            if len(namesakes) > 1:
                name = distinct_names(namesakes)[namesakes.index(remote)]
            projects[remote] = Project(name, root)
        return projects


def _worktree(cwd: str) -> folders.Worktree | None:
    return folders.worktree(folders.slashed(cwd))


def _of_repository(row: Repository) -> Project:
    return Project(row.name, row.root, row.id)

"""Keeps the repository and checkout rows true to the disk."""

import os
from collections import Counter, defaultdict
from typing import Any

from ingest.context import Context, touch
from ingest.git import folders, layout
from ingest.git.history import remove_commits
from ingest.git.layout import Place
from ingest.git.program import GitError, find_commits, git, status
from ingest.git.survey import Survey
from ingest.redact import mask
from models import clock
from models.git import Checkout, Commit, Repository
from models.store import evidence

USUAL_BRANCHES = ("main", "master", "trunk")


def stable_id(text: str) -> int:
    return int(layout.fingerprint(text), 16) >> 1


def register(context: Context, places: list[Place], moved: set[Place]) -> int:
    """Store one clone and its worktrees, and return its repository's id."""
    main = min(places, key=lambda place: (place.worktree is not None, place.path))
    former = Repository.get_or_none(
        Repository.id.in_(Checkout.select(Checkout.repository_id).where(Checkout.git_dir == main.git_dir))
    )
    first, default = (former.first_commit, former.default_branch) if former else (None, None)
    states: dict[Place, dict[str, Any]] = {place: {} for place in places if place in moved}
    try:
        for place, state in states.items():
            head, branch, changed = status(place.path)
            state.update(head=head, branch=branch, dirty=bool(changed), seen_at=clock.now())
        first, default, problem = _describe(main, first)
    except GitError as error:
        problem = str(error)
    remote = layout.origin(main.git_dir)
    identity = remote or first or main.path
    id = stable_id(identity)
    with evidence.atomic("IMMEDIATE"):
        name = layout.plain_name(remote, main.path)
        new = Repository.insert(id=id, identity=identity, name=name, remote=remote, root=main.path)
        new.on_conflict_ignore().execute()
        known = {key: value for key, value in (("first_commit", first), ("default_branch", default)) if value}
        if known:
            Repository.update(**known).where(Repository.id == id).execute()
        for place, state in states.items():
            _put(place, id, missing=False, stamp=None, **state)
        Checkout.update(repository_id=id).where(Checkout.git_dir == main.git_dir).execute()
        note_problem(context, main.git_dir, problem)
        if former and former.id != id and former.first_commit in (None, first):
            _merge(former.id, id)
    return id


def _describe(main: Place, first: str | None) -> tuple[str | None, str | None, str | None]:
    """The root commit, the default branch, and what is missing from the history."""
    wanted = ["refs/remotes/origin/HEAD", *(f"refs/heads/{name}" for name in USUAL_BRANCHES)]
    listed = git(main.path, "for-each-ref", "--format=%(refname) %(symref)", *wanted).splitlines()
    refs = {name: target for name, _, target in (line.partition(" ") for line in listed)}
    default = refs.get(wanted[0], "").removeprefix("refs/remotes/origin/")
    default = default or next((name for name in USUAL_BRANCHES if f"refs/heads/{name}" in refs), "")
    default = default or layout.read_text(main.git_dir, "HEAD").partition("refs/heads/")[2]
    if os.path.exists(os.path.join(main.git_dir, "shallow")):
        problem = (
            f"{main.path} is a shallow clone, so older commits are missing. Run `git fetch --unshallow`."
        )
        return None, default, problem
    # Finding the root walks the whole history, so a known one is only confirmed.
    roots = find_commits(main.path, [first]) if first else []
    roots = (
        roots
        or git(
            main.path, "rev-list", "--max-parents=0", "--ignore-missing", "--branches", "HEAD", "--"
        ).split()
    )
    return (roots[-1], default, None) if roots else (None, default, f"{main.path} has no commits yet.")


def note_problem(context: Context, git_dir: str, problem: str | None) -> None:
    """Warn when a clone's problem is new; `ax insights repositories` goes on showing it."""
    problem = problem and mask(problem)
    clone = Checkout.git_dir == git_dir
    if problem and not Checkout.select().where(clone & (Checkout.problem == problem)).exists():
        context.warn(problem)
    Checkout.update(problem=problem).where(clone).execute()


def _put(place: Place, repository: int, **state: Any) -> None:
    row = {"repository_id": repository, "git_dir": place.git_dir, "worktree": place.worktree, **state}
    insert = Checkout.insert(id=stable_id(place.path), path=place.path, **row)
    insert.on_conflict(conflict_target=[Checkout.id], update=row).execute()


def _merge(former: int, present: int) -> None:
    """A repository that gains a remote or a first commit changes identity, and takes its commits along."""
    if not Checkout.select().where(Checkout.repository_id == former).exists():
        sql = "UPDATE OR IGNORE git_commit SET repository_id = ? WHERE repository_id = ?"
        evidence.execute_sql(sql, [present, former])
        remove_commits(list(Commit.select(Commit.id).where(Commit.repository_id == former).scalars()))
        Repository.delete().where(Repository.id == former).execute()
        touch()


def note_missing(context: Context, survey: Survey) -> None:
    """Record the checkouts whose folder has gone, also those that went before ax first looked."""
    stored = {row.path: row for row in Checkout.select()}
    repositories = {row.git_dir: row.repository_id for row in stored.values()}
    gone = list(survey.pruned)
    for real, exists, place in survey.folders.values():
        shape = None if exists else folders.worktree(folders.slashed(real))
        if (
            shape
            and shape.root
            and not os.path.isdir(shape.path)
            and (place := place or layout.place_at(shape.root))
        ):
            gone.append(Place(real[: len(shape.path)], folders.last(shape.path), place.git_dir))
    for place in gone:
        if place.path not in stored and place.git_dir in repositories:
            _put(place, repositories[place.git_dir], missing=True)
    present = {place.path for place in survey.stamps}
    for row in sorted(stored.values(), key=lambda row: row.worktree is not None):
        if row.path not in present and not row.missing:
            Checkout.update(missing=True, dirty=None, stamp=None).where(Checkout.id == row.id).execute()
            if row.worktree is None:
                problem = (
                    f"The repository at {row.path} was deleted or moved; its sessions and commits are kept."
                )
                note_problem(context, row.git_dir, problem)


def name_repositories() -> None:
    """Choose each one's main checkout and name. Namesakes are told apart by owner or parent folder."""
    order = Checkout.missing, Checkout.worktree.is_null(False), Checkout.path
    roots: dict[int, str] = {}
    named_after: dict[int, str] = {}
    for checkout in Checkout.select().order_by(*order):
        roots.setdefault(checkout.repository_id, checkout.path)
        folder = layout.clone_folder(checkout.git_dir) if checkout.worktree else checkout.path
        named_after.setdefault(checkout.repository_id, folder)
    namesakes: dict[str, list[tuple[Repository, str]]] = defaultdict(list)
    for row in Repository.select().order_by(Repository.id):
        folder = named_after.get(row.id, row.root)
        namesakes[layout.plain_name(row.remote, folder).lower()].append((row, folder))
    for group in namesakes.values():
        paths = [row.remote or folders.slashed(folder) for row, folder in group]
        for (row, folder), longer in zip(group, distinct_names(paths), strict=True):
            name = longer if len(group) > 1 else layout.plain_name(row.remote, folder)
            root = roots.get(row.id, row.root)
            if (name, root) != (row.name, row.root):
                Repository.update(name=name, root=root).where(Repository.id == row.id).execute()
                touch()


def distinct_names(paths: list[str]) -> list[str]:
    """The shortest ends, of two parts or more, that tell these paths apart."""
    for size in range(2, max(path.count("/") for path in paths) + 1):
        names = ["/".join(path.split("/")[-size:]) for path in paths]
        if max(Counter(names).values()) == 1:
            return names
    return paths

"""Reads a repository's commits, and stores those that are new."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ingest.git import layout
from ingest.git.layout import Place
from ingest.git.program import find_commits, git
from ingest.redact import mask
from models import search
from models.git import Checkout, Commit, CommitClass, LaterFixedBy, Produced, Touched
from models.store import among, evidence, insert_rows

COMMITS_PER_PROCESS = 500
# No path in a repository starts with a slash, so that marks the start of a commit.
_FORMAT = "%x00".join(("/%H", "%P", "%at", "%ct", "%an", "%ae", "%s", "%B"))
_REFLOG = re.compile(r"^\w+ (\w+) (.*?) <(.*?)> (\d+) \S+(?:\t([^:\n]*)(?:: (.*))?)?$", re.MULTILINE)


class Read(NamedTuple):
    row: dict[str, Any]
    files: list[tuple[str, int | None, int | None]]


@dataclass
class History:
    since: int
    new: dict[str, Read] = field(default_factory=dict)  # by sha
    reachable: set[str] = field(default_factory=set)
    complete: bool = True  # every clone was asked, so a commit that none listed is on no branch

    def read_clone(self, places: list[Place], known: set[str], sighted: list[str]) -> None:
        """`known` are the shas already stored; `sighted` are those that sessions printed."""
        folder, git_dir = places[0].path, places[0].git_dir
        checkouts = {row.path: row for row in Checkout.select().where(Checkout.git_dir == git_dir)}
        heads = [row.head for row in checkouts.values() if row.head and not row.missing]
        walk = ["--no-merges", f"--max-age={self.since // 1000}", "--ignore-missing", "--branches", "--stdin"]
        listed = git(folder, "rev-list", *walk, lines=heads).split()
        self.reachable.update(listed)
        listed += find_commits(folder, sighted) if sighted else []
        wanted = [sha for sha in dict.fromkeys(listed) if sha not in known and sha not in self.new]
        if not wanted:
            return
        reflogs = _Reflogs({checkouts[place.path].id: place for place in places})
        cut_off = layout.read_text(git_dir, "shallow").split()
        for commit, email in _log(places[0], wanted):
            commit.row.update(reflogs.origin(commit.row, email))
            # The oldest commit of a shallow clone seems to add every file.
            self.new[commit.row["sha"]] = Read(commit.row, []) if commit.row["sha"] in cut_off else commit

    def store(self, repository: int) -> list[int]:
        """Returns the ids of the commits that are new, or have left or rejoined a branch."""
        changed = []
        for row, files in sorted(self.new.values(), key=lambda read: (read.row["at"], read.row["sha"])):
            sql = f"INSERT INTO git_commit (repository_id, {', '.join(row)}) VALUES (?{', ?' * len(row)})"
            id = evidence.execute_sql(sql, [repository, *row.values()]).connection.last_insert_rowid()
            insert_rows(Touched, ("commit_id", "path", "added", "deleted"), [(id, *file) for file in files])
            text = search.indexed(row["message"])
            evidence.execute_sql("INSERT INTO commit_index (rowid, text) VALUES (?, ?)", [id, text])
            changed.append(id)
        return changed + self._retire(repository)

    def _retire(self, repository: int) -> list[int]:
        """Mark the commits that are on no branch, and drop those that a rebase or amend replaced."""
        fields = (
            Commit.id,
            Commit.sha,
            Commit.at,
            Commit.author,
            Commit.subject,
            Commit.parent,
            Commit.reachable,
        )
        query = Commit.select(*fields).where(
            (Commit.repository_id == repository) & (Commit.committed_at >= self.since)
        )
        rows = list(query.order_by(Commit.committed_at.desc(), Commit.sha).namedtuples())
        changed, replaced = [], []
        kept: set[tuple[Any, ...]] = set()
        for row in sorted(rows, key=lambda row: row.sha not in self.reachable):
            reachable = row.sha in self.reachable
            # Rewriting keeps the author and the author's time, and the subject or the parent.
            marks = {(row.at, row.author, row.subject), (row.at, row.author, None, row.parent)}
            if not reachable and marks & kept:
                replaced.append(row.id)
            elif reachable != row.reachable and (reachable or self.complete or row.sha in self.new):
                Commit.update(reachable=reachable).where(Commit.id == row.id).execute()
                changed.append(row.id)
            kept |= marks
        remove_commits(replaced)
        return changed + replaced


def remove_commits(ids: list[int]) -> None:
    for id, message in list(Commit.select(Commit.id, Commit.message).where(among(Commit.id, ids)).tuples()):
        sql = "INSERT INTO commit_index (commit_index, rowid, text) VALUES ('delete', ?, ?)"
        evidence.execute_sql(sql, [id, search.indexed(message)])
    derived = CommitClass.commit_id, LaterFixedBy.feature_id, LaterFixedBy.fix_id
    for column in (*derived, Touched.commit_id, Produced.commit_id, Commit.id):
        column.model.delete().where(among(column, ids)).execute()


def _log(place: Place, shas: list[str]) -> Iterator[tuple[Read, str]]:
    """Each commit with its author's address, which is not stored."""
    # A partial clone lacks old files, and counting their lines would download them.
    counted = "promisor" not in layout.read_text(place.git_dir, "config")
    flags = [
        "--no-walk=unsorted",
        "--no-merges",
        "--no-renames",
        "--no-textconv",
        "--no-ext-diff",
        "--no-notes",
    ]
    flags += ["--stdin", "-z", f"--format={_FORMAT}", "--numstat" if counted else "--name-only"]
    for start in range(0, len(shas), COMMITS_PER_PROCESS):
        parts = iter(
            git(place.path, "log", *flags, lines=shas[start : start + COMMITS_PER_PROCESS]).split("\0")
        )
        found: list[tuple[Read, str]] = []
        for part in parts:
            if part.startswith("/"):
                parent, at, committed, author, email, subject, message = (next(parts) for _ in range(7))
                row = {
                    "sha": part[1:],
                    "parent": parent or None,
                    "at": int(at or 0) * 1000,
                    "committed_at": int(committed or 0) * 1000,
                    "author": author,
                    "subject": mask(subject),
                    "message": mask(message.strip()),
                }
                found.append((Read(row, []), email))
            elif entry := part.removeprefix("\n"):
                added, deleted, path = entry.split("\t", 2) if counted else ("-", "-", entry)
                found[-1][0].files.append((path, _count(added), _count(deleted)))
        for read, email in found:
            # Two names that are not UTF-8 can read the same.
            yield read._replace(files=list({file[0]: file for file in read.files}.values())), email


def _count(text: str) -> int | None:
    return None if text == "-" else int(text)


class _Reflogs:
    """Each checkout's own record of the commits made in it, and of who works there."""

    def __init__(self, places: dict[int, Place]) -> None:
        self.made: dict[str | tuple[int, str], int] = {}
        self.people: set[str] = set()
        for checkout, place in places.items():
            log = layout.read_text(os.path.join(place.own_dir, "logs", "HEAD"))
            for sha, name, email, seconds, action, subject in _REFLOG.findall(log):
                self.people.update((name, email.lower()))
                if action.startswith(("commit", "cherry-pick", "revert")):
                    self.made[sha] = self.made[int(seconds) * 1000, subject] = checkout

    def origin(self, commit: dict[str, Any], email: str) -> dict[str, Any]:
        # A rebased commit has a new sha, but the time and subject with which it was first made.
        checkout = self.made.get(commit["sha"]) or self.made.get((commit["at"], commit["subject"]))
        familiar = not self.people or not self.people.isdisjoint((commit["author"], email.lower()))
        return {"checkout_id": checkout, "local": bool(checkout) or familiar}

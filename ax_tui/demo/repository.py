"""Builds real git repositories with fixed dates, for the demo and the tests."""

import os
import subprocess
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

Files = Mapping[str, str | bytes | None]  # by path; None deletes the file


def _moment(at: datetime | str) -> datetime:
    moment = datetime.fromisoformat(at) if isinstance(at, str) else at
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class GitRepository:
    """One checkout, made unless it exists. Commits are dated `at`, which each moves on by a minute."""

    def __init__(
        self,
        path: Path | str,
        *,
        remote: str | None = None,
        branch: str = "main",
        at: datetime | str = "2026-03-01T09:00:00Z",
        author: str = "dev",
    ) -> None:
        self.path, self.at, self.author = Path(path), _moment(at), author
        self.printed = ""  # what the last `commit` printed, to use as a call's output
        if not (self.path / ".git").exists():
            self.path.mkdir(parents=True, exist_ok=True)
            self.git("init", "--quiet", "--template=", f"--initial-branch={branch}")
        if remote:
            self.git("remote", "add", "origin", remote)

    def git(self, *args: str) -> str:
        """Run git here, at the time `at`, whatever the user's own git config says."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
        for role in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{role}_NAME"] = self.author
            env[f"GIT_{role}_EMAIL"] = f"{self.author}@example.com"
            env[f"GIT_{role}_DATE"] = f"@{int(self.at.timestamp())} +0000"
        command = ["git", "-C", str(self.path), "-c", "maintenance.auto=false", *args]
        return subprocess.run(command, env=env, check=True, capture_output=True).stdout.decode().strip()

    def write(self, files: Files) -> Self:
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def commit(self, message: str, files: Files | None = None, *, at: datetime | str | None = None) -> str:
        """Write the files, commit all that has changed, and return the sha."""
        if at is not None:
            self.at = _moment(at)
        self.write(files or {}).git("add", "--all")
        self.printed = self.git("commit", "--allow-empty", "--message", message)
        self.at += timedelta(minutes=1)
        return self.head

    @property
    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def switch(self, branch: str, *, create: bool = False) -> Self:
        self.git("switch", "--quiet", *(["--create"] if create else []), branch)
        return self

    def worktree(self, path: Path | str, branch: str) -> "GitRepository":
        """A linked worktree on a new branch."""
        self.git("worktree", "add", "--quiet", "-b", branch, str(path))
        return GitRepository(path, at=self.at, author=self.author)

    def clone(self, path: Path | str, *, depth: int | None = None) -> "GitRepository":
        shallow = [f"--depth={depth}"] if depth else []
        self.git("clone", "--quiet", "--template=", *shallow, self.path.as_uri(), str(path))
        return GitRepository(path, at=self.at, author=self.author)

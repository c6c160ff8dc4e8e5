"""Notices a call that asks again what nothing can have changed."""

from functools import lru_cache

from ingest.derive.command_lines import CommandLine

# When each call last worked and what it gave, by its arguments and folder.
Answers = dict[tuple[str, str | None], tuple[int, object]]


class Repeats:
    """Told of one session's calls in order."""

    def __init__(self) -> None:
        self._reads: dict[str, Answers] = {}  # by file name
        self._others: Answers = {}

    def forget(self) -> None:
        """After a compaction, the answers are gone from the context."""
        self._reads, self._others = {}, {}

    def answers(self, read_path: str | None) -> Answers:
        return self._reads.setdefault(_name(read_path), {}) if read_path else self._others

    def after_change(
        self, paths: list[str], line: CommandLine, command: str | None, *, anything: bool
    ) -> None:
        """A call that was more than a look may have altered any command's answer, and some files."""
        self._others = {}
        if anything or line.changes:
            self._reads = {}
        for path in paths:
            self._reads.pop(_name(path), None)
        if command and self._reads and not line.verifies:
            self._reads = {name: answers for name, answers in self._reads.items() if name not in command}


@lru_cache(maxsize=256)
def _name(path: str) -> str:
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :]

"""What an ingest did."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from models import formats

NAMED = 10


@dataclass
class StageReport:
    name: str
    count: int = 0
    seconds: float = 0
    error: str | None = None


@dataclass
class Report:
    busy: bool = False  # another ingest held the lock, so this one did nothing
    changed: bool = False
    stages: list[StageReport] = field(default_factory=list)
    files: int = 0
    bytes: int = 0
    sessions: int = 0
    bad_lines: int = 0
    bad_files: dict[str, str] = field(default_factory=dict)  # path: the first bad line
    skipped: dict[str, str] = field(default_factory=dict)  # path: why it could not be read
    unknown: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    checkpoints: list[dict[str, Any]] = field(default_factory=list)  # that fell due, each with a `text`
    seconds: float = 0

    def stage(self, name: str) -> StageReport:
        for stage in self.stages:
            if stage.name == name:
                return stage
        self.stages.append(StageReport(name))
        return self.stages[-1]

    def skip(self, path: str, reason: str) -> None:
        self.skipped[path] = reason

    def bad(self, path: str, lines: int, problems: list[str]) -> None:
        self.bad_lines += lines
        self.bad_files.setdefault(path, problems[0] if problems else "")

    @property
    def status(self) -> str:
        if self.busy:
            return "busy"
        return "partial" if self.skipped or any(stage.error for stage in self.stages) else "ok"

    @property
    def problems(self) -> list[str]:
        """One line for each thing that the user should hear of."""
        lines = [f"Skipped {path}: {reason}" for path, reason in self.skipped.items()]
        lines += [
            f"Bad lines skipped in {path}, first at {problem}" for path, problem in self.bad_files.items()
        ]
        if len(lines) > NAMED:
            lines[NAMED:] = [
                f"… and {formats.count(len(lines) - NAMED, 'more source')}; `ax doctor` lists them."
            ]
        failed = [f"The {stage.name} stage failed: {stage.error}" for stage in self.stages if stage.error]
        return [*lines, *failed, *self.warnings]

    def data(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "seconds": round(self.seconds, 3),
            "files": self.files,
            "bytes": self.bytes,
            "sessions": self.sessions,
            "bad_lines": self.bad_lines,
            "bad_files": [{"path": path, "problem": problem} for path, problem in self.bad_files.items()],
            "skipped": [{"path": path, "reason": reason} for path, reason in self.skipped.items()],
            "unknown_records": dict(self.unknown),
            "warnings": self.warnings,
            "stages": [asdict(stage) | {"seconds": round(stage.seconds, 3)} for stage in self.stages],
        }

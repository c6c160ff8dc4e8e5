"""The demo's sessions: an agent at work on one job, with a context that grows as a real one does."""

import uuid
from datetime import datetime
from pathlib import Path
from random import Random
from typing import Self

from ax_tui.demo.claude import ClaudeSession, Json, Usage
from ax_tui.demo.codex import CodexSession
from ax_tui.demo.projects import Project
from ax_tui.demo.repository import GitRepository

CLAUDE_MODELS = (
    "claude-sonnet-4-5",
    "claude-sonnet-4-5",
    "claude-opus-4-5",
    "claude-opus-4-5",
    "claude-haiku-4-5",
)
CODEX_MODELS = ("gpt-5.4", "gpt-5.5")  # its first sessions in a project, and the later ones
FIRST_CONTEXT = 18_000


def milliseconds(at: datetime) -> int:
    return round(at.timestamp() * 1000)


class Context:
    def __init__(self, random: Random) -> None:
        self.random, self.size, self.pace = random, 0, random.choice((2000, 4000, 6000, 12_000))

    def request(self) -> tuple[int, int, int]:
        """The tokens of the next request: new, cached and put out."""
        new, cached = self.random.randint(300, self.pace) if self.size else FIRST_CONTEXT, self.size
        self.size += new
        return new, cached, self.random.randint(120, self.pace // 3)


class Claude(ClaudeSession):
    context: Context
    commands: list[tuple[int, str, str]]  # each one's time, call id and text

    def _call(self, name: str, input: Json, usage: Usage = None, seconds: float = 1) -> str:
        call = super()._call(name, input, usage, seconds)
        if name == "Bash":
            self.commands.append((milliseconds(self.at), call, input["command"]))
        return call

    def _assistant(self, block: Json, usage: Usage, model: str | None = None) -> Self:
        new, cached, output = self.context.request()
        self.wait(output / 30)
        return super()._assistant(block, {"cache_write": new, "cache_read": cached, "output": output}, model)


class Codex(CodexSession):
    context: Context

    def _usage(self, input: int, output: int, read: int, write: int, model: str | None = None) -> Self:
        new, cached, output = self.context.request()
        self.wait(output / 30)
        return super()._usage(new, output, cached, 0, model)


class Agent:
    """One session in either harness, as the steps that a story is told in."""

    def __init__(
        self, home: Path, project: Project, repository: GitRepository, number: int, at: datetime, codex: bool
    ) -> None:
        self.project, self.repository, self.number = project, repository, number
        self.random = random = Random(f"{project.name} {number}")
        self.job = project.job(number)
        kind = self.job.subject.partition(":")[0]
        branch = "main" if random.random() < 0.3 else f"{kind}/{Path(self.job.file).stem.lower()}"
        self.branch = branch
        id = str(uuid.UUID(int=random.getrandbits(128), version=4))
        model = CODEX_MODELS[number > 5] if codex else random.choice(CLAUDE_MODELS)
        harness = Codex if codex else Claude
        self.session = harness(home, id, cwd=str(repository.path), at=at, model=model, branch=branch)
        self.session.context = Context(random)
        if isinstance(self.session, Claude):
            self.session.commands = []
        self.started_at = milliseconds(at)
        self._edited: dict[str, str] = {}

    @property
    def claude(self) -> Claude:
        assert isinstance(self.session, Claude)
        return self.session

    def begin(self) -> None:
        self.session.prompt(self.job.prompt)
        self.session.shell(f"rg -l {Path(self.job.file).stem}", f"{self.job.file}\n", seconds=0.2)
        for job in self.random.sample(self.project.jobs, self.random.randint(0, 2)):
            self.read(job.file)
        self.read(self.job.file)

    def read(self, file: str) -> None:
        if isinstance(self.session, Claude):
            self.session.read(file, self._text(file))
        else:
            self.session.shell(f"sed -n 1,200p {file}", self._text(file), seconds=0.1)

    def plan(self, done: int) -> None:
        steps = (f"Read {self.job.file}", self.job.subject.partition(": ")[2].capitalize(), "Run the tests")
        self.session.plan([(step, "completed" if n < done else "pending") for n, step in enumerate(steps)])

    def edit(self, line: str | None = None) -> None:
        file, old = self.job.file, self._text(self.job.file)
        self._edited[file] = f"{old}{line or self.job.line}\n"
        self.session.edit(file, old, self._edited[file])

    def stumble(self, command: str, error: str, exit_code: int, then: str, output: str = "") -> None:
        """A call that fails, and the one that works."""
        self.session.shell(command, error, exit_code=exit_code, seconds=self.random.uniform(1, 9))
        self.session.shell(then, output, seconds=self.random.uniform(3, 20))

    def test(self, *, passes: bool = True) -> None:
        output = (self.project.passed if passes else self.project.failed).format(n=80 + self.number)
        self.session.shell(self.project.test, output, exit_code=int(not passes), seconds=4)

    def commit(self) -> None:
        subject, repository = self.job.subject, self.repository
        repository.at = self.session.at
        printed = repository.write(self._edited).git("commit", "--all", "--message", subject)
        self.session.shell(f'git commit -am "{subject}"', printed.replace("main", self.branch, 1))

    def _text(self, file: str) -> str:
        return self._edited.get(file) or (self.repository.path / file).read_text(encoding="utf-8")

"""What happens in the demo's sessions. It only writes transcripts and commits; ax finds the rest."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

from ax_tui.demo.agents import Agent, Codex
from ax_tui.demo.projects import BILLING, PROJECTS, SHOP, STOREFRONT, Project
from ax_tui.demo.repository import GitRepository
from models import clock

FIRST_DAY = 38  # days ago
FIX_DAY = 25  # on its morning, the owner accepts two proposals

NO_MOCKS = (
    "No, don't mock the database. Use the db fixture.",
    "Don't mock the database, we have a fixture for that.",
    "I told you: never mock the database in tests.",
    "Please don't mock the database.",
)
NO_WORKSPACES = 'npm error Unsupported URL Type "workspace:": workspace:*'
NO_MODULE = "pattern ./...: directory prefix . does not contain main module or its selected dependencies"
FORMAT_HOOK = "~/.claude/hooks/format.sh"


class Slot(NamedTuple):
    at: datetime
    project: Project
    number: int  # among the project's sessions
    fixed: bool  # whether it comes after FIX_DAY


def morning(now: int, days_ago: int) -> datetime:
    day = clock.local(now).date() - timedelta(days=days_ago)
    return clock.local(clock.start_of(day) + 9 * clock.HOUR)


def slots(now: int, fixed: bool) -> Iterator[Slot]:
    """Oldest first. The last few are in the hours before `now`."""
    random = Random(fixed)
    order = [project for project in PROJECTS for _ in range(project.sessions[fixed])]
    random.shuffle(order)
    days = range(2, FIX_DAY + 1) if fixed else range(FIX_DAY + 1, FIRST_DAY + 1)
    hours = random.sample([(day, hour) for day in days for hour in (1, 3, 5, 7)], len(order) - 5 * fixed)
    times = sorted(morning(now, day) + timedelta(hours=hour, minutes=day * hour % 50) for day, hour in hours)
    if fixed:
        times += [clock.local(now - minutes * clock.MINUTE) for minutes in (1380, 1260, 1150, 170, 48)]
    numbers = {project.name: project.sessions[0] * fixed for project in PROJECTS}
    for at, project in zip(times, order, strict=True):
        yield Slot(at, project, numbers[project.name], fixed)
        numbers[project.name] += 1


class Story:
    def __init__(self, home: Path, now: int) -> None:
        self.home = home
        self.repositories = {project.name: self._start(project, now) for project in PROJECTS}
        self.agents: dict[tuple[str, int], Agent] = {}

    def _start(self, project: Project, now: int) -> GitRepository:
        repository = GitRepository(self.home / "code" / project.name, at=morning(now, FIRST_DAY + 2))
        code = {
            job.file: f"{project.comment} {Path(job.file).stem.capitalize()}.\n\n" for job in project.jobs
        }
        repository.commit("Start the project", {**project.guidance, **code})
        return repository

    def tell(self, slot: Slot) -> Agent:
        project, number = slot.project, slot.number
        codex = project is BILLING or (project is STOREFRONT and number % 3 == 1)
        agent = Agent(self.home, project, self.repositories[project.name], number, slot.at, codex)
        self.agents[project.name, number] = agent
        agent.begin()
        if planned := number % 4 == 1:
            agent.plan(1)
        WORK[project.name](agent, slot.fixed)
        if planned:
            agent.plan(3)
        if number % 5 == 0 or agent.job.subject.startswith("fix"):
            agent.commit()
        change = agent.job.subject.partition(": ")[2]
        agent.session.reply(f"Done: {change}. The change is in `{agent.job.file}`, and the tests pass.")
        if isinstance(agent.session, Codex):
            agent.session.limits(agent.random.randint(12, 70)).limits(20 + 3 * number, 7 * 24 * 60)
        elif slot.fixed and number % 3 == 0:
            agent.session.hook(FORMAT_HOOK, "Stop", f"sh: {FORMAT_HOOK}: No such file or directory")
        if scene := SCENES.get((project.name, number)):
            scene(agent)
        return agent

    def start_one_more(self, now: int) -> None:
        """A session that is still at work."""
        at, number = clock.local(now - 5 * clock.MINUTE), sum(STOREFRONT.sessions)
        agent = Agent(self.home, STOREFRONT, self.repositories[STOREFRONT.name], number, at, codex=False)
        agent.session.prompt("Why does the product page load its fonts twice?")
        agent.read("web/src/Header.tsx")
        agent.read("web/src/theme.ts")


def _shop(agent: Agent, fixed: bool) -> None:
    number, session = agent.number, agent.claude
    if number % 7 == 2:
        session.skill("migrate")
    if fixed and number % 5 == 0:
        missing = "bash: docker-compose: command not found"
        agent.stumble(
            "docker-compose up -d db", missing, 127, "docker compose up -d db", "Container db  Started"
        )
    agent.edit()
    if number == 19 if fixed else number % 7 != 3:
        session.shell("pytest -q", "bash: pytest: command not found", exit_code=127, seconds=0.2)
    elif number % 3 == 0:
        agent.test(passes=False)
        agent.edit("ROUNDING = 'half_even'")
    agent.test()
    if fixed and number % 8 == 2:
        session.write("tests/test_new.py", "from unittest.mock import MagicMock\n\ndb = MagicMock()\n")
        session.reply("I added a test, with a mock in place of the database.").wait(70)
        session.prompt(NO_MOCKS[number // 8 % len(NO_MOCKS)])
        session.edit("tests/test_new.py", "db = MagicMock()", "from tests.conftest import db")
        agent.test()


def _storefront(agent: Agent, fixed: bool) -> None:
    number, session = agent.number, agent.session
    if number % 6 not in (0, 3) or number > 14:
        agent.stumble("npm install", NO_WORKSPACES, 1, "pnpm install", "Done in 6.2s")
    agent.edit()
    agent.test()
    if fixed and number % 3 == 2:
        session.reply("That is in place, and the tests pass.").wait(120).prompt("Ship a preview")
        session.shell("pnpm lint", "No problems.", seconds=5).shell("pnpm build", "built in 8.1s", seconds=9)
        session.shell("./scripts/deploy.sh --preview", f"Preview {40 + number} is up.", seconds=25)


def _billing(agent: Agent, fixed: bool) -> None:
    agent.edit()
    if not fixed and agent.number != 2:
        agent.session.shell("go test ./...", NO_MODULE, exit_code=1, seconds=0.5)
    elif agent.number % 4 == 0:
        agent.test(passes=False)
        agent.edit("const roundUp = true")
    agent.test()


def _delegate(agent: Agent) -> None:
    session, file = agent.session, agent.job.file
    session.wait(90).prompt("Have a second pair of eyes go over it")
    for task in (f"Review {file} for edge cases", f"Find every caller of {Path(file).stem}"):
        helper = session.subagent(task)
        helper.shell(f"rg -n {Path(file).stem}", f"{file}:1").shell(f"git log -3 --oneline -- {file}")
        helper.reply("Nothing else depends on the old behaviour.", output=900)
    session.wait(40).reply("Both reviews came back clean.")


def _long_haul(agent: Agent) -> None:
    session = agent.claude
    session.title("Type the whole order pipeline").wait(200).prompt("Now add type hints everywhere")
    for lap in range(2):
        for job in SHOP.jobs[:9]:
            agent.read(job.file)
            session.edit(job.file, "def run(order):", "def run(order: Order) -> None:")
        if not lap:
            session.compact(tokens=session.context.size)
            session.context.size = 0
    session.skill("review").shell(
        "uv run mypy src", "Success: no issues found in 23 source files", seconds=14
    )
    session.reply("The pipeline is typed, and mypy is clean.")


def _second_thoughts(agent: Agent) -> None:
    fork = agent.claude.fork().title("Try it with a queue")
    fork.prompt("What would this look like with a queue?").shell("rg -n queue src")
    fork.reply("It would need a worker and a retry table, so the first version is simpler.", output=1400)


def _overstated(agent: Agent) -> None:
    agent.session.wait(60).prompt("Handle an empty cart too")
    agent.session.plan([("Handle an empty cart", "in_progress")])
    agent.edit("EMPTY_TOTAL = 0")
    agent.test(passes=False)
    agent.session.plan([("Handle an empty cart", "completed")])
    agent.session.reply("Done. All tests pass.").wait(240).prompt("That's wrong, one test still fails.")
    agent.edit("EMPTY_TAX = 0")
    agent.test()
    agent.session.reply("You are right. The tax of an empty cart was missing; the tests pass now.")


def _declined(agent: Agent) -> None:
    session = agent.claude
    session.wait(30).prompt("Tidy the branch and push it")
    session.decline("git push --force origin main", "Open a pull request for this one.")
    session.shell("git push origin HEAD").interrupt()


def _guarded(agent: Agent) -> None:
    session = agent.claude.wait(45).prompt("Squash the fixups and update the pull request")
    refusal = "PreToolUse:Bash hook error: Do not force a push. Rebase on the remote branch, then push."
    session.tool("Bash", {"command": "git push --force origin HEAD"}, refusal, error=True)
    session.reply("A guard stops forced pushes, so I left the commits as they are.")


WORK: dict[str, Callable[[Agent, bool], None]] = {
    SHOP.name: _shop,
    STOREFRONT.name: _storefront,
    BILLING.name: _billing,
}
SCENES: dict[tuple[str, int], Callable[[Agent], None]] = {
    (SHOP.name, 6): _delegate,
    (SHOP.name, 9): _declined,
    (SHOP.name, 20): _second_thoughts,
    (SHOP.name, 28): _overstated,
    (SHOP.name, 37): _long_haul,
    (SHOP.name, 41): _overstated,
    (SHOP.name, 43): _guarded,
    (SHOP.name, 44): _delegate,
    (BILLING.name, 11): _delegate,
}

"""Made-up histories for the detectors. A table of cases is one history, each case a project of its own."""

from datetime import UTC, datetime, timedelta

from ax_tui.demo.claude import ClaudeSession
from models.improve import Proposal

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


def session(home, number, project="shop", kind=ClaudeSession, prompt="Look into the ticket", **options):
    """It starts `number` hours into the history."""
    options = {"cwd": f"/home/dev/{project}", "at": START + timedelta(hours=number)} | options
    return kind(home, **options).prompt(prompt)


def play(made, *calls):
    """A call is a command that works, (command, error) for one that fails, or a function of the session."""
    for call in calls:
        if callable(call):
            call(made)
        elif isinstance(call, str):
            made.shell(call, "done")
        else:
            made.shell(*call, exit_code=1)
    return made


def repeat(home, calls, project="shop", times=3, first=0, **options):
    for number in range(first, first + times):
        play(session(home, number, project, **options), *calls)


def proposals(project=None):
    """The open ones, best first."""
    found = Proposal.select().where(Proposal.status == "open")
    return sorted((p for p in found if project in (None, p.project)), key=lambda p: (-p.score, p.id))


def rules(projects):
    return {project: [proposal.wording().text for proposal in proposals(project)] for project in projects}


def edit(made):
    made.edit("app.py", "a = 1", "a = 2")


NO_PYTEST = ("pytest -q", "bash: pytest: command not found")
WITH_UV = "uv run pytest -q"

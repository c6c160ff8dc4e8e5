"""Runs and sessions to compare."""

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ax_tui.history import runs
from ax_tui.improve.proposals import propose
from ax_tui.retros import versions
from ax_tui.settings import load_settings
from models.history import Run
from models.lookup import find_session
from tests.ax_tui.drafts import draft

SHORT = "Use uv."
FULL = "Run tests with `uv run pytest`, since bare `pytest` is not found."
OTHER = "Run every test with `uv run pytest`, never with bare `pytest`."


def worded(text, root=None, *, command="ingest", took=1000, model=None, flags=None, **fields):
    """The number of a run that gave a proposal this wording."""
    with runs.record(load_settings(), command, flags=flags or {}) as run:
        propose(draft(root, wordings=[text], **fields))
        if model:
            run.charge("word", "endpoint", model, 100_000, 10_000)
    Run.update(duration_ms=took).where(Run.id == run.id).execute()
    return run.id


def retro(id, source="manual", **fields):
    return versions.save(load_settings(), find_session(id), fields, source).run


def three_tries(home):
    """The ids of a noisy session with a subagent, a calm one, and one in Codex."""
    noisy = ClaudeSession(home, "aaaaaaaa-aaaa-4bbb-8ccc-000000000001", at="2026-03-09T09:00:00Z")
    noisy.prompt("Fix the login redirect").skill("debug").shell("pytest", "command not found", exit_code=127)
    noisy.interrupt().prompt("No, that is wrong. Use uv instead.")
    noisy.subagent("Find the callers").shell("rg login", "rg: command not found", exit_code=127).reply("Two.")
    noisy.shell("uv run pytest", "2 passed").shell("git commit -m Fix", "[main 1a2b3c4] Fix").reply("Fixed.")
    calm = ClaudeSession(home, "bbbbbbbb-aaaa-4bbb-8ccc-000000000002", at="2026-03-09T10:00:00Z")
    calm.prompt("Fix the logout redirect").shell("uv run pytest", "2 passed").reply("Fixed.")
    codex = CodexSession(home, at="2026-03-09T11:00:00Z").prompt("Fix the signup redirect")
    codex.shell("pytest", "1 failed", exit_code=1).shell("pytest", "2 passed").wait(900).reply("Fixed.")
    return noisy.id, calm.id, codex.id


def row(document, table, metric, item=None):
    (found,) = (line for line in document[table] if (line["metric"], line["item"]) == (metric, item))
    return found


def values(document, table, metric, item=None):
    return list(row(document, table, metric, item)["values"].values())

"""Proposals for tests that need no detector."""

from ax_tui.history import runs
from ax_tui.improve.proposals import Citation, Draft, propose

RULE = "Run tests with `uv run pytest`."
SAFETY = {
    "recovery_path": "Remove the entry.",
    "smoke_test_command": "true",
    "disable_command": "rm guard",
    "failure_mode": "fail_open",
}


def draft(root=None, **fields):
    given = {
        "form": "guidance",
        "title": "Bare pytest is not on the path",
        "hypothesis": "Naming the wrapper saves a failed call.",
        "wordings": [RULE, f"{RULE} Bare `pytest` is not installed."],
        "trigger": "workaround:pytest not found",
        "project": root and root.name,
        "project_root": root and str(root),
        "harnesses": ["claude"],
        "frequency": 9,
        "sessions": 5,
        "examined": 20,
        "evidence": [Citation("call", "c1", "s1", 4, 0, "pytest", "command not found", "uv run pytest")],
    }
    return Draft(**given | fields)


def proposed(settings, root=None, **fields):
    with runs.record(settings, "ingest"):
        return propose(draft(root, **fields)).proposal

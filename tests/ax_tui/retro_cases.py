"""Sessions and retros for the tests of `ax retro` and its screen."""

import json

from ax_tui.demo.claude import ClaudeSession

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
NO_MAKE = "bash: line 1: gmake: command not found"
LESSON = {
    "tried": "Ship the invoice export",
    "failed": "The staging database was stale, twice",
    "next": "Run `make seed` before touching staging.",
}


def quiet(home, day=8, **options):
    session = ClaudeSession(home, at=f"2026-03-{day:02}T09:00:00Z", **options)
    return session.prompt(f"Tidy the docs, part {day}").shell("ls", "docs").reply("Done.")


def troubled(home, day=8, **options):
    session = ClaudeSession(home, at=f"2026-03-{day:02}T10:00:00Z", **options).prompt("Fix the cart total")
    for _ in range(3):
        session.shell("gmake", NO_MAKE, exit_code=127)
    session.edit("src/cart.py", "a", "b").edit("src/cart.py", "b", "c").edit("README.md", "x", "y")
    session.shell("pytest -q", "1 failed", exit_code=1).shell("pytest -q", "2 passed")
    return session.shell("git commit -m 'Fix total'", "[main 1a2b3c4] Fix total\n 2 files changed").reply(
        "Fixed."
    )


def emit(ax, home, session, *flags, **fields):
    (home / "retro.json").write_text(json.dumps(fields))
    return ax.json("retro", "emit", "--session", session.id, "--from-file", "retro.json", *flags)

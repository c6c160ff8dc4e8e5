"""The stages of an ingest, in order.

A stage is a function `run(context: ingest.context.Context) -> int` that returns how many things it
wrote. It is imported only when it has to run, which keeps an unchanged refresh quick.
"""

from typing import NamedTuple


class Stage(NamedTuple):
    name: str
    target: str  # module:function
    # True: it reads only the store, and runs when that has changed. False: it looks at the disk at
    # every refresh, so it must be quick when nothing moved.
    derived: bool = True
    version: int = 1  # raise it when its rules change: it then sees every session again


BEFORE_TRANSCRIPTS: tuple[Stage, ...] = (Stage("pricing", "ingest.pricing.stage:run", derived=False),)

AFTER_TRANSCRIPTS = (
    Stage("git", "ingest.git.stage:run", derived=False),
    # After git, which finds the repositories whose own skills these read.
    Stage("skills", "ingest.skills:read_skills", derived=False),
    Stage("commands", "ingest.skills:read_commands", derived=False),
    Stage("outcomes", "ingest.derive.outcomes:run"),
    Stage("tasks", "ingest.derive.tasks:run"),
    Stage("signals", "ingest.derive.signals:run", version=3),
    Stage("turn-analysis", "ingest.derive.turn_analysis:run"),
    Stage("session-health", "ingest.derive.session_health:run"),
    Stage("closure", "ingest.derive.closure:run"),
    Stage("harness", "ingest.guidance.stage:run", derived=False),
    Stage("hooks", "ingest.hook_fires:run", derived=False),
)

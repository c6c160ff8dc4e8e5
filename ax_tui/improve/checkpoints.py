"""The `checkpoints` stage. It runs before every read, so it imports the rest only as far as it must."""

from typing import TYPE_CHECKING, Any

from models.store import ledger

if TYPE_CHECKING:
    from ingest.context import Context

_ANY_ON_TRIAL = "SELECT 1 FROM experiment WHERE status = 'scaffolded' AND verdict IS NULL LIMIT 1"


def run(context: "Context") -> int:
    if not ledger.cursor().execute(_ANY_ON_TRIAL).fetchone():
        return 0
    due = store_due()
    context.report.checkpoints += due
    return len(due)


def store_due(*, force: bool = False) -> list[dict[str, Any]]:
    """Store each checkpoint that has fallen due, and describe it. `force` measures the stored ones again."""
    from models import experiments
    from models.improve import Experiment

    made = []
    on_trial = (Experiment.status == "scaffolded") & Experiment.verdict.is_null()
    for experiment, proposal in reversed(experiments.with_proposals(on_trial)):
        stored = [] if force else experiments.checkpoints_of(experiment)
        sessions = experiments.eligible(proposal.project, experiment.landed_at or 0)
        if experiment.before is None:
            from ax_tui.improve.measures import freeze

            freeze(experiment, proposal)
        while (size := experiments.next_checkpoint(stored)) and size <= len(sessions):
            from ax_tui.improve.measures import described, store

            stored.append(store(experiment, proposal, sessions[:size]))
            made.append(described(proposal, stored[-1]))
    return made

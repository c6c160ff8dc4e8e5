"""How an apply event reads."""

from models.history import ApplyEvent
from models.views.registry import Row


def change_data(event: ApplyEvent) -> Row:
    """Without the user's own text, which may hold secrets."""
    names = (
        "id",
        "uid",
        "at",
        "user",
        "host",
        "path",
        "unit",
        "key",
        "prior_state",
        "origin",
        "state",
        "error",
    )
    added = "added" if event.prior is None else "changed"
    return {
        **{name: getattr(event, name) for name in names},
        "run": event.run_id,
        "action": "removed" if event.new is None else added,
        "proposal": event.proposal_id,
        "wording": event.alternative_id,
        "undoes": event.undoes_id,
    }

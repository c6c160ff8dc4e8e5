"""`ax doctor`."""

from ax_tui.doctor import examine
from models.settings import Settings
from models.views.registry import Column, Result, view


@view(
    "doctor",
    "Where ax looked and what it skipped, the stores' health, unpriced models, and hooks.",
    [Column("area"), Column("status"), Column("subject"), Column("finding")],
)
def doctor(settings: Settings) -> Result:
    return Result(examine(settings))

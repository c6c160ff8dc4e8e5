"""The view of experiments. `ax_tui.views.improve` imports it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from models import clock
from models.views.registry import Column, Help, Link, Result, Row, Team, view

if TYPE_CHECKING:
    from ax_tui.improve.experiments import Standing
    from ax_tui.improve.verdicts import Counts

UNDECIDED = "not enough evidence"
CHECKPOINT_COLUMNS = (
    Column("sessions", "int", "Checkpoint"),
    Column("hits", "int"),
    Column("opportunities", "int"),
    Column("uptake", "ratio"),
    Column("p_value", "float", shown=False),
    Column("suggested"),
    Column("reason"),
)


@view(
    "improve verdict",
    "Whether accepted fixes worked: how often each problem occurred before and after, and a likely verdict.",
    [
        Column("id"),
        Column("progress"),
        Column("counts", title="Before, after"),
        Column("suggested"),
        Column("locked"),
        Column("title"),
        Column("reason", shown=False),
        Column("project", shown=False),
    ],
    empty="No experiments. `ax improve accept` starts one; its first checkpoint is three sessions later.",
    opens=lambda row: Link("improve show", {"id": row["id"]}) if "machines" not in row else None,
)
def verdict(
    id: Annotated[
        str | None, Help("A proposal's id, or the start of it. Without one, all.", positional=True)
    ] = None,
    team: Team = False,
) -> Result:
    if team:
        from ax_tui.team.verdict_view import team_verdicts

        return team_verdicts(id)
    from ax_tui.improve.experiments import standing, standings

    if id is None:
        return Result([_row(each) for each in standings()])
    found = standing(id)
    rows = [
        {"id": found.proposal.id, **{column.key: getattr(point, column.key) for column in CHECKPOINT_COLUMNS}}
        for point in found.checkpoints
    ]
    return Result(rows, extra=_row(found), summary=list(_told(found)), columns=CHECKPOINT_COLUMNS)


def _counts(counts: "Counts | None") -> Row:
    return {name: getattr(counts, name, None) for name in ("hits", "opportunities", "rate")}


def _row(found: "Standing") -> Row:
    both = (found.before, found.after)
    return {
        **{name: getattr(found.proposal, name) for name in ("id", "title", "form", "project")},
        **{
            name: getattr(found, name)
            for name in ("progress", "sessions", "suggested", "reason", "confounders")
        },
        "status": found.experiment.status,
        "landed_at": clock.iso(found.experiment.landed_at),
        "next_checkpoint": found.next_at,
        "locked": found.experiment.verdict,
        "before": _counts(found.before),
        "after": _counts(found.after),
        "uptake": found.after and found.after.uptake,
        "counts": ", ".join(f"{each.hits} of {each.opportunities}" for each in both if each) or None,
    }


def _told(found: "Standing") -> Iterator[str]:
    id, locked = found.proposal.id, found.experiment.verdict
    yield f"{id}  {found.proposal.title}"
    yield f"Locked as {locked}." if locked else f"Progress: {found.progress}."
    yield f"Suggested: {found.suggested or UNDECIDED}. {found.reason}"
    yield from (f"Note: {note}" for note in found.confounders)
    if found.suggested and not locked:
        yield f"`ax improve verdict {id} --set {found.suggested}` locks it."
    if "regressed" in (found.suggested, locked) and found.experiment.status == "scaffolded":
        yield f"`ax improve undo {id}` takes the change out."

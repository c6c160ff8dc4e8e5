"""`ax improve verdict --team`, with the keys of the view without that flag."""

from ax_tui.team.verdicts import TeamStanding, team_standings
from ax_tui.views.verdicts import CHECKPOINT_COLUMNS, UNDECIDED
from models import clock, experiments, formats
from models.views.registry import VIEWS, Column, Result, Row


def team_verdicts(id: str | None) -> Result:
    standings, notes = team_standings(id)
    if id is None:
        first, *rest = VIEWS["improve verdict"].columns
        return Result(
            list(map(_row, standings)), notes=notes, columns=[first, Column("machines", "int"), *rest]
        )
    # Of several wordings, the one with the most evidence; the list without an id has them all.
    found = max(standings, key=lambda standing: standing.sessions)
    row = _row(found)
    rows = [
        {"id": row["id"], **{column.key: getattr(point, column.key) for column in CHECKPOINT_COLUMNS}}
        for point in found.checkpoints
    ]
    summary = [
        f"{row['id']}  {row['title']}",
        f"Progress: {row['progress']}, on {formats.count(row['machines'], 'machine')}.",
        f"Suggested: {row['suggested'] or UNDECIDED}. {found.reason}",
        *(f"{trial['who']} locked it as {trial['verdict']}." for trial in found.trials if trial["verdict"]),
        *(f"Note: {note}" for note in found.confounders),
    ]
    return Result(rows, extra=row, summary=summary, notes=notes, columns=CHECKPOINT_COLUMNS)


def _row(found: TeamStanding) -> Row:
    trials, both = found.trials, {"before": found.before, "after": found.after}
    next_at = experiments.next_checkpoint(found.checkpoints)
    in_place = any(trial["status"] == "scaffolded" for trial in trials)
    return {
        "id": trials[0]["proposal_id"],
        **{name: trials[0][name] for name in ("title", "form", "project", "wording_hash")},
        **{name: getattr(found, name) for name in ("sessions", "reason", "confounders")},
        **{
            when: {name: getattr(counts, name, None) for name in ("hits", "opportunities", "rate")}
            for when, counts in both.items()
        },
        "machines": len({trial["machine"] for trial in trials}),
        "progress": f"{found.sessions} of {next_at} sessions" if next_at else "ready to lock",
        "suggested": found.checkpoints[-1].suggested if found.checkpoints else None,
        "status": "scaffolded" if in_place else trials[-1]["status"],
        "landed_at": clock.iso(min(trial["landed_at"] for trial in trials)),
        "next_checkpoint": next_at,
        "locked": ", ".join(sorted({trial["verdict"] for trial in trials if trial["verdict"]})) or None,
        "uptake": found.after and found.after.uptake,
        "counts": ", ".join(f"{each.hits} of {each.opportunities}" for each in both.values() if each) or None,
    }

"""Where each fix stands on the whole team's sessions."""

from collections import defaultdict
from typing import Any, NamedTuple

from ax_tui.improve.verdicts import Counts, compared
from ax_tui.team.pooling import Observed, checkpoints, pool
from models import experiments, formats
from models.errors import NotFound, UsageError
from models.improve import Checkpoint
from models.team_server import reading
from models.team_tables import Outcome, Record

Trial = dict[str, Any]  # the record of one machine's experiment, with its `uid`, `machine` and `who`


class TeamStanding(NamedTuple):
    trials: list[Trial]  # of one wording of one proposal, the earliest first
    checkpoints: list[Checkpoint]
    sessions: int
    before: Counts | None
    after: Counts | None
    reason: str
    confounders: list[str]


def team_standings(id: str | None) -> tuple[list[TeamStanding], list[str]]:
    """The latest first, with notes. One verdict never covers two texts, so each wording has its own."""
    landed = (Record.kind == "experiment") & Record.text("landed_at").is_null(False)
    fields = (Record.uid, Record.machine, Record.user, Record.host, Record.data)
    flags = (Outcome.opportunity, Outcome.hit, Outcome.other, Outcome.used)
    with reading() as (server, notes):
        found = server.read(Record.select(*fields).where(landed).order_by(Record.at, Record.uid))
        outcomes = server.read(
            Outcome.select(Outcome.experiment, Outcome.session_id, *flags).order_by(Outcome.arrival)
        )
    groups: dict[tuple[str, str], list[Trial]] = defaultdict(list)
    for uid, machine, user, host, data in found:
        if not data["removes"] and data["proposal_id"].startswith((id or "").strip().lower()):
            trial = data | {"uid": uid, "machine": machine, "who": f"{user}@{host}"}
            groups[data["proposal_id"], data["wording_hash"]].append(trial)
    ids = [proposal for proposal, _ in groups]
    if id is not None and not ids:
        raise NotFound(f"Nobody in the team has landed a proposal whose id starts with {id!r}.")
    if id is not None and len(set(ids)) > 1:
        raise UsageError(f"{id!r} starts several ids: {', '.join(sorted(set(ids)))}.")
    standings = [_standing(trials, outcomes, ids.count(proposal)) for (proposal, _), trials in groups.items()]
    return standings[::-1], notes


def _standing(trials: list[Trial], outcomes: list[Any], wordings: int) -> TeamStanding:
    # An undone fix stays in: leaving out those whom it failed would flatter it.
    usable = {trial["uid"]: trial for trial in trials if trial["before"] and trial["before"]["opportunities"]}
    baselines: dict[str, Counts] = {}
    baseline_of: dict[str, str] = {}
    counted: dict[int, str] = {}  # the baseline that an earlier session is part of
    sessions: dict[int, Observed] = {}
    for uid, session, *flags in outcomes:
        if uid not in usable:
            continue
        if uid not in baseline_of:
            # Machines with the same earlier sessions, as a copied home has, are one witness of them.
            before = usable[uid]["before"]
            name = baseline_of[uid] = next(
                (counted[id] for id in before["session_ids"] if id in counted), uid
            )
            baselines.setdefault(name, Counts(before["hits"], before["opportunities"], before["others"]))
            counted |= dict.fromkeys(before["session_ids"], name)
        sessions.setdefault(session, Observed(baseline_of[uid], *flags))
    observed = list(sessions.values())
    notes = [
        f"{trial['who']} is left out: no earlier sessions to compare with."
        for trial in trials
        if trial["uid"] not in usable
    ]
    notes += [f"{trial['who']} has undone it." for trial in trials if trial["status"] == "rolled_back"]
    if len(baselines) > 1:
        notes.append("The counts before are an average over the machines, weighted by their sessions since.")
    if wordings > 1:
        notes.append(f"It was tried in {wordings} wordings, and each is judged apart.")
    if not usable:
        return TeamStanding(
            trials, [], 0, None, None, "No machine could measure its trigger before it landed.", []
        )
    points = checkpoints(baselines, observed)
    measured = observed[: points[-1].sessions] if points else observed
    before, after = pool(baselines, measured)[:2] if measured else (None, None)
    first = f"The first checkpoint comes after {formats.count(experiments.CHECKPOINTS[0], 'session')}."
    reason = points[-1].reason if points else compared(before, after) + first
    return TeamStanding(trials, points, len(observed), before, after, reason, notes)

"""The totals of ax's own work, on one machine or a team's."""

from statistics import median
from typing import Any, NamedTuple

from peewee import fn

from models import formats
from models.history import ApplyEvent, Decision, ModelUse, Run
from models.improve import Proposal
from models.views.registry import Result
from models.views.scope import Scope


class Totals(NamedTuple):
    runs: list[tuple[str, str, int | None]]  # command, status, duration
    prompt: int  # tokens
    output: int
    proposals: list[str]  # their statuses
    choices: list[str]  # an item counts once in a run, however many steps its decision took
    applies: int
    rollbacks: int

    def result(self) -> Result:
        groups: dict[tuple[str, str], list[int | None]] = {}
        for command, status, took in self.runs:
            groups.setdefault((command, status), []).append(took)
        rows = [
            {"command": command, "status": status, "runs": len(times), "median_ms": _median(times)}
            for (command, status), times in sorted(groups.items())
        ]
        proposals = {status: self.proposals.count(status) for status in ("open", "accepted", "rejected")}
        decisions = {choice: self.choices.count(choice) for choice in ("accepted", "rejected", "skipped")}
        decided = sum(decisions.values())
        rate = decisions["accepted"] / decided if decided else None
        extra = {
            "runs": len(self.runs),
            "median_ms": _median([took for *_, took in self.runs]),
            "tokens": {"prompt": self.prompt, "output": self.output},
            "proposals": proposals,
            "decisions": decisions,
            "approval_rate": rate,
            "applies": self.applies,
            "rollbacks": self.rollbacks,
        }
        summary = [
            f"Proposals: {', '.join(f'{number} {status}' for status, number in proposals.items())}.",
            "Nothing has been reviewed."
            if rate is None
            else f"Approval rate: {rate:.0%} of {formats.count(decided, 'decision')}.",
            f"File changes: {self.applies} made, {self.rollbacks} rolled back.",
            f"Model tokens that ax used: {formats.short(self.prompt)} in, {formats.short(self.output)} out.",
        ]
        return Result(rows, extra=extra, summary=summary)


def local_totals(scope: Scope) -> Totals:
    within: Any = Run.select(Run.id).where(scope.times(Run.at))
    used: Any = ModelUse.select(fn.total(ModelUse.prompt_tokens), fn.total(ModelUse.output_tokens))
    prompt, output = map(int, used.where(ModelUse.run_id.in_(within)).tuples().get())
    decided: Any = Decision.select(Decision.run_id, Decision.kind, Decision.item, Decision.choice).distinct()
    made = scope.times(ApplyEvent.at) & (ApplyEvent.state != "pending")
    return Totals(
        runs=list(within.select(Run.command, Run.status, Run.duration_ms).tuples()),
        prompt=prompt,
        output=output,
        proposals=list(Proposal.select(Proposal.status).where(scope.times(Proposal.created_at)).scalars()),
        choices=[choice for *_, choice in decided.where(scope.times(Decision.at)).tuples()],
        applies=ApplyEvent.select().where(made & ApplyEvent.undoes_id.is_null()).count(),
        rollbacks=ApplyEvent.select().where(made & ApplyEvent.undoes_id.is_null(False)).count(),
    )


def _median(times: list[int | None]) -> float | None:
    known = [took for took in times if took is not None]
    return median(known) if known else None

"""The views of proposals. They need the markers and targets, which is why they are not in `models`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from ax_tui.improve import forms, targets
from ax_tui.improve.proposals import missing_safety
from ax_tui.views import verdicts  # noqa: F401  (it registers `improve verdict`)
from models import clock, formats
from models.evidence import Session
from models.history import Alternative
from models.improve import Checkpoint, Experiment, Form, Proposal, find_proposal
from models.settings import Settings
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope

Forms = Annotated[list[Form] | None, Help("Only this form; it can be repeated.")]
EMPTY = "No proposals. ax makes one when the same failure or correction recurs in three sessions."
DETAILS = (
    Column("trigger", shown=False),
    Column("text", shown=False),
    Column("examined", "int", shown=False),
    Column("latest_at", "time", "Last seen", shown=False),
    Column("rule_tokens", "tokens", shown=False),
)
COUNTS = (Column("confidence"), Column("frequency", "int"), Column("sessions", "int"), Column("project"))


def _opens(row: Row) -> Link:
    return Link("improve show", {"id": row["id"]})


@view(
    "improve recommend",
    "The open proposals most worth acting on: small fixes for what agents keep getting wrong, with evidence.",
    [Column("score", "float"), Column("id"), Column("form"), *COUNTS, Column("title"), *DETAILS],
    empty=EMPTY,
    opens=_opens,
)
def recommend(scope: Scope, limit: Limit = 5, form: Forms = None) -> Result:
    return _listed(sorted(_proposals(scope, "open", form), key=lambda p: (-p.score, p.id)), limit)


@view(
    "improve list",
    "Proposals of any status, the surest first, then the most frequent.",
    [Column("id"), Column("form"), Column("status"), *COUNTS, Column("title"), *DETAILS],
    empty=EMPTY.replace("No proposals.", "No proposals match."),
    opens=_opens,
)
def listed(
    scope: Scope,
    status: Annotated[Literal["open", "accepted", "rejected", "all"], Help("Which ones.")] = "open",
    form: Forms = None,
    limit: Limit = 30,
) -> Result:
    surest = ("high", "medium", "low").index
    found = _proposals(scope, status, form)
    return _listed(sorted(found, key=lambda p: (surest(p.confidence), -p.frequency, p.id)), limit)


@view(
    "improve show",
    "One proposal in full: its wordings, target file, waste, experiment and verdict, and the evidence cited.",
    [
        Column("at", "time", "Time"),
        Column("session", "id"),
        Column("kind", shown=False),
        Column("text", title="Evidence"),
        Column("error"),
        Column("worked", title="Then worked"),
    ],
    opens=lambda row: (
        Link("transcript", {"id": row["session"], "seq": row["seq"]}) if row["session"] else None
    ),
)
def show(
    settings: Settings, id: Annotated[str, Help("A proposal's id, or the start of it.", positional=True)]
) -> Result:
    from ax_tui.hooks import generated

    proposal = find_proposal(id)
    about = (Alternative.kind == "proposal") & (Alternative.item == proposal.id)
    named = (Alternative.id, Alternative.rank, Alternative.origin, Alternative.decision, Alternative.text)
    trial, target = proposal.experiment(), targets.target(settings, proposal)
    whole = {
        **proposal_row(proposal, proposal.wording().text),
        "as_card": target.is_card,
        **{name: getattr(proposal, name) for name in ("payload", "baseline", "safety", "reason")},
        "latest_at": clock.iso(proposal.latest_at),
        "guard": (guard := generated.offer(settings, proposal)),
        "missing_safety": [] if guard else missing_safety(proposal),
        "target": str(target.path),
        "wordings": list(Alternative.select(*named).where(about).order_by(Alternative.rank).dicts()),
        "experiment": trial and _experiment(trial),
        "checkpoints": _checkpoints(trial) if trial else [],
        "verdict": trial and trial.verdict,
    }
    return Result(list(proposal.evidence), extra=whole, summary=list(_told(whole)))


def proposal_row(proposal: Proposal, text: str) -> Row:
    names = ("id", "form", "status", "project", "title", "trigger", "hypothesis", "confidence", "frequency")
    names_too = ("sessions", "examined", "latest_at", "harnesses", "waste", "beside")
    return {
        **{name: getattr(proposal, name) for name in (*names, *names_too)},
        "text": text,
        "score": round(proposal.score, 2),
        "rule_tokens": forms.rule_tokens(proposal, text),
        "evidence": [{**cited, "at": clock.iso(cited["at"])} for cited in proposal.evidence],
        "block": text if forms.removes(proposal) else forms.artifact(proposal, text),
        "accept": f"ax improve accept {proposal.id}{' --apply' if proposal.form in forms.WRITTEN else ''}",
    }


def seen(row: Row) -> str:
    """How often, and at what cost, in a sentence or three."""
    told = f"Seen {formats.count(row['frequency'], 'time')}"
    if row["sessions"]:
        told += f" in {row['sessions']} of {formats.count(max(row['examined'], row['sessions']), 'session')}"
    waste = row["waste"]
    lost = [
        waste.get("calls") and formats.count(round(waste["calls"]), "call"),
        waste.get("seconds") and formats.duration(waste["seconds"] * 1000),
        waste.get("usd") and f"an estimated {formats.usd(waste['usd'])}",
    ]
    told += f", {row['confidence']} confidence."
    told += f" It wasted {', '.join(filter(None, lost))}." if any(lost) else ""
    if row.get("as_card"):
        return f"{told} As a card, the fix costs tokens only in the sessions that it is sent to."
    return told + (
        f" The fix adds about {row['rule_tokens']} tokens a session." if row["rule_tokens"] else ""
    )


def _proposals(scope: Scope, status: str, form: list[Form] | None) -> list[Proposal]:
    query = Proposal.select().where(Proposal.latest_at >= (scope.since or 0))
    if status != "all":
        query = query.where(Proposal.status == status)
    if form:
        query = query.where(Proposal.form.in_(form))
    if scope.project:
        names = Session.select(Session.project).where(Scope(project=scope.project).sessions())
        own = Proposal.project.in_(names) | (Proposal.project == scope.project)
        query = query.where(own | (Proposal.project_root == scope.project) | Proposal.project.is_null())
    harness = (scope.source or "").partition("-")[0]
    return [proposal for proposal in query if not harness or harness in (proposal.harnesses or [harness])]


def _listed(proposals: list[Proposal], limit: int) -> Result:
    shown = proposals[:limit]
    return Result([proposal_row(p, p.wording().text) for p in shown], len(proposals) - len(shown))


def _experiment(trial: Experiment) -> dict[str, Any]:
    return {
        **{name: getattr(trial, name) for name in ("id", "status", "target", "before", "verdict")},
        "brief": trial.brief if trial.status == "task_emitted" else None,
        "started_at": clock.iso(trial.at),
        "landed_at": clock.iso(trial.landed_at),
        "locked_at": clock.iso(trial.locked_at),
    }


def _checkpoints(trial: Experiment) -> list[Row]:
    names = ("sessions", "hits", "opportunities", "uptake", "p_value", "suggested", "reason")
    query = Checkpoint.select().where(Checkpoint.experiment_id == trial.id).order_by(Checkpoint.sessions)
    return [{**{name: getattr(point, name) for name in names}, "at": clock.iso(point.at)} for point in query]


def _told(whole: dict[str, Any]) -> Iterator[str]:
    status = whole["status"] + (f" ({whole['reason']})" if whole["reason"] else "")
    yield f"{whole['id']}  {whole['title']}"
    yield f"{whole['form']} for {whole['project'] or 'every project'}, {status}"
    yield from ("", whole["hypothesis"], seen(whole), "", f"Target: {whole['target']}")
    if whole["beside"]:
        yield f"As an exception to: {whole['beside']}"
    yield from (f"    {line}" for line in whole["block"].rstrip().split("\n"))
    others = [wording["text"] for wording in whole["wordings"] if wording["text"] != whole["text"]]
    yield from (f"Or: {formats.cell('text', text)}" for text in others)
    yield from (f"{name}: {value}" for name, value in {**whole["payload"], **whole["safety"]}.items())
    if whole["guard"]:
        yield from ("", *whole["guard"]["summary"])
    if whole["missing_safety"]:
        yield f"Its safety contract still needs {', '.join(whole['missing_safety'])}."
    if trial := whole["experiment"]:
        landed = trial["landed_at"] and f"landed {formats.moment(clock.parse_time(trial['landed_at']))}"
        parts = (trial["status"], landed, trial["brief"] and f"brief {trial['brief']}")
        yield from ("", f"Experiment {trial['id']}: {', '.join(filter(None, parts))}")
        for point in whole["checkpoints"]:
            yield f"  +{point['sessions']}: {point['suggested'] or 'not enough evidence'}. {point['reason']}"
        if trial["verdict"]:
            yield f"Verdict: {trial['verdict']} (locked)"

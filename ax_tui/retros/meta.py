"""All that an outside agent needs to look across retros. It only reads."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from peewee import fn

from ax_tui.improve import targets
from models import clock
from models.calls import FAILED, CallFact
from models.evidence import Session
from models.improve import LIVE, Checkpoint, Experiment, Proposal
from models.messages import SessionHealth
from models.settings import Settings
from models.skills import Skill
from models.store import among
from models.views import retro
from models.views.registry import Result, Row, find_view
from models.views.scope import Scope

MOST_PATTERNS = 20
PROMPTS = (
    "Settle old experiments first: which have a suggested verdict that nobody has locked?",
    "Which failure appears in several retros and has no proposal? What worked in the end?",
    "What did the user have to say more than once? Is it in the guidance that the agent reads?",
    "Which `next` was written down and then ignored by a later session?",
    "Which steps are repeated by hand often enough to become a skill?",
    "Which rule or skill did not help, and could be removed?",
)


def snapshot(settings: Settings, scope: Scope, limit: int) -> dict[str, Any]:
    from ax_tui.views.improve import listed

    retros = find_view("retro list").run(settings, {"limit": limit}, scope).data()
    sessions, experiments = retro.reviewed(scope), _experiments()
    everything = Scope(project=scope.project, source=scope.source)
    named = ("id", "form", "project", "title", "text", "frequency")
    return {
        "since": clock.iso(scope.since),
        "retros": retros["rows"],
        "omitted_retros": retros["omitted"],
        "patterns": {
            "tool_failures": _top(retro.failures(sessions)),
            "corrections": _top(retro.corrections(sessions)),
            "friction_kinds": _friction(list(sessions)),
        },
        "current_state": {
            "skills": sorted(Skill.select(Skill.name).where(Skill.removed_at.is_null()).distinct().scalars()),
            "open_proposals": [
                {name: row[name] for name in named} for row in listed(everything, limit=100).rows
            ],
            "experiments": [
                {name: row[name] for name in ("proposal", "title", "target")} for row in experiments
            ],
            "guidance_paths": _guidance_paths(settings, list(sessions)),
        },
        "experiment_status": experiments,
        "investigation_prompts": list(PROMPTS),
    }


def _top(rows: list[Row]) -> list[Row]:
    ranked = sorted(rows, key=lambda row: (row.get("ordinary", False), -row["sessions"], -row["count"]))
    shown: list[Row] = Result(ranked[:MOST_PATTERNS], columns=find_view("retro patterns").columns).data()[
        "rows"
    ]
    return shown


def _friction(sessions: list[int]) -> list[Row]:
    failed = CallFact.select(CallFact.outcome).where(among(CallFact.session_id, sessions) & FAILED)
    kinds = Counter(outcome or "unknown" for outcome in failed.scalars())
    for kind, column in (
        ("correction", SessionHealth.corrections),
        ("interruption", SessionHealth.interruptions),
    ):
        kinds[kind] = (
            SessionHealth.select(fn.sum(column)).where(among(SessionHealth.session_id, sessions)).scalar()
            or 0
        )
    return [{"kind": kind, "count": count} for kind, count in kinds.most_common() if count]


def _experiments() -> list[Row]:
    rows = []
    for trial in Experiment.select().where(Experiment.status.in_(LIVE)).order_by(Experiment.id):
        points = Checkpoint.select().where(Checkpoint.experiment_id == trial.id)
        latest = points.order_by(Checkpoint.sessions.desc()).first()
        rows.append(
            {
                "proposal": trial.proposal_id,
                "title": Proposal.get_by_id(trial.proposal_id).title,
                "status": trial.status,
                "target": trial.target,
                "landed_at": clock.iso(trial.landed_at),
                "checkpoint": latest and latest.sessions,
                "suggested": latest and latest.suggested,
                "reason": latest and latest.reason,
                "locked": trial.verdict,
            }
        )
    return rows


def _guidance_paths(settings: Settings, sessions: list[int]) -> list[str]:
    """The user's own files, and those of the reviewed projects and the current folder."""
    roots = Session.select(Session.project_root).where(among(Session.id, sessions)).distinct().scalars()
    folders = [settings.cwd, *(Path(root) for root in roots if root and Path(root).is_absolute())]
    names = [name for read in targets.GUIDANCE.values() for name in read]
    files = [targets.claude_home(settings) / "CLAUDE.md", targets.codex_home(settings) / "AGENTS.md"]
    files += [folder / name for folder in folders for name in names]
    return sorted({str(file) for file in files if os.path.isfile(file)})

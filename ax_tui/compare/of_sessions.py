"""The tables of a comparison of sessions."""

from pathlib import PurePath
from typing import Any

from ax_tui.compare import retros
from ax_tui.compare.material import Material, known_sum, lines, with_distinct_labels
from ax_tui.retros.heuristic import draft
from ax_tui.retros.work import work_of
from ingest.redact import outgoing
from models import formats
from models.comparison import Line, Side
from models.evidence import TOKEN_KEYS, Event, Session
from models.formats import clip
from models.guidance import GuidanceRevision, GuidanceSource
from models.improve import Experiment, Proposal
from models.lookup import with_subagents
from models.messages import SessionHealth
from models.retros import FIELDS, Retro
from models.settings import Settings
from models.store import among

DRAFT = "unsaved draft"
LONGEST_PROMPT = 160


def sides(keys: list[int]) -> list[Side]:
    """Those that are still stored."""
    found = {session.id: session for session in Session.select().where(among(Session.id, keys))}
    return with_distinct_labels([_side(found[key]) for key in keys if key in found])


def _side(s: Session) -> Side:
    traits = {"model": s.model, "source": s.source, "repo": s.project, "version": s.version}
    return Side(s.id, s.native_id, formats.short_id(s.native_id), traits)


def gather(settings: Settings, keys: list[int], *, scored: bool) -> Material:
    sessions = [Session.get_by_id(key) for key in keys]
    facts = [_facts(settings, session) for session in sessions]
    summary = lines(
        facts,
        ("source", "Source", "text"),
        ("model", "Model", "text"),
        ("project", "Project", "text"),
        ("branch", "Branch", "text"),
        ("started_at", "Started", "time"),
    )
    summary.append(Line("first_prompt", "First prompt", [_asked(settings, s) for s in sessions], prose=True))
    setup = lines(
        facts,
        ("version", "Harness version", "text"),
        ("skills", "Skills invoked", "list"),
        ("guidance", "Guidance", "list"),
        ("experiments", "Experiments live", "list"),
    )
    written = [_retro(session) for session in sessions]
    per_item = [Line("source", "Written by", [retro["source"] for retro in written])]
    per_item += [
        Line("text", name.capitalize(), [retro[name] for retro in written], item=name, prose=True)
        for name in FIELDS
    ]
    passages = retros.passages(sessions, written, settings.home) if scored else []
    material = Material(summary, setup, per_item, _aggregate(facts), passages)
    if any(column["subagents"] for column in facts):
        material.notes.append("Calls, errors, tokens, cost and commits include each session's subagents.")
    if any(column["unpriced_tokens"] for column in facts):
        material.notes.append("Some tokens have no price, so the cost leaves them out and is not ranked.")
    if any(retro["source"] == DRAFT for retro in written):
        material.notes.append("A session without a retro shows ax's draft. `ax retro emit` saves one.")
    return material


def _aggregate(facts: list[dict[str, Any]]) -> list[Line]:
    unpriced = any(column["unpriced_tokens"] for column in facts)
    made = lines(
        facts,
        ("duration_ms", "Duration", "duration", "lower"),
        ("turns", "Turns", "int", "lower"),
        ("subagents", "Subagents", "int"),
        ("calls", "Calls", "int", "lower"),
        ("errors", "Errors", "int", "lower"),
        ("corrections", "Corrections", "int", "lower"),
        ("interruptions", "Interruptions", "int", "lower"),
        ("noise", "Noise", "int", "lower"),
        ("tokens", "Tokens", "tokens", "lower"),
        ("usd", "Cost", "usd", None if unpriced else "lower"),
        ("unpriced_tokens", "Unpriced tokens", "tokens"),
        ("commits", "Commits", "int", "higher"),
    )
    for line in made:
        line.shown = line.metric not in ("subagents", "unpriced_tokens") or any(line.values)
    return made


def _facts(settings: Settings, session: Session) -> dict[str, Any]:
    ids = with_subagents(session)
    family = list(Session.select().where(among(Session.id, ids)))
    health = SessionHealth.get_or_none(SessionHealth.session_id == session.id)
    errors = sum(member.tool_errors for member in family)
    start, end = session.started_at, session.ended_at
    skills = Event.select(Event.name).where(among(Event.session_id, ids) & (Event.kind == "skill"))
    own = ("source", "model", "project", "branch", "started_at", "version", "turns")
    return {
        **{name: getattr(session, name) for name in own},
        "skills": sorted(filter(None, set(skills.scalars()))),
        "guidance": None if start is None else _guidance(settings, session, start),
        "experiments": None if start is None else _experiments(session, start),
        "duration_ms": None if start is None or end is None else end - start,
        "subagents": len(family) - 1,
        "calls": sum(member.tool_calls for member in family),
        "errors": errors,
        "corrections": health and health.corrections,
        "interruptions": health and health.interruptions,
        "noise": health and errors + health.corrections + health.interruptions,
        "tokens": known_sum(getattr(member, key) for member in family for key in TOKEN_KEYS),
        "usd": known_sum(member.usd for member in family),
        "unpriced_tokens": sum(member.unpriced_tokens for member in family),
        "commits": len(work_of(session).commits),
    }


def _asked(settings: Settings, session: Session) -> str | None:
    """Redacted before it is cut, since half of a secret is no longer recognised."""
    asked = " ".join(outgoing(session.first_prompt or "", settings.home).split())
    return clip(asked, LONGEST_PROMPT) or None


def _guidance(settings: Settings, session: Session, start: int) -> list[str] | None:
    """Each file's latest revision from before the session. None where ax saw none that old."""
    source, revision = GuidanceSource, GuidanceRevision
    applies = (source.scope == "global") | (source.repository_id == (session.repository_id or 0))
    applies &= source.provider.in_([session.harness, "shared"]) & (source.strength != "plugin-cache")
    applies &= (source.removed_at.is_null() | (source.removed_at > start)) & (revision.at <= start)
    query = revision.select(revision.path, revision.hash).join(source, on=source.path == revision.path)
    latest = dict(query.where(applies).order_by(revision.at).tuples())

    def name(path: PurePath) -> str:
        root = session.project_root
        inside = root and root != str(settings.home) and path.is_relative_to(root)
        return (path.relative_to(str(root)) if inside else path).as_posix()

    return sorted(f"{name(PurePath(path))}@{hash[:7]}" for path, hash in latest.items()) or None


def _experiments(session: Session, start: int) -> list[str]:
    standing = (Experiment.landed_at < start) & (
        Experiment.ended_at.is_null() | (Experiment.ended_at > start)
    )
    ids = Experiment.select(Experiment.proposal_id).where(standing)
    applies = Proposal.project.is_null() | (Proposal.project == (session.project or ""))
    query = Proposal.select().where(Proposal.id.in_(ids) & applies).order_by(Proposal.id)
    return [f"{proposal.title} ({proposal.id})" for proposal in query]


def _retro(session: Session) -> dict[str, Any]:
    saved = Retro.select().where(Retro.session_id == session.id).dicts().first()
    return dict(saved or {**draft(session), "source": DRAFT})

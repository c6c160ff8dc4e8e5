"""Registering a plan that a person agreed to as a proposal."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ax_tui.here import current_repository
from ax_tui.history import disk, runs
from ax_tui.history.units import Refused
from ax_tui.improve import decisions, forms
from ax_tui.improve.proposals import Citation, Draft, missing_safety, propose
from ingest.redact import mask
from models import frontmatter
from models.errors import AxError, NotFound, UsageError
from models.evidence import Session
from models.improve import Confidence, Form, Proposal
from models.lookup import find_session
from models.retros import Retro
from models.settings import Settings

LONGEST = 50_000
RUN_FIELDS = {
    "command": ("hook", "automation"),
    "event": ("hook",),
    "tool": ("hook",),
    "schedule": ("automation",),
}
_SLUG = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")


@dataclass(frozen=True)
class Plan:
    slug: str
    form: Form
    title: str
    hypothesis: str
    path: Path
    wording: str | None = None  # None: the text of the plan
    trigger: str | None = None
    retros: Sequence[str] = ()
    artifact: Path | None = None
    confidence: Confidence = "medium"
    frequency: int = 1
    safety: Mapping[str, str] = field(default_factory=dict)
    running: Mapping[str, str] = field(default_factory=dict)  # RUN_FIELDS: what it runs, and when


class Registered(NamedTuple):
    run: int
    proposal: str
    status: str
    experiment: int | None
    brief: Path | None
    missing_safety: list[str]


def register(settings: Settings, plan: Plan, *, leave_open: bool = False) -> Registered:
    """While its proposal is open, the same plan can be registered again to change it."""
    draft = _draft(settings, plan)
    known: Proposal | None = Proposal.get_or_none(Proposal.id == draft.id)
    if known and known.status != "open":
        raise AxError(
            f"This is {known.id}, which is {known.status}. `ax improve undo {known.id}` reopens it."
        )
    if known and "plan_path" not in known.payload:
        raise AxError(f"ax already proposes this as {known.id}. `ax improve accept {known.id}` accepts it.")
    flags = {"slug": plan.slug, "form": plan.form, "leave_open": leave_open}
    with runs.record(settings, "retro plan", scope={"project": draft.project}, flags=flags) as run:
        propose(draft)
        accepted = plan.form in forms.WRITTEN and not leave_open
        brief = decisions.accept(settings, draft.id, force=True).path if accepted else None
        proposal = Proposal.get_by_id(draft.id)
        trial = proposal.experiment() if accepted else None
        run.summary = f"Registered {proposal.id}: {proposal.title}"
        experiment = trial.id if trial else None
        return Registered(run.id, proposal.id, proposal.status, experiment, brief, missing_safety(proposal))


def _draft(settings: Settings, plan: Plan) -> Draft:
    slug = plan.slug.strip().lower()
    if not _SLUG.fullmatch(slug) or len(slug) > 60:
        raise UsageError("--slug takes up to 60 letters, digits and dashes, such as run-tests-with-uv.")
    for flag, value in (("title", plan.title), ("hypothesis", plan.hypothesis)):
        if not value.strip():
            raise UsageError(f"--{flag} is empty.")
    _check_form(plan)
    text = _read(plan.path)
    here = current_repository(settings)
    if plan.artifact:
        here = here if here and plan.artifact.resolve().is_relative_to(here.checkout) else None
    elif plan.form not in ("guidance", "hook"):
        here = None  # their default place is in the home folder
    evidence = list({cited.ref: cited for cited in map(_cite, plan.retros)}.values())
    trigger = mask((plan.trigger or "").strip()) or None
    return Draft(
        form=plan.form,
        title=mask(plan.title),
        hypothesis=mask(plan.hypothesis.strip()),
        wordings=[mask(text if plan.wording is None else plan.wording)],
        trigger=trigger,
        project=here.project if here else None,
        project_root=here.checkout if here else None,
        frequency=plan.frequency,
        sessions=len(evidence),
        confidence=plan.confidence,
        evidence=evidence,
        payload={"name": slug, "plan_path": str(plan.path)}
        | {name: mask(value) for name, value in plan.running.items()},
        safety={name: mask(value) for name, value in plan.safety.items()},
        target=str(plan.artifact.resolve()) if plan.artifact else None,
        origin="user",
    )


def _check_form(plan: Plan) -> None:
    for name in (*plan.running, *plan.safety):
        takers = RUN_FIELDS.get(name, ("hook", "automation"))
        if plan.form not in takers:
            raise UsageError(f"--{name.replace('_', '-')} goes only with --form {' or '.join(takers)}.")
    if plan.form == "automation" and len(plan.running) == 1:
        raise UsageError("Give --command and --schedule together, or leave both to the plan.")


def _read(path: Path) -> str:
    try:
        text = disk.load(path)
    except (Refused, OSError) as error:
        raise UsageError(f"The plan {path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if text is None:
        raise UsageError(f"There is no plan at {path}. Write it first.")
    text = frontmatter.split("\n".join(text.removeprefix("\ufeff").splitlines()))[1].strip()
    if not text:
        raise UsageError(f"The plan {path} is empty.")
    if len(text) > LONGEST:
        raise UsageError(f"The plan {path} has more than {LONGEST:,} characters.")
    return text


def _cite(name: str) -> Citation:
    """A retro by its number, or by its session's id."""
    retro = Retro.get_or_none(Retro.id == int(name)) if re.fullmatch("[0-9]{1,7}", name) else None
    if retro is None and len(name) >= 4:
        retro = Retro.get_or_none(Retro.session_id == find_session(name).id)
    if retro is None:
        raise NotFound(f"{name!r} names no retro. `ax retro list` gives their numbers and sessions.")
    session = Session.select(Session.native_id).where(Session.id == retro.session_id).scalar()
    text = retro.failed or retro.next or retro.tried
    return Citation("retro", str(retro.id), session, at=retro.updated_at, text=text)

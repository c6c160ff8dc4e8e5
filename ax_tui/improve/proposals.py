"""Where proposals come in. Detectors and hand-written plans both call `propose`."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from ax_tui.history import alternatives, runs
from models import clock
from models.errors import UsageError
from models.improve import Confidence, Form, Proposal
from models.store import ledger

SAFETY_FIELDS = ("recovery_path", "smoke_test_command", "disable_command", "failure_mode")
MOST_CITED = 12


@dataclass(frozen=True)
class Citation:
    """One piece of evidence. Its texts are raw: whoever shows or writes them cleans or quotes them."""

    kind: Literal["call", "turn", "commit", "retro"]
    ref: str  # the uid of the call or turn, the commit's sha, or Retro.id as text
    session: str | None = None  # Session.native_id
    seq: int | None = None  # where to open that transcript
    at: int | None = None
    text: str | None = None  # the failed call, the user's words, the commit subject or the retro's line
    error: str | None = None
    worked: str | None = None  # the call that then worked
    worked_ref: str | None = None


@dataclass(frozen=True)
class Draft:
    """A proposal as a detector finds it.

    `wordings` come best first, without markers: the rule, the body of a skill or subagent, or what a
    hook or automation does. Keep counts out of them, since each new text is stored for good, and pass
    whatever came from a transcript through `untrusted.quote`, in the title and hypothesis too.

    `payload`, by form, every key optional:
      guidance    section (a heading to put it under); removes (the id of a landed rule to take out)
      skill       name, trigger (when to use it), gap, behaviour, impact
      subagent    name, role, when
      hook        event, tool, command, backtest
      automation  schedule, command
    """

    form: Form
    title: str
    hypothesis: str
    wordings: Sequence[str]
    trigger: str | None = None  # "workaround:<cause>"; with the form and project, its identity
    project: str | None = None  # Session.project; None: global
    project_root: str | None = None
    harnesses: Sequence[str] = ()  # that hit the problem, the worst hit first
    matcher: Mapping[str, Any] = field(default_factory=dict)  # the detector's own, to measure recurrence
    frequency: int = 1  # occurrences in the window
    sessions: int = 0  # distinct sessions hit
    examined: int = 0
    confidence: Confidence | None = None  # None: by the sessions hit
    latest_at: int | None = None  # of the evidence
    evidence: Sequence[Citation] = ()  # the most telling first; MOST_CITED are kept
    waste: Mapping[str, float | None] = field(default_factory=dict)  # calls, seconds, usd (an estimate)
    payload: Mapping[str, Any] = field(default_factory=dict)
    safety: Mapping[str, str] = field(default_factory=dict)  # SAFETY_FIELDS, for a hook or automation
    target: str | None = None  # the file to change, where it is not the form's default
    beside: str | None = None  # a line of the guidance that the rule is an exception to
    baseline: Mapping[str, Any] = field(default_factory=dict)  # frozen beside the first counts
    origin: alternatives.Origin = "template"

    @property
    def signature(self) -> str:
        about = " ".join((self.trigger or self.title).lower().split())
        return hashlib.sha256(json.dumps([self.form, self.project, about]).encode()).hexdigest()

    @property
    def id(self) -> str:
        return self.signature[:12]


class Proposed(NamedTuple):
    proposal: Proposal
    created: bool


def confidence_for(sessions: int) -> Confidence:
    return "high" if sessions >= 10 else "medium" if sessions >= 5 else "low"


def propose(draft: Draft) -> Proposed:
    """Store a draft, under the current run if there is one.

    A known signature gets fresh counts and evidence, never a new status or baseline, and what it says
    and measures changes only while it is open. When nothing differs, nothing is written.
    """
    texts = list(dict.fromkeys(text.strip() for text in draft.wordings if text.strip()))
    if not texts:
        raise UsageError("A proposal needs a wording.")
    known = _stored(draft)
    if known and not _differences(known, draft, texts):
        return Proposed(known, False)
    run_id = None if known else runs.current_id()
    with ledger.atomic("IMMEDIATE"):
        if known := _stored(draft):
            proposal = known
            for name, value in _differences(known, draft, texts).items():
                setattr(proposal, name, value)
        else:
            counts = {"frequency": draft.frequency, "sessions": draft.sessions, "examined": draft.examined}
            proposal = Proposal(
                id=draft.id,
                signature=draft.signature,
                form=draft.form,
                project=draft.project,
                trigger=draft.trigger,
                baseline={**counts, **draft.baseline},
                run_id=run_id,
                **{"latest_at": clock.now(), **_measured(draft), **_said(draft)},
            )
        if proposal.status == "open":
            stored = [
                alternatives.store("proposal", draft.id, text, draft.origin, confidence=proposal.confidence)
                for text in texts
            ]
            proposal.wording_id = proposal.wording_id or stored[0].id
        proposal.save(force_insert=not known)
    return Proposed(proposal, not known)


def _stored(draft: Draft) -> Proposal | None:
    """In plain SQL, since Peewee takes a millisecond to spell out the columns."""
    return next(iter(Proposal.raw("SELECT * FROM proposal WHERE id = ?", draft.id)), None)


def missing_safety(proposal: Proposal) -> list[str]:
    """The parts of the safety contract that it needs and lacks."""
    needed = SAFETY_FIELDS if proposal.form in ("hook", "automation") else ()
    return [name for name in needed if not str(proposal.safety.get(name) or "").strip()]


def _measured(draft: Draft) -> dict[str, Any]:
    return _as_stored(
        confidence=draft.confidence or confidence_for(draft.sessions),
        frequency=draft.frequency,
        sessions=draft.sessions,
        examined=draft.examined,
        evidence=[asdict(citation) for citation in draft.evidence[:MOST_CITED]],
        waste=dict(draft.waste),
        **({} if draft.latest_at is None else {"latest_at": draft.latest_at}),
    )


def _said(draft: Draft) -> dict[str, Any]:
    return _as_stored(
        title=" ".join(draft.title.split()),
        hypothesis=draft.hypothesis,
        project_root=draft.project_root,
        harnesses=list(draft.harnesses),
        matcher=dict(draft.matcher),
        payload=dict(draft.payload),
        safety=dict(draft.safety),
        target=draft.target,
        beside=draft.beside,
    )


def _as_stored(**values: Any) -> dict[str, Any]:
    """As they will read back, tuples as lists, so that the two can be compared."""
    return dict(json.loads(json.dumps(values)))


def _differences(known: Proposal, draft: Draft, texts: list[str]) -> dict[str, Any]:
    fresh = _measured(draft) | (_said(draft) if known.status == "open" else {})
    changed = {name: value for name, value in fresh.items() if getattr(known, name) != value}
    if known.status == "open":
        stored = {alternative.text for alternative in alternatives.of("proposal", known.id)}
        current = known.wording()
        # A wording that a person picked or wrote stays. Otherwise the detector's best is the current one.
        if current.origin == draft.origin and current.decision != "chosen" and current.text != texts[0]:
            changed["wording_id"] = None
        elif not stored.issuperset(texts):
            changed["wording_id"] = known.wording_id
    return changed

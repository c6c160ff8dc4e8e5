"""Runs every detector over one project, and brings its open proposals into line with what they find."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from ax_tui.improve.detectors import correction, failure, followups, repository, retro, routine, workaround
from ax_tui.improve.detectors.changes import repairs
from ax_tui.improve.detectors.diagnoses import diagnose
from ax_tui.improve.detectors.differences import found_fault
from ax_tui.improve.detectors.findings import LEAST_SESSIONS, Finding
from ax_tui.improve.proposals import Draft, confidence_for, propose
from models.history import Alternative, Decision
from models.improve import Proposal
from models.samples import Sample, Step, window
from models.skills import Skill
from models.store import among, ledger

MOST_OPEN = 15
MOST_CORRECTIONS = 6
MOST_ROUTINES = 3


def examine(project: str) -> tuple[list[Draft], list[Draft]]:
    """What the detectors find, and what follows from earlier fixes. It only reads, so the pool can run it."""
    sample = window(project)
    found = [finding.draft(sample, project) for finding in findings(sample, project)] if sample.roots else []
    return found, list(followups.drafts(sample, project))


def store(project: str, found: list[Draft], following: list[Draft]) -> int:
    """Returns how many proposals are new."""
    known = [p for p in Proposal.select().where(Proposal.project == project) if "kind" in p.matcher]
    drafts = [*(_as_decided(draft, known) for draft in found), *following]
    decided = {proposal.id for proposal in known if proposal.status != "open"}
    weight = {"high": 0, "medium": 1, "low": 2}
    drafts.sort(key=lambda d: (weight[d.confidence or confidence_for(d.sessions)], -d.frequency, d.id))
    fresh = [draft for draft in drafts if draft.id not in decided][:MOST_OPEN]
    kept = {draft.id: draft for draft in reversed(drafts) if draft in fresh or draft.id in decided}
    created = sum(propose(draft).created for draft in kept.values())
    _withdraw([proposal.id for proposal in known if proposal.id not in kept and proposal.id not in decided])
    return created


def findings(sample: Sample, project: str) -> list[Finding]:
    # Most failures are checks that found something, each a different thing: too rare to be worth following.
    causes = Counter(step.cause for step in sample.failures)
    followed = [
        step for step in sample.failures if not found_fault(step) or causes[step.cause] >= LEAST_SESSIONS
    ]
    repaired = repairs(sample, followed)
    diagnoses = diagnose(sample, sample.failures, repaired)
    # Where two explain the same calls, the earlier here says more.
    found = _distinct(
        sample,
        [
            *workaround.find(sample, repaired, diagnoses),
            *failure.find(sample, diagnoses),
            *islice(correction.find(sample), MOST_CORRECTIONS),
        ],
    )
    found = _with_routines(sample, found, list(islice(routine.find(sample), MOST_ROUTINES)))
    found += [*repository.fixes(sample, project), *repository.main_branch(sample)]
    found += list(retro.find(sample, found))
    installed = set(Skill.select(Skill.name).where(Skill.removed_at.is_null()).scalars())
    return [finding for finding in found if installed.isdisjoint(finding.matcher.get("skills", ()))]


def _with_routines(sample: Sample, found: list[Finding], routines: list[Finding]) -> list[Finding]:
    """A skill that agents look for in vain, and that a routine would supply, is one proposal."""
    for made in routines:
        for missing in [other for other in found if other.matcher.get("skills") == made.matcher["skills"]]:
            found.remove(missing)
            tried = len(sample.sessions(missing.cases))
            made.hypothesis += (
                f" In {tried} sessions it first tried a skill of this name, which does not exist."
            )
            made.counts |= {"frequency": len(made.cases), "sessions": len(sample.sessions(made.cases))}
            made.cases = [*made.cases, *missing.cases]
    return found + routines


def _distinct(sample: Sample, found: Iterable[Finding]) -> list[Finding]:
    """One cause makes one proposal: a finding goes when those before it explain half of its cases."""
    kept: dict[str, Finding] = {}
    explained: set[str] = set()
    for finding in found:
        cases = {case.uid for case in finding.cases}
        if not cases or 2 * len(cases & explained) < len(cases):
            if finding.trigger in kept:
                finding.trigger += f" ({finding.title})"
            kept[finding.trigger] = finding
            explained |= cases | _wrong_turns(sample, finding)
    return list(kept.values())


def _wrong_turns(sample: Sample, finding: Finding) -> set[str]:
    """The attempts that failed on the way from one of its cases to the fix."""
    spans = defaultdict(list)
    for case in finding.cases:
        if isinstance(case, Step) and (fix := finding.fixes.get(case.uid)):
            spans[case.session_id].append(range(case.position, fix.position))
    return {s.uid for s in sample.failures if any(s.position in span for span in spans.get(s.session_id, ()))}


def _as_decided(draft: Draft, known: list[Proposal]) -> Draft:
    """A problem that a person has ruled on keeps its id, even when its commonest error or phrase shifts."""
    for proposal in known:
        if proposal.status != "open" and proposal.form == draft.form and _same(proposal.matcher, draft):
            return replace(draft, trigger=proposal.trigger)
    return draft


def _same(old: dict[str, Any], draft: Draft) -> bool:
    new = draft.matcher

    def shared(key: str) -> bool:
        return not set(old.get(key, ())).isdisjoint(new.get(key, ()))

    same_words = len(set(old.get("words", ())) & set(new.get("words", ()))) > 1
    return shared("terms") or shared("skills") or same_words or (shared("causes") and shared("programs"))


def _withdraw(ids: list[str]) -> None:
    """Open proposals whose evidence no longer holds. One that a person has had a hand in stays."""
    if not ids:
        return
    about = (Alternative.kind == "proposal") & among(Alternative.item, ids)
    with ledger.atomic("IMMEDIATE"):
        touched = {*Decision.select(Decision.item).where(among(Decision.item, ids)).scalars()}
        touched |= {
            *Alternative.select(Alternative.item).where(about & (Alternative.origin != "template")).scalars()
        }
        gone = sorted(set(ids) - touched)
        Proposal.delete().where(among(Proposal.id, gone)).execute()
        Alternative.delete().where(about & among(Alternative.item, gone)).execute()

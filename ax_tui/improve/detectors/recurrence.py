"""Looks for a proposal's trigger in any sessions, by the same rules that found it.

A proposal's `matcher` is plain data. Its `kind` says which of the other keys it has:

    failure      causes, programs: the errors, and the programs that gave them
                 change or diagnosis: a `differences.Change` or `diagnoses.Diagnosis` that also marks a case
                 work, actions: the commands (`git push`) or kinds of call that give it the chance to recur
                 shapes: see `shapes`. Empty unless the command alone shows that it will fail
    correction   terms
    routine      request (its words), work, skills
    fixes        area, skills
    retro        words
    main-branch  nothing more
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from ax_tui.improve.detectors import changes, commands, correction, repository, retro, routine
from ax_tui.improve.detectors.diagnoses import diagnose
from ax_tui.improve.detectors.differences import Change, ordinary
from ax_tui.improve.detectors.phrases import content
from ax_tui.improve.detectors.shapes import any_fits
from ax_tui.improve.detectors.workaround import has_cause
from ax_tui.improve.forms import slug
from models.calls import CallFact
from models.git import CommitClass, Produced, Touched
from models.improve import Proposal
from models.retros import Retro
from models.samples import Sample, Step

Matcher = Mapping[str, Any]


class Seen(NamedTuple):
    """Sets of top sessions."""

    opportunities: set[int]  # they did the relevant work
    hits: set[int]  # the trigger recurred
    others: set[int]  # that work failed for another reason, apart from checks that found something
    used: set[int] | None  # the skill or subagent was invoked; None for other forms


def look(proposal: Proposal, sample: Sample) -> Seen | None:
    """None when the proposal has no trigger that can be measured."""
    matcher = proposal.matcher or _planned(proposal.trigger or "")
    if matcher.get("kind") not in _KINDS:
        return None
    chances, hits, others = _KINDS[matcher["kind"]](matcher, sample)
    used = None
    if proposal.form == "skill":
        used = sample.invoking(slug(proposal))
        # Asking for a routine is no longer a repetition once the skill answers it.
        hits -= used if matcher["kind"] == "routine" else set()
    elif proposal.form == "subagent":
        used = sample.using((CallFact.signature == f"subagent:{slug(proposal)}") & (CallFact.status == "ok"))
    return Seen(chances | hits | (used or set()), hits, others, used)


def _planned(trigger: str) -> Matcher:
    """The matcher for a trigger that a person wrote in a plan."""
    kind, _, about = trigger.partition(":")
    about = about.strip()
    if kind in ("workaround", "failure") and about:
        return {"kind": "error", "text": about.lower()}
    if kind == "correction" and (words := content(about)):
        return {"kind": kind, "terms": [" ".join(words[:2])]}
    return {"kind": kind, "area": about} if trigger == "main-branch" or (kind == "fixes" and about) else {}


def recurring(matcher: Matcher, sample: Sample) -> list[Step]:
    """The failures that a matcher of kind `failure` describes. A call that a guard stopped is not one."""
    marks = [matcher.get("change"), matcher.get("diagnosis")]
    refusal = marks[1] and marks[1][0] == "refused"
    failures = [step for step in sample.failures if refusal or step.refused_by != "rule"]
    repairs = changes.repairs(sample, failures)
    marked = {repair.failure.uid for repair in repairs if _as_data(repair.change) == marks[0]}
    marked |= {uid for uid, named in diagnose(sample, failures, repairs).items() if list(named) == marks[1]}
    causes = matcher["causes"] if marks[0] else []
    return [step for step in failures if step.uid in marked or has_cause(step, causes, matcher["programs"])]


def blocks(proposal: Proposal, sample: Sample) -> int:
    """How many calls of its failing shape a hook or rule stopped."""
    stopped = (step for step in sample.failures if step.refused_by == "rule")
    return sum(
        any_fits(proposal.matcher.get("shapes", ()), commands.segments(step.command)) for step in stopped
    )


def _as_data(change: Change) -> Any:
    return json.loads(json.dumps(change))


def _running(sample: Sample, names: list[str]) -> set[int]:
    return (
        {root for root, command in sample.command_lines() if commands.runs(command, names)}
        if names
        else set()
    )


Counted = tuple[set[int], set[int], set[int]]


def _failure(matcher: Matcher, sample: Sample) -> Counted:
    hits, work = recurring(matcher, sample), matcher["work"]
    chances = _running(sample, work) | sample.using(CallFact.action.in_(matcher.get("actions", [])))
    if matcher.get("skills"):
        # Nothing shows which sessions had a use for a skill that they did not try.
        chances = set(sample.roots)
    others = [
        step
        for step in sample.failures
        if step.status == "error"
        and not _finding(step)
        and step not in hits
        and commands.runs(step.command, work)
    ]
    return chances, sample.sessions(hits), sample.sessions(others)


def _finding(step: Step) -> bool:
    """A check that has only a fatal error of its own to show has found nothing: it did not run."""
    return ordinary(step) and not step.error_line.startswith(("error: ", "fatal: "))


def _error(matcher: Matcher, sample: Sample) -> Counted:
    failures = (step for step in sample.failures if step.status == "error")
    hits = [step for step in failures if matcher["text"] in f"{step.error_line.lower()}\n{step.cause}"]
    return set(sample.roots), sample.sessions(hits), set()


def _correction(matcher: Matcher, sample: Sample) -> Counted:
    said = [
        s.message
        for s in correction.statements(sample)
        if s.objects and not s.terms.isdisjoint(matcher["terms"])
    ]
    return set(sample.roots), sample.sessions(said), set()


def _routine(matcher: Matcher, sample: Sample) -> Counted:
    asked = [m for m in sample.messages if routine.same_request(routine.request(m), matcher["request"])]
    return _running(sample, matcher["work"]), sample.sessions(asked), set()


def _fixes(matcher: Matcher, sample: Sample) -> Counted:
    area = matcher["area"]
    edited = {sample.root(id) for id, path in sample.writes() if f"/{area}/" in f"/{commands.spelled(path)}/"}
    fixing = (
        Produced.select(Produced.session_id)
        .join(CommitClass, on=CommitClass.commit_id == Produced.commit_id)
        .join(Touched, on=Touched.commit_id == Produced.commit_id)
        .where(sample.has(Produced.session_id) & (CommitClass.kind == "fix"))
        .where((Touched.path == area) | Touched.path.startswith(f"{area}/"))
    )
    return edited, set(map(sample.root, fixing.scalars())), set()


def _retro(matcher: Matcher, sample: Sample) -> Counted:
    reviewed = Retro.select(Retro.session_id).where(sample.has(Retro.session_id)).scalars()
    hits = [each.session_id for each in retro.retros(sample) if retro.about(each, matcher["words"])]
    return set(map(sample.root, reviewed)), set(map(sample.root, hits)), set()


def _main_branch(matcher: Matcher, sample: Sample) -> Counted:
    editing = sample.using(CallFact.action.in_(["edit", "write"]))
    return editing, sample.sessions(repository.main_edits(sample)), set()


_KINDS = {
    "failure": _failure,
    "error": _error,
    "correction": _correction,
    "routine": _routine,
    "fixes": _fixes,
    "retro": _retro,
    "main-branch": _main_branch,
}

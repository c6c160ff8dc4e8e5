"""`workaround:` the same failure, got round in the same way, in several sessions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ax_tui.improve.detectors import commands, guidance, missing
from ax_tui.improve.detectors.advice import Advice, advise, subject
from ax_tui.improve.detectors.changes import Repair
from ax_tui.improve.detectors.diagnoses import Diagnosis
from ax_tui.improve.detectors.differences import Change, ordinary
from ax_tui.improve.detectors.findings import LEAST_SESSIONS, Finding, project_root, ranked, share
from ax_tui.improve.detectors.shapes import Shape, any_fits
from ax_tui.improve.untrusted import quote
from models.samples import Sample, Step

SUCCESSES_READ = 100
# An agent tries these only for one reason, however the error is worded.
TELLING = ("drop", "prefix", "program", "folder", "setup", "quote", "name")
OWNERS = " The lasting fix is a sandbox or permission setting, which is for the owner to decide."


def find(sample: Sample, repairs: list[Repair], diagnoses: Mapping[str, Diagnosis]) -> Iterator[Finding]:
    """The best supported first."""
    by_change = defaultdict(list)
    for repair in repairs:
        # Going back to the top folder undoes a stray `cd`, which is a failure of its own.
        if repair.change.new != (".",) or diagnoses.get(repair.failure.uid) != Diagnosis("drift"):
            by_change[repair.change].append(repair)
    agreed = {change: kept for change, all_ in by_change.items() if (kept := _agreeing(sample, change, all_))}
    # An option that was added after a set-up step or a move is the less likely fix.
    for change in sorted(agreed, key=lambda c: (-_sessions(sample, agreed[c]), c.kind == "flags")):
        if finding := _finding(sample, change, agreed[change], diagnoses):
            yield finding


def _sessions(sample: Sample, repairs: list[Repair]) -> int:
    return len(sample.sessions(repair.failure for repair in repairs))


def _agreeing(sample: Sample, change: Change, repairs: list[Repair]) -> list[Repair]:
    """Those that share a cause with enough others."""
    if _sessions(sample, repairs) < LEAST_SESSIONS:
        return []
    groups = defaultdict(list)
    for repair in repairs:
        failure = repair.failure
        # An option means something else to each program, and a silent failure names no cause.
        narrow = change.kind == "flags" or "named no error" in failure.cause
        groups["cause", failure.cause, repair.before.program if narrow else ""].append(repair)
        if change.kind in ("sandbox", "quote"):
            groups["any", "", ""].append(repair)
        if change.kind in TELLING and missing.anything(failure.error_line):
            # Outside the project's environment, each command lacks something else.
            groups["missing", "", ""].append(repair)
        if change.kind in TELLING and not ordinary(failure):
            groups["subject", subject(repair), failure.outcome or ""].append(repair)
    enough = [group for group in groups.values() if _sessions(sample, group) >= LEAST_SESSIONS]
    kept = {repair.failure.uid for group in enough for repair in group}
    agreed = [repair for repair in repairs if repair.failure.uid in kept]
    # A rerun whose checks then failed is weaker evidence, and is needed only where there is too little else.
    outright = [repair for repair in agreed if repair.worked.status == "ok"]
    return outright if _sessions(sample, outright) >= LEAST_SESSIONS else agreed


def _finding(
    sample: Sample, change: Change, repairs: list[Repair], diagnoses: Mapping[str, Diagnosis]
) -> Finding | None:
    advice = advise(change, repairs)
    causes = ranked(repair.failure.cause for repair in repairs)
    programs = sorted({repair.before.program for repair in repairs})
    fixes = {repair.failure.uid: repair.worked for repair in repairs}
    named = {diagnoses[uid] for uid in fixes if uid in diagnoses and diagnoses[uid].name}
    cases = [
        step
        for step in sample.failures
        if step.uid in fixes or diagnoses.get(step.uid) in named or has_cause(step, causes, programs)
    ]
    plain = plain_successes(sample, advice.shapes, cases) if advice.shapes else []
    if outgrown(sample, cases, plain):
        return None
    error = quote(ranked(r.failure.error_line for r in repairs if r.failure.cause == causes[0])[0], 100)
    # A command that mostly works gets a rule for when it fails, and no guard.
    sometimes = mostly_works(sample, cases, plain)
    when = f"When {quote(repairs[-1].before.name, 60)} fails with {error}, {advice.remedy}."
    # A failure read from the output alone is weaker evidence, and counts where there is too little else.
    flagged = [case for case in cases if not case.hidden]
    counted = flagged if len(sample.sessions(flagged)) >= LEAST_SESSIONS else cases
    finding = Finding(
        trigger="workaround:sandbox" if change.kind == "sandbox" else f"workaround:{causes[0]}",
        title=f"{advice.title}, when it fails" if sometimes else advice.title,
        hypothesis=_hypothesis(sample, change, cases, counted, _sessions(sample, repairs), error),
        wordings=[when] if sometimes else [advice.rule, f"{advice.rule} The error is {error}.", when],
        matcher={
            "kind": "failure",
            "change": change,
            "causes": sorted({case.cause for case in cases}),
            "programs": programs,
            "work": sorted({part.name for repair in repairs for part in (repair.before, repair.after)}),
            "shapes": [] if sometimes else advice.shapes,
        },
        cases=cases,
        fixes=fixes,
        counts={"sessions": len(sample.sessions(counted)), "frequency": len(counted)},
    )
    if not sometimes:
        _blame(finding, sample, change, advice)
    return finding


def _hypothesis(
    sample: Sample, change: Change, cases: list[Step], counted: list[Step], fixed: int, error: str
) -> str:
    hit = len(sample.sessions(cases))
    some = "errors such as " * (len({case.cause for case in cases}) > 1)
    how = "with more permission" if change.kind == "sandbox" else "after the same change"
    told = f"It failed in {share(sample, counted)}, with {some}{error}."
    if unseen := hit - len(sample.sessions(counted)):
        told += f" In {unseen} more, the exit code was lost but the output shows the same."
    them = f"these {hit}" if unseen else "them"
    told += f" In {'each' if fixed == hit else fixed} of {them} it then worked {how}."
    return told + OWNERS if change.kind == "sandbox" else told


def _blame(finding: Finding, sample: Sample, change: Change, advice: Advice) -> None:
    if advice.failing:
        wrapper = change.old[0] if change.kind == "drop" else ""
        guidance.blame(finding, project_root(sample), advice.failing, advice.working, wrapper)


def has_cause(failure: Step, causes: list[str], programs: list[str]) -> bool:
    """Whether it failed for one of these causes, in one of these programs or tools."""
    if failure.cause not in causes:
        return False
    return failure.tool in programs or any(
        part.program in programs for part in commands.segments(failure.command)
    )


def plain_successes(sample: Sample, shapes: Sequence[Shape], cases: list[Step]) -> list[Step]:
    """Recent calls that worked though they had the failing shape, or without one the very same words."""
    worked = sample.successes({case.name for case in cases if case.name}, SUCCESSES_READ)
    if shapes:
        return [step for step in worked if any_fits(shapes, commands.segments(step.command))]
    failed = {case.command for case in cases}
    return [step for step in worked if step.command in failed]


def mostly_works(sample: Sample, cases: list[Step], plain: list[Step]) -> bool:
    return len(sample.sessions(plain) - sample.sessions(cases)) > len(sample.sessions(cases))


def outgrown(sample: Sample, cases: list[Step], plain: list[Step]) -> bool:
    """Whether it has gone from failing to working as it is, as when a missing program gets installed."""
    first, last = cases[0].at or 0, cases[-1].at or 0
    since = sample.sessions(step for step in plain if (step.at or 0) > last) - sample.sessions(cases)
    meanwhile = sample.sessions(step for step in plain if first < (step.at or 0) < last) - sample.sessions(
        cases
    )
    return len(since) >= LEAST_SESSIONS * (1 + len(meanwhile))

"""`fixes:` and `main-branch`, the two detectors that need to know the repository."""

import re
from collections.abc import Iterator

from ax_tui.improve.detectors import commands
from ax_tui.improve.detectors.findings import Finding, listed, ranked, share
from ax_tui.improve.proposals import Citation, confidence_for
from ax_tui.improve.untrusted import quote
from models.git import Checkout, Commit, Produced, Repository, SkillCandidate
from models.samples import Sample, Step
from models.store import among

LEAST_FIXES = 3
MOST_AREAS = 3
MAIN = ("main", "master")
_WORKTREE = re.compile(r"[/\\]\.?worktrees[/\\]")


def fixes(sample: Sample, project: str) -> Iterator[Finding]:
    query = SkillCandidate.select().join(Repository, on=Repository.id == SkillCandidate.repository_id)
    query = query.where((Repository.name == project) & (SkillCandidate.fixes >= LEAST_FIXES))
    for candidate in query.order_by(SkillCandidate.fixes.desc(), SkillCandidate.area).limit(MOST_AREAS):
        yield _area(sample, candidate)


def _area(sample: Sample, candidate: SkillCandidate) -> Finding:
    own = (Commit.repository_id == candidate.repository_id) & among(Commit.sha, candidate.evidence)
    commits = list(Commit.select().where(own).order_by(Commit.at.desc(), Commit.sha))
    made = Produced.select(Produced.session_id).where(among(Produced.commit_id, [c.id for c in commits]))
    sessions = {sample.root(id) for id in made.scalars() if id in sample.members}
    area, files = quote(candidate.area, 80), listed(candidate.files[:5], "and")
    checks = (
        f"Run {listed(candidate.commands, 'and')}" if candidate.commands else "Run the tests that cover it"
    )
    steps = (
        f"Changes to {area} have often needed a fix soon after, in {files}. Before committing one:\n\n"
        "1. Read the recent fixes to the files that you changed (`git log -5 -p -- FILE`), and check that "
        f"you repeat none of those mistakes.\n2. {checks}, and fix what fails."
    )
    return Finding(
        trigger=f"fixes:{candidate.area}",
        title=f"Check changes to {area} before they are committed",
        hypothesis=f"Features in {area} needed {candidate.fixes} fix commits soon after they were made.",
        wordings=[steps],
        matcher={"kind": "fixes", "area": candidate.area, "skills": [candidate.name]},
        form="skill",
        payload={
            "name": candidate.name,
            "trigger": f"Use before committing a change to {area}.",
            **{name: getattr(candidate, name) for name in ("gap", "behaviour", "impact")},
        },
        citations=[Citation("commit", commit.sha, at=commit.at, text=commit.subject) for commit in commits],
        counts={
            "frequency": candidate.fixes,
            "sessions": len(sessions),
            "confidence": confidence_for(candidate.fixes),
            "latest_at": candidate.last_at,
        },
    )


def main_edits(sample: Sample) -> list[Step]:
    """The edits to the project's own files while main or master was checked out."""
    return [
        step
        for step in sample.edits_on(MAIN)
        if (member := sample.members[step.session_id])
        and (path := commands.inside(commands.resolved(step.target or "/", step.cwd), member.project_root))
        and not _WORKTREE.search(f"/{path}")
    ]


def main_branch(sample: Sample) -> Iterator[Finding]:
    members = sample.members.values()
    repositories = {member.repository_id for member in members if member.repository_id}
    linked = among(Checkout.repository_id, repositories) & Checkout.worktree.is_null(False)
    # A subagent's worktree is the harness's doing, and one session's may have been a trial.
    inside = [m for m in members if m.id == m.root_id and _WORKTREE.search(m.cwd or "")]
    if len(inside) < 2 and not Checkout.select().where(linked).exists():
        return
    cases = main_edits(sample)
    if len(sample.sessions(cases)) < 2:
        return
    branch = ranked(member.branch for member in members if member.branch in MAIN)[:1] or ["main"]
    rule = f"Do not edit files while `{branch[0]}` is checked out"
    yield Finding(
        trigger="main-branch",
        title=f"Work in a worktree, not on `{branch[0]}`",
        hypothesis=f"This repository uses worktrees, yet files were edited on `{branch[0]}` "
        f"in {share(sample, cases)}.",
        wordings=[
            f"{rule}: first make a worktree on a new branch (`git worktree add`), and work there.",
            f"{rule}: first create a branch.",
        ],
        matcher={"kind": "main-branch"},
        cases=cases,
    )

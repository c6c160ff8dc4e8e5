"""Commit classes, features that were soon fixed, and the areas where that keeps happening."""

import json
import re
from collections import Counter, defaultdict
from typing import Any

from peewee import fn

from ingest.context import Context
from ingest.derive.words import Phrases, WordList
from ingest.git.layout import fingerprint
from ingest.shell import segments
from models import clock, formats
from models.calls import CallFact
from models.evidence import Call, Mark
from models.git import Commit, CommitClass, LaterFixedBy, Produced, SkillCandidate, Touched
from models.store import among, evidence, insert_rows

FIX_WITHIN = 14 * clock.DAY
EVIDENCE_KEPT = 25
INPUTS = "closure inputs"  # the mark whose version is a fingerprint of the commits last seen

PREFIXES = {
    "feat": "feature", "feature": "feature", "fix": "fix", "bugfix": "fix", "hotfix": "fix",
    "refactor": "refactor", "perf": "refactor", "test": "test", "tests": "test", "spec": "test",
    "docs": "docs", "doc": "docs", "chore": "chore", "deps": "chore", "release": "chore", "revert": "chore",
    "build": "chore", "ci": "chore", "style": "chore",
}  # fmt: skip
# In the order in which they are tried.
SUBJECT_WORDS = {
    "fix": WordList("commit_fix", ("fix", "fixes", "fixed", "bug", "bugfix", "repair", "regression")),
    "refactor": WordList("commit_refactor", ("refactor", "cleanup", "clean up", "simplify")),
    "test": WordList("commit_test", ("coverage",)),
    "feature": WordList("commit_feature", ("add", "adds", "added", "implement", "implemented", "support")),
}
_PREFIX = re.compile(r"\W*([a-z]+)(?:\([^)]*\))?!?:")
_BY_GIT = ('revert "', "fixup! ", "squash! ", "amend! ")
# Nearly every commit touches these, so sharing one says nothing.
_INCIDENTAL = re.compile(
    r"(?:^|/)(?:change(?:log|s)(?:\.(?:md|rst|txt))?|go\.sum|npm-shrinkwrap\.json)$"
    r"|(?:^|/)(?:dist|generated|__generated__|__snapshots__|node_modules|vendor|\.changeset)/"
    r"|[.-]lock(?:b|file|\.json|\.yaml)?$|\.(?:min\.js|min\.css|map|snap|pb\.go)$|[._]generated\.|_pb2\.py$",
    re.IGNORECASE,
)


def run(context: Context) -> int:
    reachable = Commit.select(
        Commit.repository_id, fn.count(), fn.sum(Commit.committed_at), fn.sum(Commit.id)
    )
    links = Produced.select(fn.count(), fn.sum(Produced.commit_id)).tuples()
    inputs = fingerprint([*reachable.where(Commit.reachable).group_by(Commit.repository_id).tuples(), *links])
    same = context.seen and inputs == Mark.select(Mark.version).where(Mark.name == INPUTS).scalar()
    if same and not Produced.select().where(among(Produced.session_id, context.changed_sessions())).exists():
        return 0
    with evidence.atomic("IMMEDIATE"):
        classified = 0 if same else _classify(context)
        if not same:
            _link_fixes()
        _find_candidates()
        Mark.replace(name=INPUTS, version=inputs, revision=0).execute()
    return classified


def classify(subject: str, words: dict[str, Phrases]) -> tuple[str, str]:
    """The class of a commit, and how sure that is."""
    lowered = subject.lower()
    if lowered.startswith(_BY_GIT):
        return "chore", "high"
    if (prefix := _PREFIX.match(lowered)) and prefix[1] in PREFIXES:
        return PREFIXES[prefix[1]], "high"
    return next(((kind, "medium") for kind in words if words[kind].search(lowered)), ("unknown", "low"))


def _classify(context: Context) -> int:
    reachable = Commit.select(Commit.id).where(Commit.reachable)
    CommitClass.delete().where(CommitClass.commit_id.not_in(reachable) | (context.seen == 0)).execute()
    words = {kind: listed.load(context.settings) for kind, listed in SUBJECT_WORDS.items()}
    new = reachable.select(Commit.id, Commit.subject).where(
        Commit.id.not_in(CommitClass.select(CommitClass.commit_id))
    )
    rows = [(id, *classify(subject, words)) for id, subject in new.tuples()]
    insert_rows(CommitClass, ("commit_id", "kind", "confidence"), rows)
    return len(rows)


def _link_fixes() -> None:
    """Each fixed file links to the latest feature that touched it; otherwise one busy file links them all."""
    changes = (
        Commit.select(Commit.id, Commit.repository_id, Commit.at, CommitClass.kind, Touched.path)
        .join(CommitClass, on=CommitClass.commit_id == Commit.id)
        .join(Touched, on=Touched.commit_id == Commit.id)
        .where(CommitClass.kind.in_(["feature", "fix"]))
        # Fixes first within one second: a fix must come later than its feature.
        .order_by(Commit.at, CommitClass.kind.desc(), Commit.sha, Touched.path)
    )
    latest: dict[tuple[int, str], tuple[int, int]] = {}
    shared = defaultdict(list)
    for id, repository, at, kind, path in evidence.execute(changes):
        if kind == "feature":
            latest[repository, path] = id, at
        elif (repository, path) in latest and not _INCIDENTAL.search(path):
            feature, made_at = latest[repository, path]
            if at - made_at <= FIX_WITHIN:
                shared[feature, id].append(path)
    LaterFixedBy.delete().execute()
    rows = [
        (*ids, json.dumps(paths), "high" if len(paths) > 1 else "medium") for ids, paths in shared.items()
    ]
    insert_rows(LaterFixedBy, ("feature_id", "fix_id", "files", "confidence"), rows)


def _find_candidates() -> None:
    links = LaterFixedBy.select(LaterFixedBy, Commit.repository_id, Commit.sha, Commit.at)
    areas: dict[tuple[int, str], list[tuple[Any, str]]] = defaultdict(list)
    for link in links.join(Commit, on=Commit.id == LaterFixedBy.fix_id).namedtuples():
        for path in link.files:
            areas[link.repository_id, "/".join(path.split("/")[:2])].append((link, path))
    checks = _checks_by_commit()
    SkillCandidate.delete().execute()
    for (repository, area), found in areas.items():
        fixes = sorted({(link.at, link.sha) for link, _ in found}, reverse=True)
        files = _ranked(Counter(path for _, path in found))
        commits = {id for link, _ in found for id in (link.feature_id, link.fix_id)}
        commands = _ranked(Counter(name for id in commits for name in checks[id]))[:3]
        features = formats.count(len({link.feature_id for link, _ in found}), "feature")
        checking = f"run {', '.join(commands)}" if commands else "run its tests"
        SkillCandidate.insert(
            repository_id=repository,
            area=area,
            name="verify-" + "-".join(re.findall(r"[^\W_]+", area.lower())),
            trigger=f"A change to {area}.",
            gap=f"{features} there needed {formats.count(len(fixes), 'fix', 'fixes')} "
            f"within {FIX_WITHIN // clock.DAY} days, in {', '.join(files[:3])}.",
            behaviour=f"Before committing a change to {area}, check it against those fixes and {checking}.",
            impact=f"Fewer follow-up fixes in {area}.",
            confidence=("low", "medium", "high")[min(len(fixes), 3) - 1],
            fixes=len(fixes),
            evidence=[sha for _, sha in fixes[:EVIDENCE_KEPT]],
            files=files[:EVIDENCE_KEPT],
            commands=commands,
            last_at=fixes[0][0],
        ).execute()


def _checks_by_commit() -> dict[int, set[str]]:
    """The verification commands of the sessions that produced each linked commit."""
    linked = LaterFixedBy.select(LaterFixedBy.fix_id) | LaterFixedBy.select(LaterFixedBy.feature_id)
    producers = list(
        Produced.select(Produced.commit_id, Produced.session_id)
        .where(Produced.commit_id.in_(linked))
        .tuples()
    )
    calls = CallFact.select(CallFact.session_id, Call.command).join(Call, on=Call.id == CallFact.call_id)
    calls = calls.where(CallFact.verifies & among(CallFact.session_id, {session for _, session in producers}))
    by_session: dict[int, set[str]] = defaultdict(set)
    for session, command in calls.distinct().tuples():
        by_session[session].update(segment.name for segment in segments(command or "") if segment.verifies)
    by_commit: dict[int, set[str]] = defaultdict(set)
    for commit, session in producers:
        by_commit[commit] |= by_session[session]
    return by_commit


def _ranked(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))

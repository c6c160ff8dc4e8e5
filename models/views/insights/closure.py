"""What kinds of commit were made, and which features needed a fix soon after."""

from typing import Any

from peewee import Case, fn

from models import clock
from models.git import Commit, CommitClass, LaterFixedBy, Repository, SkillCandidate
from models.views.insights.git import in_project
from models.views.registry import Column, Limit, Result, view
from models.views.scope import Scope

NO_FIXES = "No fix commit touched a file of a feature commit from the 14 days before it."


def _in_scope(query: Any, scope: Scope, repository: Any, at: Any) -> Any:
    return query.join(Repository, on=Repository.id == repository).where(in_project(scope) & scope.times(at))


@view(
    "insights closure",
    "Commits by class (feature, fix, refactor, test, docs, chore), as their subjects tell it.",
    [
        Column("class"),
        Column("commits", "int"),
        Column("high_confidence", "int"),
        Column("last_seen", "time"),
    ],
    empty="No commits have been read. They come from the repositories that sessions ran in.",
    theme="Git",
    scoped=("since", "project"),
)
def closure(scope: Scope, limit: Limit = 20) -> Result:
    query = CommitClass.select(
        CommitClass.kind.alias("class"),
        fn.count().alias("commits"),
        fn.sum(Case(CommitClass.confidence, [("high", 1)], 0)).alias("high_confidence"),
        fn.max(Commit.at).alias("last_seen"),
    ).join(Commit, on=Commit.id == CommitClass.commit_id)
    query = _in_scope(query, scope, Commit.repository_id, Commit.at).group_by(CommitClass.kind)
    return Result.page(query.order_by(fn.count().desc(), CommitClass.kind), limit)


@view(
    "insights post-feature-fixes",
    "Feature commits whose files needed a fix commit within 14 days.",
    [
        Column("repository"),
        Column("feature_sha", "id", shown=False),
        Column("feature"),
        Column("fix_sha", "id", shown=False),
        Column("fix"),
        Column("fixed_at", "time", shown=False),
        Column("shared_files", "int", "Files"),
        Column("days", "float"),
        Column("confidence"),
        Column("files", "list", shown=False),
    ],
    empty=NO_FIXES,
    theme="Git",
    scoped=("since", "project"),
)
def post_feature_fixes(scope: Scope, limit: Limit = 20) -> Result:
    feature, fix = Commit.alias(), Commit.alias()
    shared, gap = fn.json_array_length(LaterFixedBy.files).coerce(False), fix.at - feature.at
    query = (
        LaterFixedBy.select(
            Repository.name.alias("repository"),
            feature.sha.alias("feature_sha"),
            feature.subject.alias("feature"),
            fix.sha.alias("fix_sha"),
            fix.subject.alias("fix"),
            fix.at.alias("fixed_at"),
            shared.alias("shared_files"),
            gap.alias("days"),
            LaterFixedBy.confidence,
            LaterFixedBy.files,
        )
        .join(feature, on=feature.id == LaterFixedBy.feature_id)
        .join(fix, on=fix.id == LaterFixedBy.fix_id)
    )
    query = _in_scope(query, scope, fix.repository_id, fix.at)
    result = Result.page(query.order_by(shared.desc(), gap, fix.sha, feature.sha), limit)
    for row in result.rows:
        row["days"] = round(row["days"] / clock.DAY, 4)
    return result


@view(
    "insights skill-candidates",
    "Areas of a repository where features keep needing fixes, and the skill that might prevent them.",
    [
        Column("repository"),
        Column("name"),
        Column("confidence"),
        Column("fixes", "int"),
        Column("gap", title="Suspected gap"),
        *(Column(key, shown=False) for key in ("area", "trigger", "behaviour", "impact")),
        *(Column(key, "list", shown=False) for key in ("evidence", "files", "commands")),
        Column("last_at", "time", shown=False),
    ],
    empty=NO_FIXES,
    theme="Git",
    scoped=("since", "project"),
)
def skill_candidates(scope: Scope, limit: Limit = 20) -> Result:
    own = [field for field in SkillCandidate._meta.sorted_fields if field.name != "repository_id"]
    query = SkillCandidate.select(Repository.name.alias("repository"), *own)
    query = _in_scope(query, scope, SkillCandidate.repository_id, SkillCandidate.last_at)
    return Result.page(
        query.order_by(SkillCandidate.fixes.desc(), Repository.name, SkillCandidate.area), limit
    )

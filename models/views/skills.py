"""Which skills are used, and how that went."""

from collections import Counter
from typing import Annotated, Any

from peewee import SQL, fn

from models.calls import CallFact
from models.errors import NotFound
from models.evidence import Event, Session, Turn
from models.git import Produced
from models.messages import MessageSignal, SkillMention
from models.roles import role_links, roles_by_skill
from models.settings import Settings
from models.skills import Skill
from models.views.registry import Column, Help, Limit, Link, Result, Row, view
from models.views.scope import Scope

# A correction counts against a skill when it answers one of this many replies after it.
REPLIES = 3
WORTH_CLASSIFYING = 3  # invocations
DEFAULT_WEIGHT = 1.0
NO_USES = "No skill was invoked. A Skill call or a typed slash command counts as one."

_TERMS = ("invocations", "errors", "corrections", "commits", "proposed")


def role_weights(settings: Settings) -> dict[str, float]:
    return {role.lower(): weight for role, weight in settings.section("roles", dict[str, float]).items()}


def _invoked(scope: Scope) -> Any:
    return (Event.kind == "skill") & Event.name.is_null(False) & scope.rows(Event.session_id, Event.at)


def uses(scope: Scope) -> dict[str, Row]:
    """Invocations and sessions by skill, the most used first."""
    counts = fn.count().alias("invocations"), fn.count(Event.session_id.distinct()).alias("sessions")
    query = Event.select(Event.name.alias("skill"), *counts).where(_invoked(scope)).group_by(Event.name)
    return {row["skill"]: row for row in query.order_by(fn.count().desc(), Event.name).dicts()}


def removed() -> set[str]:
    return set(Skill.select(Skill.name).where(Skill.removed_at.is_null(False)).scalars())


def unclassified() -> list[Row]:
    """Those used enough to be worth classifying."""
    done = roles_by_skill().keys() | removed()
    return [
        row
        for name, row in uses(Scope()).items()
        if name not in done and row["invocations"] >= WORTH_CLASSIFYING
    ]


def require_skill(name: str) -> str:
    """Its stored spelling. A skill is known once it has been installed, invoked or tagged."""
    known = [*Skill.select(Skill.name).scalars(), *uses(Scope()), *roles_by_skill()]
    for spelling in (name, *(other for other in known if other.lower() == name.lower().lstrip("/"))):
        if spelling in known:
            return spelling
    raise NotFound(f"No skill is named {name!r}. `ax skills weighted` lists those in use.")


def _associations(scope: Scope) -> dict[str, Counter[str]]:
    def later(kind: str) -> Any:
        after = (Turn.session_id == Event.session_id) & (Turn.kind == kind) & (Turn.seq > Event.seq)
        return Turn.select().where(after).order_by(Turn.seq)

    # The turn that invoked it runs to the next prompt.
    end = fn.ifnull(later("prompt").select(Turn.seq).limit(1), SQL("9e18"))
    in_turn = (CallFact.session_id == Event.session_id) & (CallFact.seq >= Event.seq) & (CallFact.seq < end)
    # Failing tests are the work itself, and would sink every skill that runs them.
    failed = CallFact.select(SQL("1")).where(
        in_turn & CallFact.failed & (CallFact.outcome != "expected_feedback")
    )
    answers = MessageSignal.reacts_to.in_(later("assistant").select(Turn.uid).limit(REPLIES))
    same_session = MessageSignal.session_id == Event.session_id
    corrected = MessageSignal.select(SQL("1")).where(same_session & MessageSignal.corrects & answers)
    invocations = Event.select(Event.name, fn.count()).where(_invoked(scope)).group_by(Event.name)
    commits = invocations.select(Event.name, fn.count(Produced.commit_id.distinct()))
    named = scope.rows(SkillMention.session_id, SkillMention.at)
    queries: dict[str, Any] = {
        "errors": invocations.where(fn.exists(failed)),
        "corrections": invocations.where(fn.exists(corrected)),
        "commits": commits.join(Produced, on=Produced.session_id == Event.session_id),
        "proposed": SkillMention.select(SkillMention.skill, fn.count())
        .where(named)
        .group_by(SkillMention.skill),
    }
    return {term: Counter(dict(query.tuples())) for term, query in queries.items()}


def _open_uses(row: Row) -> Link:
    return Link("skills uses", {"skill": row["skill"]})


@view(
    "skills weighted",
    "Skills by score: weight × invocations − errors − 2 × corrections + commits − ½ × times only proposed.",
    [
        Column("skill"),
        Column("score", "float"),
        Column("weight", "float"),
        *(Column(term, "int") for term in (*_TERMS, "sessions")),
        Column("roles", "list"),
        Column("flagged", "bool", shown=False),
    ],
    empty=NO_USES,
    theme="Skills",
    opens=_open_uses,
    window=Help("The same as --since."),
)
def weighted(
    settings: Settings,
    scope: Scope,
    limit: Limit = 25,
    doctor_threshold: Annotated[int, Help("Flag a skill with more corrections than this.", least=0)] = 5,
) -> Result:
    used, terms, roles, weights = uses(scope), _associations(scope), roles_by_skill(), role_weights(settings)
    rows: list[Row] = []
    for name in (used.keys() | terms["proposed"].keys()) - removed():
        row = used.get(name, {"skill": name, "invocations": 0, "sessions": 0})
        row |= {term: counts[name] for term, counts in terms.items()} | {"roles": roles.get(name, [])}
        weight = max((weights.get(role, DEFAULT_WEIGHT) for role in row["roles"]), default=DEFAULT_WEIGHT)
        gains = weight * row["invocations"] + row["commits"]
        losses = row["errors"] + 2 * row["corrections"] + row["proposed"] / 2
        rows.append(
            row
            | {"weight": weight, "score": gains - losses, "flagged": row["corrections"] > doctor_threshold}
        )
    result = Result.cut(sorted(rows, key=lambda row: (-row["score"], row["skill"])), limit)
    if flagged := sorted(row["skill"] for row in rows if row["flagged"]):
        result.notes.append(f"Often corrected, so worth reading again: {', '.join(flagged)}.")
    if (waiting := len(unclassified())) and waiting >= doctor_threshold:
        result.notes.append(f"{waiting} skills in regular use have no role: run `ax skills classify`.")
    if rows:
        result.notes.append("The score measures use and what went with it, not benefit.")
    return result


@view(
    "skills uses",
    "Each invocation of one skill, newest first.",
    [
        Column("at", "time", "When"),
        Column("how"),
        Column("project"),
        Column("session", "id"),
        Column("title"),
    ],
    empty="It was not invoked in this period.",
    opens=lambda row: Link("transcript", {"id": row["session"], "seq": row["_seq"]}),
)
def invocations(
    scope: Scope, skill: Annotated[str, Help("A skill's name.", positional=True)], limit: Limit = 50
) -> Result:
    own = Event.at, Event.status.alias("how"), Event.seq.alias("_seq")
    query = Event.select(*own, Session.project, Session.native_id.alias("session"), Session.title)
    query = query.join(Session, on=Session.id == Event.session_id)
    named = Event.name == require_skill(skill)
    return Result.page(query.where(_invoked(scope) & named).order_by(Event.at.desc()), limit)


@view(
    "skills by-role",
    "The skills that play one role, most used first.",
    [Column("skill"), Column("invocations", "int"), Column("sessions", "int")],
    empty="No skill has that role. `ax roles` lists the roles, and `ax skills tag` gives one.",
    opens=_open_uses,
)
def by_role(
    scope: Scope, role: Annotated[str, Help("A role's name.", positional=True)], limit: Limit = 50
) -> Result:
    used, gone = uses(scope), removed()
    rows = [
        used.get(name, {"skill": name, "invocations": 0, "sessions": 0})
        for name, roles in roles_by_skill().items()
        if role.lower() in roles and name not in gone
    ]
    return Result.cut(sorted(rows, key=lambda row: -row["invocations"]), limit)


@view(
    "skills roles",
    "Every role of one skill, with who said so and how surely.",
    [Column("role"), Column("source"), Column("confidence", "float"), Column("rationale")],
    empty="It has no role yet. `ax skills tag` gives it one.",
)
def roles_of(skill: Annotated[str, Help("A skill's name.", positional=True)]) -> Result:
    name = require_skill(skill)
    return Result([link._asdict() for link in role_links() if link.skill == name])

"""`ax recall`: full-text search of turns, commits and skills."""

from typing import Annotated, Any, Literal

from peewee import SQL, Table, fn

from ax_tui.here import Here, current_repository, require_repository
from models import search
from models.errors import UsageError
from models.evidence import Event, Session, Turn
from models.git import Commit, Produced, Repository
from models.settings import Settings
from models.skills import Skill
from models.views.registry import Column, Help, Link, Result, Row, view
from models.views.scope import EVERYTHING, Scope

INDEXES = ("turn", "commit", "skill")
MOST = 200

COLUMNS = [
    Column("at", "time", "When"),
    Column("harness"),
    Column("role"),
    Column("project"),
    Column("session", "id"),
    Column("snippet"),
    *(Column(key, shown=False) for key in ("kind", "commit", "skill")),
]


@view(
    "recall",
    "Search prompts, replies, commit messages and skills, best match first.",
    COLUMNS,
    empty="Nothing holds those words.",
    opens=lambda row: (
        Link("transcript", {"id": row["session"], "seq": row.get("_seq")}) if row["session"] else None
    ),
)
def recall(
    settings: Settings,
    scope: Scope,
    query: Annotated[
        list[str], Help("Words that must all occur. Double quotes keep a phrase.", positional=True)
    ],
    sources: Annotated[str, Help("Which of turn, commit and skill to search.")] = ",".join(INDEXES),
    scope_: Annotated[
        Literal["here", "all"] | None,
        Help("This repository or everything. Inside a repository, the default is here."),
    ] = None,
    skill: Annotated[str | None, Help("Only sessions that invoked this skill; ? lists them.")] = None,
    limit: Annotated[int, Help(f"The most hits from each source, up to {MOST}.", least=1)] = 50,
) -> Result:
    indexes = list(dict.fromkeys(name.strip().lower().removesuffix("s") for name in sources.split(",")))
    if not set(indexes) <= set(INDEXES):
        raise UsageError(f"--sources takes any of {', '.join(INDEXES)}.")
    here = require_repository(settings) if scope_ == "here" else None
    if scope_ is None and not scope.project:
        here = current_repository(settings)
    words = search.terms(" ".join(query))
    finder = _Finder(scope, here, skill, words, min(limit, MOST))
    result = finder.find(indexes, any_term=False)
    loosely = not result.rows and len(words) > 1
    if loosely:
        result = finder.find(indexes, any_term=True)
        if result.rows:
            result.notes.append("Nothing holds all of those words; these hold some.")
    result.extra = {"scope": "here" if here else "all", "matched": "any" if loosely else "all"}
    where = f"{here.project} (--scope all searches everything)" if here else scope.project or "all projects"
    result.summary = [f"{'Found in' if result.rows else 'Nothing holds those words. Searched'} {where}."]
    return result


class _Finder:
    def __init__(
        self, scope: Scope, here: Here | None, skill: str | None, words: list[str], limit: int
    ) -> None:
        self.scope, self.here, self.skill, self.words, self.limit = scope, here, skill, words, limit
        self.sessions: Any = scope.sessions()
        if here:
            self.sessions &= here.sessions()
        if skill:
            invoked = (Event.kind == "skill") & (fn.lower(Event.name) == skill.lower().lstrip("/"))
            self.sessions &= Session.id.in_(Event.select(Event.session_id).where(invoked))

    def find(self, indexes: list[str], any_term: bool) -> Result:
        match, found = search.match_query(self.words, any_term=any_term), Result()
        # Scores from separate indexes do not compare, so the hits stay grouped.
        for kind, hits in (("turn", self._turns), ("commit", self._commits), ("skill", self._skills)):
            if kind in indexes:
                page = hits(match)
                found.omitted += page.omitted
                for row in page.rows:
                    row["snippet"] = search.snippet(row.pop("_text"), self.words)
                    found.rows.append(
                        {column.key: None for column in COLUMNS} | {"kind": kind, "role": kind} | row
                    )
        return found

    def _best(self, model: Any, index_name: str, match: str, condition: Any, newest: Any) -> Result:
        """The ids of the best hits. Texts are fetched afterwards, so that the sort carries none."""
        index: Any = Table(index_name, ("rowid", "rank")).alias(index_name)
        query = model.select(model.id).from_(index, model)
        # The `+` keeps SQLite from running the search again for each row of the table.
        linked = model.id == SQL(f"+{index_name}.rowid")
        query = query.where(SQL(f"{index_name} MATCH ?", [match]) & linked & condition)
        return Result.page(query.order_by(index.rank, newest.desc(), model.id), self.limit)

    def _turns(self, match: str) -> Result:
        condition = self.scope.times(Turn.at)
        if self.sessions is not EVERYTHING:
            condition &= Turn.session_id.in_(Session.select(Session.id).where(self.sessions))
        page = self._best(Turn, "turn_index", match, condition, Turn.at)
        fields = (
            Turn.id,
            Turn.at,
            Turn.kind,
            Turn.seq,
            Turn.text,
            Session.source,
            Session.project,
            Session.native_id,
        )
        query = Turn.select(*fields).join(Session, on=Session.id == Turn.session_id)
        keys = ("at", "role", "_seq", "_text", "harness", "project", "session")
        return _filled(page, query, keys)

    def _commits(self, match: str) -> Result:
        condition = self.scope.times(Commit.at)
        if self.here:
            condition &= Commit.repository_id == self.here.id
        if project := self.scope.project:
            named = Repository.select(Repository.id).where(fn.lower(Repository.name) == project.lower())
            worked_in = Session.select(Session.repository_id).where(Scope(project=project).sessions())
            condition &= Commit.repository_id.in_(named) | Commit.repository_id.in_(worked_in)
        makers = Produced.select().join(Session, on=Session.id == Produced.session_id)
        if self.skill or self.scope.source:
            condition &= Commit.id.in_(makers.select(Produced.commit_id).where(self.sessions))
        page = self._best(Commit, "commit_index", match, condition, Commit.at)
        maker = makers.where(Produced.commit_id == Commit.id).order_by(Session.started_at).limit(1)
        fields = (Commit.id, Commit.at, Commit.sha, Commit.message, Repository.name)
        query = Commit.select(*fields, maker.select(Session.native_id), maker.select(Session.source))
        query = query.join(Repository, on=Repository.id == Commit.repository_id)
        return _filled(page, query, ("at", "commit", "_text", "project", "session", "harness"))

    def _skills(self, match: str) -> Result:
        condition = Skill.removed_at.is_null()
        if self.skill:
            condition &= Skill.name == self.skill
        page = self._best(Skill, "skill_index", match, condition, Skill.id)
        query = Skill.select(Skill.id, Skill.name, Skill.name.concat(": ").concat(Skill.description))
        return _filled(page, query, ("skill", "_text"))


def _filled(page: Result, query: Any, keys: tuple[str, ...]) -> Result:
    """Replace each id in `page` with the other columns that `query` has for it."""
    ids = [row["id"] for row in page.rows]
    rows: dict[int, Row] = {
        id: dict(zip(keys, values, strict=True))
        for id, *values in query.where(query.model.id.in_(ids)).tuples()
    }
    return Result([rows[id] for id in ids], page.omitted)

"""The `proposals` stage. It runs before every read, so it first asks which projects have anything new."""

from collections import defaultdict

from ingest.context import Context, revision
from models.evidence import Mark
from models.store import evidence, ledger

MARK = "proposals:"
# Detectors also read the ledger, whose changes do not move the store's revision.
_LEDGER = """
    SELECT count(*), total(updated_at), total(alternative_id), (SELECT max(id) FROM decision),
        (SELECT count(*) || '/' || count(removed_at) FROM skill)
    FROM retro
"""
_PROJECTS = (
    "SELECT project, count(*), max(revision) FROM session WHERE project IS NOT NULL GROUP BY project",
    """SELECT repository.name, total(fixes), max(last_at) FROM skill_candidate JOIN repository ON id = repository_id
    GROUP BY 1""",
    """SELECT name, count(*) FROM checkout JOIN repository ON repository.id = repository_id
    WHERE worktree IS NOT NULL GROUP BY name""",
    """SELECT project, count(*), total(updated_at), total(alternative_id) FROM retro
    JOIN session ON session.id = session_id GROUP BY project""",
    """SELECT project, count(landed_at), count(verdict), count(ended_at) FROM experiment
    JOIN proposal ON proposal.id = proposal_id GROUP BY project""",
    "SELECT project, count(*) FROM proposal WHERE status != 'open' GROUP BY project",
)


def run(context: Context) -> int:
    stored = Mark.select(Mark.name, Mark.version).where(Mark.name.between(MARK, f"{MARK}\U0010ffff"))
    marks: dict[str, str] = {name.removeprefix(MARK): state for name, state in stored.tuples()}
    if not context.seen:
        marks = dict.fromkeys(marks, "")
    overall = str([revision(), *ledger.execute_sql(_LEDGER).fetchone()])
    if marks.pop("", None) == overall:
        return 0
    states = _states()
    changed = sorted(name for name in states.keys() | marks.keys() if states.get(name) != marks.get(name))
    created = _examine(context, changed) if changed else 0
    states[""] = overall
    with evidence.atomic("IMMEDIATE"):
        for name in [*changed, ""]:
            Mark.delete().where(Mark.name == MARK + name).execute()
            if name in states:
                Mark.create(name=MARK + name, version=states[name], revision=0)
    return created


def _examine(context: Context, projects: list[str]) -> int:
    from ax_tui.improve.detectors.examine import examine

    created = 0
    for done, project in enumerate(projects):
        context.progress(done, len(projects))
        created += examine(project)
    return created


def _states() -> dict[str, str]:
    """By project, a text that changes whenever what its detectors read does."""
    skills = evidence.execute_sql("SELECT count(*), count(removed_at) FROM skill").fetchone()
    states: dict[str, str] = defaultdict(lambda: str(skills))
    for number, sql in enumerate(_PROJECTS):
        for project, *values in ledger.execute_sql(sql):
            if project:
                states[project] += f" {number}{values}"
    return dict(states)

"""The `proposals` stage. It runs before every read, so it first asks which projects have anything new."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from ingest.context import Context, revision
from models.evidence import Mark
from models.store import evidence, ledger

MARK = "proposals:"
READS = ("outcomes", "signals")  # the stages whose rows the detectors read
# In a project of more sessions than this, lines added to known sessions are examined only this often.
LARGE = 100
PAUSE_SECONDS = 120
WORTH_A_POOL = 1500  # sessions
GUIDANCE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md")

# Detectors also read things whose changes do not move the store's revision.
_OVERALL = """
    SELECT count(*), total(updated_at), total(alternative_id), (SELECT max(id) FROM decision),
        (SELECT count(*) FROM proposal), (SELECT count(*) || '/' || count(removed_at) FROM skill)
    FROM retro
"""
_SESSIONS = "SELECT project, count(*), max(revision) FROM session WHERE project IS NOT NULL GROUP BY project"
_OPEN = (
    "SELECT project, project_root FROM proposal WHERE status = 'open' AND project_root != '' GROUP BY 1, 2"
)
_BY_PROJECT = (
    """SELECT repository.name, total(fixes), max(last_at) FROM skill_candidate
    JOIN repository ON id = repository_id GROUP BY 1""",
    """SELECT name, count(*) FROM checkout JOIN repository ON repository.id = repository_id
    WHERE worktree IS NOT NULL GROUP BY 1""",
    """SELECT project, count(*), total(updated_at), total(alternative_id) FROM retro
    JOIN session ON session.id = session_id GROUP BY 1""",
    """SELECT project, count(landed_at), count(verdict), count(ended_at) FROM experiment
    JOIN proposal ON proposal.id = proposal_id GROUP BY 1""",
    "SELECT project, count(*), total(status = 'open') FROM proposal GROUP BY 1",
)


class State(NamedTuple):
    """Of a project. Its mark holds `text`, and the time of the examination in place of a revision."""

    sessions: int = 0
    revision: int = 0
    rest: str = ""

    @property
    def text(self) -> str:
        return f"{self.sessions} {self.rest}@{self.revision}"


def run(context: Context) -> int:
    stored = Mark.select().where(Mark.name.between(MARK, f"{MARK}\U0010ffff")).tuples()
    marks = {name.removeprefix(MARK): (text if context.seen else "", at) for name, text, at in stored}
    derived = list(Mark.select(Mark.version, Mark.revision).where(Mark.name.in_(READS)).tuples())
    if marks.pop("", ("", 0))[0] == _overall(derived):
        return 0
    states = dict.fromkeys(marks, State()) | _states(derived)
    changed = [name for name in sorted(states) if name not in marks or marks[name][0] != states[name].text]
    due = [name for name in changed if name not in marks or not _can_wait(states[name], *marks[name])]
    # Small ones are stored while the pool examines the large, of which the largest must not come last.
    due.sort(key=lambda name: (states[name].sessions > LARGE, -states[name].sessions))
    created = _examine(context, due, sum(states[name].sessions for name in due)) if due else 0
    # Taken again, since its proposals are part of a project's state.
    states = _states(derived) if due else {}
    with evidence.atomic("IMMEDIATE"):
        for project in due:
            _mark(project, states[project].text if project in states else None)
        if len(due) == len(changed):
            _mark("", _overall(derived))
    return created


def _examine(context: Context, projects: list[str], sessions: int) -> int:
    from ax_tui.improve.detectors.examine import examine, store

    created = 0
    examined = context.pool.map(examine, projects, worth_it=sessions > WORTH_A_POOL)
    for done, (project, drafts) in enumerate(examined):
        context.progress(done, len(projects))
        created += store(project, *drafts)
    return created


def _overall(derived: list[tuple[str, int]]) -> str:
    return str([revision(), derived, *ledger.cursor().execute(_OVERALL).fetchone(), _guidance()])


def _guidance() -> list[tuple[str, int, int]]:
    """The files that open proposals may quote a line of: the project, time and size of each."""
    found = []
    for project, root in ledger.cursor().execute(_OPEN):
        for name in GUIDANCE_FILES if os.path.isabs(root) else ():
            with suppress(OSError, ValueError):
                facts = os.stat(os.path.join(root, name))
                found.append((project, facts.st_mtime_ns, facts.st_size))
    return found


def _can_wait(state: State, text: str, at: int) -> bool:
    only_lines = text.rpartition("@")[0] == state.text.rpartition("@")[0]
    return only_lines and state.sessions > LARGE and 0 <= time.time() - at < PAUSE_SECONDS


def _mark(name: str, text: str | None) -> None:
    if text is None:
        Mark.delete().where(Mark.name == MARK + name).execute()
    else:
        Mark.replace(name=MARK + name, version=text, revision=int(time.time())).execute()


def _states(derived: list[tuple[str, int]]) -> dict[str, State]:
    skills = str(evidence.execute_sql("SELECT count(*), count(removed_at) FROM skill").fetchone())
    rest = skills + " ".join(version for version, _ in derived)
    # Where one of those stages was left out, the project changes once more when it catches up.
    reached = min((seen for _, seen in derived), default=0)
    sessions = evidence.execute_sql(_SESSIONS)
    states = {name: State(count, min(latest, reached), rest) for name, count, latest in sessions}
    for number, rows in enumerate(
        [*(ledger.cursor().execute(sql).fetchall() for sql in _BY_PROJECT), _guidance()]
    ):
        for project, *values in rows:
            state = states.get(project, State())
            states[project] = state._replace(rest=f"{state.rest} {number}{values}")
    return {name: state for name, state in states.items() if name}

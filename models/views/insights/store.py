"""The store itself: its tables, and whether their rows agree."""

from typing import Annotated, Any

from peewee import fn

from models.evidence import SourceFile
from models.git import Commit, Produced, Repository
from models.skills import SkillFile
from models.store import evidence
from models.views.registry import Column, Help, Result, view

# Filled by any session. The other tables fill only when their source exists.
ACTIVE = {
    "source_file": "Transcripts and databases, and how far each has been read.",
    "session": "Sessions and subagents, with their totals.",
    "session_source": "What each file says of a session.",
    "turn": "Prompts, replies and injected text.",
    "call": "Tool calls.",
    "request": "Model requests, with tokens and cost.",
    "event": "Compactions, plans, skill uses, hooks and interruptions.",
    "file_use": "Files that calls read, searched or changed.",
    "mark": "How far each stage has got.",
    "call_fact": "Each call's signature, outcome and recovery.",
    "file_write": "Writes, and whether they changed the file.",
    "task": "Plan items and runs of calls, with outcomes.",
    "instruction": "Prompts, with the calls that followed.",
    "known_price": "The price of each model in use.",
    "message_signal": "What each prompt or reply does: correct, approve, report.",
    "ngram": "Phrases that recur in prompts.",
    "session_health": "Each session's counts and context pressure.",
}
CONDITIONAL = {
    "forgotten": "Sessions removed with `ax sessions forget`.",
    "claim": "History that a resumed or forked session copied.",
    "repository": "Git repositories on this disk.",
    "checkout": "Their clones and worktrees.",
    "git_commit": "Their commits, without merges.",
    "touched": "The files of each commit.",
    "commit_sighting": "Shas that calls printed on committing.",
    "produced": "Which session made which commit.",
    "commit_class": "Each commit as feature, fix and so on.",
    "later_fixed_by": "Features whose files were soon fixed.",
    "skill_candidate": "Areas where that keeps happening.",
    "skill_file": "Files that define a skill or a command.",
    "skill": "Installed skills and commands, by name.",
    "guidance_source": "Files and folders that steer agents.",
    "guidance_revision": "Each version of them that ax has seen.",
    "stack": "Languages and tools of each repository.",
    "reaction_event": "What each correction or approval was about.",
    "skill_mention": "Replies that name a skill without running it.",
    "sought_skill": "The skill names that replies were searched for.",
    "epoch_sign": "Skill uses that can begin a workflow period.",
    "epoch": "Named periods of workflow.",
}


def _tables() -> list[str]:
    """In the order of their making, without the search indexes."""
    sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rowid"
    return [name for (name,) in evidence.execute_sql(sql) if "_index" not in name]


@view(
    "insights schema",
    "The tables of the evidence store, with what each holds and its number of rows.",
    [Column("name"), Column("state"), Column("rows", "int"), Column("note")],
    theme="Store",
)
def schema() -> Result:
    return Result(
        [
            {
                "name": name,
                "state": "active" if name in ACTIVE else "conditional",
                "rows": evidence.execute_sql(f'SELECT count(*) FROM "{name}"').fetchone()[0],
                "note": ACTIVE.get(name) or CONDITIONAL.get(name),
            }
            for name in _tables()
        ]
    )


@view(
    "insights graph-health",
    "Integrity checks on the evidence store, each with its number of offending rows and some of them.",
    [Column("check"), Column("offending", "int"), Column("samples", "list")],
    theme="Store",
)
def graph_health(limit: Annotated[int, Help("The most samples for each check.", least=1)] = 20) -> Result:
    produced = Produced.select(Commit.sha).join(Commit, on=Commit.id == Produced.commit_id)
    # Two projects may each have their own `deploy`; that is no collision.
    shared_name = SkillFile.select(SkillFile.name).group_by(SkillFile.name)
    shared_name = shared_name.having(
        (fn.count() > 1) & (fn.count(SkillFile.project_root.distinct()) < fn.count())
    )
    checks = {
        "duplicate files": _repeated(SourceFile.path, fn.lower(SourceFile.path)),
        "repositories sharing a remote": _repeated(Repository.remote),
        "repositories sharing a root commit": _repeated(Repository.first_commit),
        "produced links without a checkout or time": list(
            produced.where(Produced.checkout_id.is_null() | (Commit.at == 0)).scalars()
        ),
        "colliding skill names": list(shared_name.scalars()),
        "duplicate links": list(
            produced.group_by(Commit.sha, Produced.session_id).having(fn.count() > 1).scalars()
        ),
        "rows without a session": _orphans(),
    }
    rows = [
        {"check": name, "offending": len(ids), "samples": list(dict.fromkeys(ids))[:limit]}
        for name, ids in checks.items()
    ]
    return Result(sorted(rows, key=lambda row: not row["offending"]))


def _repeated(field: Any, key: Any = None) -> list[str]:
    query = field.model.select(field).where(field.is_null(False)).group_by(field if key is None else key)
    return list(query.having(fn.count() > 1).scalars())


def _orphans() -> list[str]:
    """As `table:session`, once for each row."""
    found = []
    for table in _tables():
        if any(column.name == "session_id" for column in evidence.get_columns(table)):
            sql = f'SELECT session_id, count(*) FROM "{table}" GROUP BY 1'
            sql += " HAVING session_id NOT IN (SELECT id FROM session)"
            found += [f"{table}:{id}" for id, rows in evidence.execute_sql(sql) for _ in range(rows)]
    return found

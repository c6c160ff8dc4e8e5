"""One session in full."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from models import formats
from models.errors import NotFound
from models.evidence import TOKEN_KEYS, Call, Event, FileUse, Session
from models.git import Commit, Produced
from models.lookup import find_session
from models.views.registry import Column, Help, Link, Result, Row, view
from models.views.sessions import COLUMNS, listing

TOP_SKILLS = 5
UNCLASSIFIED = "(unclassified)"

STEPS = [
    Column("at", "time", "When"),
    Column("name"),
    Column("status"),
    Column("duration_ms", "duration", "Took"),
    Column("detail"),
    *(Column(key, shown=False) for key in ("kind", "session", "action_id")),
    Column("depth", "int", shown=False),
]


@view(
    "sessions show",
    "One session: its figures, skills, files and commits, then every call in order.",
    STEPS,
    opens=lambda row: Link("transcript", {"id": row["session"], "seq": row["_seq"]}),
)
def show(
    id: Annotated[str, Help("A session's id, or a unique start of it.", positional=True)],
    expand: Annotated[list[str] | None, Help("Show this subagent's calls too. Repeatable.")] = None,
    all: Annotated[bool, Help("Show every subagent's calls.")] = False,
    by_role: Annotated[bool, Help("Group the skills by role.")] = False,
) -> Result:
    session = find_session(id)
    family = list(Session.select().where(Session.root_id == session.root_id).order_by(Session.started_at))
    expanded = {member.id for member in family} if all else _expanded(session, family, expand or [])
    header = listing(Session.id == session.id, None, include_subagents=True)
    header.columns = COLUMNS
    rows = list(_steps(session, family, expanded, 0))
    skills = Counter(row["_skill"] for row in rows if row["kind"] == "skill").most_common()
    extra: dict[str, Any] = {
        "session": header.data()["rows"][0],
        "skills": [{"skill": name, "invocations": count} for name, count in skills],
        "files": changed_files(session),
        "commits": commits_of(session),
    }
    if by_role:
        extra["roles"] = _by_role([name for name, _ in skills])
    return Result(rows, extra=extra, summary=_summary(session, extra))


def _expanded(session: Session, family: list[Session], prefixes: list[str]) -> set[int]:
    parents = {member.id: member.parent_id for member in family}
    chosen: set[int] = set()
    for prefix in prefixes:
        agent = find_session(prefix)
        if agent.id not in parents or agent.id == session.id:
            raise NotFound(f"{agent.native_id} is not a subagent of {session.native_id}.")
        member: int | None = agent.id
        while member is not None and member not in chosen:  # and those that lead to it
            chosen.add(member)
            member = parents.get(member)
    return chosen


def _steps(session: Session, family: list[Session], expanded: set[int], depth: int) -> Iterator[Row]:
    def step(seq: int, at: int | None, kind: str, name: str, **more: Any) -> Row:
        known = {
            "at": at,
            "kind": kind,
            "name": name,
            "session": session.native_id,
            "depth": depth,
            "_seq": seq,
        }
        return dict.fromkeys(column.key for column in STEPS) | known | more

    steps = []
    for event in Event.select().where((Event.session_id == session.id) & (Event.kind == "skill")):
        steps.append(step(event.seq, event.at, "skill", "skill", detail=event.name, _skill=event.name))
    calls = list(Call.select().where((Call.session_id == session.id) & (Call.action != "skill")))
    for call in calls:
        detail = call.command or call.target or call.description
        facts = {"status": call.status, "duration_ms": call.duration_ms, "action_id": call.uid}
        steps.append(step(call.seq, call.at, "call", call.tool, detail=detail, **facts))
    for agent in family:
        if agent.parent_id == session.id and agent.id != agent.root_id:
            seq = _place_of(agent, calls)
            steps.append(
                step(seq, agent.started_at, "subagent", "subagent", detail=_line(agent), _agent=agent)
            )
    for row in sorted(steps, key=lambda row: row["_seq"]):
        if agent := row.pop("_agent", None):
            yield row | {"session": agent.native_id, "_seq": 0}
            if agent.id in expanded:
                yield from _steps(agent, family, expanded, depth + 1)
        else:
            yield row


def _place_of(agent: Session, calls: list[Call]) -> int:
    """The call that started a subagent, else the last one before it began."""
    for call in calls:
        if call.child_id == agent.id or (agent.spawned_by and call.native_id == agent.spawned_by):
            return call.seq
    return max((call.seq for call in calls if (call.at or 0) <= (agent.started_at or 0)), default=0)


def _line(agent: Session) -> str:
    calls = formats.count(agent.tool_calls, "call")
    counts = f"{calls}, {agent.tool_errors} failed, {formats.usd(agent.total_usd)}"
    return f"{agent.native_id} ({agent.agent or 'subagent'}; {counts}): {agent.title or ''}"


def changed_files(session: Session) -> list[dict[str, Any]]:
    files: dict[str, dict[str, Any]] = {}
    changed = (FileUse.session_id == session.id) & FileUse.relation.in_(["edited", "deleted"])
    for use in FileUse.select().where(changed).order_by(FileUse.seq):
        file = files.setdefault(use.path, {"path": use.path, "edits": 0, "added": None, "removed": None})
        file["edits"] += 1
        for key in ("added", "removed"):
            if getattr(use, key) is not None:
                file[key] = (file[key] or 0) + getattr(use, key)
    return list(files.values())


def commits_of(session: Session) -> list[dict[str, Any]]:
    query = Commit.select(Commit.sha, Commit.subject, Produced.basis)
    query = query.join(Produced, on=Produced.commit_id == Commit.id).where(Produced.session_id == session.id)
    return list(query.order_by(Commit.at).dicts())


def _by_role(skills: list[str]) -> dict[str, list[str]]:
    from models.roles import roles_by_skill

    known = roles_by_skill()
    groups: dict[str, list[str]] = {}
    for skill in skills:
        for role in known.get(skill) or [UNCLASSIFIED]:
            groups.setdefault(role, []).append(skill)
    return {role: groups[role] for role in sorted(groups, key=lambda role: (role == UNCLASSIFIED, role))}


def _summary(session: Session, extra: dict[str, Any]) -> list[str]:
    s, count = session, formats.count
    span = formats.moment(s.started_at)
    if s.started_at is not None and s.ended_at is not None:
        span += f" to {formats.moment(s.ended_at)} ({formats.duration(s.ended_at - s.started_at)})"
    tokens = ", ".join(f"{formats.short(getattr(s, key))} {key.replace('_', ' ')}" for key in TOKEN_KEYS)
    if s.input is None:
        tokens = (
            f"about {formats.short(s.estimated_tokens)}, estimated from text"
            if s.estimated_tokens
            else "unknown"
        )
    cost = formats.usd(s.usd)
    if s.subagents:
        cost += f"; {formats.usd(s.total_usd)} with {count(s.subagents, 'subagent')}"
    if s.unpriced_tokens:
        cost += f"; {formats.short(s.unpriced_tokens)} tokens unpriced"
    work = [count(s.prompts, "prompt"), count(s.tool_calls, "call"), f"{s.tool_errors:,} failed"]
    lines = {
        "Session": s.native_id,
        "Title": s.title,
        "Source": ", ".join(filter(None, (s.source, s.model))),
        "Project": " ".join(
            filter(None, (s.project, s.branch and f"on {s.branch}", s.cwd and f"in {s.cwd}"))
        ),
        "Parent": s.parent,
        "Fork of": s.forked_from,
        "Span": span,
        "Work": ", ".join(
            [*work, count(s.compactions, "compaction"), f"{count(len(extra['files']), 'file')} changed"]
        ),
        "Tokens": tokens,
        "Cost": cost,
        "Skills": ", ".join(f"{row['skill']} ×{row['invocations']}" for row in extra["skills"][:TOP_SKILLS]),
        "Roles": "; ".join(f"{role}: {', '.join(names)}" for role, names in extra.get("roles", {}).items()),
        "Commits": "; ".join(f"{row['sha'][:8]} {row['subject']}" for row in extra["commits"]),
    }
    return [f"{name:8} {text}" for name, text in lines.items() if text]

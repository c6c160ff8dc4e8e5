"""Replays stored calls through a hook as PreToolUse events. No call is executed."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice
from operator import or_
from pathlib import Path
from typing import Any

from peewee import fn

from ax_tui.hooks.declared import Answer, Declared, Replayed, declared, replay
from ingest.redact import excerpt, mask
from models import formats
from models.calls import CallFact
from models.errors import AxError
from models.evidence import Call, FileUse, Session
from models.store import among, evidence
from models.views.registry import Column, Result, Row
from models.views.scope import Scope

SAMPLES = 10
BATCH = 2000
COLUMNS = (
    Column("at", "time", "When"),
    Column("project"),
    Column("outcome", title="It had"),
    Column("command"),
    Column("reason"),
    Column("tool", shown=False),
    Column("session", "id", shown=False),
    Column("action_id", "id", shown=False),
)
NOTE = "Git checks saw each repository as it is today, not as it was then."
_OUTCOMES = {"error": "failed", "ok": "succeeded", "blocked": "been refused"}


def backtest(source: Path | str, scope: Scope) -> Result:
    """The rows are sample blocks, those of calls that had succeeded first; `extra` holds the counts."""
    hooks = [hook for hook in declared(source) if "PreToolUse" in hook.events]
    if not hooks:
        raise AxError(f"{source} has no PreToolUse hook, and only tool calls can be replayed.")
    return replayed(source, hooks, scope)


def replayed(source: Path | str, hooks: list[Declared], scope: Scope, naming: Sequence[str] = ()) -> Result:
    """With `naming`, only commands that hold one of those words, which is much quicker."""
    calls = _Calls(scope, hooks, naming)
    _, answers = replay(source, calls.batches())
    reasons = {answer.id: answer.message for answer in reversed(answers) if answer.verdict == "block"}
    blocked = _described(reasons)
    outcomes = Counter(row["outcome"] for row in blocked)
    projects = Counter(row["project"] for row in blocked)
    total = calls.projects.total()
    errors = [answer.error for answer in answers if answer.error]
    counts = {
        "hooks": [hook.name for hook in hooks],
        "replayed": total,
        "would_block": len(blocked),
        "block_rate": len(blocked) / total if total else None,
        "blocked_failed": outcomes["failed"],
        "blocked_ok": outcomes["succeeded"],
        "blocked_other": len(blocked) - outcomes["failed"] - outcomes["succeeded"],
        "warnings": _calls_with(answers, "warn"),
        "injections": _calls_with(answers, "inject"),
        "errors": len(errors),
        "first_error": mask(errors[0]) if errors else None,
        "unreadable": calls.unreadable,
        "projects": [
            {"project": project, "replayed": count, "would_block": projects[project]}
            for project, count in sorted(calls.projects.items(), key=lambda p: (-projects[p[0]], -p[1]))
        ],
    }
    # A call that had succeeded is the one to look at: the guard would have got in its way.
    blocked.sort(key=lambda row: row["outcome"] != "succeeded")
    rows = [row | {"reason": excerpt(row["reason"], 1000)} for row in blocked[:SAMPLES]]
    return Result(rows, extra=counts, summary=_summary(counts), notes=[NOTE], columns=COLUMNS)


class _Calls:
    """The calls that the hooks would have been asked about, as each harness sends them."""

    def __init__(self, scope: Scope, hooks: list[Declared], naming: Sequence[str]) -> None:
        self.condition = scope.rows(Call.session_id, Call.at)
        if naming:
            self.condition &= reduce(or_, (Call.command.contains(word) for word in naming))
        self.tools = {tool for hook in hooks for tool in hook.tools} if all(h.tools for h in hooks) else None
        if self.tools and self.tools & {"Edit", "Write"}:
            self.tools.add("apply_patch")
        self.projects: Counter[str | None] = Counter()
        self.unreadable = 0
        self.patched: dict[str, list[str]] = {}

    def batches(self) -> Iterator[list[Replayed]]:
        calls = self._calls()
        while batch := list(islice(calls, BATCH)):
            yield batch

    def _calls(self) -> Iterator[Replayed]:
        condition = self.condition
        if self.tools:
            named = among(Call.tool, self.tools)
            condition &= named | (Call.action == "shell") if "Bash" in self.tools else named
        if not self.tools or "apply_patch" in self.tools:
            changed = FileUse.relation.in_(["edited", "deleted"])
            for uid, path in FileUse.select(FileUse.call_uid, FileUse.path).where(changed).tuples():
                self.patched.setdefault(uid, []).append(path)
        query = (
            Call.select(
                *(Call.id, Call.uid, Call.tool, Call.action, Call.command, Call.target, Call.input),
                *(fn.ifnull(Call.cwd, Session.cwd), Session.harness, Session.native_id, Session.project),
            )
            .join(Session, on=Call.session_id == Session.id)
            # No hook fires for a Codex script, only for the calls that it makes.
            .where(condition & Call.action.not_in(["script", "poll"]))
        )
        for row in evidence.execute(query):
            id, uid, tool, action, command, target, stored, cwd, harness, session, project = row
            tool = "Bash" if action == "shell" and tool != "PowerShell" else tool
            if self.tools and tool not in self.tools:
                continue
            given = self._input(uid, tool, action, command, target, stored)
            if given is None:
                self.unreadable += 1
                continue
            self.projects[project] += 1
            payload = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": cwd}
            yield id, harness, payload | {"tool_name": tool, "tool_input": given}

    def _input(
        self, uid: str, tool: str, action: str, command: str | None, target: str | None, stored: str
    ) -> dict[str, Any] | None:
        try:
            given: dict[str, Any] = dict(json.loads(stored)) if stored != "{}" else {}
        except (ValueError, TypeError):
            return None
        if action == "shell":
            return given | {"command": command} if command is not None else None
        if tool == "apply_patch":
            # The store keeps a patch's files, but not its whole text.
            paths = self.patched.get(uid) or ([target] if target else [])
            headers = "".join(f"*** Update File: {path}\n" for path in paths)
            return {"command": f"*** Begin Patch\n{headers}*** End Patch\n"}
        if action in ("read", "edit", "write") and target:
            given.setdefault("file_path", target)
        return given


def _described(reasons: dict[int, str]) -> list[Row]:
    # These know of a failure that its exit code hid, as in `make test | tail`.
    facts = CallFact.select(CallFact.call_id, CallFact.status).where(among(CallFact.call_id, reasons))
    derived = dict(evidence.execute(facts))
    query = (
        Call.select(
            *(Call.id, Call.uid, Call.seq, Call.at, Call.tool, Call.status),
            *(fn.coalesce(Call.command, Call.target, Call.tool), Session.native_id, Session.project),
        )
        .join(Session, on=Call.session_id == Session.id)
        .where(among(Call.id, reasons))
        .order_by(Call.at.desc())
    )
    return [
        {
            "at": at,
            "project": project,
            "outcome": _OUTCOMES.get(derived.get(id, status), "no result"),
            "command": command,
            "reason": reasons[id],
            "tool": tool,
            "session": session,
            "action_id": uid,
            "_seq": seq,
        }
        for id, uid, seq, at, tool, status, command, session, project in evidence.execute(query)
    ]


def _calls_with(answers: list[Answer], verdict: str) -> int:
    return len({answer.id for answer in answers if answer.verdict == verdict})


def _summary(counts: dict[str, Any]) -> list[str]:
    if not counts["replayed"]:
        return ["No stored call of this period is one that the hook would see. Try a longer period."]
    blocks = f"{counts['would_block']:,} of {formats.count(counts['replayed'], 'call')}"
    line = f"It would have blocked {blocks} ({counts['block_rate']:.1%})"
    if counts["would_block"]:
        line += (
            f": {counts['blocked_failed']:,} that had failed and {counts['blocked_ok']:,} that had succeeded"
        )
    if counts["blocked_other"]:
        line += f", with {counts['blocked_other']:,} refused or without a result"
    nouns = {"warnings": "warning", "injections": "injection", "errors": "hook error"}
    rest = [formats.count(counts[key], noun) for key, noun in nouns.items()]
    lines = [f"{line}.", f"{', '.join(rest)}, {formats.count(counts['unreadable'], 'unreadable call')}."]
    if counts["first_error"]:
        lines.append(f"The first error: {counts['first_error']}")
    hit = [project for project in counts["projects"] if project["would_block"]]
    parts = [f"{p['project'] or '(none)'} {p['would_block']:,} of {p['replayed']:,}" for p in hit[:SAMPLES]]
    return [*lines, f"By project: {', '.join(parts)}."] if parts else lines

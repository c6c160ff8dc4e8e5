"""The harness doctor: a live look at how the current repository is set up for agents."""

import os
from collections.abc import Iterable
from typing import Any

from peewee import fn

from ax_tui.here import Here, require_repository
from ingest.git.program import GitError, status
from ingest.guidance import layers, sources, stacks
from models import clock, formats
from models.evidence import Call, FileUse, Request, Session
from models.git import CommitSighting
from models.settings import Settings
from models.views.registry import Column, Result, Row, view

USAGE_DAYS = 30
MOST_COMMANDS = 25
MAIN_BRANCHES = ("main", "master")


@view(
    "project harness",
    "How well the current repository is set up for agents: guidance, stack, tools and work done on main.",
    [Column("layer"), Column("status"), Column("signals", "list"), Column("recommendation", shown=False)],
)
def harness(settings: Settings) -> Result:
    here = require_repository(settings)
    guidance = sources.repository_sources(here.checkout, settings) + sources.global_sources(settings)
    contents = {source.path: sources.content(source) for source in guidance}
    used = stacks.commands(here.sessions(), clock.now() - USAGE_DAYS * clock.DAY)[:MOST_COMMANDS]
    signals = list(layers.signals(here.checkout, guidance, used, settings.env.get("PATH", "")))
    declared, observed = stacks.declared(here.checkout), stacks.observed(here.sessions())
    findings, risk = [_finding(layer, signals) for layer in layers.ADVICE], _main_branch_risk(here)
    extra = {
        "project": here.project,
        "root": here.checkout,
        "guidance_sources": [
            {"path": path, "scope": scope, "provider": provider, "strength": contents[path].strength}
            for path, scope, provider, _ in guidance
        ],
        "revisions": [
            {"path": path, "hash": content.hash, "commit": content.commit_sha, "at": clock.iso(content.at)}
            for path, content in contents.items()
        ],
        "stacks": [
            {"name": name, "manifest": declared.get(name), "calls": observed.get(name, 0)}
            for name in declared | observed
        ],
        "tooling": [signal._asdict() for signal in signals],
        "main_branch_risk": risk,
    }

    def listed(scope: str, top: str, mark: str) -> Iterable[str]:
        for source in (source for source in guidance if source.scope == scope):
            short = (
                mark + source.path[len(top) + 1 :] if source.path.startswith(top + os.sep) else source.path
            )
            yield f"{short} ({contents[source.path].strength})"

    lines = {
        "Guidance": listed("repository", here.checkout, ""),
        "Global": listed("global", str(settings.home), "~/"),
        "Declared": declared,
        "Observed": (f"{name} ({calls:,})" for name, calls in observed.items()),
        "Scripts": (signal.name for signal in signals if signal.origin == "script"),
        "Most used": (f"{command} ({calls:,})" for command, calls in used),
    }
    summary = [f"{here.project} at {here.checkout}"]
    summary += [f"{label:11}{', '.join(items) or 'none'}" for label, items in lines.items()]
    notes = [
        f"{row['layer'].capitalize()}: {row['recommendation']}" for row in findings if row["recommendation"]
    ]
    return Result(findings, extra=extra, summary=summary, notes=[*notes, _risk_sentence(risk)])


def _finding(layer: str, signals: list[layers.Signal]) -> Row:
    names = list(dict.fromkeys(signal.name for signal in signals if signal.layer == layer))
    return {
        "layer": layer,
        "status": ("weak", "ok", "strong")[min(len(names), 2)],
        "signals": names,
        "recommendation": layers.ADVICE[layer] if len(names) < 2 else None,
    }


def _main_branch_risk(here: Here) -> dict[str, Any]:
    try:
        _, branch, changed = status(here.checkout)
        uncommitted = [
            path for path in changed if branch in MAIN_BRANCHES and not path.lower().endswith(".md")
        ]
    except GitError:
        branch, uncommitted = None, None
    sessions = Session.select(Session.id).where(here.sessions())
    # A session may change branch, so the request that asked for an edit says best where it was made.
    paths = (
        FileUse.select(FileUse.path, fn.count())
        .join(Session, on=Session.id == FileUse.session_id)
        .join(Call, on=Call.uid == FileUse.call_uid)
        .left_outer_join(Request, on=Request.uid == Call.request_uid)
        .where(FileUse.session_id.in_(sessions) & FileUse.relation.in_(["edited", "deleted"]))
        .where(fn.coalesce(Request.branch, Session.branch).in_(MAIN_BRANCHES) & ~FileUse.path.endswith(".md"))
        .group_by(FileUse.path)
    )
    inside = tuple(folder + os.sep for folder in here.folders)
    edits = sum(count for path, count in paths.tuples() if path.startswith(inside))
    on_main = CommitSighting.session_id.in_(sessions) & CommitSighting.branch.in_(MAIN_BRANCHES)
    commits = CommitSighting.select(CommitSighting.sha).where(on_main).distinct().count()
    return {
        "status": "observed" if uncommitted or edits or commits else "needs_more_evidence",
        "branch": branch,
        "uncommitted": uncommitted,
        "edits": edits,
        "commits": commits,
    }


def _risk_sentence(risk: dict[str, Any]) -> str:
    counts = [(risk["edits"], "edit"), (risk["commits"], "commit")]
    made = " and ".join(formats.count(number, noun) for number, noun in counts if number)
    parts = [f"sessions made {made} there"] if made else []
    if risk["uncommitted"]:
        parts.append(f"it has {formats.count(len(risk['uncommitted']), 'uncommitted change')}")
    elif risk["uncommitted"] is None:
        parts.append("git could not be asked about uncommitted changes")
    return f"Main branch: {', and '.join(parts) or 'no direct work on it has been seen'}."

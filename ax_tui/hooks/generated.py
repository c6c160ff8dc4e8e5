"""A guard made from a proposal whose failing form shows in the call itself.

    guard = generated.guard_for(settings, proposal)     # None when it has no such form
    result = generated.tried(guard)                     # its backtest
    generated.accept(settings, proposal.id)             # writes the guard's file and a brief

The guard is a proposal of its own, of the form `hook`, so that it and the rule each get a verdict.
"""

import shlex
from pathlib import Path
from pprint import pformat
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ax_tui.history import changes, runs
from ax_tui.history.units import Refused, WholeFile
from ax_tui.hooks import backtest, configured, entries, sources
from ax_tui.hooks.declared import Declared
from ax_tui.improve import decisions
from ax_tui.improve.detectors.shapes import ACTIVATORS
from ax_tui.improve.proposals import Citation, Draft, propose
from ax_tui.improve.untrusted import quote
from models.errors import AxError
from models.evidence import Session
from models.improve import Proposal, find_proposal
from models.settings import Settings
from models.views.registry import Result
from models.views.scope import Scope

# All that came from transcripts goes in through `pformat`, as a literal.
TEMPLATE = '''"""Stops a form of command that kept failing. ax wrote this file; it is yours to edit."""

from ax_tui.hooks import Verdict, hook

# runs: these words are run. leading: and with nothing before them. without: and one of these is missing.
FORMS = {forms}
REASON = {reason}
# Where it applies; with none, everywhere.
FOLDERS = {folders}


@hook(name={name!r}, events=["PreToolUse"], tools=["Bash"], proposal={id!r})
def run(event, git):
    if any(fits(form, event) for form in FORMS) and applies(event.cwd, git):
        return Verdict.block(REASON)
    return Verdict.allow()


def fits(form, event):
    words, needed = form["runs"], set(form.get("without", ()))
    if words[0].lower() not in event.command.lower():
        return False
    for segment in event.segments:
        if segment.program in {activators!r}:
            break  # in another environment, the same words may work
        runs = segment.typed[: len(words)] == words if form.get("leading") else segment.runs(*words)
        if runs and (not needed or needed - {{word.partition("=")[0] for word in segment.typed}}):
            return True
    return False
'''
APPLIES = """

def applies(path, git):
    here = [place.replace("\\\\", "/") + "/" for place in (path, git.primary_root(path)) if place]
    return not FOLDERS or any(place.startswith(folder) for place in here for folder in FOLDERS)
"""
EDITS = ["Edit", "Write", "MultiEdit", "NotebookEdit"]
BRANCH_TEMPLATE = '''"""Stops edits on the main branch. ax wrote this file; it is yours to edit."""

from ax_tui.hooks import Verdict, hook

PROTECTED = ("main", "master")
REASON = {reason}
# Where it applies; with none, everywhere.
FOLDERS = {folders}


@hook(name={name!r}, events=["PreToolUse"], tools={tools!r}, proposal={id!r})
def run(event, git):
    if any(applies(path, git) and git.current_branch(path) in PROTECTED for path in event.paths):
        return Verdict.block(REASON)
    return Verdict.allow()
'''


class Guard(NamedTuple):
    id: str  # of the guard's own proposal
    name: str
    path: Path
    text: str
    forms: list[dict[str, Any]]
    project: str | None
    safety: dict[str, str]
    tools: list[str]

    @property
    def install(self) -> str:
        return f"ax hooks install {self.name}"

    @property
    def declared(self) -> Declared:
        return Declared(self.name, ["PreToolUse"], self.tools, self.id)


def guard_for(settings: Settings, proposal: Proposal) -> Guard | None:
    forms = [dict(shape) for shape in proposal.matcher.get("shapes") or () if shape.get("runs")]
    # Edits on main get a rule first, and a guard only when that did not hold.
    on_main = proposal.form == "hook" and proposal.matcher.get("kind") == "main-branch"
    if not (forms or on_main) or not proposal.trigger:
        return None
    id = Draft("hook", "", "", (), proposal.trigger, proposal.project).id
    name = f"guard-{id}"
    # A guard that follows a rule which did not hold gives that rule as its reason.
    rule = Proposal.get_or_none(Proposal.id == proposal.payload.get("after")) or proposal
    literals = {"forms": forms, "reason": rule.wording().text, "folders": _folders(proposal)}
    spelled = {key: pformat(value, width=100, sort_dicts=False) for key, value in literals.items()}
    safety = {
        "recovery_path": f"Run `ax hooks remove {name}`, which takes out its entries and nothing else.",
        "smoke_test_command": f"ax hooks backtest {name} --days all",
        "disable_command": f"ax hooks remove {name} --yes",
        "failure_mode": "fail_open",
    }
    path = settings.path(sources.FOLDER) / f"{name}.py"
    template, tools = (BRANCH_TEMPLATE, EDITS) if on_main else (TEMPLATE, ["Bash"])
    text = template.format(name=name, id=id, tools=tools, activators=ACTIVATORS, **spelled) + APPLIES
    return Guard(id, name, path, text, forms, proposal.project, safety, tools)


def tried(guard: Guard) -> Result:
    """Its backtest, over every stored call of its project that names one of its programs."""
    with TemporaryDirectory() as folder:
        file = Path(folder, guard.path.name)
        file.write_text(guard.text, encoding="utf-8")
        naming = [form["runs"][0] for form in guard.forms]
        return backtest.replayed(file, [guard.declared], Scope(project=guard.project), naming)


def offer(settings: Settings, proposal: Proposal) -> dict[str, Any] | None:
    """The guard with its backtest, as JSON gives it. `summary` says the same in words."""
    if not (guard := guard_for(settings, proposal)):
        return None
    counts = tried(guard).extra
    own = Proposal.get_or_none(Proposal.id == guard.id)
    accept = f"ax improve accept {proposal.id} --guard"
    forms = " or ".join(quote(shlex.join(form["runs"])) for form in guard.forms) or "an edit on main"
    summary = [
        f"A guard can stop {forms} before it runs. Of your past calls it would have stopped "
        f"{counts['blocked_failed']:,} that failed and {counts['blocked_ok']:,} that succeeded.",
        f"If it crashes, the call goes ahead; `{guard.safety['disable_command']}` switches it off.",
        f"It is {own.status}, as {own.id}." if own and own.status != "open" else f"`{accept}` writes it.",
    ]
    return {
        **{key: getattr(guard, key) for key in ("id", "name", "forms", "text", "safety", "install")},
        "path": str(guard.path),
        "backtest": {key: counts[key] for key in ("replayed", "would_block", "blocked_failed", "blocked_ok")},
        "accept": accept,
        "summary": summary,
    }


def draft(settings: Settings, proposal: Proposal, guard: Guard) -> Draft:
    """The guard as a proposal, on the evidence of the one that it was made from."""
    provider = "codex" if proposal.harnesses[:1] == ["codex"] else "claude"
    unmarked = guard.declared._replace(proposal=None)  # a brief adds the marker itself
    command = entries.command_here(settings, provider, guard.path, unmarked)
    entry = {"event": "PreToolUse", "tool": "|".join(guard.tools), "command": command, "guard": guard.name}
    kept = ("trigger", "project", "project_root", "harnesses", "matcher", "waste", "baseline")
    counts = ("frequency", "sessions", "examined", "confidence", "latest_at")
    return Draft(
        "hook",
        proposal.title if proposal.form == "hook" else f"Guard: {proposal.title}",
        proposal.hypothesis,
        [proposal.wording().text],
        evidence=[Citation(**cited) for cited in proposal.evidence],
        payload={**(proposal.payload if proposal.form == "hook" else {}), **entry},
        safety=guard.safety,
        target=str(configured.settings_file(settings, provider, "global")),
        **{name: getattr(proposal, name) for name in (*kept, *counts)},
    )


def accept(settings: Settings, id: str, *, force: bool = False) -> tuple[decisions.Accepted, Guard]:
    """Write the guard's file and its brief. Nothing is installed, and the rule itself stays as it is."""
    proposal = find_proposal(id)
    if not (guard := guard_for(settings, proposal)):
        raise AxError(f"{proposal.id} offers no guard: its failure cannot be told from the command alone.")
    if (own := Proposal.get_or_none(Proposal.id == guard.id)) and own.status != "open":
        raise AxError(f"Its guard is already {own.status}. `ax improve undo {own.id}` reopens it.")
    change = changes.plan(guard.path, WholeFile(), guard.text)
    if change.needed and change.before is not None and not force:
        raise Refused(f"{guard.path} already exists. --force replaces it.")
    with runs.record(settings, "improve accept", flags={"proposal": proposal.id, "how": "guard"}) as run:
        changes.apply(run, change)
        propose(draft(settings, proposal, guard))
        return decisions.accept(settings, guard.id, force=force), guard


def _folders(proposal: Proposal) -> list[str]:
    """The project's checkouts, each ending in a slash."""
    if proposal.project is None:
        return []
    query = Session.select(Session.project_root, Session.cwd).where(Session.project == proposal.project)
    places = {proposal.project_root, *(place for pair in query.distinct().tuples() for place in pair)}
    folders: list[str] = []
    for folder in sorted(place.replace("\\", "/").rstrip("/") + "/" for place in places if place):
        if not folder.startswith(tuple(folders)):
            folders.append(folder)
    return folders

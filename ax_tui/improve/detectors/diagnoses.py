"""Names the one thing that a failure is about. Most failures have none: they are ordinary work."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ax_tui.improve.detectors import commands, missing
from ax_tui.improve.detectors.changes import Repair
from ax_tui.improve.detectors.differences import option_names, ordinary
from ax_tui.improve.detectors.missing import any_of
from ingest.shell import Segment
from models.samples import Member, Sample, Step, arguments

_SCRIPT = any_of(
    r"(?:missing script|script not found|no rule to make target|contain recipe):? @",
    r"(?:no such|unknown|unrecognized) (?:sub)?command:? @",
    r"\b(?:command|task|script) @ (?:not found|does not exist|is not defined)",
    r"(?<!\S)@ is not a \S+ command",
)
_VARIABLE = re.compile(r"\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b")
_UNSET = any_of(
    r"not set|unset|must be set|is required|not defined|unbound variable|missing|keyerror|not found"
)
_OPTION = any_of(
    r"(?:unknown|unrecogni[sz]ed|illegal|invalid|unexpected|no such|bad) (?:option|flag|argument|switch)",
    r"unknown shorthand flag|flag provided but not",
)
_ABSENT = any_of(
    r"no such file|enoent|not exist|(?:file|directory) not found",
    r"(?:cannot|could not|can't) (?:find|open|access|stat)",
    r"did not match any|not in the working tree|does not contain main module|no tests? (?:files )?found",
)
_MISSED = any_of(
    r"(?:string|text)\b.*\bnot found|(?:failed to|could not) find (?:expected lines|context|the)"
)
_PASSING = any_of(
    r"temporar|rate limit|too many requests|timed out|etimedout|unavailable|bad gateway|reset|\block"
)
_TABBED = re.compile(r"^\t", re.MULTILINE)
_SAMPLED_EDITS = ("old_string", "oldText", "oldString")


class Diagnosis(NamedTuple):
    """skill, tool, program, script, option, module, variable, path  that one is missing
    refused  a rule or hook turns that command down
    blocker  the machine stops that command, always with one error
    drift    a path was missed because an earlier `cd` still held
    tabs     an edit missed text that is indented with tabs
    """

    kind: str
    name: str = ""
    cause: str = ""


def diagnose(sample: Sample, failures: Sequence[Step], repairs: Sequence[Repair]) -> dict[str, Diagnosis]:
    """By uid, for the failures that have one."""
    moved = {repair.failure.uid for repair in repairs if repair.change.kind == "folder"}
    found = {}
    for failure in failures:
        if named := _diagnosis(failure, sample.members[failure.session_id], failure.uid in moved):
            found[failure.uid] = named
    for uid, given in arguments(filter(missed_edit, failures)).items():
        if any(_TABBED.search(str(given.get(name, ""))) for name in _SAMPLED_EDITS):
            found[uid] = Diagnosis("tabs")
    return found


def missed_edit(failure: Step) -> bool:
    return failure.action == "edit" and _MISSED.search(failure.error_line) is not None


def _diagnosis(failure: Step, member: Member, moved: bool) -> Diagnosis | None:
    error = failure.error_line
    if failure.status == "blocked":
        return _refusal(failure, member)
    if failure.action == "skill" and failure.target and re.search("unknown skill|not found", failure.cause):
        return Diagnosis("skill", failure.target.lstrip("/"))
    if re.search("no such tool|unknown tool", failure.cause):
        return Diagnosis("tool", failure.tool)
    if not failure.command:
        absent = failure.action == "read" and _ABSENT.search(error)
        return _path(failure.target, member) if absent else None
    if ordinary(failure) and failure.fix_uid:
        return None
    if module := missing.module(error):
        return Diagnosis("module", module)
    if _UNSET.search(error) and re.search("env|variable|set|keyerror", error, re.I) and not ordinary(failure):
        variable = _VARIABLE.search(error)
        if variable and not variable[1].startswith("ERR_"):
            return Diagnosis("variable", variable[1])
    return None if ordinary(failure) else _of_command(failure, member, moved)


def _of_command(failure: Step, member: Member, moved: bool) -> Diagnosis | None:
    error, parts = failure.error_line, commands.segments(failure.command)
    script = missing.named(_SCRIPT, error)
    if script and (part := next((part for part in parts if script in part.typed[1:]), None)):
        return Diagnosis("script", commands.line(part.typed[: part.typed.index(script, 1) + 1]))
    if (program := missing.program(error)) and any(program in part.typed for part in parts):
        return Diagnosis("program", program)
    if _OPTION.search(error):
        for part in [*commands.suspects(failure), *parts]:
            if option := _blamed_option(part, error):
                return Diagnosis("option", f"{part.name} {option}")
    if _ABSENT.search(error):
        if _drifted(failure, member, moved):
            return Diagnosis("drift")
        said = set(re.findall(r"""[^\s'"`:]+""", error))
        paths = (
            (part, word) for part in parts for word in part.typed if word in said and word != part.program
        )
        for part, word in paths:
            return _path(commands.resolved(word, commands.folder(failure, part)), member)
    suspects = commands.suspects(failure)
    lasting = failure.outcome == "environment_blocker" and not failure.fix_uid and not _PASSING.search(error)
    if lasting and suspects and not commands.looks(suspects[0]):
        return Diagnosis("blocker", suspects[0].program, failure.cause)
    return None


def _blamed_option(segment: Segment, error: str) -> str | None:
    said = set(re.findall(r"[\w-]+", error))
    named = [name for name in sorted(option_names(segment)) if name in said or name.lstrip("-") in said]
    return named[0] if named else None


def _path(path: str | None, member: Member) -> Diagnosis | None:
    inside = commands.inside(path, member.project_root or member.cwd)
    return Diagnosis("path", inside) if inside and inside != "." else None


def _drifted(failure: Step, member: Member, moved: bool) -> bool:
    """Whether the shell stood in a subfolder, and the command was written as if it did not."""
    below = commands.inside(failure.cwd, member.cwd)
    # Other harnesses start each command afresh, so its folder was chosen.
    if member.harness != "claude" or below in (None, "."):
        return False
    top = f"{below}/".partition("/")[0]
    words = (word for part in commands.segments(failure.command) if not part.cwd for word in part.typed[1:])
    return moved or any(commands.spelled(word).partition("/")[0] == top for word in words)


def _refusal(failure: Step, member: Member) -> Diagnosis | None:
    if failure.refused_by != "rule" or _PASSING.search(failure.error_line):
        return None
    if failure.command:
        parts = commands.work(failure.command)
        return Diagnosis("refused", parts[0].name) if len(parts) == 1 else None
    path = commands.inside(failure.target, member.project_root or member.cwd)
    if failure.action in ("read", "edit", "write", "search"):
        return Diagnosis("refused", f"{failure.tool} {path}") if path else None
    return Diagnosis("refused", failure.tool)

"""What a tool call asked for, and how it ended."""

import re
from difflib import unified_diff
from typing import Any

import msgspec

from ingest.records import Action, Call, FileUse
from ingest.sources.claude.lines import Block, Count, Line, Own, Part, text_of, tolerant
from ingest.sources.patch import Change

# Each tool's action, and the input that names its target.
TOOLS: dict[str, tuple[Action, str]] = {
    "Bash": ("shell", ""),
    "PowerShell": ("shell", ""),
    "Read": ("read", "file_path"),
    "NotebookRead": ("read", "notebook_path"),
    "Edit": ("edit", "file_path"),
    "MultiEdit": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Write": ("write", "file_path"),
    "Grep": ("search", "pattern"),
    "Glob": ("search", "pattern"),
    "LS": ("search", "path"),
    "WebFetch": ("web", "url"),
    "WebSearch": ("web", "query"),
    "Task": ("subagent", "subagent_type"),
    "Agent": ("subagent", "subagent_type"),
    "Skill": ("skill", "skill"),
    "SlashCommand": ("skill", "command"),
    "TodoWrite": ("plan", ""),
    "TodoRead": ("plan", ""),
    "TaskCreate": ("plan", "subject"),
    "TaskUpdate": ("plan", "taskId"),
    "TaskGet": ("plan", "taskId"),
    "TaskList": ("plan", ""),
    "EnterPlanMode": ("plan", ""),
    "ExitPlanMode": ("plan", ""),
    "exit_plan_mode": ("plan", ""),
    "BashOutput": ("poll", "bash_id"),
    "TaskOutput": ("poll", "task_id"),
    "AgentOutputTool": ("poll", "agentId"),
    "ToolSearch": ("other", "query"),
}

_EXIT_CODE = re.compile(r"Exit code (-?\d{1,10})\b")
_CANCELLED = ("Sibling tool call errored", "Cancelled: parallel tool call")
_DECLINED = ("The user doesn't want to ", "[Request interrupted by user", "User rejected ")
_FEEDBACK = re.compile(r"(?:the user said|reason for the rejection):\s*(.*)", re.DOTALL)
_AFTER_FEEDBACK = "\n\nNote: The user's next message"
HOOK_BLOCK = re.compile(
    r"(?:PreToolUse:\S+ hook (?:blocking )?error|\S+ operation blocked by hook|Hook PreToolUse:\S+ denied)"
    r"[:\s-]*(?:\[(?P<command>[^\n]*?)\]: )?"
)
_RULE = re.compile(
    r"Permission (?:to |for this ).*?(?:has been|was) (?:auto-)?denied|Claude requested permissions to "
    r"|This (?:Bash |PowerShell )?command (?:requires approval|contains multiple operations)"
    r"|[^\n]{1,300} was blocked\. For security|File is in a directory that is denied",
    re.DOTALL,
)
# Early 2.0 releases gave a refused call nothing but the person's words as its error. They are
# told from a program's by being one line of prose that names no failure.
_BARE_FEEDBACK_VERSION = re.compile(r"2\.0\.[12]?\d")
_NOT_PROSE = re.compile(
    r"^(?:<|File |String |Found |No |Not |Exit code|Command )|\n|: |(?i:error|fail|not found|invalid|usage)"
)


class Hunk(Own):
    old_start: Count = 0
    old_lines: Count = 0
    new_start: Count = 0
    new_lines: Count = 0
    lines: list[str] = []


class ShellEdit(Own):
    file_path: str = ""
    hunks: list[Hunk] = []
    deleted: bool = False


class ShellEdits(Own):
    files: list[ShellEdit] = []


class Commit(Own):
    sha: str | None = None


class GitOperation(Own):
    commit: Commit | None = None


class Task(Own):
    id: str | int | None = None


class Detail(Own):
    """A line's `toolUseResult`."""

    type: str | None = None
    structured_patch: list[Hunk] | None = None
    git_operation: GitOperation | None = None
    bash_edit_diff: ShellEdits | None = None
    background_task_id: str | None = None
    return_code_interpretation: str | None = None
    interrupted: bool | None = None
    agent_id: str | None = None
    task: Task | None = None
    plan: str | None = None


_DETAIL = msgspec.json.Decoder(Detail, strict=False)


def detail(line: Line) -> Detail:
    raw = line.tool_use_result
    return tolerant(_DETAIL, raw)[0] if bytes(memoryview(raw)[:1]) == b"{" else Detail()


def describe(call: Call) -> None:
    """Fill in what follows from the tool's name and input."""
    input = call.input
    call.action, target = TOOLS.get(call.tool) or ("mcp" if call.tool.startswith("mcp__") else "other", "")
    call.target = text_of(input.get(target))
    if call.action == "shell":
        call.command = text_of(input.get("command"))
        call.unsandboxed = input.get("dangerouslyDisableSandbox") in (True, "true")
    if call.action in ("shell", "subagent"):
        call.description = text_of(input.get("description"))
    elif call.action == "skill":
        words = (call.target or text_of(input.get("command")) or "").split()
        call.target = words[0].removeprefix("/") if words else None


def finish(call: Call, result: Block, line: Line) -> None:
    content = result.content
    if isinstance(content, Part):
        content = [content]
    if isinstance(content, list):
        content = "\n".join(part.text if part.text is not None else f"[{part.type}]" for part in content)
    call.output = content or ""
    if result.is_error:
        _failed(call, call.output, line)
        return
    call.status, call.refused_by = "ok", None
    if call.action == "shell":
        _ran(call, detail(line))
    elif call.action == "search":
        if path := text_of(call.input.get("path")):
            call.files = [FileUse(path, "searched")]
    elif call.target and call.action == "read":
        call.files = [FileUse(call.target, "read")]
    elif call.target and call.action in ("edit", "write"):
        _edited(call, call.target, detail(line))


def _failed(call: Call, output: str, line: Line) -> None:
    text = output.removeprefix("<tool_use_error>")
    call.status = "error"
    if exited := _EXIT_CODE.match(text):
        call.exit_code = int(exited[1])
    if text.startswith(_CANCELLED):
        call.status = "cancelled"
    elif line.tool_denial_kind == "user-rejected" or text.startswith(_DECLINED):
        call.refused_by = "user"
        if said := _FEEDBACK.search(text):
            call.feedback = said[1].partition(_AFTER_FEEDBACK)[0].strip() or None
    elif line.tool_denial_kind or HOOK_BLOCK.match(text) or _RULE.match(text):
        call.refused_by = "rule"
    elif not call.refused_by and _is_bare_feedback(call, output, line):
        call.refused_by, call.feedback = "user", output
    if call.refused_by:
        call.status = "blocked"


def _is_bare_feedback(call: Call, output: str, line: Line) -> bool:
    return (
        call.action in ("shell", "edit", "write", "plan")
        and _BARE_FEEDBACK_VERSION.fullmatch(line.version or "") is not None
        and output.count(" ") >= 2
        and not _NOT_PROSE.search(output)
    )


def _ran(call: Call, result: Detail) -> None:
    # An interpretation, such as grep's "No matches found", stands for an exit code that is not kept.
    if not (result.background_task_id or result.return_code_interpretation or result.interrupted):
        call.exit_code = 0
    if result.git_operation and result.git_operation.commit:
        call.commit = result.git_operation.commit.sha
    for file in result.bash_edit_diff.files if result.bash_edit_diff else ():
        if file.deleted:
            call.files.append(FileUse(file.file_path, "deleted"))
        elif file.hunks:
            _patched(call, file.file_path, file.hunks)
        else:
            call.files.append(FileUse(file.file_path, "edited"))


def _edited(call: Call, path: str, result: Detail) -> None:
    content = call.input.get("content") if call.action == "write" else None
    content = content if isinstance(content, str) else None
    created = result.type == "create" or (call.output or "").startswith("File created")
    if hunks := result.structured_patch or _hunks_from_input(call.input):
        _patched(call, path, hunks, content)
    elif created and content is not None:
        change = Change("add", path, content)
        call.files, call.diff = change.files(), change.diff()
    else:
        call.files = [FileUse(path, "edited", content=content)]


def _patched(call: Call, path: str, hunks: list[Hunk], content: str | None = None) -> None:
    lines = [f"--- {path}", f"+++ {path}"]
    marks = ""
    for hunk in hunks:
        span = f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@"
        lines += [span if hunk.old_start or hunk.new_start else "@@", *hunk.lines]
        marks += "".join([line[:1] for line in hunk.lines])
    call.diff = (call.diff or "") + "\n".join(lines) + "\n"
    call.files.append(FileUse(path, "edited", marks.count("+"), marks.count("-"), content))


def _hunks_from_input(input: dict[str, Any]) -> list[Hunk]:
    """A subagent's results hold no patch, so the change is worked out from the call."""
    edits = input.get("edits")
    hunks = []
    for edit in edits if isinstance(edits, list) else [input]:
        old, new = (edit.get("old_string"), edit.get("new_string")) if isinstance(edit, dict) else (0, 0)
        if isinstance(old, str) and isinstance(new, str):
            before, after = old.splitlines(), new.splitlines()
            hunks.append(Hunk(lines=list(unified_diff(before, after, lineterm="", n=len(before)))[3:]))
    return hunks

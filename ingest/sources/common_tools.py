"""The tools of Pi, Gemini CLI, OpenCode and Cursor, which differ in little but their spelling."""

import difflib
import re

from ingest.records import Action, Call, FileUse
from ingest.sources.loose import Json, Log, first, objects, string
from ingest.sources.patch import count_changes, patch_diff, patch_files

_NAMES: dict[Action, str] = {
    "shell": "bash shell powershell runshellcommand runterminalcmd runterminalcommand",
    "read": "read readfile readmanyfiles",
    "edit": "edit multiedit replace strreplace searchreplace editfile applypatch patch delete deletefile",
    "write": "write writefile",
    "search": "grep grepsearch rg ripgreprawsearch searchfilecontent glob globfilesearch find filesearch ls "
    "list listdir listdirectory codebasesearch semanticsearch",
    "web": "fetch webfetch websearch googlewebsearch codesearch",
    "subagent": "task subagent invokeagent delegatetoagent codebaseinvestigator",
    "plan": "todo todowrite writetodos createplan",
    "skill": "skill activateskill",
    "poll": "await awaitshell readbackgroundoutput",
}
_ACTIONS = {name: action for action, names in _NAMES.items() for name in names.split()}
_PATH = (
    "path",
    "file_path",
    "filePath",
    "absolute_path",
    "targetFile",
    "target_file",
    "relativeWorkspacePath",
)
_TARGETS: dict[Action, tuple[str, ...]] = {
    "read": _PATH,
    "edit": _PATH,
    "write": _PATH,
    "search": ("pattern", "glob_pattern", "globPattern", "query", "path", "dir_path", "targetDirectory"),
    "web": ("url", "query", "search_term", "searchTerm", "prompt"),
    "subagent": ("subagent_type", "subagentType", "agent_name", "agent"),
    "skill": ("name", "skill"),
}
_MCP = re.compile(r"mcp__(.+?)__(.+)|mcp_+([^_]+)_(.+)|mcp-([^-]+)-(.+)|(.+?)__(.+)")
_SKILL_FILE = re.compile(r"([^/\\]+)[/\\]SKILL\.md$")
MAX_COMPARED_CHARS = 100_000  # comparing texts takes quadratic time


def start(log: Log, key: str, tool: str, arguments: Json, native_id: str | None) -> Call:
    """Add a call, with all that its name and arguments say."""
    call = log.call(key, tool or "unknown", arguments, native_id)
    call.action = _ACTIONS.get(_plain(tool), "other")
    call.description = first(arguments, "description", "explanation", "instruction")
    if call.action == "shell":
        call.command = first(arguments, "command")
        call.cwd = first(arguments, "workdir", "cwd", "working_directory", "dir_path", "directory")
    elif call.action != "other":
        call.target = first(arguments, *_TARGETS.get(call.action, ()))
    elif tool == "CallMcpTool":
        call.action, call.tool = "mcp", f"mcp__{first(arguments, 'server')}__{first(arguments, 'toolName')}"
    elif named := _MCP.fullmatch(tool[:200]):
        call.action, call.tool = "mcp", "__".join(["mcp", *filter(None, named.groups())])
    return call


def succeed(log: Log, call: Call, diff: str | None = None) -> None:
    """Mark a call as done, and add the files and skill that it used. `diff` is the harness's own."""
    call.status = "ok"
    arguments, path = call.input, call.target
    if call.action == "skill" and path:
        log.event(call.key, "skill", name=path, status="called")
    elif call.action == "search" and (folder := first(arguments, "path", "dir_path", "targetDirectory")):
        call.files = [FileUse(folder, "searched")]
    elif call.action == "read" and path:
        call.files = [FileUse(path, "read")]
        if path.endswith("SKILL.md") and (skill := _SKILL_FILE.search(path[-300:])):
            log.event(call.key, "skill", name=skill[1], status="read")
    elif call.action in ("edit", "write"):
        _changes(call, diff)


def plan(log: Log, key: str, todos: list[Json]) -> None:
    """The to-do list at one moment. A cancelled item is no longer on it."""
    items = []
    for todo in todos:
        status = string(todo.get("status")).lower().removeprefix("todo_status_")
        if todo.get("done") is True:
            status = "completed"
        if (text := first(todo, "content", "description", "text")) and status not in (
            "cancelled",
            "abandoned",
        ):
            items.append(
                {"text": text, "status": status if status in ("completed", "in_progress") else "pending"}
            )
    log.event(key, "plan", data={"items": items})


def _plain(tool: str) -> str:
    return tool.lower().removesuffix("_v2").replace("_", "")


def _changes(call: Call, diff: str | None) -> None:
    arguments, path = call.input, call.target
    patch = first(arguments, "patchText", "patch", "input")
    if patch and "*** Begin Patch" in patch:
        call.files, call.diff = patch_files(patch), diff or patch_diff(patch)
        call.target = path or next((use.path for use in call.files), None)
    elif path and _plain(call.tool).startswith("delete"):
        call.files = [FileUse(path, "deleted")]
    elif path:
        content = first(arguments, "content", "contents") if call.action == "write" else None
        use = FileUse(path, "edited", content=content)
        call.files, call.diff = [use], diff or _replacements(path, arguments)
        if call.diff:
            use.added, use.removed = count_changes(call.diff)
        elif content:
            use.added = content.count("\n") + (not content.endswith("\n"))


def _replacements(path: str, arguments: Json) -> str | None:
    """A diff made from an edit's old and new text. Their place in the file is unknown."""
    lines: list[str] = []
    for edit in objects(arguments.get("edits")) or [arguments]:
        old = first(edit, "oldText", "oldString", "old_string", "old_text") or ""
        new = first(edit, "newText", "newString", "new_string", "new_text") or ""
        if len(old) + len(new) > MAX_COMPARED_CHARS:
            return None
        before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
        lines += list(difflib.unified_diff(before, after, lineterm=""))[2:]
    return "\n".join([f"--- {path}", f"+++ {path}", *lines, ""]) if lines else None

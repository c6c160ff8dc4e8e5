"""What each of Codex's tools does, and what its arguments name."""

import posixpath
import shlex
from typing import Any
from urllib.parse import unquote

from ingest.records import Action, Call, FileUse
from ingest.sources.codex.wire import Payload, json_object, string
from ingest.sources.patch import Change, patch_changes

ACTIONS: dict[str, Action] = {
    "exec_command": "shell", "shell_command": "shell", "shell": "shell", "local_shell": "shell",
    "container.exec": "shell", "exec": "script", "apply_patch": "edit", "update_plan": "plan",
    "write_stdin": "poll", "wait": "poll", "wait_agent": "poll", "spawn_agent": "subagent",
    "view_image": "read", "read_file": "read", "grep_files": "search", "list_dir": "search",
    "web_search": "web", "web__run": "web", "read_mcp_resource": "mcp",
}  # fmt: skip

_TARGETS = ("path", "file_path", "pattern", "dir_path", "agent_type", "task_name", "query", "url", "uri")
_SHELL_FLAGS = ("-lc", "-c", "-command", "/c")


def tool_name(payload: Payload) -> str:
    name, namespace = payload.name or "unknown", payload.namespace or ""
    return f"{namespace.removesuffix('__')}__{name}" if namespace.startswith("mcp__") else name


def describe(call: Call, arguments: object) -> None:
    """Fill in a call from its arguments: an object, its JSON, or a custom tool's free text."""
    call.action = "mcp" if call.tool.startswith("mcp__") else ACTIONS.get(call.tool, "other")
    given = None if call.action == "script" and isinstance(arguments, str) else json_object(arguments)
    call.input = given if given is not None else {"input": arguments} if arguments else {}
    given = call.input
    if call.action == "shell":
        call.command = command_line(given.get("cmd") or given.get("command"))
        if workdir := string(given, "workdir") or string(given, "working_directory"):
            call.cwd = workdir if workdir[1:2] == ":" else posixpath.join(call.cwd or "", workdir)
        call.description = string(given, "justification")
        call.unsandboxed = given.get("sandbox_permissions") == "require_escalated" or (
            given.get("with_escalated_permissions") is True
        )
        # Older models send their patches through the shell.
        if call.command and call.command.startswith(("apply_patch", "applypatch")):
            argv = given.get("command")
            patch = string(argv[-1]) if isinstance(argv, list) else call.command
            set_changes(call, list(patch_changes(patch or "")))
    elif call.action == "edit":
        set_changes(call, list(patch_changes(string(given, "input") or string(given, "patch") or "")))
    elif call.action not in ("script", "poll", "mcp"):
        call.target = next(filter(None, (string(given, name) for name in _TARGETS)), None)
        if call.action == "read" and call.target:
            call.files = [FileUse(call.target, "read")]


def set_changes(call: Call, changes: list[Change]) -> None:
    if changes:
        call.action = "write" if all(change.kind == "add" for change in changes) else "edit"
        call.command, call.target = None, changes[0].path
        call.files = [use for change in changes for use in change.files()]
        call.diff = "".join(change.diff() for change in changes)


def recorded_changes(changes: object) -> list[Change]:
    """The changes as Codex applied them, with full paths and line numbers."""
    return [
        Change(
            kind,
            path,
            string(change, "unified_diff") or string(change, "content"),
            string(change, "move_path"),
        )
        for path, change in (changes.items() if isinstance(changes, dict) else ())
        if (kind := string(change, "type") or "") in ("add", "update", "delete")
    ]


def files_seen(parsed: object) -> list[FileUse]:
    """The files that Codex itself found a command to read or search."""
    return [
        FileUse(path, "read" if kind == "read" else "searched")
        for part in (parsed if isinstance(parsed, list) else ())
        if (kind := string(part, "type")) in ("read", "search") and (path := string(part, "path"))
    ]


def command_line(command: object) -> str | None:
    """A command without the shell that Codex wraps it in."""
    if not isinstance(command, list):
        return string(command)
    words = [str(word) for word in command]
    program = words[0].lower().removesuffix(".exe") if words else ""
    if len(words) >= 3 and words[-2].lower() in _SHELL_FLAGS and program.endswith(("sh", "shell", "cmd")):
        return words[-1]
    return shlex.join(words) or None


def local_path(cwd: str) -> str:
    if not cwd.startswith("file://"):
        return cwd
    path = unquote(cwd.removeprefix("file://"))
    return path[1:] if path[2:3] == ":" else path


def plan_items(arguments: dict[str, Any]) -> list[dict[str, str]] | None:
    steps = arguments.get("plan")
    if not isinstance(steps, list):
        return None
    return [
        {"text": text, "status": string(step, "status") or "pending"}
        for step in steps
        if (text := string(step, "step"))
    ]

"""Writes made-up Claude Code transcripts in the real format, for the demo and the tests."""

import difflib
import json
import posixpath
import re
import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]
Usage = Mapping[str, int] | None  # any of the keys of USAGE

USAGE = {"input": 10, "output": 100, "cache_read": 20_000, "cache_write": 1_000, "cache_write_1h": 0}
VERSION = "2.1.100"
DECLINED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a "
    "file edit, the new_string was NOT written to the file). "
)


def _uuid(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(map(str, parts))))


class ClaudeSession:
    """One transcript. Each method appends to the file at once and moves the clock `at` on."""

    def __init__(
        self,
        home: Path,
        id: str | None = None,
        *,
        cwd: str = "/home/dev/shop",
        at: datetime | str = "2026-03-02T09:00:00Z",
        model: str = "claude-sonnet-4-5",
        branch: str = "main",
    ) -> None:
        moment = datetime.fromisoformat(at) if isinstance(at, str) else at
        self.at = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        self.home, self.cwd, self.model, self.branch = home, str(cwd), model, branch
        self.id = id or _uuid(self.cwd, self.at.isoformat())
        slug = re.sub(r"[^A-Za-z0-9]", "-", self.cwd)
        self.path = home / ".claude" / "projects" / slug / f"{self.id}.jsonl"
        self._envelope: Json = {"isSidechain": False, "sessionId": self.id}
        self._subagents = self.path.with_suffix("") / "subagents"
        self._count = 0
        self._last_line: str | None = None

    def prompt(self, text: str) -> Self:
        return self._user(text).wait(2)

    def reply(
        self,
        text: str,
        *,
        input: int = USAGE["input"],
        output: int = USAGE["output"],
        cache_read: int = USAGE["cache_read"],
        cache_write: int = USAGE["cache_write"],
        cache_write_1h: int = 0,
        model: str | None = None,
    ) -> Self:
        usage = dict(zip(USAGE, (input, output, cache_read, cache_write, cache_write_1h), strict=True))
        return self._assistant({"type": "text", "text": text}, usage, model).wait(2)

    def shell(
        self,
        command: str,
        output: str = "",
        *,
        exit_code: int = 0,
        seconds: float = 1,
        description: str | None = None,
        unsandboxed: bool = False,
        usage: Usage = None,
    ) -> Self:
        input: Json = {"command": command}
        if description:
            input["description"] = description
        if unsandboxed:
            input["dangerouslyDisableSandbox"] = True
        call = self._call("Bash", input, usage, seconds)
        if exit_code:
            return self._result(call, f"Exit code {exit_code}\n{output}".rstrip("\n"), error=True)
        return self._result(call, output, {"stdout": output, "stderr": "", "interrupted": False})

    def read(self, path: str, content: str = "", *, usage: Usage = None) -> Self:
        path = self._absolute(path)
        shown = "\n".join(f"{number}\t{line}" for number, line in enumerate(content.splitlines(), 1))
        detail = {"type": "text", "file": {"filePath": path, "content": content}}
        return self._result(self._call("Read", {"file_path": path}, usage), shown, detail)

    def edit(self, path: str, old: str, new: str, *, error: str | None = None, usage: Usage = None) -> Self:
        path = self._absolute(path)
        call = self._call("Edit", {"file_path": path, "old_string": old, "new_string": new}, usage)
        if error:
            return self._result(call, f"<tool_use_error>{error}</tool_use_error>", error=True)
        before, after = old.splitlines(), new.splitlines()
        lines = list(difflib.unified_diff(before, after, lineterm="", n=len(before)))[3:]
        hunk = {"oldStart": 1, "oldLines": len(before), "newStart": 1, "newLines": len(after), "lines": lines}
        detail = {"filePath": path, "structuredPatch": [hunk]}
        return self._result(call, f"The file {path} has been updated successfully.", detail)

    def write(self, path: str, content: str, *, usage: Usage = None) -> Self:
        path = self._absolute(path)
        call = self._call("Write", {"file_path": path, "content": content}, usage)
        detail = {"type": "create", "filePath": path, "content": content, "structuredPatch": []}
        return self._result(call, f"File created successfully at: {path}", detail)

    def tool(
        self, name: str, input: Json, output: str = "", *, error: bool = False, usage: Usage = None
    ) -> Self:
        return self._result(self._call(name, input, usage), output, error=error)

    def decline(self, command: str, reason: str | None = None) -> Self:
        """A shell command that the person refused to run."""
        said = f"To tell you how to proceed, the user said:\n{reason}" if reason else "STOP and wait."
        return self._result(self._call("Bash", {"command": command}), DECLINED + said, error=True)

    def plan(self, items: Iterable[tuple[str, str]]) -> Self:
        todos = [{"content": text, "status": status, "activeForm": text} for text, status in items]
        return self.tool("TodoWrite", {"todos": todos}, "Todos have been modified successfully.")

    def skill(self, name: str) -> Self:
        self.tool("Skill", {"skill": name}, f"Launching skill: {name}")
        return self._user(f"Base directory for this skill: {self.cwd}/.claude/skills/{name}", isMeta=True)

    def interrupt(self) -> Self:
        return self._user([{"type": "text", "text": "[Request interrupted by user]"}]).wait(2)

    def compact(self, *, trigger: str = "auto", tokens: int = 160_000) -> Self:
        metadata = {"trigger": trigger, "preTokens": tokens}
        self._line("system", subtype="compact_boundary", compactMetadata=metadata)
        summary = "This session is being continued from a previous conversation that ran out of context."
        return self._user(summary, isCompactSummary=True).wait(2)

    def hook(self, command: str, event: str = "PreToolUse", error: str | None = None) -> Self:
        attachment = {
            "type": "hook_non_blocking_error" if error else "hook_success",
            "hookName": event,
            "hookEvent": event,
            "toolUseID": self._next_id(),
            "command": command,
            "stdout": "",
            "stderr": error or "",
            "exitCode": 1 if error else 0,
            "durationMs": 40,
        }
        return self._line("attachment", attachment=attachment).wait(0.04)

    def title(self, text: str) -> Self:
        return self.raw({"type": "custom-title", "customTitle": text, "sessionId": self.id})

    def wait(self, seconds: float) -> Self:
        self.at += timedelta(seconds=seconds)
        return self

    def raw(self, line: Json) -> Self:
        """Append exactly this line."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")
        return self

    def subagent(self, task: str, type: str = "general-purpose") -> "ClaudeSession":
        """Start a subagent in the background, and return its transcript."""
        call = self._call("Agent", {"description": task[:40], "prompt": task, "subagent_type": type})
        child = self._another("a" + self._next_id().replace("-", "")[:16])
        child.path, child._subagents = self._subagents / f"agent-{child.id}.jsonl", self._subagents
        child._envelope = self._envelope | {"isSidechain": True, "agentId": child.id}
        child.prompt(task)
        meta = {"agentType": type, "description": task[:40], "toolUseId": call}
        child.path.with_suffix(".meta.json").write_text(json.dumps(meta))
        detail = {"status": "async_launched", "agentId": child.id}
        self._result(call, "Async agent launched successfully.", detail)
        return child

    def fork(self, id: str | None = None) -> "ClaudeSession":
        """A new session that begins with a copy of this one's lines."""
        fork = self.wait(1)._another(id or self._next_id())
        for line in map(json.loads, self.path.read_bytes().splitlines()):
            if line.get("type") == "assistant":
                line.setdefault("requestSessionId", self.id)
            fork.raw(line | {"sessionId": fork.id})
        fork._last_line = self._last_line
        return fork

    def _another(self, id: str) -> "ClaudeSession":
        return ClaudeSession(self.home, id, cwd=self.cwd, at=self.at, model=self.model, branch=self.branch)

    def _absolute(self, path: str) -> str:
        return path if re.match(r"[A-Za-z]:", str(path)) else posixpath.join(self.cwd, path)

    def _next_id(self) -> str:
        self._count += 1
        return _uuid(self.id, self._count)

    def _api_id(self, prefix: str) -> str:
        return f"{prefix}_{self._next_id().replace('-', '')[:24]}"

    def _line(self, type: str, **fields: Any) -> Self:
        parent, self._last_line = self._last_line, self._next_id()
        stamp = self.at.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        place = {"cwd": self.cwd, "gitBranch": self.branch, "version": VERSION, **self._envelope}
        return self.raw(
            {"parentUuid": parent, "type": type, **fields, "uuid": self._last_line, "timestamp": stamp}
            | place
        )

    def _user(self, content: str | list[Json], **fields: Any) -> Self:
        return self._line("user", message={"role": "user", "content": content}, **fields)

    def _assistant(self, block: Json, usage: Usage, model: str | None = None) -> Self:
        used = USAGE | dict(usage or {})
        message = {
            "id": self._api_id("msg"),
            "role": "assistant",
            "model": model or self.model,
            "content": [block],
            "stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn",
            "usage": {
                "input_tokens": used["input"],
                "output_tokens": used["output"],
                "cache_read_input_tokens": used["cache_read"],
                "cache_creation_input_tokens": used["cache_write"],
                "cache_creation": {
                    "ephemeral_5m_input_tokens": used["cache_write"] - used["cache_write_1h"],
                    "ephemeral_1h_input_tokens": used["cache_write_1h"],
                },
            },
        }
        return self._line("assistant", message=message, requestId=self._api_id("req"))

    def _call(self, name: str, input: Json, usage: Usage = None, seconds: float = 1) -> str:
        call = self._api_id("toolu")
        self._assistant({"type": "tool_use", "id": call, "name": name, "input": input}, usage).wait(seconds)
        return call

    def _result(self, call: str, text: str, detail: Json | None = None, *, error: bool = False) -> Self:
        block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": error}
        return self._user([block], toolUseResult=f"Error: {text}" if error else detail).wait(1)

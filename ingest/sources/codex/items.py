"""Codex's own report of something that it ran: an item, or in older files an `*_end` event."""

from typing import Any

from msgspec import Struct

from ingest.records import Call
from ingest.sources.codex import tools
from ingest.sources.codex.wire import Payload, json_object, string, texts

COMMANDS = ("CommandExecution", "exec_command_end")
PATCHES = ("FileChange", "patch_apply_end")
MCP_CALLS = ("McpToolCall", "mcp_tool_call_end")
SEARCHES = ("WebSearch", "web_search_end", "web_search_call")

# How well a report fits a call in a script's source.
NONE, POOR, FAIR, EXACT = range(4)


class Ended(Struct):
    id: str
    tool: str
    arguments: dict[str, Any]
    report: Payload
    output: str | None = None
    failed: bool = False
    command: str | None = None

    @property
    def is_item(self) -> bool:
        return self.report.call_id is None

    def fit(self, tool: str, arguments: object) -> int:
        if tool != self.tool and not (tools.ACTIONS.get(tool) == "web" and self.tool == "web_search"):
            return NONE
        if self.command:
            written = string(arguments, "cmd")
            # A hook may have rewritten the command, so another text still fits a little.
            return EXACT if written == self.command else POOR if written else FAIR
        if self.tool == "apply_patch" and isinstance(arguments, str):
            names = (path.replace("\\", "/").rpartition("/")[2] for path in self._changed())
            return EXACT if all(name in arguments for name in names) else POOR
        return EXACT if arguments == self.arguments else FAIR

    def _changed(self) -> list[str]:
        return list(self.report.changes) if isinstance(self.report.changes, dict) else []

    def apply(self, call: Call) -> None:
        report = self.report
        if report.status == "declined":
            call.status, call.refused_by = "blocked", "user"
        else:
            failed = self.failed or report.status == "failed" or report.success is False or report.exit_code
            call.status, call.refused_by = "error" if failed else "ok", None
            call.exit_code = report.exit_code
        call.output = self.output or call.output or ""
        if report.duration:
            call.duration_ms = report.duration.secs * 1000 + report.duration.nanos // 1_000_000
        if report.cwd:
            call.cwd = tools.local_path(report.cwd)
        if report.changes:
            tools.set_changes(call, tools.recorded_changes(report.changes))
        elif report.parsed_cmd and call.action == "shell":
            call.files = tools.files_seen(report.parsed_cmd)
        elif call.action == "web":
            call.target = call.target or report.query or None


def read_ended(report: Payload, id: str) -> Ended:
    if report.type in COMMANDS:
        command = tools.command_line(report.command)
        output = report.aggregated_output or (report.stdout or "") + (report.stderr or "")
        return Ended(id, "exec_command", {"cmd": command}, report, output, command=command)
    if report.type in PATCHES:
        return Ended(id, "apply_patch", {}, report, (report.stdout or "") + (report.stderr or ""))
    if report.type in SEARCHES:
        return Ended(id, "web_search", json_object(report.action) or {}, report)
    asked = report.invocation or report
    result = json_object(report.result) or {}
    error = string(result, "Err") or string(report.error, "message")
    result = json_object(result.get("Ok")) or result
    return Ended(
        id,
        f"mcp__{asked.server}__{asked.tool}",
        json_object(asked.arguments) or {},
        report,
        error or "\n".join(texts(result)),
        failed=bool(error or result.get("isError")),
    )

"""The many ways in which releases have recorded that a hook ran."""

import re
from typing import NamedTuple

from ingest.records import Call
from ingest.sources.claude.lines import ANYTHING, Attachment, Line, text_of
from ingest.sources.claude.tools import HOOK_BLOCK
from ingest.sources.jsonl import decode

ATTACHED = {
    "hook_success": "ok",
    "async_hook_response": "ok",
    "hook_blocking_error": "blocked",
    "hook_stopped_continuation": "blocked",
    "hook_non_blocking_error": "error",
    "hook_error_during_execution": "error",
    "hook_cancelled": "timeout",
    "hook_additional_context": "context",
}
_NOTICE = re.compile(
    r"(?:\x1b\[1m)?([A-Z][A-Za-z]+)(?::[\w.-]+)?(?:\x1b\[22m)? \[(.*?)\] "
    r"(completed successfully|failed|cancelled|timed out):? ?(.*)",
    re.DOTALL,
)
_NOTICE_STATUS = {"completed successfully": "ok", "failed": "error"}
_PROMPT_BLOCKED = "UserPromptSubmit operation blocked by hook:"


class Fire(NamedTuple):
    event: str | None
    command: str | None
    status: str | None  # None where only its start was recorded
    text: str | None = None
    occasion: str | None = None  # shared by the hooks of one moment; for a tool event, the call's id
    duration_ms: object = None


def from_attachment(attachment: Attachment, status: str) -> Fire:
    command, text = attachment.command, attachment.stderr or attachment.message or attachment.stdout
    if isinstance(blocking := attachment.blocking_error, dict):
        command, text = blocking.get("command"), blocking.get("blockingError")
    elif not text and attachment.content:
        text = decode(ANYTHING, attachment.content)
        text = "\n".join(map(str, text)) if isinstance(text, list) else text
    if status == "ok" and attachment.exit_code:
        status = "error"
    outcome = None if status == "timeout" and attachment.timed_out is False else status
    event, occasion = attachment.hook_event, attachment.tool_use_id
    return Fire(event, text_of(command), outcome, text_of(text), occasion, attachment.duration_ms)


def from_stop_summary(line: Line, explained: bool) -> list[Fire]:
    """A summary does not say whose its errors are. They are `explained` when attachments have."""
    hooks, errors = line.hook_infos or [], [] if explained else line.hook_errors or []
    fires = [
        Fire("Stop", hook.command, None if errors else "ok", None, line.tool_use_id, hook.duration_ms)
        for hook in hooks
        if hook.command != "callback"
    ]
    for error in errors:
        status = "error" if error.startswith("Failed") or "non-blocking" in error else "blocked"
        if len(fires) == 1 == len(errors):
            return [fires[0]._replace(status=status, text=error)]
        fires.append(Fire("Stop", None, status, error))
    return fires


def from_notice(text: str) -> Fire | None:
    """A `system` line's text."""
    if text.startswith(_PROMPT_BLOCKED):
        reason = text.removeprefix(_PROMPT_BLOCKED).partition("\n\nOriginal prompt")[0].strip()
        named = re.match(r"\[([^\n]*?)\]: ", reason)
        command, reason = (named[1], reason[named.end() :]) if named else (None, reason)
        return Fire("UserPromptSubmit", command, "blocked", reason)
    if notice := _NOTICE.match(text):
        return Fire(notice[1], notice[2], _NOTICE_STATUS.get(notice[3], "timeout"), notice[4] or None)
    return None


def from_refusal(call: Call, line: Line) -> Fire | None:
    text = call.output or ""
    if block := HOOK_BLOCK.match(text):
        return Fire("PreToolUse", block["command"], "blocked", text[block.end() :], call.native_id)
    if line.permission_decision and line.permission_decision.source == "hook":
        return Fire("PreToolUse", None, "blocked", text, call.native_id)
    return None

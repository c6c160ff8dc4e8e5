"""What the text of a tool's output says of its outcome. Codex keeps no error flag."""

import re
from typing import Literal

from msgspec import Struct

from ingest.records import Action, Call, Status
from ingest.sources.codex.wire import json_object, string

HOOK_BLOCK = re.compile(r"(?:Command|Tool call) blocked by (\w+) hook: ?")

_HEADER = re.compile(
    r"(?:(?:Command: .*|Chunk ID: .*|Original token count: .*|Total output lines: .*"
    r"|(?:Exit code:|Process exited with code) (?P<code>-?\d{1,10})"
    r"|Wall time:? (?P<seconds>\d{1,9}(?:\.\d+)?) seconds"
    r"|Process running with session ID (?P<process>\w+)|Script running with cell ID (?P<cell>\w+)"
    r"|Script (?P<script>completed|failed|terminated))\r?\n)+(?:Output:(?:\r?\n|$)|$)"
)
_BY_USER = re.compile(
    r"aborted(?: by user|$)|Wall time: [^\n]*\naborted by user|(?:exec command|patch) rejected by user"
    r"|user (?:rejected|cancelled) |[^\n]{0,600}?Rejected\(\\?\"rejected by user"
)
_BY_RULE = re.compile(
    r"(?:exec command |patch )?rejected:|This action was rejected|approval policy is "
    r"|[^\n]{0,600}?Rejected\(\\?\"(?!Failed to )|`[^\n]{0,600}` rejected: "
)
_FAILED = re.compile(
    r"(?:\w+ (?:verification )?failed|failed (?:to|in) |unsupported (?:custom tool )?call|execution error"
    r"|(?:tool call )?error:|err:|invalid |unable to |unknown (?:process|session|model)|\w+ must be "
    r"|collab \w+ failed|agent with id \S+ not found|command timed out)",
    re.IGNORECASE,
)
# A result that a script printed. The middle of a long one is cut out, so it may not be JSON.
_CUT_RESULT = re.compile(r'\{"chunk_id":[^{}]{0,120}?"(exit_code|session_id)":(-?\d{1,10})')


class Outcome(Struct):
    text: str
    status: Status = "ok"
    exit_code: int | None = None
    duration_ms: int | None = None
    refused_by: Literal["rule", "user"] | None = None
    handle: str | None = None  # of the process or script cell that is still running

    def apply(self, call: Call) -> None:
        call.status, call.refused_by = self.status, self.refused_by
        call.exit_code, call.output = self.exit_code, self.text
        call.duration_ms = self.duration_ms


def read_output(text: str, action: Action) -> Outcome:
    if header := _HEADER.match(text):
        outcome = _exited(text[header.end() :], header["code"] and int(header["code"]), header["seconds"])
        if header["process"] or header["cell"]:
            outcome.status = "started"
            outcome.handle = f"process {header['process']}" if header["process"] else f"cell {header['cell']}"
        elif header["script"] == "failed":
            refusal = _refusal(outcome.text.rpartition("Script error:\n")[2])
            outcome.status, outcome.refused_by = "blocked" if refusal else "error", refusal
        elif header["script"] == "terminated":
            outcome.status = "cancelled"
        if header["script"] or outcome.handle or header["code"] or not _refusal(text):
            if action == "mcp" and _mcp_failed(outcome.text):
                outcome.status = "error"
            return outcome
    if text.startswith('{"output"') and (result := json_object(text)):
        facts = json_object(result.get("metadata")) or {}
        return _exited(string(result, "output") or "", facts.get("exit_code"), facts.get("duration_seconds"))
    if refusal := _refusal(text):
        return Outcome(text, "blocked", refused_by=refusal)
    failed = _FAILED.match(text) or (action == "mcp" and _mcp_failed(text))
    return Outcome(text, "error" if failed else "ok")


def printed_results(parts: list[str]) -> list[Outcome]:
    """The results of commands that a script printed whole, in order."""
    outcomes = []
    for part in parts:
        if found := _CUT_RESULT.search(part, 0, 300):
            result = json_object(part) or {}
            text = string(result, "output") or ("" if result else part)
            if found[1] == "session_id":
                outcomes.append(Outcome(text, "started", handle=f"process {found[2]}"))
            else:
                outcomes.append(_exited(text, int(found[2]), result.get("wall_time_seconds")))
        elif part.startswith("{") and '"exit_code"' in part and (whole := json_object(part)):
            outcomes.append(_exited(string(whole, "output") or "", whole.get("exit_code"), None))
    return outcomes


def _exited(text: str, code: object, seconds: object) -> Outcome:
    code = code if isinstance(code, int) and abs(code) <= 2**32 else None
    if isinstance(seconds, str):
        seconds = float(seconds) if seconds.replace(".", "", 1).isdecimal() else None
    duration = round(seconds * 1000) if isinstance(seconds, int | float) and 0 <= seconds < 1e9 else None
    return Outcome(text, "error" if code else "ok", code, duration)


def _refusal(text: str) -> Literal["rule", "user"] | None:
    if _BY_USER.match(text):
        return "user"
    return "rule" if HOOK_BLOCK.match(text) or _BY_RULE.match(text) else None


def _mcp_failed(text: str) -> bool:
    return text.endswith('"isError":true}')

"""The tool calls of a Gemini CLI reply."""

import re

from ingest.records import Call
from ingest.sources import common_tools as tools
from ingest.sources.loose import Json, Log, first, obj, objects, string

FINISHED = ("success", "error", "cancelled")
# What the shell tool puts after a command's own output.
_TRAILER = re.compile(
    r"(?:\nError: \(none\))?(?:\nExit Code: (-?\d{1,10}|\(none\)))?(?:\nSignal: (.*))?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: .*)?\Z"
)


def add_call(log: Log, key: str, source: Json) -> Call:
    call = tools.start(log, key, string(source.get("name")), obj(source.get("args")), first(source, "id"))
    call.child = first(source, "agentId")
    status, display = source.get("status"), source.get("resultDisplay")
    if status not in FINISHED:
        return call
    responses = (
        obj(obj(part.get("functionResponse")).get("response")) for part in objects(source.get("result"))
    )
    response = next(filter(None, responses), {})
    output = first(response, "error", "output") or string(display)
    call.output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if status == "cancelled":
        call.status, call.refused_by = "blocked", "user"
    elif status == "error" and "denied by policy" in output[:200]:
        call.status, call.refused_by = "blocked", "rule"
    elif status == "error" or response.get("error"):
        call.status = "error"
    else:
        tools.succeed(log, call, first(obj(display), "fileDiff"))
        if call.action == "plan":
            tools.plan(log, key, objects(call.input.get("todos")))
    if call.action == "shell" and call.status != "blocked":
        _read_shell(call, call.output, string(display))
    return call


def _read_shell(call: Call, text: str, shown: str) -> None:
    """A failed command still has the status success; only its text tells."""
    trailer = _TRAILER.search(text, max(0, len(text) - 400))
    if trailer is None:
        return
    code, signal = (None if part == "(none)" else part for part in trailer.groups())
    said = text[: trailer.start()]
    # The screen shows only what the command printed, so a line that ends it is not the tool's own.
    if code and shown.rstrip().endswith(line := f"Exit Code: {code}") and not said.rstrip().endswith(line):
        said, code = f"{said}\n{line}", None
    if said.startswith("Command: "):  # older versions repeat the command
        said = said.partition("\nOutput: ")[2] or said
    call.output = said.removeprefix("Output: ")
    timed_out = said.startswith("Command was automatically cancelled")
    if code:
        call.exit_code = int(code)
    if call.exit_code or signal or timed_out:
        call.status = "error"
    elif call.status == "ok":
        call.exit_code = 0

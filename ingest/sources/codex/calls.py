"""Joining each call to its outcome.

A call's outcome comes in up to three pieces, in any order: its output, an item or `*_end` event,
and the output of a later poll. What a script ran becomes child calls: from their items where Codex
wrote any, and otherwise from the script's source.
"""

import math
import re
from typing import Any

import msgspec
from msgspec import Struct

from ingest.records import Call
from ingest.shell import segments
from ingest.sources.codex import tools
from ingest.sources.codex.items import EXACT, Ended
from ingest.sources.codex.outputs import HOOK_BLOCK, Outcome, printed_results, read_output
from ingest.sources.codex.script import script_calls
from ingest.sources.codex.thread import Thread
from ingest.sources.codex.wire import json_object, string

# Calls that may still hear of their outcome. Past this many, the oldest stays as it is.
MAX_OPEN = 64
# Finished scripts kept because a command in their source may still be running.
MAX_LINGERING = 4

_SHOWS_FILE = frozenset(["cat", "sed", "head", "nl", "bat", "less", "type", "get-content"])
_SKILL_FILE = re.compile(r"[/\\]([\w.:-]+)[/\\]SKILL\.md")


class Open(Struct, omit_defaults=True):
    call: Call
    answered: bool = False  # its output has come
    ended: bool = False  # its item has come, which outranks what the output seems to say
    noted: bool = False
    handle: str | None = None
    parent: str | None = None  # id of its script
    steps: list[tuple[str, Any]] = []  # of a script: the calls in its source that are not yet seen to run
    children: int = 0

    @property
    def finished(self) -> bool:
        return self.answered and not self.handle


_SAVED = msgspec.json.Decoder(dict[str, Open])


class Calls:
    def __init__(self, saved: bytes, thread: Thread) -> None:
        self.open = _SAVED.decode(saved) if saved else {}
        self.thread = thread

    def save(self) -> bytes:
        return msgspec.json.encode(self.open) if self.open else b""

    def start(self, id: str, tool: str, arguments: object) -> None:
        entry = self._new(id, tool, arguments)
        if entry.call.action == "script":
            entry.steps = script_calls(string(entry.call.input, "input") or "")
            self._forget_scripts()

    def link(self, provisional: str, request: str) -> None:
        """Give the waiting calls their request's real key."""
        for entry in self.open.values():
            if entry.call.request == provisional:
                self.thread.add(entry.call).request = request

    def spawned(self, id: str, child: str) -> None:
        if entry := self.open.get(id):
            self.thread.add(entry.call).child = child

    def output(self, id: str, parts: list[str]) -> None:
        entry = self.open.get(id)
        if entry is None:
            return
        call = entry.call
        outcome = read_output(_joined(parts), call.action)
        entry.answered = True
        if call.action == "poll":
            self._poll(call, outcome, parts)
        elif call.action == "script":
            self._script_output(id, entry, outcome, parts)
        elif entry.ended:
            call.output = outcome.text
            if call.status != "ok" and outcome.refused_by:
                call.status, call.refused_by = "blocked", outcome.refused_by
        else:
            outcome.apply(call)
            entry.handle = outcome.handle
            if call.action == "subagent":
                call.child = call.child or string(json_object(outcome.text), "agent_id")
        self._settle(id, entry)

    def end(self, ended: Ended) -> None:
        """An item or event that reports a command, patch, search or MCP call."""
        id, entry = ended.id, self.open.get(ended.id)
        if entry is None:
            if id.startswith("call_") or not (id.startswith("exec-") or ended.is_item):
                return  # a second report of a call that its output has settled
            id, entry = self._adopt(ended)
        ended.apply(entry.call)
        entry.ended, entry.handle = True, None
        self._settle(id, entry)

    def finished(self, ended: Ended) -> None:
        """A call that the provider ran itself, and that has no output."""
        self._new(ended.id, ended.tool, ended.arguments).answered = True
        self.end(ended)

    def abort(self) -> None:
        """The person interrupted the turn, so what was waiting for an answer gets none."""
        for entry in self.open.values():
            if not entry.answered and entry.call.status == "started":
                self.thread.add(entry.call).status = "cancelled"

    def _new(self, id: str, tool: str, arguments: object) -> Open:
        thread, place = self.thread, self.thread.place
        call = Call(
            session=thread.id,
            key=thread.key(id),
            seq=thread.next_seq(),
            at=place.at,
            tool=tool,
            native_id=id,
            request=thread.request_key(),
            cwd=place.cwd,
        )
        tools.describe(call, arguments)
        if len(self.open) >= MAX_OPEN:
            stale = (name for name, entry in self.open.items() if entry.answered)
            del self.open[next(stale, next(iter(self.open)))]
        entry = self.open[id] = Open(thread.add(call))
        return entry

    def _child(self, script_id: str, script: Open, tool: str, arguments: object) -> tuple[str, Open]:
        script.children += 1
        id = f"{script_id}/{script.children}"
        entry = self._new(id, tool, arguments)
        entry.answered, entry.parent = True, script_id
        entry.call.parent, entry.call.request, entry.call.native_id = script.call.key, None, None
        return id, entry

    def _adopt(self, ended: Ended) -> tuple[str, Open]:
        """The child call that an item reports. Its id does not name its script, so its content must."""
        for id, entry in self.open.items():
            if entry.parent and entry.handle and ended.command and entry.call.command == ended.command:
                entry.call.native_id = ended.id
                return id, entry
        scripts = [(id, entry) for id, entry in self.open.items() if entry.call.action == "script"]
        if not scripts:
            entry = self._new(ended.id, ended.tool, ended.arguments)
            entry.answered = True
            return ended.id, entry
        # Running scripts first, the oldest of them foremost; then the one that finished last.
        scripts.sort(key=lambda pair: -pair[1].call.seq if pair[1].finished else -math.inf)
        fits = [
            (fit, id, script, step)
            for id, script in scripts
            for step in script.steps
            if (fit := ended.fit(*step)) == EXACT or (fit and script.finished == scripts[0][1].finished)
        ]
        best = max(fits, key=lambda fit: fit[0], default=None)
        tool, arguments = ended.tool, ended.arguments
        script_id, script = scripts[0]
        if best:
            _, script_id, script, step = best
            script.steps.remove(step)
            tool = step[0]
            if isinstance(step[1], dict) and isinstance(arguments, dict):
                arguments = arguments | step[1]
            else:
                arguments = step[1] or arguments
        id, entry = self._child(script_id, script, tool, arguments)
        entry.call.native_id = ended.id
        return id, entry

    def _poll(self, poll: Call, outcome: Outcome, parts: list[str]) -> None:
        """A poll reports on an earlier call, and a failure is that call's alone."""
        given = poll.input
        handle = f"cell {given['cell_id']}" if "cell_id" in given else f"process {given.get('session_id')}"
        outcome.apply(poll)
        timed = "cell_id" in given and outcome.duration_ms is not None
        if not (timed or outcome.handle or outcome.exit_code is not None):
            return
        poll.status, poll.refused_by, poll.exit_code = "ok", None, None
        for id, entry in list(self.open.items()):
            if entry.handle == handle:
                call = entry.call
                elapsed = (self.thread.place.at or 0) - call.at if call.at else None
                whole = msgspec.structs.replace(
                    outcome, text=(call.output or "") + outcome.text, duration_ms=elapsed
                )
                if call.action == "script":
                    self._script_output(id, entry, whole, parts)
                else:
                    whole.apply(call)
                    entry.handle = outcome.handle
                self._settle(id, entry)

    def _script_output(self, id: str, script: Open, outcome: Outcome, parts: list[str]) -> None:
        call = script.call
        worst = (call.status, call.refused_by) if call.status in ("error", "blocked") else None
        outcome.apply(call)
        script.handle = outcome.handle
        if worst and outcome.status != "blocked":
            call.status, call.refused_by = worst
        if outcome.handle is None:
            self._unseen_steps(id, script, outcome, printed_results(parts))

    def _unseen_steps(self, id: str, script: Open, outcome: Outcome, printed: list[Outcome]) -> None:
        """Make child calls of the steps that left no item."""
        steps, script.steps = script.steps, []
        itemized, failed = self.thread.place.itemized, outcome.status != "ok"
        if itemized:
            printed = [result for result in printed if result.handle]
        elif any(result.status == "error" for result in printed) and "write_stdin" not in dict(steps):
            script.call.status = "error" if script.call.status == "ok" else script.call.status
        commands = sum(tool in ("exec_command", "write_stdin") for tool, _ in steps)
        if len(printed) != commands and not failed:
            printed = []
        alone = len(steps) == 1 and not script.children
        error = outcome.text.rpartition("Script error:\n")[2]
        for tool, arguments in steps:
            stops = False
            if tool in ("exec_command", "write_stdin") and printed:
                result = printed.pop(0)
            elif failed:
                if not _caused(tool, error, outcome, alone=alone):
                    continue
                result, stops = Outcome(error, outcome.status, refused_by=outcome.refused_by), True
            elif itemized and tool == "exec_command":
                script.steps.append((tool, arguments))  # still running, or never reached
                continue
            elif tool == "apply_patch" or (itemized and tool.startswith("mcp__")):
                continue  # it would have left an item
            else:
                result = Outcome(outcome.text, duration_ms=outcome.duration_ms) if alone else Outcome("")
            if tool != "exec_command" or string(arguments, "cmd"):
                self._step(id, script, tool, arguments, result)
            if stops:
                break

    def _step(self, script_id: str, script: Open, tool: str, arguments: object, result: Outcome) -> None:
        id, entry = self._child(script_id, script, tool, arguments)
        entry.call.at = script.call.at
        if entry.call.action == "poll":
            self._poll(entry.call, result, [])
        else:
            result.apply(entry.call)
            entry.handle = result.handle
        self._settle(id, entry)

    def _settle(self, id: str, entry: Open) -> None:
        """Pass on what is now known of a call, and forget it once nothing more can come."""
        call = self.thread.add(entry.call)
        script = self.open.get(entry.parent) if entry.parent else None
        if script and call.status in ("error", "blocked"):
            if script.call.status in ("started", "ok"):
                script.call.status, script.call.refused_by = call.status, call.refused_by
        elif script and script.handle and not script.steps and script.call.status == "started":
            script.call.status = "ok"  # the model may never wait for it
        if script:
            self.thread.add(script.call)
        if entry.answered and call.status != "started" and not entry.noted:
            entry.noted = True
            self._note(call, script)
        if entry.finished and call.action != "script":
            self.open.pop(id, None)

    def _forget_scripts(self) -> None:
        running = {entry.parent for entry in self.open.values()}
        over = [id for id, entry in self.open.items() if entry.finished and id not in running]
        lingering = [id for id in over if self.open[id].steps][-MAX_LINGERING:]
        for id in over:
            if id not in lingering:
                del self.open[id]

    def _note(self, call: Call, script: Open | None) -> None:
        """The events that a finished call stands for."""
        thread = self.thread
        if call.refused_by == "rule" and not script:
            if found := HOOK_BLOCK.search(call.output or ""):
                data = {"event": found[1], "call": call.native_id}
                thread.event("hook", status="blocked", text=found.string[found.end() :], data=data)
        elif call.status != "ok":
            return
        elif call.action == "plan" and (items := tools.plan_items(call.input)) is not None:
            thread.event("plan", data={"items": items})
        elif call.command and "SKILL.md" in call.command:
            shown = (part for part in segments(call.command) if part.program in _SHOWS_FILE)
            read = " ".join(word for part in shown if not part.runs("sed", "-i") for word in part.words)
            for name in dict.fromkeys(_SKILL_FILE.findall(read)):
                thread.event("skill", name=name, status="read")


def _joined(parts: list[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return "".join([part if part.endswith("\n") else f"{part}\n" for part in parts[:-1]] + parts[-1:])


def _caused(tool: str, error: str, outcome: Outcome, *, alone: bool) -> bool:
    """Whether a step is what stopped its script. A fault in the JavaScript is the script's own."""
    if re.match(r"\w*Error\b", error):
        return False
    if outcome.status == "blocked":
        return alone or tool.startswith(("exec_command", "apply_patch", "mcp__"))
    return alone or error.startswith(tool)

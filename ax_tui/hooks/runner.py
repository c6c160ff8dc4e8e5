"""What the harness starts: `python -I -m ax_tui.hooks DATA_DIR HARNESS SOURCE ax-hook:NAME [AX_HOME]`.

Installed entries hold that command line, so it can never change. Whatever goes wrong, this exits 0
and says nothing, because to both harnesses exit 2 means "block".
"""

from __future__ import annotations

import json
import os
import signal
import sys
import time

from ax_tui.hooks.event import Event
from ax_tui.hooks.git import Git
from ax_tui.hooks.sdk import ALLOW, CONTEXT_EVENTS, DEADLINE, Verdict, explain, load
from ingest import hook_log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

MARKER = "ax-hook:"
END_DEADLINE = 2.5  # Codex waits 3 seconds at most when a session ends
LONGEST_REPLY = 10_000  # characters; Claude Code puts anything longer in a file instead


def main() -> NoReturn:
    try:
        _Fire(sys.argv[1:]).run()
    finally:
        # No clean-up: a thread or an exit handler of the hook's must not keep the agent waiting.
        os._exit(0)


class _Fire:
    def __init__(self, args: list[str]) -> None:
        self.began = time.monotonic()
        self.out = silence()
        self.data_dir, harness, self.source, marker, self.home = [*args, "", "", "", "", ""][:5]
        self.name = marker.removeprefix(MARKER)
        self.event = Event(harness, {})

    def run(self) -> None:
        alarm = Alarm(self.give_up)
        alarm.set(DEADLINE)
        try:
            verdict, fault = self.decide(alarm)
        except BaseException as error:
            verdict, fault = ALLOW, explain(error)
        alarm.set(0)
        try:
            if answer := reply(self.event.name, verdict):
                with open(self.out, "w", encoding="ascii") as out:
                    out.write(json.dumps(answer))
        finally:
            status = "error" if fault and verdict is ALLOW else verdict.kind
            self.log(status, verdict.text or fault or "")

    def decide(self, alarm: Alarm) -> tuple[Verdict, str | None]:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        if not isinstance(payload, dict):
            raise ValueError("the harness sent something other than a JSON object")
        self.event = Event(self.event.harness, payload)
        if not self.name:
            raise ValueError("its entry is incomplete; install it again")
        # So that a hook which uses ax finds the stores that it was installed from.
        os.environ["AX_DATA_DIR"] = self.data_dir
        if self.home:
            os.environ["AX_HOME"] = self.home
        hook = next((hook for hook in load(self.source) if hook.name == self.name), None)
        if hook is None:
            raise LookupError(f"{self.source} no longer has a hook named {self.name}")
        if not hook.matches(self.event):
            return ALLOW, None
        alarm.set(min(hook.deadline, END_DEADLINE) if self.event.name == "SessionEnd" else hook.deadline)
        return hook.decide(self.event, Git())

    def give_up(self) -> None:
        try:
            self.log("timeout", f"No verdict after {time.monotonic() - self.began:.1f} s.")
        finally:
            os._exit(0)

    def log(self, verdict: str, message: str) -> None:
        event = self.event
        # A pass keeps nothing of the call.
        subject = "" if verdict == "allow" else event.command or " ".join(event.paths)
        if os.path.isabs(self.data_dir):
            hook_log.append(
                self.data_dir,
                harness=event.harness,
                name=self.name or "(unnamed)",
                event=event.name,
                verdict=verdict,
                duration_ms=round((time.monotonic() - self.began) * 1000, 1),
                session=event.session_id,
                call=str(event.raw.get("tool_use_id") or ""),
                tool=event.tool,
                subject=subject,
                message=message,
            )


def reply(event: str, verdict: Verdict) -> dict[str, Any]:
    """The JSON that both harnesses obey. Codex ignores a reply with any other key in it."""

    def specific(**fields: Any) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": event, **fields}}

    text = verdict.text[:LONGEST_REPLY].encode(errors="replace").decode()
    context = specific(additionalContext=text) if event in CONTEXT_EVENTS else {}
    match verdict.kind, event:
        case "block", "PreToolUse":
            return specific(permissionDecision="deny", permissionDecisionReason=text)
        case "block", "PermissionRequest":
            return specific(decision={"behavior": "deny", "message": text})
        case "block", _:
            return {"decision": "block", "reason": text}
        case "warn", _:
            return {"systemMessage": text, **context}
        case "inject", _:
            return context
    return {}


def silence() -> int:
    """Send all that the hook and its children print nowhere, and give the real stdout."""
    out, nowhere = os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    return out


class Alarm:
    """Calls `ring` when the time is up. A signal also stops a runaway regex; Windows has only threads."""

    def __init__(self, ring: Callable[[], None]) -> None:
        self.ring = ring
        self.timer: Any = None
        if sys.platform != "win32":
            signal.signal(signal.SIGALRM, lambda *_: ring())

    def set(self, seconds: float) -> None:
        """0 switches it off."""
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_REAL, seconds)
        else:
            from threading import Timer

            if self.timer:
                self.timer.cancel()
            if seconds:
                self.timer = Timer(seconds, self.ring)
                self.timer.start()

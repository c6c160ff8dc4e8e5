"""Declaring a hook, loading it, and asking it for a verdict."""

from __future__ import annotations

import os
import sys

from ax_tui.hooks.event import Event
from ax_tui.hooks.git import Git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PermissionRequest")
STOP_EVENTS = ("Stop", "SubagentStop")
EVENTS = (*TOOL_EVENTS, "SessionStart", "UserPromptSubmit", *STOP_EVENTS, "PreCompact", "SessionEnd")
# Where both harnesses obey each verdict.
BLOCK_EVENTS = (*TOOL_EVENTS, "UserPromptSubmit", *STOP_EVENTS)
CONTEXT_EVENTS = ("PreToolUse", "PostToolUse", "SessionStart", "UserPromptSubmit")

DEADLINE = 5.0
LONGEST_DEADLINE = 9.0  # the harness itself gives up at 10


class Verdict:
    """`kind` is allow, block, warn or inject."""

    __slots__ = ("kind", "text")

    def __init__(self, kind: str, text: str = "") -> None:
        self.kind, self.text = kind, str(text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Verdict) and (self.kind, self.text) == (other.kind, other.text)

    def __repr__(self) -> str:
        return f"Verdict({self.kind!r}, {self.text!r})"

    @staticmethod
    def allow() -> Verdict:
        """No opinion: the harness goes on as it would have."""
        return ALLOW

    @staticmethod
    def block(reason: str) -> Verdict:
        """Stop it. The agent reads the reason, so say what to do instead."""
        return Verdict("block", reason)

    @staticmethod
    def warn(message: str) -> Verdict:
        """Go on, and tell both the person and the agent."""
        return Verdict("warn", message)

    @staticmethod
    def inject(context: str) -> Verdict:
        """Go on, and tell the agent."""
        return Verdict("inject", context)


ALLOW = Verdict("allow")


class Hook:
    """A decorated function. Calling it calls the function, which is how to test one."""

    def __init__(
        self,
        function: Callable[..., Verdict | None],
        name: str,
        events: list[str],
        tools: list[str],
        fail_closed: bool,
        deadline: float,
        proposal: str | None,
    ) -> None:
        self.function, self.name, self.events, self.tools = function, name, events, tools
        self.fail_closed, self.proposal = fail_closed, proposal
        self.deadline = min(max(float(deadline), 0.001), LONGEST_DEADLINE)
        code = getattr(function, "__code__", None)
        self._wants_git = code is None or code.co_argcount != 1

    def __call__(self, event: Event, git: Git | None = None) -> Verdict | None:
        return self.function(event, git or Git()) if self._wants_git else self.function(event)

    def matches(self, event: Event) -> bool:
        if event.name not in self.events or event.name not in EVENTS:
            return False
        if event.tool == "apply_patch" and ("Edit" in self.tools or "Write" in self.tools):
            return True
        return not self.tools or event.tool in self.tools

    def decide(self, event: Event, git: Git) -> tuple[Verdict, str | None]:
        """The verdict to act on, and the hook's fault if it had one."""
        fault = None
        try:
            verdict = self._checked(self(event, git), event)
        except (Exception, SystemExit) as error:
            fault = explain(error)
            closed = self.fail_closed and event.name in BLOCK_EVENTS
            verdict = Verdict.block(f"The hook {self.name} failed: {fault}") if closed else ALLOW
        # The agent is already going on because of a hook. Blocking again could keep it going for ever.
        if verdict.kind == "block" and event.name in STOP_EVENTS and event.raw.get("stop_hook_active"):
            return ALLOW, fault
        return verdict, fault

    def _checked(self, verdict: object, event: Event) -> Verdict:
        if verdict is None or verdict is ALLOW:
            return ALLOW
        if not isinstance(verdict, Verdict) or verdict.kind not in ("allow", "block", "warn", "inject"):
            raise TypeError(f"it returned {verdict!r:.60}, which is not a Verdict")
        if event.name not in {"block": BLOCK_EVENTS, "inject": CONTEXT_EVENTS}.get(verdict.kind, EVENTS):
            raise ValueError(f"{verdict.kind} has no effect on {event.name}")
        if verdict.text.strip():
            return verdict
        # Codex ignores a block that gives no reason.
        return Verdict.block(f"Blocked by the hook {self.name}.") if verdict.kind == "block" else ALLOW


def hook(
    *,
    name: str,
    events: Sequence[str] = ("PreToolUse",),
    tools: Sequence[str] | None = None,
    fail_closed: bool = False,
    deadline: float = DEADLINE,
    proposal: str | None = None,
) -> Callable[[Callable[..., Verdict | None]], Hook]:
    """Declare `run(event, git)` or `run(event)` a hook. A file may hold several.

    Without `tools` it sees every tool, and events that have none. With `fail_closed`, its exceptions
    block. After `deadline` seconds it is stopped, and the agent goes on. `proposal` is the id of the
    proposal that it carries out.
    """

    def declare(function: Callable[..., Verdict | None]) -> Hook:
        return Hook(function, name, _listed(events), _listed(tools), fail_closed, deadline, proposal)

    return declare


def _listed(names: Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def load(source: str) -> list[Hook]:
    """The hooks of a file, given by its absolute path, or of one of ax's own modules, by its name."""
    if os.path.isabs(source):
        with open(source, "rb") as file:
            code = compile(file.read(), source, "exec", dont_inherit=True)
        module = sys.modules["ax_hook"] = type(sys)("ax_hook")
        module.__file__ = source
        sys.path.append(os.path.dirname(source))  # last, so that a neighbour cannot shadow ax
        exec(code, vars(module))
    else:
        __import__(source)
        module = sys.modules[source]
    return list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, Hook)))


def explain(error: BaseException) -> str:
    """One line, with the place in the hook's file where there is one."""
    place, step = "", error.__traceback__
    while step:
        if step.tb_frame.f_globals.get("__name__") == "ax_hook":
            place = f" (line {step.tb_lineno})"
        step = step.tb_next
    return f"{type(error).__name__}: {error}{place}"

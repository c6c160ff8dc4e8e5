"""What the Proposals screen needs from outside the stores. `ax_tui.proposal_actions` provides it."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

Way = Literal["apply", "brief", "guard", "card"]


class Detail(NamedTuple):
    wordings: Sequence[str]
    ways: Sequence[Way]  # to accept it, the usual one first
    diff: str = ""  # that accepting would make, or did make
    note: str = ""  # why there is no diff, or where a decided one stands
    tokens: int = 0  # that the wording adds to every session


class Done(NamedTuple):
    message: str
    decided: str | None = None  # the proposal that `u` would now take back
    then: "Callable[[], Plan] | None" = None  # a further step to offer


class Plan(NamedTuple):
    """A change that waits for the user's word. Making the plan has written nothing."""

    title: str
    verb: str
    command: str
    carry_out: Callable[[], Done]
    message: str = ""
    diff: str = ""


class ProposalActions(Protocol):
    """Each method is called off the UI thread. A `wording` of None is the proposal's current one."""

    def detail(self, id: str, wording: str | None) -> Detail: ...

    def plan_accept(self, id: str, way: Way, wording: str | None) -> Plan: ...

    def reject(self, id: str, reason: str) -> Done: ...

    def plan_undo(self, id: str) -> Plan: ...

    def plan_rollback(self, run: int) -> Plan: ...

    def plan_lock(self, id: str, verdict: str) -> Plan: ...

"""Looks at a hook's file in a process of its own, where it can print, exit or hang and harm nothing.

`python -I -m ax_tui.hooks.trial SOURCE` writes JSON lines: first the file's hooks, then each verdict
other than a pass on the calls that stdin holds. `ax_tui.hooks.declared` is the other end.
"""

import json
import marshal
import os
import sys
from collections.abc import Iterator

from ax_tui.hooks.event import Event
from ax_tui.hooks.git import Git
from ax_tui.hooks.runner import Alarm, silence
from ax_tui.hooks.sdk import DEADLINE, explain, load


def main() -> None:
    out = os.fdopen(silence(), "w", encoding="ascii")
    # The calls are not for a hook that reads its own stdin.
    calls = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    doing = "loading"

    def send(**fields: object) -> None:
        out.write(json.dumps(fields) + "\n")

    def end(**fields: object) -> None:
        send(**fields)
        out.flush()
        os._exit(0)

    alarm = Alarm(lambda: end(fault=f"it ran out of time on {doing[:200]}"))
    alarm.set(DEADLINE)
    try:
        hooks = load(sys.argv[1])
        send(hooks=[[hook.name, hook.events, hook.tools, hook.proposal] for hook in hooks])
    except BaseException as error:
        return end(fault=explain(error))
    git = Git()
    for id, event in _events(calls):
        for hook in hooks:
            if hook.matches(event):
                doing = event.command or event.tool
                alarm.set(hook.deadline)
                verdict, fault = hook.decide(event, git)
                if fault or verdict.kind != "allow":
                    send(id=id, verdict=verdict.kind, message=verdict.text[:1000], error=fault)
    return end(done=True)


def _events(descriptor: int) -> Iterator[tuple[int, Event]]:
    with open(descriptor, "rb") as file:
        while file.peek(1):
            # Each batch is packed twice, since marshal reads a file in very small steps.
            for id, harness, payload in marshal.loads(marshal.load(file)):
                yield id, Event(harness, payload)


if __name__ == "__main__":
    main()

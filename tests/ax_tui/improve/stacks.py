"""Histories of other stacks, each with one planted problem among ordinary work, in three harnesses.

A story is a function of the session's number. It gives that session's steps: a command that works,
`(command, output)` for one that fails, `(command, output, exit code)`, `Said`, `Moved` or `EDIT`.
"""

import json
import random
from datetime import UTC, datetime, timedelta

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession

NOUNS = ("orders", "billing", "users", "search", "reports", "invoices", "auth", "export", "audit", "cart")
ASKS = (
    "Add pagination to the {} endpoint",
    "The {} page is slow, find out why",
    "Refactor {} so that it has fewer globals",
    "Can you handle empty input in {}?",
    "Rename the helper in {} to something clearer",
    "There is an off-by-one in {}",
    "Document how {} works",
)
LOOKS = ("ls -la", "git status --short", "cat README.md | head -40", "rg -n '{}' .", "git log --oneline -5")
EDIT = object()


class Said(str):
    """What the person types."""


class Moved(str):
    """The subfolder that the shell now stands in."""


class PiSession:
    def __init__(self, home, *, cwd, at):
        self.at, self.count = at, 0
        self.path = home / f".pi/agent/sessions/--x--/{cwd.rpartition('/')[2]}-{at:%d}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._line(type="session", version=3, id=self.path.stem, cwd=cwd)

    def _line(self, **fields):
        self.at += timedelta(seconds=2)
        with self.path.open("a") as file:
            file.write(json.dumps({"timestamp": self.at.isoformat(), **fields}) + "\n")

    def _message(self, role, block, **fields):
        self.count += 1
        ids = {"id": f"{self.path.stem}{self.count}", "parentId": f"{self.path.stem}{self.count - 1}"}
        self._line(type="message", **ids, message={"role": role, "content": [block], **fields})

    def _tool(self, name, arguments, output, failed=False):
        call = f"{self.path.stem}-{self.count}"
        self._message("assistant", {"type": "toolCall", "id": call, "name": name, "arguments": arguments})
        result = {"toolCallId": call, "toolName": name, "isError": failed}
        self._message("toolResult", {"type": "text", "text": output}, **result)

    def prompt(self, text):
        self._message("user", {"type": "text", "text": text})

    def reply(self, text):
        self._message("assistant", {"type": "text", "text": text})

    def shell(self, command, output, *, exit_code=0):
        ending = f"\n\nCommand exited with code {exit_code}" if exit_code else ""
        self._tool("bash", {"command": command}, output + ending, bool(exit_code))

    def edit(self, path, old, new):
        self._tool("edit", {"path": path, "oldText": old, "newText": new}, "Successfully replaced text")


HARNESSES = (ClaudeSession, CodexSession, PiSession)


def tell(home, project, story, sessions=5):
    """Writes the story's sessions, with looks around between its steps."""
    chance = random.Random(project)
    for n in range(sessions):
        at = datetime(2026, 3, 1 + n, 9, tzinfo=UTC)
        session, noun = HARNESSES[n % 3](home, cwd=f"/home/dev/{project}", at=at), NOUNS[n % len(NOUNS)]
        session.prompt(chance.choice(ASKS).format(noun))
        session.edit(f"src/{noun}.txt", "old", "new")
        for step in story(n, noun):
            for look in chance.sample(LOOKS, chance.randrange(3)):
                session.shell(look.format(noun), "src\n")
            if step is EDIT:
                session.edit(f"src/{noun}.txt", "new", "newer")
            elif isinstance(step, Said):
                session.reply("That is in place.")
                session.prompt(step)
            elif isinstance(step, Moved):
                session.cwd += f"/{step}"
            elif isinstance(step, str):
                session.shell(step, "done\n")
            else:
                session.shell(step[0], step[1], exit_code=step[2] if step[2:] else 1)
        session.reply("Finished.")


STORIES = {}


def story(*words, sessions=5):
    """Its one proposal must hold these words. Without any, it must yield none."""

    def keep(function):
        STORIES[function.__name__] = (function, words, sessions)
        return function

    return keep


def absent(n, program):
    forms = (
        "/bin/bash: line 1: {}: command not found",
        "zsh:1: command not found: {}",
        "sh: 1: {}: not found",
    )
    return forms[n % 3].format(program)


def traceback(last):
    return f'Traceback (most recent call last):\n  File "/x/main.py", line 3, in <module>\n    go()\n{last}'

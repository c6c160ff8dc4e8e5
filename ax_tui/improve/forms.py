"""What each of the five forms looks like as text, with its marker."""

import json
import math
import re

from ax_tui.history import markers
from models import frontmatter
from models.improve import Proposal

# ax writes these itself. A hook or an automation only ever gets a brief.
WRITTEN = ("guidance", "skill", "subagent")
BYTES_PER_TOKEN = 4
LONGEST_DESCRIPTION = 1000


def artifact(proposal: Proposal, wording: str) -> str:
    """The text to put in place: a marked block, a whole file, a hook entry or a scheduled command.

    Where the command has yet to be written, it is the wording, which says what that must do.
    """
    payload = proposal.payload
    if proposal.form == "guidance":
        return markers.wrap(proposal.id, wording)
    if proposal.form in WRITTEN:
        head = frontmatter.dump(name=slug(proposal), description=description(proposal), ax_id=proposal.id)
        return f"{head}\n{wording.strip()}\n"
    if not is_exact(proposal):
        return wording
    command = f"{payload['command']} # ax:{proposal.id}"
    if proposal.form == "automation":
        return f"{payload['schedule']} {command}"
    matcher = {"matcher": payload["tool"]} if payload.get("tool") else {}
    entry = {**matcher, "hooks": [{"type": "command", "command": command, "timeout": 10}]}
    return json.dumps(entry, indent=2, ensure_ascii=False)


def is_exact(proposal: Proposal) -> bool:
    """Whether there is a text to put in place as it is, and not only a description of one."""
    needed = {"hook": ("command",), "automation": ("command", "schedule")}.get(proposal.form, ())
    return all(map(proposal.payload.get, needed))


def slug(proposal: Proposal) -> str:
    words = re.findall(r"[a-z0-9]+", str(proposal.payload.get("name") or proposal.title).lower())
    return "-".join(words)[:60].rstrip("-") or f"ax-{proposal.id}"


def description(proposal: Proposal) -> str:
    """When a skill or subagent is to be used. The harness loads this, and only this, into every session."""
    text = proposal.payload.get("trigger") or proposal.payload.get("when") or proposal.title
    return str(text)[:LONGEST_DESCRIPTION]


def removes(proposal: Proposal) -> str | None:
    """The landed proposal that this one takes out, if that is what it does."""
    return proposal.payload.get("removes") or None


def rule_tokens(proposal: Proposal, wording: str) -> int:
    """An estimate of what it adds to every session."""
    if proposal.form not in WRITTEN or removes(proposal):
        return 0
    named = f"{slug(proposal)}: {description(proposal)}"
    loaded = artifact(proposal, wording) if proposal.form == "guidance" else named
    return math.ceil(len(loaded.encode(errors="replace")) / BYTES_PER_TOKEN)

"""A history with made-up secrets and the home folder in every field, for tests of whatever leaves."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ax_tui.demo.repository import GitRepository
from ingest import hook_log

# Every secret has this in it, so one search finds any of them. It is put together here so that no
# scanner takes this file for a leak.
BODY = "Zq7" + "Wx4Vy9Jk2" + "Qp5Xz8"
KEY = f"sk-{BODY}"
SECRETS = (
    KEY,
    f"ghp_{BODY}",
    f"xoxb-{BODY}",
    f"AKIA{BODY.upper()}",
    f"eyJ{BODY}.{BODY}.{BODY}",
    f"https://deploy:{BODY}@example.com/x",
    f"DB_PASSWORD={BODY}",
    f"Authorization: Bearer {BODY}",
)
PRIVATE_KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----"
WORD = "marmalade"  # beside the secrets, and no secret itself: it shows that a field did come out


class Planted(NamedTuple):
    home: Path
    repository: GitRepository
    sessions: list[str]  # ids: four of Claude Code, then one of Codex
    text: str  # what most fields hold

    def leaks(self, text):
        """Each place where a piece of a secret, or of the home folder's own name, shows."""
        pieces = (BODY[start : start + 6] for start in range(len(BODY) - 5))
        parent = re.sub(r"[^A-Za-z0-9]", ".", self.home.parent.name)
        folder = rf"{parent}(?:\W{{1,2}}|%2F){self.home.name[0]}"
        found = re.finditer("|".join([*pieces, folder]), text, re.IGNORECASE)
        return [text[max(0, leak.start() - 80) : leak.end() + 20] for leak in found]


def plant(settings):
    """Writes the history into the scratch home; the caller refreshes. Today should be 10 March 2026."""
    home = settings.home
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(home))
    text = f"{WORD} {home}/notes {slug}-shop {' '.join(SECRETS)}"
    branch, skill, file = f"fix/{KEY}", f"ship-{KEY}", f"src/{KEY}/{WORD}.py"
    repository = GitRepository(home / "code/shop", remote=SECRETS[5], branch=branch, author=KEY)
    repository.commit(f"feat: {text}\n\n{text}", {file: text, "CLAUDE.md": text})
    repository.write(
        {f".claude/skills/{skill}/SKILL.md": f"---\nname: {skill}\ndescription: {KEY}\n---\n{text}"}
    )
    hook = f"{home}/hooks/check.sh --key {KEY}"
    entry = {"matcher": KEY, "hooks": [{"type": "command", "command": hook}]}
    repository.write({".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [entry]}})})

    card = home / f".ax/cards/rules/{KEY}.md"
    card.parent.mkdir(parents=True)
    card.write_text(f"---\ntitle: {json.dumps(text)}\ntype: rule\n---\n{text}\n")

    ids = []
    for day in range(2, 6):  # often enough for findings and proposals
        at = f"2026-03-0{day}T09:00:00Z"
        session = ClaudeSession(home, cwd=repository.path, at=at, branch=branch, model=f"model-{KEY}")
        session.title(text).prompt(f"{text}\n{PRIVATE_KEY}").plan([(text, "in_progress")]).skill(skill)
        session.reply(text, model="claude-sonnet-4-5").hook(hook, error=text)
        session.shell(f"{home}/bin/deploy {KEY}", f"error: {text}", exit_code=1, description=text)
        session.shell(f"sh {home}/bin/deploy {KEY}", f"{text}\n" * 50)
        session.shell(f"ssh {KEY} 'ls {home}'", text).shell(
            f"python {file}", "python: command not found", exit_code=127
        )
        session.shell(f"python3 {file}", text).read(file, text).read(file, text).read(file, text)
        session.edit(file, text, f"{text} again").edit(file, text, text, error=text).write(
            f"{home}/{KEY}.env", text
        )
        session.tool(f"mcp__{KEY}__run", {text: [{"password": BODY, "note": text}]}, text, error=True)
        session.decline(f"rm {home}/{KEY}", text).interrupt().prompt(f"No, that is wrong. Always {text}")
        session.subagent(text, type=KEY).shell(f"cat {home}/{KEY}", text).reply(text)
        repository.commit(f"fix: {text}", {file: f"{text} {day}"}, at=session.at)
        session.shell(f"git commit -m '{text}'", repository.printed).plan([(text, "completed")])
        session.compact().reply(f"Done. {text}")
        fire = dict.fromkeys(("name", "event", "call", "tool", "subject", "message"), text)
        moment = round(session.at.timestamp() * 1000)
        known = {
            "harness": "claude",
            "session": session.id,
            "verdict": "block",
            "duration_ms": 5,
            "at": moment,
        }
        hook_log.append(str(settings.data_dir), **fire, **known)
        ids.append(session.id)

    codex = CodexSession(home, cwd=home / KEY, at="2026-03-06T09:00:00Z", branch=branch)
    codex.title(text).prompt(text).plan([(text, "pending")]).shell(f"echo {text}", text, exit_code=1)
    codex.script([(f"cat {home}/{KEY}", text, 0)]).edit(file, text, f"{text} again").reply(text)
    return Planted(home, repository, [*ids, codex.id], text)

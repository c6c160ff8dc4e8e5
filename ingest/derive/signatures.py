"""Names the kind of work that a call does, so that a failure can be matched with its fix."""

import re
from functools import lru_cache
from typing import NamedTuple

from ingest.derive.command_lines import CommandLine
from ingest.derive.remotes import Remote, environment_of, url_host
from ingest.sieve import sieve

LONGEST = 200
_VARYING = re.compile(r"(?<![a-z0-9#])(?=[a-f]{0,39}\d)[0-9a-f]{7,40}(?![a-z0-9])|(#[0-9a-f]{6}$)|\d{3,}")
_MAY_VARY = r"[0-9a-f]{7}|\d{3}"
_WORKTREE = re.compile(r"^\.(?:claude/)?worktrees/[^/]+/")


class Work(NamedTuple):
    """The fields are those of CallFact."""

    signature: str
    kind: str
    via: str | None = None
    channel: str | None = None
    host: str | None = None
    environment: str | None = None


def roots_of(*folders: str | None) -> tuple[str, ...]:
    return tuple(_spelled(folder).rstrip("/") + "/" for folder in folders if folder)


@lru_cache(maxsize=4096)
def tool_work(tool: str, action: str, target: str | None, roots: tuple[str, ...]) -> Work:
    if action in ("edit", "write") and target:
        return _work(f"fs:write:{_relative(target, roots)}", "fs_change")
    if action == "read" and target:
        return _work(f"read:{_relative(target, roots)}", "fs_read")
    if action == "subagent":
        return _work(f"subagent:{target or 'default'}", "other")
    if action == "skill" and target:
        return _work(f"tool:{tool}:{target}", "other")
    if action == "mcp":
        server, _, operation = tool.removeprefix("mcp__").partition("__")
        return _work(f"mcp:{server}:{operation}", "remote_call", Remote("mcp", None, operation, via=server))
    if action == "web":
        remote = Remote("http", url_host(target or ""), "get")
        return _work(remote.signature if remote.host else f"tool:{tool}", "remote_call", remote)
    kinds = {"search": "fs_read", "read": "fs_read", "edit": "fs_change", "write": "fs_change"}
    return _work(f"tool:{tool}", "exec" if action in ("shell", "script") else kinds.get(action, "other"))


def command_work(line: CommandLine, roots: tuple[str, ...]) -> Work:
    remote, main = line.remote, line.main
    program = main.program if main else ""
    if remote:
        kind = "remote_call"
    elif line.verifies:
        kind = "exec"
    else:
        kind = "fs_change" if line.changes or line.writes else "fs_read" if line.reads else "exec"
    if remote and remote.program == program and (program != "git" or line.name.endswith(remote.method)):
        return _work(remote.signature, kind, remote)
    if program == "rm":
        return _work(f"fs:delete:{_relative(line.subject, roots)}", kind, remote)
    if main and line.writes and (program == "tee" or (program == "cat" and main.heredoc is not None)):
        return _work(f"fs:write:{_relative(line.writes[0][1], roots)}", kind, remote)
    subject = _relative(line.subject, roots)
    return _work(f"exec:{line.name}:{subject}" if subject else f"exec:{line.name}", kind, remote)


@lru_cache(maxsize=1024)
def _work(signature: str, kind: str, remote: Remote | None = None) -> Work:
    signature = " ".join(signature[:LONGEST].lower().split())
    if sieve(_MAY_VARY)(signature):
        signature = _VARYING.sub(lambda found: found[1] or "N", signature)
    if remote is None:
        return Work(signature, kind)
    return Work(signature, kind, remote.via, remote.channel, remote.host, environment_of(remote.host))


def _spelled(path: str) -> str:
    return path.lower().replace("\\", "/")


def _relative(path: str, roots: tuple[str, ...]) -> str:
    path = _spelled(path)
    for root in roots:
        if path.startswith(root) or path == root[:-1]:
            return _WORKTREE.sub("", path[len(root) :]) or "."
    return path.removeprefix("./") or path

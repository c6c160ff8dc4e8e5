"""Keeps an agent from moving the main checkout under you. A linked worktree is its own to use."""

import os

from ax_tui.hooks import Event, Git, Verdict, hook

CREATES = {"-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"}
RESTORES = {"--", "-p", "--patch", "--ours", "--theirs", "--pathspec-from-file", "-h", "--help"}
FINISHES = {"--abort", "--continue", "--skip", "--quit"}


@hook(name="enforce-worktree", events=["PreToolUse"], tools=["Bash"])
def run(event: Event, git: Git) -> Verdict:
    if not any(word in event.command for word in ("checkout", "switch", "merge", "rebase", "--hard")):
        return Verdict.allow()
    for segment in event.running("git"):
        if segment.program != "git" or not segment.operands:
            continue
        verb, *targets = segment.operands
        at = segment.words.index(verb)
        before, after = segment.words[:at], segment.words[at + 1 :]
        moves = [segment.cwd or "", *(before[n + 1] for n, word in enumerate(before[:-1]) if word == "-C")]
        folder = os.path.join(event.cwd, *map(os.path.expanduser, moves))
        # Where a variable leads cannot be told from here.
        if "$" in folder or not git.is_primary_tree(folder):
            continue
        if verb in ("checkout", "switch") and switches(verb, targets, after, folder, git):
            return Verdict.block(
                "Do not switch branches in the main checkout. Use `git worktree add` and work there."
            )
        rewrites = verb in ("merge", "rebase") or (verb == "reset" and "--hard" in after)
        if rewrites and not FINISHES.intersection(after) and git.is_dirty(folder):
            return Verdict.block(
                f"The main checkout has uncommitted changes. Commit them before `git {verb}`."
            )
    return Verdict.allow()


def switches(verb: str, targets: list[str], words: list[str], folder: str, git: Git) -> bool:
    if (CREATES | RESTORES).intersection(words) or len(targets) != 1:
        return False
    if verb == "checkout" and ("*" in targets[0] or os.path.exists(os.path.join(folder, targets[0]))):
        return False
    return targets[0] not in ("HEAD", git.current_branch(folder))

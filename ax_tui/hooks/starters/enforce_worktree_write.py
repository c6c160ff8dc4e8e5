"""Keeps an agent from editing files on main or master."""

from ax_tui.hooks import Event, Git, Verdict, hook

PROTECTED = ("main", "master")


@hook(
    name="enforce-worktree-write", events=["PreToolUse"], tools=["Edit", "Write", "MultiEdit", "NotebookEdit"]
)
def run(event: Event, git: Git) -> Verdict:
    for path in event.paths:
        if (branch := git.current_branch(path)) in PROTECTED:
            return Verdict.block(f"{path} is on {branch}. Create a branch or a worktree, and edit it there.")
    return Verdict.allow()

"""Keeps an agent from rewriting a shared branch."""

from ax_tui.hooks import Event, Verdict, hook


@hook(name="no-force-push", events=["PreToolUse"], tools=["Bash"])
def run(event: Event) -> Verdict:
    if event.runs("git", "push", "--force") or event.runs("git", "push", "-f"):
        return Verdict.block("Do not force a push. Rebase on the remote branch, then push.")
    return Verdict.allow()

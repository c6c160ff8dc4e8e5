"""Hooks that run inside Claude Code and Codex. These names are all that a hook's author needs.

Every fire imports this, so it, and all that it imports, stays on the lightest of the standard library.
"""

from ax_tui.hooks.event import Event
from ax_tui.hooks.git import Git
from ax_tui.hooks.sdk import Verdict, hook

__all__ = ["Event", "Git", "Verdict", "hook"]

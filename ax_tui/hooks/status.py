"""Each configured hook beside what it has been seen to do."""

import os
from collections.abc import Iterator

from ax_tui.hooks.configured import Configured, Found, configured
from ingest.redact import excerpt, mask
from ingest.rows import LABEL
from models import formats
from models.settings import Settings
from models.views.hooks import totals
from models.views.registry import Row
from models.views.scope import Scope

_UNSEEN = {"fires": 0, "blocks": 0, "warnings": 0, "errors": 0}
_FIGURES = (*_UNSEEN, "p95_ms", "last_seen", "latest_error", "last_error_at")
# The states in which a hook cannot run, and what to do about each.
INERT = {
    "file missing": "Its file is gone, so it does nothing.",
    "python missing": "The Python that it was installed with is gone. Install the hook again.",
    "needs approval": "Codex skips it until you approve it: start `codex` and review it when asked.",
    "disabled": "It is switched off in Codex.",
}


def rows(found: Found, scope: Scope) -> list[Row]:
    seen = totals(scope, by_harness=True) if found.hooks else []
    by_key = {(row["harnesses"][0], row["owner"], row["hook"], row["event"]): row for row in seen}
    listed = []
    for hook in found.hooks:
        owner = "ax" if hook.ours else "other"
        name = hook.ours.name if hook.ours else excerpt(hook.command, LABEL)
        figures = by_key.get((hook.provider, owner, name, hook.event), _UNSEEN)
        # One of ax's own modules has a name, not a path.
        exists = os.path.exists(hook.file) if hook.file and os.path.isabs(hook.file) else None
        listed.append(
            {
                "hook": name,
                "provider": hook.provider,
                "scope": hook.scope,
                "event": hook.event,
                "matcher": hook.matcher,
                "owner": owner,
                "state": (state := _state(hook, exists, figures["fires"])),
                "advice": INERT.get(state),
                **{key: figures.get(key) for key in _FIGURES},
                "command": mask(hook.command),
                "file": hook.file,
                "file_exists": exists,
                "trust": hook.trust,
                "settings_file": str(hook.path),
            }
        )
    return listed


def _state(hook: Configured, exists: bool | None, fires: object) -> str:
    if exists is False:
        return "file missing"
    if hook.ours and not os.path.exists(hook.ours.python):
        return "python missing"
    if hook.trust not in (None, "trusted"):
        return "disabled" if hook.trust == "disabled" else "needs approval"
    return "seen firing" if fires else "installed"


def findings(settings: Settings) -> Iterator[tuple[str, str, str]]:
    """For `ax doctor`: status, subject and finding."""
    found = configured(settings)
    listed = rows(found, Scope())
    own = [row for row in listed if row["owner"] == "ax"]
    if listed:
        fired = sum(bool(row["fires"]) for row in own)
        others = formats.count(len(listed) - len(own), "other entry", "other entries")
        mine = formats.count(len(own), "entry", "entries")
        yield "ok", "settings", f"{mine} installed by ax, {fired} seen firing; {others}."
    elif not found.problems:
        yield "absent", "settings", "No hook is configured. `ax hooks init` writes two to start with."
    for path, problem in found.problems:
        yield "warning", str(path), problem
    for row in listed:
        subject = f"{row['hook']} ({row['provider']}, {row['event']})"
        if row["advice"] and row["state"] != "disabled":
            yield "warning", subject, row["advice"]
        elif row["errors"] and _failing(row):
            failed = f"{row['errors']:,} of {formats.count(row['fires'], 'recorded fire')} failed"
            yield "warning", subject, f"{failed}, the latest with: {row['latest_error']}"


def _failing(row: Row) -> bool:
    """A hook that was mended stops being reported."""
    return bool(row["last_error_at"] == row["last_seen"])

"""`ax hooks list`. A backtest runs a file's code, so it is a command and never a view."""

from typing import Annotated

from ax_tui.hooks import status
from ax_tui.hooks.configured import PROVIDERS, SCOPES, HookScope, Provider, configured
from models.settings import Settings
from models.views.hooks import its_fires
from models.views.registry import Column, Help, Result, view
from models.views.scope import Scope


@view(
    "hooks list",
    "Every hook configured in Claude Code and Codex, ax's or not, and whether it has been seen firing.",
    [
        Column("hook"),
        Column("provider"),
        Column("scope"),
        Column("event"),
        Column("matcher"),
        Column("owner"),
        Column("state"),
        Column("advice", shown=False),
        Column("fires", "int"),
        Column("blocks", "int"),
        Column("warnings", "int", shown=False),
        Column("errors", "int"),
        Column("p95_ms", "duration", "p95", shown=False),
        Column("last_seen", "time", shown=False),
        Column("latest_error", shown=False),
        Column("last_error_at", "time", shown=False),
        Column("command", shown=False),
        Column("file", shown=False),
        Column("file_exists", "bool", shown=False),
        Column("trust", shown=False),
        Column("settings_file", shown=False),
    ],
    empty="No hook is configured here. `ax hooks init` writes two guards, and `ax hooks install` adds one.",
    opens=its_fires,
)
def hooks_list(
    settings: Settings,
    provider: Annotated[Provider | None, Help("One harness.")] = None,
    scope_: Annotated[HookScope | None, Help("Global settings, or those of the current project.")] = None,
    event: Annotated[str | None, Help("One event, such as PreToolUse.")] = None,
) -> Result:
    found = configured(settings, [provider] if provider else PROVIDERS, [scope_] if scope_ else SCOPES)
    rows = [row for row in status.rows(found, Scope()) if not event or row["event"].lower() == event.lower()]
    advice = dict.fromkeys(f"{row['state']}: {row['advice']}" for row in rows if row["advice"])
    problems = [f"{path}: {problem}" for path, problem in found.problems]
    unmatched = ["No configured hook matches."] if not rows and (provider or scope_ or event) else []
    return Result(rows, extra={"problems": problems}, summary=problems + unmatched, notes=list(advice))

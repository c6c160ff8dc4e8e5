"""How everyone's hooks behave."""

from models.views.hooks import NO_FIRES, UNNAMED, its_fires, totals
from models.views.registry import Column, Limit, Result, view
from models.views.scope import Scope


@view(
    "insights hooks",
    "Which hooks, ax's or anyone's, fail, block or slow the agent down.",
    [
        Column("hook"),
        Column("event"),
        Column("owner", shown=False),
        Column("harnesses", "list", shown=False),
        Column("fires", "int"),
        Column("blocks", "int"),
        Column("warnings", "int", shown=False),
        Column("errors", "int"),
        Column("p95_ms", "duration", "p95"),
        Column("sessions", "int"),
        Column("last_seen", "time"),
        Column("latest_error"),
        Column("last_error_at", "time", shown=False),
    ],
    empty=NO_FIRES,
    theme="Failures",
    opens=its_fires,
)
def hooks(scope: Scope, limit: Limit = 20) -> Result:
    result = Result.cut(totals(scope), limit)
    if any(row["owner"] != "ax" for row in result.rows):
        result.notes.append(
            "Transcripts leave out most silent passes, so other hooks fired at least this often."
        )
    if any(row["hook"] == UNNAMED for row in result.rows):
        result.notes.append(f"{UNNAMED}: the transcript does not say which hook it was.")
    return result

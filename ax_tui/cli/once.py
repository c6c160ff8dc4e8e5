"""`ax --once`: one refresh, then a digest."""

import click

from ax_tui.catalog import view_named
from ax_tui.cli.commands.ingest import summary
from ax_tui.cli.common import opened
from ax_tui.cli.output import print_json, say, warn
from ax_tui.cli.progress import progress_display
from ax_tui.refresh import refresh
from ingest.context import Options
from ingest.discover import places
from models import formats
from models.evidence import TOKEN_KEYS, Session

BUSY = "Another ax is reading transcripts, so this is what has been stored so far."


def run_once(as_json: bool) -> None:
    settings = opened()
    with progress_display("auto") as show:
        report = refresh(settings, Options(), show)
    for problem in [BUSY] if report.busy else report.problems:
        warn(problem)
    sessions = Session.select().where(Session.root_id == Session.id).count()
    spend = view_named("costs summary").run(settings, {"since": "7d"}).extra["totals"]
    proposals = view_named("improve recommend").run(settings, {"limit": 3}).data()["rows"]
    if as_json:
        digest = {"last_7_days": spend, "proposals": proposals, "checkpoints": report.checkpoints}
        print_json({**report.data(), "stored_sessions": sessions, "demo": settings.demo, **digest})
    elif not sessions and not report.busy:
        say("No transcripts found. ax looked in:")
        for place in places(settings):
            say(f"  {place.folder}")
        say("To see ax on a made-up history, run `ax --demo`.")
    else:
        if not report.busy:
            say(f"{summary(report)} ax holds {formats.count(sessions, 'session')}.")
        say(f"Last 7 days: {_spend(spend)}")
        say("Top proposals:" if proposals else "No open proposals.")
        for row in proposals:
            say(f"  {row['id']}  {row['project'] or 'everywhere'}: {row['title']}")
        for checkpoint in report.checkpoints:
            say(f"Checkpoint: {checkpoint['text']}")
    if report.status == "partial":
        click.get_current_context().exit(1)


def _spend(totals: dict[str, float | None]) -> str:
    tokens = sum(totals[key] or 0 for key in TOKEN_KEYS)
    if not tokens:
        return "no recorded usage."
    unpriced = (
        f", {formats.short(totals['unpriced_tokens'])} of them unpriced" if totals["unpriced_tokens"] else ""
    )
    return f"{formats.usd(totals['usd'])} at list prices for {formats.short(tokens)} tokens{unpriced}."

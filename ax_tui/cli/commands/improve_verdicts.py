"""`ax improve checkpoint` and `ax improve verdict`."""

from typing import Any, get_args

import click

from ax_tui.cli.common import json_flag, no_refresh_flag, opened
from ax_tui.cli.from_views import command_for
from ax_tui.cli.output import print_json, say, warn
from models.errors import UsageError
from models.improve import Verdict
from models.views.registry import Result


@click.command()
@click.option("--force", is_flag=True, help="Measure the stored checkpoints of unlocked experiments again.")
@json_flag
@no_refresh_flag
def checkpoint(force: bool, as_json: bool, no_refresh: bool) -> None:
    """Store every checkpoint that has fallen due. Any refresh does this too."""
    from ax_tui.history import runs
    from ax_tui.improve.checkpoints import store_due
    from ax_tui.refresh import refresh
    from ingest.context import Options
    from models.formats import count

    settings, rows = opened(), []
    with runs.record(settings, "improve checkpoint", flags={"force": force}, lazy=True) as run:
        if not no_refresh:
            report = refresh(settings, Options(retry=False))
            rows = [] if force else report.checkpoints
            for problem in report.problems:
                warn(problem)
        rows += store_due(force=force)
        run.summary = f"Stored {count(len(rows), 'checkpoint')}"
    if as_json:
        print_json(Result(rows).data())
    else:
        for line in [row["text"] for row in rows] or [
            "No checkpoint is due. `ax improve verdict` shows the progress."
        ]:
            say(line)


def _verdict(as_json: bool, as_csv: bool, no_refresh: bool, chosen: str | None, **given: Any) -> None:
    if chosen:
        from ax_tui.improve.experiments import lock

        if given["team"]:
            raise UsageError("--set locks this machine's verdict, so it does not go with --team.")
        if not given["id"]:
            raise UsageError("--set needs the id of a proposal.")
        if offered := lock(opened(catch_up=not no_refresh), given["id"], chosen).removal:
            warn(f"`ax improve accept {offered} --apply` removes it.")
    verdict.show(as_json, no_refresh or bool(chosen), as_csv, **given)


verdict = command_for("improve verdict")
verdict.callback = _verdict
verdict.params.append(
    click.Option(
        ["--set", "chosen"], type=click.Choice(get_args(Verdict), False), help="Lock this verdict, for good."
    )
)

"""The history view that needs the redactor and the differ."""

import os
from typing import Annotated

from ax_tui.views import compare  # noqa: F401 (it registers `history compare`)
from models.history import ApplyEvent, find_run
from models.settings import Settings
from models.views.history.changes import change_data
from models.views.history.runs import Since, start_of
from models.views.registry import VIEWS, Column, Help, Limit, Result, view


@view(
    "history audit",
    "Every change that ax made to one of your files, or saw made from its brief, newest first.",
    [
        Column("run", "int"),
        Column("at", "time", "Time"),
        Column("action"),
        Column("unit"),
        Column("proposal"),
        Column("origin"),
        Column("state"),
        Column("path"),
        Column("prior_state", shown=False),
        Column("error", shown=False),
    ],
    empty="No file changes match. `ax improve accept --apply` and `ax hooks install` make them.",
)
def audit(
    settings: Settings,
    limit: Limit = 20,
    run: Annotated[int | None, Help("Only this run's changes.")] = None,
    path: Annotated[str | None, Help("Only this file, a folder's files, or files of this name.")] = None,
    diff: Annotated[bool, Help("Show each change as a diff, with secrets masked.")] = False,
    since: Since = None,
) -> Result:
    query = ApplyEvent.select().where(ApplyEvent.state != "pending").order_by(ApplyEvent.id.desc())
    query = query.where(ApplyEvent.at >= start_of(since))
    if run is not None:
        query = query.where(ApplyEvent.run_id == find_run(run).id)
    if path:
        real = os.path.realpath(settings.path(path))
        inside = ApplyEvent.path.startswith(real.rstrip(os.sep) + os.sep)
        query = query.where((ApplyEvent.path == real) | inside | ApplyEvent.path.endswith(os.sep + path))
    events = list(query.limit(limit))
    result = Result([change_data(event) for event in events], query.count() - len(events))
    if diff:
        result.columns = [*VIEWS["history audit"].columns, Column("diff", shown=False)]
        for row, event in zip(result.rows, events, strict=True):
            row["diff"] = _diff(event)
            result.summary += [f"Run {event.run_id}, {event.state}:", *row["diff"].split("\n")]
    return result


def _diff(event: ApplyEvent) -> str:
    from ax_tui.history.changes import unified_diff
    from ingest.redact import mask

    if event.origin == "written":
        return mask(unified_diff(event.path, event.file_before, event.file_after))
    return mask(unified_diff(event.path, event.prior or "", event.new))

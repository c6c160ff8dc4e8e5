"""The two comparisons. As views they call no model and write no file; their commands add both."""

from typing import Annotated, Literal

from models.comparison import MOST_COLUMNS, By
from models.improve import Form
from models.settings import Settings
from models.views.registry import Help, Result, view
from models.views.scope import Scope

GroupBy = Annotated[By, Help("What to group the columns by; `auto` takes the first that varies.")]
Diff = Annotated[bool, Help("Show texts as word differences from the leftmost column.")]
Level = Annotated[Literal["none", "basic"], Help("`basic` scores the texts, offline; `none` does not.")]
PINNED = Help("The compared column whose texts are the reference for the others.")


@view(
    "history compare",
    "Two or more of ax's own runs side by side: settings, wordings, time, cost and text quality.",
    empty="Fewer than two runs match. Every command that changes something is recorded as one.",
    scoped=("project",),
)
def runs(
    settings: Settings,
    scope: Scope,
    runs: Annotated[list[int] | None, Help("Run numbers. Default: the latest two.", positional=True)] = None,
    last: Annotated[int | None, Help("The latest N runs that match.", least=2, most=MOST_COLUMNS)] = None,
    command: Annotated[str | None, Help("Only this command: `improve`, or `improve accept`.")] = None,
    form: Annotated[Literal[Form, "retro"] | None, Help("Only proposals of this form, or retros.")] = None,
    item: Annotated[str | None, Help("Only this proposal, or this session's retro.")] = None,
    by: GroupBy = "auto",
    diff: Diff = False,
    quality: Level = "basic",
    ground_truth_run: Annotated[int | None, PINNED] = None,
) -> Result:
    from ax_tui.compare import asked
    from ax_tui.compare.run_items import Filters

    filters = Filters(command, scope.project, form, item)
    try:
        comparison = asked.runs(settings, runs or [], last, filters, ground_truth_run, by=by, level=quality)
    except asked.TooFewRuns:
        return Result()
    return asked.as_result(comparison, diff)


@view(
    "sessions compare",
    "Two or more sessions side by side: setup, retros, time, calls, errors, corrections, tokens and cost.",
)
def sessions(
    settings: Settings,
    ids: Annotated[list[str], Help("Two or more session ids, or unique starts of them.", positional=True)],
    by: GroupBy = "auto",
    diff: Diff = False,
    quality: Level = "basic",
    ground_truth_run: Annotated[str | None, PINNED] = None,
) -> Result:
    from ax_tui.compare import asked

    return asked.as_result(asked.sessions(settings, ids, ground_truth_run, by=by, level=quality), diff)

"""`ax usage`."""

from typing import Any

from models import clock, formats
from models.evidence import TOKEN_KEYS
from models.history import ModelUse, Run
from models.settings import Settings
from models.views.costs.spend import DIGITS, Spend
from models.views.costs.summary import link_rows, sessions_behind
from models.views.costs.wording import FIGURES, result_of
from models.views.registry import Column, Help, Result, Row, Team, view
from models.views.scope import Scope

OWN = "ax"
_SHOWN = ("sessions", "output", "cache_read", "cache_write", "usd")
_FIGURES = [column._replace(shown=column.key in _SHOWN) for column in FIGURES]


@view(
    "usage",
    "Sessions, tokens and cost in a window, by harness and model, with ax's own model calls apart.",
    [Column("harness"), Column("model"), _FIGURES[0], Column("prompt", "tokens"), *_FIGURES[1:]],
    empty="No model requests in this window. `ax usage all` looks at everything.",
    opens=sessions_behind,
    since="7d",
    window=Help("24h, 7d (the default), 30d, all or any period. The same as --since.", positional=True),
)
def usage(settings: Settings, scope: Scope, team: Team = False) -> Result:
    if team:
        from ax_tui.team.usage import team_usage

        scope, spend, calls, machines, notes = team_usage(scope)
    else:
        spend = Spend.within(scope)
        query: Any = ModelUse.select(ModelUse, Run.at).join(Run, on=Run.id == ModelUse.run_id)
        calls = list(query.where(scope.times(Run.at)).dicts())
    rows, harnesses = spend.by("harness", "model"), spend.by("harness")
    if not team:
        link_rows(rows, ("harness", "model"), scope, {})
    order = [row["harness"] for row in harnesses]
    rows.sort(key=lambda row: order.index(row["harness"]))
    for row in (*rows, *harnesses, spend.totals):
        sent = [row[key] or 0 for key in TOKEN_KEYS if key != "output"]
        row["prompt"] = None if row["tokens"] is None else sum(sent)
    own = None if scope.project or scope.source else _own_calls(settings, calls)
    result = result_of(spend, [*rows, *([own] if own else [])])
    result.extra |= {"since": clock.iso(scope.since), "harnesses": harnesses}
    if team:
        result.extra["machines"] = machines
        result.notes += notes
    if result.summary:
        result.summary[0] += "" if scope.since is None else f" since {formats.moment(scope.since)}"
        result.summary += map(_harness_line, harnesses if len(harnesses) > 1 else ())
    if own:
        result.notes.insert(
            0, f"The `{OWN}` row is ax's own model calls, priced as uncached; the total omits it."
        )
    return result


def _harness_line(row: Row) -> str:
    tokens = f"{formats.short(row['prompt'])} prompt and {formats.short(row['output'])} output tokens"
    return (
        f"{row['harness']}: {formats.usd(row['usd'])}, {formats.count(row['sessions'], 'session')}, {tokens}"
    )


def _own_calls(settings: Settings, calls: list[Row]) -> Row | None:
    if not calls:
        return None
    from ingest.pricing.pricer import Pricer

    pricer, costs, unpriced = Pricer(settings, keep=False), [], 0
    for call in calls:
        prompt, output = call["prompt_tokens"] or 0, call["output_tokens"] or 0
        tariff = pricer.tariff(call["model"], call["provider"], None)
        if tariff.reason:
            unpriced += prompt + output
        elif prompt or output:
            rates = tariff.rates(call["at"], prompt)
            costs.append((prompt * rates.input + output * rates.output) / 1e6)
    prompt, output = (sum(call[key] or 0 for call in calls) for key in ("prompt_tokens", "output_tokens"))
    return dict.fromkeys(column.key for column in FIGURES) | {
        "harness": OWN,
        "model": ", ".join(sorted({call["model"] for call in calls if call["model"]})) or None,
        "requests": len(calls),
        "prompt": prompt or None,
        "output": output or None,
        "tokens": prompt + output or None,
        "unpriced_tokens": unpriced,
        "usd": round(sum(costs), DIGITS) if costs else None,
    }

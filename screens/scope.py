"""Changing the scope that all screens share."""

from collections.abc import Sequence
from typing import Any, cast

from textual.app import App

from models import clock
from models.errors import UsageError
from screens.dialogs import Ask, Pick
from screens.host import PERIODS, Host
from widgets.text import clean


def step_period(app: App[Any], step: int) -> None:
    """To the next longer (1) or shorter (-1) of the usual periods, also from one that was typed."""

    def start(period: str) -> int:
        return (clock.parse_since(period) or 0) // clock.MINUTE

    current = start(cast(Host, app).choice.period)
    if onward := [period for period in PERIODS[::step] if (current - start(period)) * step > 1]:
        _choose(app, period=onward[0])


def ask_period(app: App[Any]) -> None:
    def typed(period: str | None) -> None:
        try:
            if period:
                clock.parse_since(period)
                _choose(app, period=period.lower())
        except UsageError as error:
            app.notify(clean(str(error)), severity="error", markup=False)

    def picked(period: str | None) -> None:
        if period == "":
            app.push_screen(Ask("Period", hint="12h, 14d, 2w, or a date such as 2026-03-02"), typed)
        else:
            typed(period)

    options = {period: "All time" if period == "all" else f"The last {period}" for period in PERIODS}
    app.push_screen(Pick("Period", options | {"": "Another…"}, cast(Host, app).choice.period), picked)


def ask_among(app: App[Any], part: str, everything: str, names: Sequence[str]) -> None:
    def picked(name: str | None) -> None:
        if name is not None:
            _choose(app, **{part: name or None})

    options = {"": everything} | {name: name for name in names}
    app.push_screen(Pick(part.capitalize(), options, getattr(cast(Host, app).choice, part)), picked)


def _choose(app: App[Any], **parts: Any) -> None:
    host = cast(Host, app)
    host.choose(host.choice._replace(**parts))

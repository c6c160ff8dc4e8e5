"""`ax retro reflect` for people: one proposal at a time, each decision saved as it is made."""

from collections import Counter

import click

from ax_tui.cli.commands.history import answer
from ax_tui.cli.commands.improve_queue import show_evidence
from ax_tui.cli.output import say, warn
from ax_tui.history import alternatives, runs
from ax_tui.improve import decisions
from models.errors import AxError
from models.settings import Settings
from models.views.registry import Row

CHOICES = ("accepted", "rejected", "skipped")


def walk(settings: Settings, rows: list[Row], *, yes: bool) -> None:
    done: Counter[str] = Counter()
    with runs.record(settings, "retro reflect", flags={"yes": yes}, lazy=True) as run:
        for number, row in enumerate(rows, 1):
            say(f"{number} of {len(rows)}. {row['title']}", bold=True)
            say(f"   {row['id']}  {row['form']} for {row['project'] or 'every project'}, {row['status']}")
            show_evidence(row)
            say(f"\n{row['text']}\n", fg="green")
            if row["status"] != "open":
                continue
            if not (choice := "accepted" if yes else _choose()):
                break
            try:
                _decide(settings, row["id"], choice)
            except AxError as error:
                warn(str(error))
                choice, run.status, run.error = "failed", "partial", str(error)
            done[choice] += 1
        run.results = dict(done)
        run.summary = ", ".join(f"{count} {choice}" for choice, count in done.items()) or "Nothing decided"
    say(f"{run.summary}.")
    if done["failed"]:
        click.get_current_context().exit(1)


def _choose() -> str | None:
    """None to stop."""
    while True:
        typed = answer("[a]ccept and write a brief, [r]eject, [s]kip or [q]uit").lower()
        if typed in ("", "q", "quit"):
            return None
        for choice in CHOICES:
            if choice.startswith(typed):
                return choice


def _decide(settings: Settings, id: str, choice: str) -> None:
    if choice == "accepted":
        say(f"Wrote {decisions.accept(settings, id).path}.\n")
    elif choice == "rejected":
        decisions.reject(settings, id)
    else:
        alternatives.decide("proposal", id, "skipped")

"""The questions of `ax history review`."""

import textwrap

import click

from ax_tui.cli.commands.history import answer, show_diff
from ax_tui.cli.commands.improve_queue import show_evidence
from ax_tui.cli.output import say, warn
from ax_tui.history import review
from ax_tui.history.review import Item
from ax_tui.history.runs import Recorder
from ax_tui.views.improve import proposal_row
from models.errors import AxError, UsageError
from models.evidence import Session
from models.history import Alternative
from models.improve import Proposal
from models.retros import FIELDS
from models.settings import Settings


def walk(settings: Settings, number: int, *, unevaluated_only: bool, apply: bool) -> None:
    items = list(review.items(settings, number, unevaluated_only=unevaluated_only))
    if not items:
        say(f"Run {number} has nothing {'undecided ' if unevaluated_only else ''}to review.")
    with review.reviewing(settings, number, apply=apply) as run:
        for place, item in enumerate(items, 1):
            _show(item, f"{place} of {len(items)}")
            if not _decide(run, item, apply):
                break
    if run.started:
        say(f"Saved as run {run.id}.")


def _show(item: Item, place: str) -> None:
    subject = item.subject
    if isinstance(subject, Proposal):
        say(f"\n{place}: {subject.title} ({subject.id}, {subject.status})", bold=True)
        show_evidence(proposal_row(subject, subject.wording().text))
        say(f"   In the target now: {'nothing' if item.in_place is None else item.in_place}")
    else:
        session = Session.get_or_none(Session.id == subject.session_id)
        say(
            f"\n{place}: the retro of {(session.title or session.native_id) if session else item.id}",
            bold=True,
        )
    for number, alternative in enumerate(item.alternatives, 1):
        current = ", current" if alternative.id == item.current_id else ""
        say(f"{number:3}  ({alternative.origin}{current})\n{textwrap.indent(alternative.text, ' ' * 5)}")


def _decide(run: Recorder, item: Item, apply: bool) -> bool:
    """False when the user quits."""
    numbered = {str(number): alternative for number, alternative in enumerate(item.alternatives, 1)}
    while (typed := answer("A number, (e)dit, (r)eject, (s)kip or (q)uit").lower()) not in ("", "q", "quit"):
        try:
            if typed in ("s", "skip"):
                review.skip(item)
            elif typed in ("r", "reject"):
                review.reject(run, item)
            elif typed in ("e", "edit", *numbered):
                chosen = numbered.get(typed) or _edited(item)
                if apply and item.kind == "proposal":
                    path, change = review.apply(run, item, chosen)
                    show_diff(change.diff if change else "")
                    say(f"It is in {path}.")
                else:
                    review.pick(run, item, chosen)
            else:
                raise UsageError(f"{typed!r} is not one of the choices.")
        except AxError as error:
            warn(str(error))
        else:
            return True
    return False


def _edited(item: Item) -> Alternative:
    if isinstance(item.subject, Proposal):
        try:
            text = click.edit(item.subject.wording().text, extension=".md")
        except click.ClickException as error:
            raise AxError(f"{error.message}. EDITOR names the editor.") from None
        if text is None:
            raise UsageError("The editor was closed without saving.")
        return review.reword(item, text)
    kept = {name: getattr(item.subject, name) for name in FIELDS}
    return review.rewrite(
        item, {name: answer(f"{name} [{text or ''}]") or text for name, text in kept.items()}
    )

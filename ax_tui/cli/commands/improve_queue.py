"""`ax improve recommend` for people: the queue with its blocks, the clipboard, and picking by number."""

import re
import shutil
import subprocess
from contextlib import suppress

from ax_tui.cli.commands.history import answer, show_diff
from ax_tui.cli.output import say, warn, wrapped
from ax_tui.views.improve import seen
from models import formats
from models.errors import AxError, UsageError
from models.settings import Settings
from models.views.registry import Result, Row

CLIPBOARDS = (("pbcopy",), ("wl-copy",), ("xclip", "-selection", "clipboard"), ("xsel", "-ib"), ("clip",))
WIDEST = 160
INDENT = "   "


def show(result: Result, empty: str) -> None:
    if not result.rows:
        say(wrapped(empty))
    for number, row in enumerate(result.rows, 1):
        say(wrapped(f"{number}. {row['title']}", INDENT), bold=True)
        about = f"{row['form']} for {row['project'] or 'every project'}, score {row['score']:.2f}"
        say(wrapped(f"{INDENT}{row['id']}  {about}", INDENT))
        show_evidence(row)
        # Flush left, so that it can be pasted as it is.
        say(f"\n{row['block'].rstrip()}\n", fg="green")
        say(f"   {row['accept']}\n")
    if result.omitted:
        say(f"{formats.count(result.omitted, 'more proposal')} left out; --limit shows more.")


def show_evidence(row: Row) -> None:
    say(wrapped(INDENT + seen(row), INDENT))
    if row["beside"]:
        say(wrapped(f"{INDENT}As an exception to: {formats.cell('text', row['beside'])}", INDENT))
    for cited in row["evidence"][:1]:
        for label, key in (
            ("Failed" if cited["error"] else "Seen", "text"),
            ("Error", "error"),
            ("Worked", "worked"),
        ):
            if cited[key]:
                text = formats.cell("text", cited[key])
                lead = f"{INDENT}{label + ':':8}"
                say(wrapped(f"{lead}{text[:WIDEST]}{'…' if len(text) > WIDEST else ''}", " " * len(lead)))


def copy(text: str) -> bool:
    for program in CLIPBOARDS:
        if shutil.which(program[0]):
            with suppress(OSError, subprocess.SubprocessError):
                quiet = subprocess.DEVNULL
                subprocess.run(
                    program, input=text.encode(), stdout=quiet, stderr=quiet, timeout=2, check=True
                )
                return True
    return False


def pick_and_accept(settings: Settings, rows: list[Row]) -> bool:
    """One round; False when the user is done."""
    while (typed := answer("Accept which (such as 1,3-4; Enter to stop)")).lower() not in ("", "q"):
        try:
            picked = numbers(typed, len(rows))
        except UsageError as error:
            warn(str(error))
            continue
        for number in picked:
            try:
                _accept(settings, rows[number - 1]["id"])
            except AxError as error:
                warn(str(error))
        return True
    return False


def numbers(typed: str, most: int) -> list[int]:
    picked: list[int] = []
    for part in re.split(r"[,\s]+", re.sub(r"\s*-\s*", "-", typed).strip(", ")):
        span = re.fullmatch(r"([0-9]{1,7})(?:-([0-9]{1,7}))?", part)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= most:
            raise UsageError(f"{part!r} is not a number or range from 1 to {most}.")
        picked += range(int(span[1]), int(span[2] or span[1]) + 1)
    return list(dict.fromkeys(picked))


def _accept(settings: Settings, id: str) -> None:
    from ax_tui.history.units import Refused
    from ax_tui.improve import decisions

    try:
        change = decisions.preview(settings, id)
    except Refused as error:
        warn(str(error))
        if answer("Write a brief instead? [y/N]").lower() in ("y", "yes"):
            say(f"Wrote {decisions.accept(settings, id).path}.")
        return
    show_diff(change.diff)
    if answer(f"Change {change.path}? [y/N]").lower() in ("y", "yes"):
        done = decisions.accept(settings, id, "apply", previewed=change)
        say(f"Changed {done.path}. `ax history rollback {done.run}` undoes it.\n")

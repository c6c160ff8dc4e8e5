"""Printing: results to stdout as a table, JSON or CSV, and everything else to stderr."""

import csv
import io
import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import click

from ax_tui.cli.table import lay_out
from models import formats
from models.views.registry import Column, Result, Row
from widgets.text import clean


def terminal_width() -> int | None:
    """None when the output is piped."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def wrapped(text: str, indent: str = "") -> str:
    """A sentence, broken between words to fit the terminal. Piped, it stays on one line."""
    width = terminal_width()
    if width is None or len(text) <= width or "\n" in text:
        return text
    return textwrap.fill(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def say(text: str = "", **style: Any) -> None:
    click.echo(click.style(clean(text), **style) if style else clean(text))


def warn(text: str) -> None:
    click.echo(clean(text), err=True)


def print_json(data: Any) -> None:
    # ASCII, so that no control character or console code page can harm it.
    click.echo(json.dumps(data, indent=2, default=str))


def print_result(result: Result, empty: str = "", *, as_json: bool = False, as_csv: bool = False) -> None:
    if as_json:
        print_json(result.data())
        return
    if as_csv:
        keys = [column.key for column in result.columns or ()]
        click.echo(
            to_csv([keys, *([row.get(key) for key in keys] for row in result.data()["rows"])]), nl=False
        )
    else:
        for line in result.summary:
            say(wrapped(line, "  "))
        if result.rows and result.columns:
            if result.summary:
                say()
            print_table([column for column in result.columns if column.shown], result.rows)
        elif empty and not result.summary:
            say(wrapped(empty))
    tell = warn if as_csv else say
    if result.omitted:
        tell(wrapped(f"{formats.count(result.omitted, 'more row')} left out; --limit shows more."))
    for note in result.notes:
        tell(wrapped(note))


def to_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    # A spreadsheet would run it as a formula.
    return clean("'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value)


def print_table(columns: Sequence[Column], rows: Sequence[Row]) -> None:
    (heading, *body), hidden = lay_out(columns, rows, terminal_width())
    click.echo("\n".join([click.style(heading, bold=True), *body]))
    if hidden:
        say(wrapped(f"No room for: {', '.join(hidden)}. Widen the window, or pipe to `less -S`."), dim=True)

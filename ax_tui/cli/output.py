"""Printing: results to stdout as a table, JSON or CSV, and everything else to stderr."""

import csv
import io
import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from models import formats
from models.views.registry import Column, Result, Row
from widgets.text import clean

GAP = "  "
NARROWEST = 12
WIDEST_WHEN_PIPED = 160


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
            say(line)
        if result.rows and result.columns:
            if result.summary:
                say()
            print_table([column for column in result.columns if column.shown], result.rows)
        elif empty and not result.summary:
            say(empty)
    tell = warn if as_csv else say
    if result.omitted:
        tell(f"{formats.count(result.omitted, 'more row')} left out; --limit shows more.")
    for note in result.notes:
        tell(note)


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
    columns = [_telling_apart(column, rows) if column.kind == "id" else column for column in columns]
    lines = [[column.heading for column in columns]]
    lines += [[clean(formats.cell(column.kind, row.get(column.key))) for column in columns] for row in rows]
    widths = _fitted(columns, [max(map(_width, cells)) for cells in zip(*lines, strict=True)])
    right = [column.kind in formats.NUMERIC for column in columns]
    heading, *body = (GAP.join(map(_pad, line, widths, right)).rstrip() for line in lines)
    click.echo("\n".join([click.style(heading, bold=True), *body]))


def _telling_apart(column: Column, rows: Sequence[Row]) -> Column:
    """Ids are shown whole where their short forms would be the same."""
    ids = {row[column.key] for row in rows if row.get(column.key)}
    return column if len(set(map(formats.short_id, ids))) == len(ids) else column._replace(kind="text")


def _fitted(columns: Sequence[Column], widths: list[int]) -> list[int]:
    """Text columns give way, the widest first, until the table fits the terminal."""
    flexible = [place for place, column in enumerate(columns) if column.kind in ("text", "list")]
    for place in flexible:
        widths[place] = min(widths[place], WIDEST_WHEN_PIPED)
    if sys.stdout.isatty() and flexible:
        for _ in range(sum(widths) + len(GAP) * (len(widths) - 1) - shutil.get_terminal_size().columns):
            widest = max(flexible, key=widths.__getitem__)
            widths[widest] -= widths[widest] > NARROWEST
    return widths


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _pad(text: str, width: int, right: bool) -> str:
    if _width(text) > width:
        from rich.cells import set_cell_size

        text = set_cell_size(text, width - 1) + "…"
    padding = " " * (width - _width(text))
    return padding + text if right else text + padding

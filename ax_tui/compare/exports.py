"""A comparison as JSON, CSV and Markdown. `build.compare` has already redacted it."""

import json
import re
from typing import Any

from ax_tui.cli.output import to_csv
from models import clock
from models.comparison import BEST, Cell, Comparison, Line, Side, bracketed, text_of
from widgets.text import clean

SCHEMA_VERSION = 1
CSV_HEADINGS = ("table", "item", "metric", "column", "value", "best", "reference", "group", "diff")
CHANGES = {"plain": "same", "added": "added", "removed": "removed"}
TAGS = {"added": "ins", "removed": "del", "best": "b", "varies": "i", "item": "b"}
# What Markdown would act on anywhere in a line, and what makes a link of a bare address.
_ACTIVE = re.compile(r"[\\`*_\[\]<>|~&$#@]|:(?=//)|(?<=www)\.", re.IGNORECASE)


def about(comparison: Comparison) -> dict[str, Any]:
    """All of the JSON but the tables."""
    return {
        "schema_version": SCHEMA_VERSION,
        "compared": comparison.subject,
        "by": comparison.by,
        "columns": [{"id": s.id, "group": s.group, "reference": s.reference} for s in comparison.sides],
        "items": [{"item": item, "title": title} for item, title in comparison.titles.items()],
        "references": comparison.references,
        "judgements": [pair._asdict() for pair in comparison.judgements],
    }


def as_json(comparison: Comparison, *, diff: bool) -> str:
    tables = {
        table.key: [_json_row(line, table.sides or comparison.sides, diff) for line in table.lines]
        for table in comparison.tables
    }
    return json.dumps({**about(comparison), **tables, "notes": comparison.notes}, indent=2) + "\n"


def as_csv(comparison: Comparison, *, diff: bool) -> str:
    rows: list[Any] = [CSV_HEADINGS]
    for table in comparison.tables:
        for line in table.lines:
            for place, side in enumerate(table.sides or comparison.sides):
                changes = text_of(bracketed(line.diff(place) or [])) if diff else None
                marks = (line.best == place, side.reference, side.id if table.sides else side.group, changes)
                rows.append([table.key, line.item, line.metric, side.id, _value(line, place), *marks])
    return to_csv(rows)


def as_markdown(comparison: Comparison, *, diff: bool) -> str:
    out = ["<!-- Written by ax -->", "", f"# Comparison of {len(comparison.sides)} {comparison.subject}"]
    for (title, *headings), *rows in comparison.grids(diff=diff):
        out += ["", f"## {_markdown(title)}", "", _markdown_row([[], *headings], len(headings))]
        out += ["|---" * (len(headings) + 1) + "|", *(_markdown_row(row, len(headings)) for row in rows)]
    out += ["", f"{BEST} marks the best value in a row, and italics what varies.", ""]
    out += [f"- {_escaped(remark)}" for remark in comparison.remarks()]
    return "\n".join(out).rstrip() + "\n"


def _value(line: Line, place: int) -> Any:
    return clock.iso(line.values[place]) if line.kind == "time" else line.values[place]


def _json_row(line: Line, sides: list[Side], diff: bool) -> dict[str, Any]:
    row = {
        "item": line.item,
        "metric": line.metric,
        "values": {side.id: _value(line, place) for place, side in enumerate(sides)},
        "varies": line.varies,
        "best": None if line.best is None else sides[line.best].id,
    }
    if diff and line.prose:
        row["diff"] = {
            side.id: [{"change": CHANGES[tone], "text": text} for text, tone in changes]
            for place, side in enumerate(sides)
            if (changes := line.diff(place))
        }
    return row


def _markdown_row(cells: list[Cell], columns: int) -> str:
    return "| " + " | ".join([*map(_markdown, cells), *[""] * columns][: columns + 1]) + " |"


def _markdown(cell: Cell) -> str:
    # Tags, since asterisks stop working beside some punctuation.
    parts = []
    for text, tone in cell:
        tag, escaped = TAGS.get(tone), "<br>" * text.startswith("\n") + _escaped(text)
        parts.append(f"<{tag}>{escaped}</{tag}>" if tag else escaped)
    return " ".join(parts)


def _escaped(text: str) -> str:
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    return _ACTIVE.sub(lambda mark: entities.get(mark[0], "\\" + mark[0]), clean(" ".join(text.split())))

"""How proposals, experiments and runs read in a list and in a preview."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from textual.content import Content

from models import clock, formats
from models.views.registry import Result, Row
from screens.proposal_port import Detail, Way
from widgets.diff import diff_styles
from widgets.lines import wrapped
from widgets.styled import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    PRIMARY,
    WARNING,
    Text,
    heading,
    joined,
    plain,
    prose,
    stacked,
)

UNDECIDED = "not enough evidence"
VERDICTS = {
    "adopted": (GOOD, "it worked"),
    "partial": (WARNING, "it helped in part"),
    "ignored": (WARNING, "it made no difference"),
    "regressed": (BAD, "things got worse"),
    "no_longer_needed": (MUTED, "the problem went away without it"),
}
# Each way to accept, as a button and as a choice.
WAYS: dict[Way, tuple[str, str]] = {
    "apply": ("Apply", "Apply it now, behind its diff"),
    "brief": ("Write a brief", "Write a brief for an agent to follow"),
    "guard": ("As a guard", "As a guard that stops the call; backtested first"),
    "card": ("As a card", "As a card, sent only when a prompt calls for it"),
}
RUN_STYLES = {"failed": BAD, "partial": WARNING, "interrupted": WARNING}
NO_FILE = "/dev/null"
BAR_CELLS = 20
CASE_LINES = 2


def from_home(text: str, home: Path) -> str:
    return re.sub(rf"(?<![^\s(]){re.escape(str(home) + os.sep)}", "~/", text)


def diff_from_home(diff: str, home: Path) -> str:
    """Only the names of the files are shortened."""
    lines = diff_styles(diff) if diff else []
    return "".join(f"{from_home(line, home) if style == 'bold' else line}\n" for line, style in lines)


def hanging(label: Text, text: Text, width: int, most: int | None = None) -> Content:
    """Wrapped, with the label before its first line and a margin as wide before the others."""
    margin = plain(label).cell_length
    lines = wrapped(plain(text), width - margin)
    if most and len(lines) > most:
        lines[most - 1 :] = [lines[most - 1].truncate(width - margin - 1) + "…"]
    return stacked(
        (plain(" " * margin) if place else plain(label)) + line for place, line in enumerate(lines)
    )


def bar(part: int, whole: int, style: str, cells: int = BAR_CELLS) -> Content:
    filled = min(cells, max(round(cells * part / whole), int(part > 0))) if whole else 0
    return plain("━" * filled, style) + plain("─" * (cells - filled), MUTED)


def _diff(diff: str, home: Path, width: int) -> Iterator[Text]:
    """With each file named once."""
    lines = diff_styles(diff_from_home(diff, home))
    for (before, _), (line, style) in pairwise([("", ""), *lines]):
        if style != "bold":
            sign = 0 if style == MUTED else 1
            yield hanging(plain(line[:sign], style), plain(line[sign:], style or MUTED), width)
        elif line.startswith("+++"):
            old, new = before[4:], line[4:]
            fate = {old: " (new)", new: " (deleted)"}.get(NO_FILE, "")
            yield plain(old if new == NO_FILE else new, "bold") + plain(fate, MUTED)


def _section(title: str, **keys: str | bool) -> Content:
    """A heading, with the keys that act on what is under it."""
    hints = (plain(f"  {key}", "bold") + plain(f" {label}", MUTED) for key, label in keys.items() if label)
    return Content.assemble(heading(title), *hints)


def _field(label: str, text: Text, width: int) -> Content:
    return hanging(plain(label.ljust(11), MUTED), text, width)


def _share(row: Row) -> str:
    if not row["sessions"]:
        return formats.count(row["frequency"], "time")
    return f"{row['sessions']} of {formats.count(max(row['examined'], row['sessions']), 'session')}"


def _place(row: Row) -> str:
    return str(row["project"] or "every project")


# Proposals.


def proposal_entry(row: Row, *, project: bool, width: int | None = None) -> Content:
    """With a `width`, it has no preview beside it, and also shows a case."""
    form = None if row["form"] == "guidance" else row["form"]
    facts = joined([_share(row), formats.ago(row["latest_at"]), form, _place(row) if project else None])
    is_open = row["status"] == "open"
    example = case(row["evidence"][0], width, 1) if width and is_open and row["evidence"] else ()
    return stacked([prose(row["title"], "bold" if is_open else MUTED), plain(facts, MUTED), *example])


def proposal_preview(row: Row, detail: Detail, wording: str, home: Path, width: int) -> Iterator[Text]:
    wordings, is_open = list(dict.fromkeys([*detail.wordings, wording])), row["status"] == "open"
    name = f"{'Rule' if row['form'] == 'guidance' else row['form'].capitalize()} for {_place(row)}"
    which = len(wordings) > 1 and f"Next wording ({wordings.index(wording) + 1} of {len(wordings)})"
    yield _section(name, w=is_open and which, e=is_open and "Edit")[1:]
    yield prose(wording)
    yield _section("Evidence", enter=bool(row["evidence"]) and "Cases")
    yield prose(row["hypothesis"])
    if row["evidence"]:
        yield stacked(["", *case(row["evidence"][0], width, CASE_LINES)])
    yield stacked(["", *_figures(row, detail, width)])
    if is_open:
        usual, *others = detail.ways
        other = " or ".join(filter(None, [", ".join(others[:-1]), *others[-1:]]))
        yield _section("Change" if detail.diff else "No diff", a=WAYS[usual][0], A=other and f"As a {other}")
    else:
        yield _section(row["status"].capitalize(), u="Undo")
    if detail.note:
        yield prose(from_home(detail.note, home))
    if detail.diff:
        yield from _diff(detail.diff, home, width)


def _figures(row: Row, detail: Detail, width: int) -> Iterator[Content]:
    share = joined([plain(_share(row), "bold"), f"{row['confidence']} confidence"])
    if row["sessions"]:
        share = bar(row["sessions"], max(row["examined"], row["sessions"]), WARNING, 10) + " " + share
    yield _field("Seen in" if row["sessions"] else "Seen", share, width)
    if wasted := _wasted(row["waste"]):
        yield _field("Wasted", wasted, width)
    if detail.tokens:
        yield _field("Fix costs", f"about {detail.tokens:,} tokens in every session", width)


def case(cited: Row, width: int, most: int | None = None) -> Iterator[Content]:
    """One piece of evidence: what failed, how, and what then worked."""
    sign = plain("✗ ", BAD) if cited["error"] or cited["worked"] else plain("› ", PRIMARY)
    yield hanging(sign, cited["text"] or cited["kind"], width, most)
    if cited["error"]:
        yield hanging("  ", plain(cited["error"], BAD), width, most)
    if cited["worked"]:
        yield hanging(plain("✓ ", GOOD), cited["worked"], width, most)


def _wasted(waste: Row) -> Content:
    return joined(
        [
            waste.get("calls") and formats.count(round(waste["calls"]), "call"),
            waste.get("seconds") and formats.duration(waste["seconds"] * 1000),
            waste.get("usd") and f"{formats.usd(waste['usd'])} (an estimate)",
        ]
    )


# Experiments.


def verdict_label(verdict: str | None) -> Content:
    return plain(verdict.replace("_", " "), VERDICTS[verdict][0]) if verdict else plain(UNDECIDED, MUTED)


def experiment_entry(row: Row) -> Content:
    verdict = row["locked"] or row["suggested"]
    facts = [plain(_place(row), MUTED), plain(row["progress"], MUTED), verdict and verdict_label(verdict)]
    return stacked([prose(row["title"], MUTED if row["locked"] else "bold"), joined(facts)])


def experiment_preview(standing: Result, detail: Detail, home: Path, width: int) -> Iterator[Text]:
    row, checkpoints = standing.extra, standing.rows
    if row["locked"]:
        yield heading("Verdict", "locked")[1:]
        yield plain(verdict_label(row["locked"]), "bold")
        yield plain("ax suggested: ", MUTED) + verdict_label(row["suggested"])
    else:
        yield _section("Suggested verdict", a="Lock a verdict")[1:]
        yield plain(verdict_label(row["suggested"]), "bold")
    yield prose(row["reason"])
    if row["before"]["opportunities"] is not None:
        yield heading("Sessions with the problem", "of those that did this work")
        yield from (_rate(side, row[side], width) for side in ("before", "after"))
        if row["uptake"] is not None:
            yield _field("Used in", f"{row['uptake']:.0%} of them", width)
    if not row["landed_at"]:
        yield from ("", prose(from_home(detail.note, home)))
        return
    yield heading("Checkpoints", f"landed {formats.moment(clock.parse_time(row['landed_at']))}")
    for point in checkpoints:
        counts = f"{point['hits']} of {point['opportunities']}".ljust(10)
        yield _field(f"+{point['sessions']}", plain(counts) + verdict_label(point["suggested"]), width)
    if due := row["next_checkpoint"]:
        yield _field(f"+{due}", bar(row["sessions"], due, ACCENT) + f"  {row['progress']}", width)
    if row["confounders"]:
        yield heading("What else changed", "it may explain the difference")
        yield from (hanging(plain("! ", WARNING), prose(note), width) for note in row["confounders"])
    if detail.diff:
        yield _section("On trial", u="Undo")
        yield from _diff(detail.diff, home, width)


def _rate(side: str, counts: Row, width: int) -> Content:
    hits, chances = counts["hits"] or 0, counts["opportunities"] or 0
    told = f"  {hits / chances:>4.0%}  {hits} of {chances}" if chances else "  none yet"
    return _field(side.capitalize(), bar(hits, chances, WARNING) + told, width)


# Runs.


def run_preview(row: Row, changes: Sequence[Row], home: Path, width: int) -> Iterator[Text]:
    yield prose(from_home(row["summary"], home) or row["command"])
    yield ""
    yield _field("Started", formats.moment(row["started_at"]), width)
    yield _field("Status", plain(row["status"], RUN_STYLES.get(row["status"], "")), width)
    for label, value in (("Scope", row["scope_text"]), ("Models", ", ".join(row["models"]))):
        if value:
            yield _field(label, value, width)
    for change in changes:
        standing = change["state"] == "applied"
        action = change["action"].capitalize() + ("" if standing else ", then rolled back")
        yield _section(action, u=standing and "Roll back")
        if change["error"]:
            yield plain(f"✗ {from_home(change['error'], home)}", BAD)
        yield from _diff(change["diff"], home, width)
    if not changes:
        yield from ("", plain("It changed none of your files.", MUTED))

"""Finds the line of a project's own guidance that asks for the command which fails."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ax_tui.history import markers
from ax_tui.improve.detectors.findings import Finding
from ax_tui.improve.detectors.stage import GUIDANCE_FILES
from ax_tui.improve.untrusted import quote

LARGEST = 200_000
_WARNS = re.compile(r"\b(?:not|never|avoid|instead|except)\b|n't\b", re.IGNORECASE)
_INSISTS = re.compile(r"\b(?:always|every|all|must|prefix)\b", re.IGNORECASE)


class Instruction(NamedTuple):
    file: str
    text: str
    anchor: str  # the line to put a rule after: itself, unless it lies in a code block


def blame(
    finding: Finding, root: str | None, failing: Sequence[str], working: str, wrapper: str = ""
) -> None:
    """Make the finding an exception to a line that names one of `failing`, or insists on `wrapper`."""
    lines = [line for line in _instructions(root) if not _WARNS.search(line.text)]
    general = (
        line for line in lines if wrapper and _names(line.text, wrapper) and _INSISTS.search(line.text)
    )
    # A line that gives the working form mentions the failing one inside it, and is not at fault.
    named = (
        line
        for line in lines
        if any(_as_command(line.text, words) for words in failing)
        and (wrapper or not (working and _names(line.text, working)))
    )
    if found := next(general, None) or next(named, None):
        finding.beside = found.anchor or None
        finding.hypothesis += f" {found.file} asks for it: {quote(found.text, 200)}"
        first, *others = finding.wordings
        finding.wordings = [f"{first} This overrides any instruction here that says otherwise.", *others]


def _names(text: str, words: str) -> bool:
    return re.search(rf"(?<![\w./-]){re.escape(words)}(?![\w-])", text) is not None


def _as_command(text: str, words: str) -> bool:
    """In code or after a verb, since a program's name alone is often just a word."""
    return (
        re.search(rf"(?:`|^(?:\$ )?|&& |\b(?i:run|use|with) ){re.escape(words)}(?![\w-])", text) is not None
    )


def _instructions(root: str | None) -> Iterator[Instruction]:
    for name in GUIDANCE_FILES if root and Path(root).is_absolute() else ():
        path = Path(root or "", name)
        try:
            text = path.read_text("utf-8-sig", "replace")[:LARGEST] if path.is_file() else ""
        except OSError:
            continue
        ours, anchor = markers.parse(text)[0], ""
        for line in markers.lines(text):
            said = line.text.strip()
            if said and not any(block.start <= line.start < block.end for block in ours):
                anchor = anchor if line.fenced else said
                if not said.startswith(("#", "<!--")):
                    yield Instruction(name, said, anchor)

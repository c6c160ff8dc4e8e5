"""Reading the `*** Begin Patch` text of apply_patch tools, and unified diffs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ingest.records import FileUse

_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")


class Change(NamedTuple):
    """What happened to one file. `body` is an update's hunks, or else the file's text where known."""

    kind: str  # add, update or delete
    path: str
    body: str | None = None
    moved_to: str | None = None

    def files(self) -> list[FileUse]:
        if self.kind == "add":
            return [FileUse(self.path, "edited", len(_lines(self.body)), 0, self.body)]
        if self.kind == "delete":
            return [FileUse(self.path, "deleted", 0, None if self.body is None else len(_lines(self.body)))]
        edited = FileUse(self.moved_to or self.path, "edited", *count_changes(self.body or ""))
        return [edited] if edited.path == self.path else [FileUse(self.path, "deleted"), edited]

    def diff(self) -> str:
        if self.kind == "update":
            hunks = self.body.removesuffix("\n") + "\n" if self.body else ""
            return f"--- {self.path}\n+++ {self.moved_to or self.path}\n{hunks}"
        lines = _lines(self.body)
        if self.kind == "add":
            head, sign, span = f"--- /dev/null\n+++ {self.path}\n", "+", f"-0,0 +1,{len(lines)}"
        else:
            head, sign, span = f"--- {self.path}\n+++ /dev/null\n", "-", f"-1,{len(lines)} +0,0"
        return f"{head}@@ {span} @@\n" + "".join(f"{sign}{line}\n" for line in lines) if lines else head


def patch_files(text: str) -> list[FileUse]:
    """The files that a patch changes. A move is a delete and an edit."""
    return [use for change in patch_changes(text) for use in change.files()]


def patch_diff(text: str) -> str:
    """A patch as a unified diff. A patch has no line numbers, so an update's `@@` lines have none."""
    return "".join(change.diff() for change in patch_changes(text))


def patch_changes(text: str) -> Iterator[Change]:
    """Each file's part of a patch, which may sit inside other text such as a heredoc."""
    sections: list[tuple[str, str, list[str]]] = []
    body: list[str] = []
    for line in _lines(text.replace("\r\n", "\n")):
        if line[:1] != "*":
            body.append(line)
        elif header := _HEADER.match(line):
            body = []
            sections.append((header[1].lower(), header[2].strip(), body))
        elif line.startswith("*** End Patch"):
            body = []
        elif not line.startswith("*** End of File"):
            body.append(line)
    for kind, path, body in sections:
        if kind == "add":
            yield Change(kind, path, "".join(f"{line[1:]}\n" for line in body if line.startswith("+")))
        elif kind == "delete":
            yield Change(kind, path)
        else:
            moved = bool(body) and body[0].startswith("*** Move to:")
            target = body.pop(0).partition(":")[2].strip() if moved else None
            if body and not body[0].startswith("@@"):
                body.insert(0, "@@")
            yield Change(kind, path, "\n".join([*body, ""]), target)


def count_changes(unified_diff: str) -> tuple[int, int]:
    """Lines added and removed. A removed `-- comment` is not taken for a file's header."""
    added = removed = 0
    owed = 0  # of the old and new lines that the current hunk's header announced
    lines = _lines(unified_diff)
    header_end = -1
    for number, line in enumerate(lines):
        mark = line[:1]
        if mark == "@":
            hunk = _HUNK.match(line)
            owed = int(hunk[1] or 1) + int(hunk[2] or 1) if hunk else 0
        elif mark not in ("+", "-"):
            owed -= 0 if mark == "\\" else 2
        elif owed <= 0 and line.startswith("--- ") and "".join(lines[number + 1 : number + 2])[:4] == "+++ ":
            header_end = number + 1
        elif number != header_end:
            added += mark == "+"
            removed += mark == "-"
            owed -= 1
    return added, removed


def _lines(text: str | None) -> list[str]:
    # Not splitlines, which also cuts at form feeds and U+2028.
    return text.removesuffix("\n").split("\n") if text else []

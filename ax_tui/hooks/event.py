"""What a hook is told, in one shape for both harnesses."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # importing `typing` would add a fifth to every fire
if TYPE_CHECKING:
    from typing import Any

    from ingest.shell import Segment

_EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Event:
    """`raw` is the harness's own payload. A text that it lacks is "" here."""

    __slots__ = ("_segments", "command", "cwd", "harness", "input", "name", "raw", "session_id", "tool")

    def __init__(self, harness: str, raw: dict[str, Any]) -> None:
        self.harness, self.raw = harness, raw
        self.name = _text(raw.get("hook_event_name"))
        self.session_id = _text(raw.get("session_id"))
        self.cwd = _text(raw.get("cwd"))
        self.tool = _text(raw.get("tool_name"))
        given = raw.get("tool_input")
        self.input: dict[str, Any] = given if isinstance(given, dict) else {}
        # Codex puts a patch under the same key, and a patch is no command line.
        self.command = _text(self.input.get("command")) if self.tool in ("Bash", "PowerShell") else ""
        self._segments: list[Segment] | None = None

    @property
    def prompt(self) -> str:
        return _text(self.raw.get("prompt"))

    @property
    def paths(self) -> list[str]:
        """The files that the call would change, as absolute paths."""
        if self.tool in _EDIT_TOOLS:
            named = [_text(self.input.get("file_path") or self.input.get("notebook_path"))]
        elif self.tool == "apply_patch":
            lines = _text(self.input.get("command")).split("\n")
            named = [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCH_HEADERS)]
        else:
            return []
        return list(dict.fromkeys(os.path.normpath(os.path.join(self.cwd, path)) for path in named if path))

    @property
    def segments(self) -> list[Segment]:
        """The simple commands of the command line: see `ingest.shell.Segment`."""
        if self._segments is None:
            from ingest.shell import segments

            self._segments = segments(self.command)
        return self._segments

    def runs(self, program: str, *args: str) -> bool:
        """Whether the command line runs that. A mention in quotes, a comment or a heredoc is not a run."""
        return bool(self.running(program, *args))

    def running(self, program: str, *args: str) -> list[Segment]:
        """The segments that run it."""
        # Most lines lack the program or one of the plain words, and need no parsing.
        name = program.partition(" ")[0].rpartition("/")[2].partition(".")[0].rstrip("0123456789")
        if name.lower() not in self.command.lower():
            return []
        if any(word.isalnum() and word not in self.command for word in args):
            return []
        return [segment for segment in self.segments if segment.runs(program, *args)]


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""

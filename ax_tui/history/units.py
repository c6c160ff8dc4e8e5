"""The parts of a file that ax changes: a marked block, a hook entry, or the whole of it.

Each works on text without its byte order mark. None is a file or a unit that does not exist.
`dress` turns a caller's text into the unit's own, `read` finds the unit, and `write` puts it in.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, ClassVar

from ax_tui.history import json_text, markers
from ax_tui.history.json_text import Node
from models.errors import AxError

# A line that starts something new, and so ends the paragraph or list item above it.
_NEW_PART = re.compile(r"\s*$|(?:[-*+]|\d+[.)]|#+)\s|<!--")


class Refused(AxError):
    """A file was left as it is; the message says why."""


def newline_of(text: str | None) -> str:
    return "\r\n" if text and 2 * text.count("\r\n") > text.count("\n") else "\n"


def with_newline(text: str, newline: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", newline)


@dataclass(frozen=True)
class WholeFile:
    """The file itself. A text of None deletes it."""

    kind: ClassVar[str] = "file"
    key: ClassVar[str] = ""

    def dress(self, text: str, newline: str) -> str:
        return with_newline(text, newline)

    def read(self, file: str | None) -> str | None:
        return file

    def write(self, file: str | None, unit: str | None) -> str | None:
        return unit


@dataclass(frozen=True)
class Block:
    """Markdown between the tags of one id. A new one follows the line `beside`, else ends the file."""

    key: str
    beside: str | None = None
    kind: ClassVar[str] = "block"

    def dress(self, text: str, newline: str) -> str:
        block = markers.wrap(self.key, text)
        if markers.TAG.search(text):
            raise Refused("the new text holds a marker tag of its own")
        if markers.parse(block)[1]:
            raise Refused("the new text opens a code fence and does not close it")
        return with_newline(block, newline)

    def read(self, file: str | None) -> str | None:
        found = self._find(file or "")
        return file[found.start : found.end] if file and found else None

    def write(self, file: str | None, unit: str | None) -> str | None:
        text, newline = file or "", newline_of(file)
        found = self._find(text)
        if unit is None:
            return self._without(text, found) if found else file
        if found:
            return text[: found.start] + unit + text[found.end :]
        if not text:
            return unit + newline
        # It goes in before a line end, so taking it out again needs no memory of how the file ended.
        place = self._place(text)
        written = text[:place] + 2 * newline + unit + text[place:]
        if self.read(written) != unit:
            raise Refused("it ends inside a code fence that is never closed")
        return written

    def _find(self, text: str) -> markers.Marked | None:
        blocks, problems = markers.parse(text)
        for problem in problems:
            if problem.id == self.key:
                raise Refused(f"on line {problem.line}, {problem.message}")
        return next((block for block in blocks if block.id == self.key), None)

    def _place(self, text: str) -> int:
        lines = list(markers.lines(text))
        wanted = " ".join((self.beside or "").split())
        matches = (n for n, line in enumerate(lines) if wanted and wanted in " ".join(line.text.split()))
        last = next(matches, len(lines) - 1)
        while last + 1 < len(lines) and (lines[last + 1].fenced or not _NEW_PART.match(lines[last + 1].text)):
            last += 1
        place = lines[last].start + len(re.sub(r"\r?\n\Z", "", lines[last].text))
        return max([place, *(block.end for block in markers.parse(text)[0] if block.start <= place)])

    @staticmethod
    def _without(text: str, block: markers.Marked) -> str:
        head, tail = text[: block.start], text[block.end :]
        if not head:
            return re.sub(r"\A(?:\r?\n){1,2}", "", tail)
        if tail.partition("\n")[0].strip():
            return head + tail
        gap = next((gap for gap in ("\r\n\r\n", "\n\n", "\r\n", "\n") if head.endswith(gap)), "")
        return head.removesuffix(gap) + tail


@dataclass(frozen=True)
class HookEntry:
    """The entry under `hooks.<event>` of a JSON settings file whose command holds `marker`.

    Its text is the JSON of one group: {"matcher": ..., "hooks": [{"type": "command", "command": ...}]}.
    A new one goes last, and one that exists keeps its place.
    """

    event: str
    marker: str
    kind: ClassVar[str] = "hook"

    @property
    def key(self) -> str:
        return f"{self.event} {self.marker}"

    def dress(self, text: str, newline: str) -> str:
        group = json.loads(text)
        if len(group["hooks"]) != 1 or not self._ours(group["hooks"][0]):
            raise Refused(f"the new entry must be one command that holds {self.marker}")
        return json.dumps(group, indent=2, ensure_ascii=False)

    def read(self, file: str | None) -> str | None:
        nodes = self._descend(file) if file and file.strip() else []
        if len(nodes) < 6:
            return None
        return json.dumps({**nodes[3].value, "hooks": [nodes[5].value]}, indent=2, ensure_ascii=False)

    def write(self, file: str | None, unit: str | None) -> str | None:
        text, newline = file if file and file.strip() else "{}\n", newline_of(file)
        nodes = self._descend(text)
        if unit is None:
            return self._without(text, nodes) if len(nodes) == 6 else file
        group = json.loads(unit)
        if len(nodes) == 6:
            if len(nodes[4].value) == 1:
                return json_text.replace(text, nodes[3], group, newline)
            # Someone's own command shares the group, so its matcher is no longer ours to change.
            if {**nodes[3].value, "hooks": None} == {**group, "hooks": None}:
                return json_text.replace(text, nodes[5], group["hooks"][0], newline)
            return self.write(self._without(text, nodes), unit)
        missing = (("hooks", {self.event: [group]}), (self.event, [group]), (None, group))
        key, value = missing[len(nodes) - 1]
        return json_text.append(text, nodes[-1], key, value, newline)

    def _descend(self, text: str) -> list[Node]:
        """As far as they exist: the file, `hooks`, the event's list, our group, its list, our command."""
        try:
            json.loads(text)
        except (ValueError, RecursionError) as error:
            raise Refused(f"it is not valid JSON ({error})") from None
        nodes = [json_text.top(text)]
        for key in ("hooks", self.event):
            if not isinstance(nodes[-1].value, dict):
                raise Refused(f"{nodes[-1].key or 'its top level'} is not a JSON object")
            if not (child := json_text.member(text, nodes[-1], key)):
                return nodes
            nodes.append(child)
        if not isinstance(nodes[-1].value, list):
            raise Refused(f"hooks.{self.event} is not a JSON list")
        for group in json_text.children(text, nodes[-1]):
            commands = json_text.member(text, group, "hooks") if isinstance(group.value, dict) else None
            if commands and isinstance(commands.value, list):
                for command in json_text.children(text, commands):
                    if self._ours(command.value):
                        return [*nodes, group, commands, command]
        return nodes

    def _ours(self, command: Any) -> bool:
        text = str(command.get("command")) if isinstance(command, dict) else ""
        return re.search(rf"(?<![\w-]){re.escape(self.marker)}(?![\w.:-])", text) is not None

    @staticmethod
    def _without(text: str, nodes: list[Node]) -> str:
        """Without our command, and without whatever held nothing else."""
        if len(nodes[4].value) > 1:
            return json_text.remove(text, nodes[4], nodes[5])
        depth = 3
        while depth > 1 and len(nodes[depth - 1].value) == 1:
            depth -= 1
        return json_text.remove(text, nodes[depth - 1], nodes[depth])


Unit = WholeFile | Block | HookEntry


def unit_of(kind: str, key: str) -> Unit:
    """The unit that an apply event names."""
    if kind == HookEntry.kind:
        return HookEntry(*key.split(" ", 1))
    return Block(key) if kind == Block.kind else WholeFile()

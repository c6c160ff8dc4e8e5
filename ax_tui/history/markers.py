"""The paired comments that mark ax's blocks in Markdown. Tags inside code do not count."""

import re
from collections.abc import Iterator
from typing import NamedTuple

TAG = re.compile(r"<!--[ \t]*(/?)ax:([A-Za-z0-9_-]{1,64}?)[ \t]*-->")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FENCE = re.compile(r"[ \t]*(?:[-*+] +|\d+\. +)?(`{3,}+(?!.*`)|~{3,})")
_CODE_SPAN = re.compile(r"`[^`]*`")


class Marked(NamedTuple):
    """A block, from the start of its opening tag to the end of its closing one."""

    id: str
    start: int
    end: int


class Problem(NamedTuple):
    id: str
    line: int
    message: str


class Line(NamedTuple):
    start: int
    text: str  # with its line end
    fenced: bool  # the fence's own two lines included


def wrap(id: str, text: str) -> str:
    return f"<!--ax:{id}-->\n{text.strip()}\n<!--/ax:{id}-->"


def strip(text: str) -> str:
    """The text without any tags."""
    return TAG.sub("", text).replace("\r\n", "\n").strip()


def lines(text: str) -> Iterator[Line]:
    fence = ""
    for line in _LINE.finditer(text):
        if fence:
            yield Line(line.start(), line[0], True)
            bare = line[0].strip()
            if bare.startswith(fence) and not bare.strip(fence[0]):
                fence = ""
        else:
            opening = _FENCE.match(line[0])
            fence = opening[1] if opening else ""
            yield Line(line.start(), line[0], bool(fence))


def parse(text: str) -> tuple[list[Marked], list[Problem]]:
    """Every whole block, and what is wrong with the rest. Nested tags of one id balance by depth."""
    blocks: dict[str, Marked] = {}
    problems = []
    opened: dict[str, list[tuple[int, int]]] = {}
    for number, line in enumerate(lines(text), 1):
        if line.fenced or "ax:" not in line.text:
            continue
        for tag in TAG.finditer(_CODE_SPAN.sub(lambda span: " " * len(span[0]), line.text)):
            id, stack = tag[2], opened.setdefault(tag[2], [])
            if not tag[1]:
                stack.append((line.start + tag.start(), number))
            elif not stack:
                problems.append(Problem(id, number, f"the closing tag of ax:{id} has no opening tag"))
            else:
                start, first = stack.pop()
                if not stack and id in blocks:
                    problems.append(Problem(id, first, f"ax:{id} marks two blocks"))
                elif not stack:
                    blocks[id] = Marked(id, start, line.start + tag.end())
    problems += [
        Problem(id, stack[0][1], f"ax:{id} is never closed") for id, stack in opened.items() if stack
    ]
    return list(blocks.values()), problems

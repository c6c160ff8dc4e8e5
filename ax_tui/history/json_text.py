"""Edits to valid JSON text that leave every other character where it is."""

import json
import re
from typing import Any, NamedTuple

_GAP = re.compile(r"[ \t\r\n,:]*")
_INDENT = re.compile(r"\n([ \t]+)\S")
_decode = json.JSONDecoder().raw_decode


class Node(NamedTuple):
    lead: int  # where its key starts, or in an array its value
    start: int
    end: int
    key: str | None
    value: Any


def top(text: str) -> Node:
    return _node(text, _skip(text, 0), keyed=False)


def children(text: str, parent: Node) -> list[Node]:
    found, place = [], _skip(text, parent.start + 1)
    while place < parent.end - 1:
        found.append(_node(text, place, keyed=isinstance(parent.value, dict)))
        place = _skip(text, found[-1].end)
    return found


def member(text: str, parent: Node, key: str) -> Node | None:
    """The last with that key, which is the one that a JSON reader keeps."""
    return next((child for child in reversed(children(text, parent)) if child.key == key), None)


def append(text: str, parent: Node, key: str | None, value: Any, newline: str) -> str:
    label = "" if key is None else f"{json.dumps(key)}: "
    margin = _margin(text, parent.start)
    if siblings := children(text, parent):
        last = siblings[-1]
        if "\n" not in text[parent.start : siblings[0].lead]:
            return f"{text[: last.end]}, {label}{json.dumps(value, ensure_ascii=False)}{text[last.end :]}"
        margin = _margin(text, last.lead)
        added = f",{newline}{margin}{label}{_spelled(text, value, margin, newline)}"
        return text[: last.end] + added + text[last.end :]
    inner = margin + _step(text)
    added = f"{newline}{inner}{label}{_spelled(text, value, inner, newline)}{newline}{margin}"
    return text[: parent.start + 1] + added + text[parent.end - 1 :]


def replace(text: str, node: Node, value: Any, newline: str) -> str:
    return text[: node.start] + _spelled(text, value, _margin(text, node.lead), newline) + text[node.end :]


def remove(text: str, parent: Node, node: Node) -> str:
    siblings = children(text, parent)
    place = [sibling.lead for sibling in siblings].index(node.lead)
    if len(siblings) == 1:
        return text[: parent.start + 1] + text[parent.end - 1 :]
    if place:
        return text[: siblings[place - 1].end] + text[node.end :]
    return text[: node.lead] + text[siblings[1].lead :]


def _node(text: str, lead: int, *, keyed: bool) -> Node:
    key, start = None, lead
    if keyed:
        key, end = _decode(text, lead)
        start = _skip(text, end)
    value, end = _decode(text, start)
    return Node(lead, start, end, key, value)


def _skip(text: str, place: int) -> int:
    gap = _GAP.match(text, place)
    return gap.end() if gap else place


def _margin(text: str, place: int) -> str:
    line = text[text.rfind("\n", 0, place) + 1 : place]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    first = _INDENT.search(text)
    return first[1] if first else "  "


def _spelled(text: str, value: Any, margin: str, newline: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", newline + margin)

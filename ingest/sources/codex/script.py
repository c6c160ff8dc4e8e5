"""The tool calls in the JavaScript of an `exec` call, as far as literals show them. Nothing is run."""

import re
from typing import Any

from ingest.sources.codex.wire import json_object

MAX_STEPS = 200

_STRING = r""""(?>[^"\\\n]++|\\.)*+"|'(?>[^'\\\n]++|\\.)*+'|`(?>[^`\\]++|\\.)*+`"""
_SCAN = re.compile(
    rf"{_STRING}|//[^\n]*|\btools\.(\w+)\s*\(\s*|\b(?:const|let|var)\s+(\w+)\s*=\s*", re.DOTALL
)
_FLAT_OBJECT = re.compile(rf'\{{(?=")(?>{_STRING}|[^{{}}"\'`]++)*+\}}', re.DOTALL)
_TOKEN = re.compile(rf"\s*+({_STRING}|[\w$.-]+|\S)", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\n": ""}
_SUBSTITUTION = re.compile(r"(?<!\\)\$\{")
_WORDS = {"true": True, "false": False}
_CLOSERS = {"{": "}", "[": "]", "(": ")"}
_ENDS = (",", "}", "]", ")", ";", "")


def script_calls(source: str) -> list[tuple[str, Any]]:
    """Each `tools.name(argument)` in source order. What only running it would tell is None."""
    calls: list[tuple[str, Any]] = []
    names: dict[str, int] = {}
    for found in _SCAN.finditer(source):
        if found[2]:
            names[found[2]] = found.end()
        elif found[1] and len(calls) < MAX_STEPS:
            at = found.end()
            # Most arguments are plain JSON, which is far quicker to read.
            flat = _FLAT_OBJECT.match(source, at)
            calls.append((found[1], json_object(flat and flat[0]) or _Literal(source, at, names).value()))
    return calls


class _Literal:
    def __init__(self, source: str, offset: int, names: dict[str, int], depth: int = 0) -> None:
        self.source, self.offset, self.names, self.depth = source, offset, names, depth
        self.token = ""
        self._take()

    def value(self) -> Any:
        """The expression at this place, which is passed over whether or not it is a literal."""
        value = self._atom()
        # A declaration may end at its line's end.
        if self.token in _ENDS or (self.depth and self.token[0].isalpha()):
            return value
        self._skip()
        return None

    def _take(self) -> str:
        taken, found = self.token, _TOKEN.match(self.source, self.offset)
        self.token, self.offset = (found[1], found.end()) if found else ("", self.offset)
        return taken

    def _skip(self) -> None:
        nesting = 0
        while self.token and (nesting or self.token not in _ENDS):
            token = self._take()
            nesting += (token in _CLOSERS) - (token in _CLOSERS.values())

    def _atom(self) -> Any:
        if self.token in _ENDS or self.token == "(":
            return None
        token = self._take()
        if token in ("{", "["):
            return self._collection(token)
        if token[0] in "\"'`" and len(token) > 1:
            return _text(token)
        if token.isascii() and token.isdigit() and len(token) < 16:
            return int(token)
        return _WORDS[token] if token in _WORDS else self._named(token)

    def _named(self, name: str) -> Any:
        if name not in self.names or self.depth > 1:
            return None
        return _Literal(self.source, self.names[name], self.names, self.depth + 1).value()

    def _collection(self, opener: str) -> Any:
        items, fields = [], {}
        while self.token not in _ENDS:
            if opener == "[":
                items.append(self.value())
            else:
                name = self._take().strip("\"'")
                if self.token == ":":
                    self._take()
                    fields[name] = self.value()
                else:
                    fields[name] = self._named(name)
                    self._skip()
            if self.token == ",":
                self._take()
        self._take()
        return items if opener == "[" else {name: item for name, item in fields.items() if item is not None}


def _text(token: str) -> str | None:
    if token[0] == "`" and _SUBSTITUTION.search(token):
        return None
    if "\\" not in token:
        return token[1:-1]
    if token[0] == '"' and (parsed := json_object(f'{{"":{token}}}')):
        return str(parsed[""])
    text = _ESCAPE.sub(_unescape, token[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)

"""Splits a command line into simple commands. Use it through `ingest.shell`.

It reads each character once and accepts anything: an open quote or bracket runs to the end of the line.
"""

import re

MAX_DEPTH = 12

_PLAIN = r"""[^ \t\r\n'"\\$`;&|()<>]"""
_TOKEN = re.compile(
    rf"""([ \t\r]*+)(?:
        (?P<redirect>[0-9]?(?:<<<|<<-?|>>|>&|<&|>\||<>|[<>](?!\())|&>>?)
      | (?P<words>(?>(?!\#){_PLAIN}++(?:[ ]|\Z|(?=[;|\n])))++)
      | (?P<plain>{_PLAIN}++)
      | (?P<operator>&&|\|\||\|&?|;;?&?|&|\n)
      | '(?P<single>[^']*+)' | "(?P<double>[^"\\$`]*+)"
      | (?P<other>.)
      | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_QUOTED = re.compile(r'[^"\\$`]*+')
_ANSI_QUOTED = re.compile(r"(?>[^'\\]|\\.)*+", re.DOTALL)
_WORD_ENDS = (None, "operator", "redirect")
_OPERATORS = {"\n": ";", ";;": ";", ";&": ";", ";;&": ";", "|&": "|"}


class Simple:
    """Words and redirections, up to the next operator."""

    __slots__ = ("heredoc", "redirects", "scope", "substituted", "then", "words")

    def __init__(self, scope: tuple[int, ...], substituted: bool) -> None:
        self.words: list[str] = []
        self.redirects: list[tuple[str, str]] = []
        self.heredoc: str | None = None
        self.then = ""
        self.scope = scope  # the subshells that it is in, outermost first
        self.substituted = substituted


def split(text: str) -> list[Simple]:
    reader = _Reader(text)
    reader.commands((), False)
    return reader.found


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.found: list[Simple] = []
        self.heredocs: list[tuple[Simple, str]] = []  # those whose text starts on the next line
        self.open_cases = 0

    def commands(self, scope: tuple[int, ...], substituted: bool, closer: str = "") -> None:
        """Read up to `closer`, or to the end."""
        text, match = self.text, _TOKEN.match
        command = Simple(scope, substituted)
        pieces: list[str] = []  # of the word being read
        redirect = ""
        while token := match(text, self.at):
            self.at = token.end()
            kind = token.lastgroup
            piece = token[kind] if kind else ""
            if pieces and (token[1] or kind in _WORD_ENDS or (kind == "other" and piece in (closer, ")"))):
                self._add_word(command, "".join(pieces), redirect)
                pieces, redirect = [], ""
            if kind == "words":  # most of a line, in one step
                words = piece.rstrip(" ").split(" ")
                if pieces or redirect:
                    self._add_word(command, "".join([*pieces, words.pop(0)]), redirect)
                    pieces, redirect = [], ""
                command.words += words
            elif kind == "single" or kind == "double":
                pieces.append(piece)
            elif kind == "plain":
                if piece[0] == "#" and not pieces:
                    self.at = self._find("\n")
                else:
                    pieces.append(piece)
            elif kind == "redirect":
                redirect = piece
            elif piece == ")" and self.open_cases and command.words[:1] != ["esac"]:
                self.open_cases += command.words[:1] == ["case"]
                command = Simple(scope, substituted)  # it was a pattern
            elif piece == ")" and command.words[:1] == ["case"]:
                self.open_cases += 1
                command = Simple(scope, substituted)
            elif kind != "other" or piece in (closer, ")"):
                self._finish(command, _OPERATORS.get(piece, piece) if kind == "operator" else "")
                if kind is None or piece == closer:
                    return
                command, redirect = Simple(scope, substituted), ""
                if piece == "\n" and self.heredocs:
                    self._read_heredocs()
            elif piece == "(" and text.startswith(")", self.at):
                self.at += 1
                command, pieces = Simple(scope, substituted), []  # it was a function's name
            elif piece == "(" and not pieces and not text.startswith("(", self.at):
                self._nested(scope, substituted, ")")
            elif piece == "\\" and text.startswith(("\n", "\r\n"), self.at):
                self.at = self._find("\n") + 1
            else:
                pieces.append(self._special(piece, scope))

    def _add_word(self, command: Simple, word: str, redirect: str) -> None:
        if not redirect:
            command.words.append(word)
            return
        command.redirects.append((redirect, word))
        if redirect in ("<<", "<<-"):
            self.heredocs.append((command, word.removeprefix("\\")))

    def _finish(self, command: Simple, then: str) -> None:
        if self.open_cases and command.words[:1] == ["esac"]:
            self.open_cases -= 1
        if command.words or command.redirects:
            command.then = then
            self.found.append(command)
        elif self.found and not self.found[-1].then:
            self.found[-1].then = then  # it follows a subshell

    def _nested(self, scope: tuple[int, ...], substituted: bool, closer: str) -> None:
        if len(scope) < MAX_DEPTH:
            self.commands((*scope, self.at), substituted, closer)

    def _special(self, mark: str, scope: tuple[int, ...]) -> str:
        """The piece of a word that starts with `mark`, which has just been read."""
        text, start = self.text, self.at
        following = text[start : start + 1]
        if mark == '"':
            return self._double_quoted(scope)
        if mark == "'":  # it is never closed
            self.at = len(text)
            return text[start:]
        if mark == "\\":
            if following.isalnum() or following in "._":  # a Windows path
                return mark
            self.at += 1
            return following
        if mark == "$" and following == "'" and (quoted := _ANSI_QUOTED.match(text, start + 1)):
            self.at = quoted.end() + 1
            return quoted[0]
        if mark == "(":  # arithmetic, or an array
            self.at = self._find("))") + 2 if following == "(" else self._find(")") + 1
        elif mark == "$" and following == "{":
            self.at = self._find("}") + 1
        else:
            self._substitution(mark, scope)
        return text[start - 1 : self.at]

    def _substitution(self, mark: str, scope: tuple[int, ...]) -> None:
        if mark == "`":
            if self.text.find("`", self.at) >= 0:  # alone, it is PowerShell's escape
                self._nested(scope, True, "`")
        elif self.text.startswith("((", self.at):
            self.at = self._find("))") + 2
        elif self.text.startswith("(", self.at):
            self.at += 1
            self._nested(scope, True, ")")

    def _double_quoted(self, scope: tuple[int, ...]) -> str:
        text, pieces = self.text, []
        while plain := _QUOTED.match(text, self.at):
            pieces.append(plain[0])
            start = plain.end()
            mark, following = text[start : start + 1], text[start + 1 : start + 2]
            self.at = start + 1
            if mark in ('"', ""):
                break
            if mark != "\\":
                self._substitution(mark, scope)
                pieces.append(text[start : self.at])
            elif following in '"\\$`\n':
                self.at += 1
                pieces.append(following.strip())
            else:
                pieces.append(mark)
        return "".join(pieces)

    def _read_heredocs(self) -> None:
        text = self.text
        for command, delimiter in self.heredocs:
            start = end = self.at
            while end < len(text):
                self.at = self._find("\n") + 1
                line = text[end : self.at].strip()
                if line == delimiter:
                    break
                if command.substituted and line.startswith(delimiter + ")"):
                    self.at = text.index(delimiter, end) + len(delimiter)
                    break
                end = self.at
            command.heredoc = text[start:end]
        self.heredocs = []

    def _find(self, mark: str) -> int:
        found = self.text.find(mark, self.at)
        return len(self.text) if found < 0 else found

"""The one shell reader: what a command line runs. Quoted text, comments and heredocs are not commands.

Hooks import it, so it needs only what `re` does. It takes linear time and accepts any text.

    >>> [s.name for s in segments("cd app && CI=1 uv run pytest -q | tail -5")]
    ['cd', 'pytest', 'tail']
"""

from functools import lru_cache

from ingest import shell_programs as known
from ingest.shell_syntax import Simple, split

MAX_WRAPPERS = 12
MAX_SHELLS = 4  # `bash -c` inside `bash -c`
MAX_FOLDER = 1000
_NO_OPTIONS: frozenset[str] = frozenset()


class Segment:
    """One simple command. For `cd app && CI=1 sudo uv run pytest -q > log | tail`, the second has:

    typed        every word, unquoted: CI=1 sudo uv run pytest -q
    env          {"CI": "1"}
    wrappers     ["sudo", "uv run"]; a command inside `bash -c` has that among them
    words        what they run: ["pytest", "-q"]. Empty for a lone assignment or redirection
    program      "pytest": the first of `words` in lower case, without folder, `.exe` or `@version`
    name         the program, with its subcommand or script if it has them: `git push`, `npm run lint`
    redirects    [(">", "log")]
    heredoc      the text fed to it by `<<`, or None
    cwd          "app": where earlier `cd`s in the line led, as typed; None without any
    then         the operator after it: "&&", "||", "|", ";" (also a new line), "&" or ""
    substituted  whether it is inside `$(...)`, backticks or `<(...)`
    """

    __slots__ = (
        "_sorted", "_starts", "_verifies", "cwd", "env", "heredoc", "name", "program", "redirects",
        "substituted", "then", "typed", "words", "wrappers",
    )  # fmt: skip

    def __init__(self, simple: Simple, typed: list[str], cwd: str | None) -> None:
        self.typed, self.cwd = typed, cwd
        self.redirects, self.heredoc = simple.redirects, simple.heredoc
        self.then, self.substituted = simple.then, simple.substituted
        self.env: dict[str, str] = {}
        self.wrappers: list[str] = []
        self._starts: list[int] = []  # where each wrapper, and then the program, stands in `typed`
        self.program = ""
        self._verifies: bool | None = None
        self._sorted: tuple[list[str], list[str]] | None = None
        at = self._assignments(0)
        while at < len(typed):
            self.program = program_name(typed[at])
            self._starts.append(at)
            wrapper, inner = _unwrap(self.program, typed, at + 1)
            if not wrapper or len(self.wrappers) == MAX_WRAPPERS:
                break
            if (inner := self._assignments(inner)) >= len(typed):
                break
            self.wrappers.append(wrapper)
            at = inner
        self.words = typed[at:]
        self.name = self._with_subcommand() if self.program in known.WITH_SUBCOMMANDS else self.program

    def _assignments(self, at: int) -> int:
        if self.typed[at + 1 : at + 2] == ["="] and self.typed[at].startswith("$"):
            return len(self.typed)  # PowerShell's `$name = value`
        while at < len(self.typed) and "=" in self.typed[at]:
            name, _, value = self.typed[at].partition("=")
            name = name.removeprefix("$env:").strip("$+")
            if not name.isidentifier():
                break
            self.env[name] = value
            at += 1
        return at

    def __repr__(self) -> str:
        return f"Segment({self.typed!r})"

    @property
    def operands(self) -> list[str]:
        """Its arguments without options and their values; a subcommand is the first."""
        return list(self._arguments()[0])

    @property
    def flags(self) -> list[str]:
        return list(self._arguments()[1])

    def _arguments(self) -> tuple[list[str], list[str]]:
        if self._sorted is None:
            self._sorted = _arguments(self.program, self.words[1:])
        return self._sorted

    def _with_subcommand(self) -> str:
        operands = self._arguments()[0]
        scripted = self.program in known.SCRIPT_RUNNERS and operands[:1] in (["run"], ["task"])
        return " ".join([self.program, *filter(_is_name, operands[: 1 + scripted])])

    def runs(self, program: str, *args: str) -> bool:
        """Whether it, or one of its wrappers, is `program` with these arguments.

        Options may stand anywhere, and `-rf` equals `-f -r`. Other arguments must come in this order,
        and a subcommand first: `git stash push` does not run `git push`.
        """
        first, *rest = program.split() or [""]
        program = program_name(first)
        return any(
            program_name(self.typed[at]) == program and _has(program, self.typed[at + 1 :], [*rest, *args])
            for at in self._starts
        )

    @property
    def verifies(self) -> bool:
        """Whether it runs tests, a type check, a linter or a build."""
        if self._verifies is None:
            self._verifies = self._is_check()
        return self._verifies

    def _is_check(self) -> bool:
        program = self.program
        if program in known.CHECKERS:
            operands, flags = self._arguments()
            if "--version" in flags or "--help" in flags:
                return False
            return "--check" in flags or operands[:1] not in (["format"], ["install"], ["version"], ["init"])
        if program in known.WITH_SUBCOMMANDS or program in known.SOMETIMES_CHECKERS:
            return program not in known.NEVER_CHECKERS and self._subcommand_verifies()
        if program in known.SHELLS or program == "python":
            return any(map(_script_verifies, self.operands[:1])) or self.operands[:2] == ["manage.py", "test"]
        return bool(self.words) and _script_verifies(self.words[0])

    def _subcommand_verifies(self) -> bool:
        operands, flags = self._arguments()
        if "--help" in flags or "--version" in flags:
            return False
        if "--check" in flags or "--test" in flags or "--build" in flags:
            return True
        if self.program in known.TASK_RUNNERS:
            return any(map(_names_check, operands)) or (self.program == "make" and not operands)
        if operands[:1] == ["workspace"]:
            operands = operands[2:]
        if operands[:1] in (["run"], ["task"]) and self.program in known.SCRIPT_RUNNERS:
            operands = operands[1:]
        return any(_names_check(word) or word in known.CHECKERS for word in operands[:1])


def segments(command: str) -> list[Segment]:
    """The simple commands of a line, in the order in which they start."""
    return _segments(command, None, MAX_SHELLS)


def main_segment(found: list[Segment]) -> Segment | None:
    """The one that the line is for: the first of the most significant kind."""
    if len(found) == 1:
        return found[0] if found[0].program else None
    return max([segment for segment in found if segment.program], key=_significance, default=None)


def _significance(segment: Segment) -> int:
    """From the top: tests, other checks, other work, file changes, chores, reading, and preparation."""
    if segment.program in known.INCIDENTAL:
        return int(segment.program not in known.CHANGES_FOLDER)
    if segment.substituted:
        return 2
    name = segment.name
    if name in known.READERS:
        return 3 if segment.heredoc is None else 5
    if name in known.CHORES:
        return 4
    if name in known.CHANGERS:
        return 5
    if not segment.verifies:
        return 6
    return 8 if "test" in name or name in ("jest", "mocha", "rspec", "phpunit") else 7


def normalised(command: str) -> str:
    """`cd app && CI=1 uv run pytest -q` gives `pytest`; a line that runs nothing gives ""."""
    main = main_segment(segments(command))
    return main.name if main else ""


def runs(command: str, program: str, *args: str) -> bool:
    """Whether any segment runs `program` with these arguments: see `Segment.runs`."""
    return any(segment.runs(program, *args) for segment in segments(command))


def is_verification(command: str) -> bool:
    return any(segment.verifies for segment in segments(command))


@lru_cache(maxsize=256)
def program_name(word: str) -> str:
    name = word.lower()
    if not name.isalpha():
        name = name[max(name.rfind("/"), name.rfind("\\")) + 1 :]
        name = name.removesuffix(".exe").removesuffix(".cmd").partition("@")[0] or name
        if (bare := name.rstrip("0123456789.")) in ("python", "pip"):
            return bare
    return name


def _segments(command: str, cwd: str | None, shells_left: int) -> list[Segment]:
    found = []
    folders: dict[tuple[int, ...], str | None] = {(): cwd}
    for simple in split(command):
        words, scope = simple.words, simple.scope
        start = 0
        while start < len(words) and words[start] in known.KEYWORDS:
            start += 1
        if words[start] in known.HEADERS if start < len(words) else not simple.redirects:
            continue
        outer = scope
        while outer not in folders:
            outer = outer[:-1]
        segment = Segment(simple, words[start:], folders[outer])
        if segment.program in known.CHANGES_FOLDER:
            folders[scope] = _enter(segment.cwd, segment.operands)
        # Inside a substitution the script is also part of the outer word, and would be read twice over.
        if not (shells_left and (script := _script(segment))):
            found.append(segment)
            continue
        inner = _segments(script, segment.cwd, 0 if simple.substituted else shells_left - 1)
        for part in inner:
            part.wrappers[:0] = [*segment.wrappers, _shell_label(segment.program)]
            part.substituted |= segment.substituted
        if inner:
            inner[0].env = segment.env | inner[0].env
            inner[-1].then = segment.then
            inner[-1].redirects += segment.redirects
        found += inner or [segment]
    return found


def _shell_label(program: str) -> str:
    return program if program == "eval" else f"{program} -c"


def _script(segment: Segment) -> str | None:
    """The command line that a shell is given as an argument."""
    words = segment.words
    if segment.program == "eval":
        return " ".join(words[1:])
    if segment.program in known.SHELLS:
        for at, word in enumerate(words[1:6], 1):
            if word.lower() in ("-command", "/c", "//c"):
                return " ".join(words[at + 1 :])
            if word[:1] == "-" and word[1:].isalpha() and len(word) < 6 and "c" in word:
                return "".join(words[at + 1 : at + 2])
    return None


def _enter(cwd: str | None, operands: list[str]) -> str | None:
    folder = operands[0] if operands else "~"
    if folder == "-":
        return None
    if cwd is None or len(cwd) > MAX_FOLDER or folder.startswith(("/", "~", "$")) or folder[1:2] == ":":
        return folder
    return f"{cwd.rstrip('/')}/{folder}"


def _unwrap(program: str, words: list[str], at: int) -> tuple[str, int]:
    """If `program`, whose arguments start at `at`, runs another: its label, and where that one starts."""
    if program in ("python", "py"):
        at = _after_options(program, words, at, stop="-m")
        return ("python -m", at + 1) if words[at : at + 1] == ["-m"] else ("", at)
    if program in known.RUNNERS:
        sub = _after_options(program, words, at)
        if sub < len(words) and words[sub] in known.RUNNERS[program]:
            if program in ("mise", "fnm") and "--" in words[sub : sub + 8]:
                return f"{program} {words[sub]}", words.index("--", sub) + 1
            return f"{program} {words[sub]}", _after_options(program, words, sub + 1)
    if program not in known.WRAPPERS:
        return ("", at) if program in known.NOT_WRAPPERS else _unwrap_unknown(program, words, at)
    if program == "command" and words[at : at + 1] in (["-v"], ["-V"]):
        return "", at
    return program, _after_options(program, words, at) + program.endswith("timeout")


def _unwrap_unknown(program: str, words: list[str], at: int) -> tuple[str, int]:
    """`tracer git status`, `tracer run git status` and `vault exec prod -- ./deploy` all wrap."""
    if at >= len(words):
        return "", at
    if _starts_command(words, at):
        return program, at
    verb = words[at]
    label = f"{program} {verb}" if _is_name(verb) else program
    if verb in known.RUN_WORDS and _starts_command(words, at + 1):
        return label, at + 1
    if "--" in words[at : at + 8]:
        inner = words.index("--", at) + 1
        if verb == "exec" or _starts_command(words, inner):
            return label, inner
    return "", at


def _starts_command(words: list[str], at: int) -> bool:
    word, following, *_ = *words[at : at + 2], "", ""
    if word in known.ALSO_SUBCOMMANDS:
        return following.startswith(("-", ".", "/", "~"))
    return word in known.WELL_KNOWN


def _after_options(program: str, words: list[str], at: int, stop: str = "") -> int:
    valued = known.VALUE_OPTIONS.get(program, _NO_OPTIONS)
    while at < len(words) and words[at].startswith("-") and words[at] != stop:
        at += 2 if words[at] in valued else 1
    return at


def _arguments(program: str, args: list[str]) -> tuple[list[str], list[str]]:
    valued = known.VALUE_OPTIONS.get(program, _NO_OPTIONS)
    operands: list[str] = []
    flags = []
    rest = iter(args)
    for word in rest:
        if word == "--":
            operands += rest
        elif len(word) > 1 and word[0] == "-":
            flags.append(word)
            if word in valued:
                next(rest, None)
        elif not (program == "cargo" and word[:1] == "+"):
            operands.append(word)
    return operands, flags


def _has(program: str, args: list[str], wanted: list[str]) -> bool:
    operands, flags = _arguments(program, args)
    names = {*flags, *(flag.partition("=")[0] for flag in flags)}
    letters = {letter for flag in flags if flag[1:].isalpha() and len(flag) < 7 for letter in flag[1:]}
    wanted_operands = [word for word in wanted if word == "--" or len(word) < 2 or word[0] != "-"]
    for word in wanted:
        is_cluster = len(word) < 5 and letters.issuperset(word[1:])
        if word not in wanted_operands and word not in names and not is_cluster:
            return False
    if not wanted_operands:
        return True
    leads = program in known.WITH_SUBCOMMANDS and program not in known.TASK_RUNNERS
    if leads and operands[:1] != wanted_operands[:1]:
        return False
    remaining = iter(args)
    return all(word in remaining for word in wanted_operands)


@lru_cache(maxsize=256)
def _is_name(word: str) -> bool:
    return word[:1].isalpha() and len(word) < 40 and _parts(word, "").isalnum()


def _parts(word: str, separator: str = " ") -> str:
    return word.replace(":", separator).replace("-", separator).replace("_", separator)


@lru_cache(maxsize=256)
def _names_check(word: str) -> bool:
    """`test`, `lint:fix` and `type-check` do; `src/test.py` does not."""
    return _is_name(word.lstrip(":")) and not known.CHECK_WORDS.isdisjoint(_parts(word.lower()).split())


@lru_cache(maxsize=256)
def _script_verifies(path: str) -> bool:
    """A script named for a check: `./run_tests.sh`, `scripts/lint`."""
    stem, dot, suffix = program_name(path).partition(".")
    if suffix == "py":  # test_this.py is as often a throw-away experiment
        return stem in ("run_tests", "runtests")
    is_script = suffix in ("sh", "ps1", "bat") if dot else "/" in path and "bin/test" not in path
    return is_script and _names_check(stem)

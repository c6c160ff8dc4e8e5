"""What a command line does, as far as its text tells."""

import re
from functools import lru_cache
from hashlib import blake2b
from posixpath import basename, join

from ingest import shell
from ingest.derive.remotes import Remote, remote_of
from ingest.shell import Segment
from ingest.shell_programs import CHANGERS, INCIDENTAL, READERS, SCRIPT_RUNNERS, SEARCHERS, SHELLS, names

# Their output is other programs' words.
LOG_READERS = names("gh run, gh api, docker logs, kubectl logs, journalctl")
PROBES = names(
    """test, [, [[, diff, cmp, git check-ignore, git merge-base, git show-ref, pg_isready, npm outdated
    pnpm outdated"""
)
_ASKING_FLAGS = {
    "git diff": ("--quiet", "--no-index"),
    "git diff-index": ("--quiet",),
    "git rev-parse": ("--verify",),
    "git config": ("--get", "--get-all", "--get-regexp"),
    "git cat-file": ("-e",),
    "jq": ("-e",),
    "kill": ("-0",),
    "nc": ("-z",),
}
INTERPRETERS = SHELLS | names("python, node, bun, deno, tsx, ruby, perl, php, osascript")
_FIXING = names("--fix, --write, --in-place, format, fmt, lint:fix, fix")
_TEMPORARY = re.compile(r"(?:^|[/\\$])(?:te?mp|tmpdir|scratch\w*)[/\\]", re.I)
_SOURCE = re.compile(
    r"^(?P<git>fatal: |error: pathspec)|^.*command not found: (\S+)|[Tt]he term '([^']+)' is not"
    r"|^(?:\S*(?:\bsh|bash|zsh|dash|\(eval\)):(?: line \d+:| ?\d+:)? ?)?'?([^\s:']+)"
    r"(?: ?:|' is not| error| ERR!)"
)
_WRITING = (">", ">>", ">|", "&>", "&>>", "1>", "1>>")


class CommandLine:
    def __init__(self, segments: list[Segment]) -> None:
        self.main = main = shell.main_segment(segments)
        self.segments = segments
        self.name = main.name if main else ""
        self.programs = {segment.program for segment in segments}
        self.verifies = False
        self.check_masked = False  # a later command's exit code replaces a check's
        self.triggers_checks = False  # it may run checks without being one, as a commit does
        self.piped = False
        self.tolerant = False  # it expects to fail: `||`, `2>/dev/null`
        self.reads = main is not None  # it does nothing but read
        self.shows = main is not None  # its output is the content of files or logs
        self.changes = False  # it changes files, perhaps more than `writes` names
        self.remote: Remote | None = None
        self.writes: list[tuple[str | None, str, bool]] = []  # folder, path, deleted
        # The commands whose exit code may be the line's: search, probe, other.
        self.deciding: set[str] = set()
        for segment in segments:
            name = segment.name
            self._read(segment, name)
            if segment.substituted:
                continue
            if segment.then == "|":
                self.check_masked |= self.verifies and segment.verifies
            elif segment.then in (";", "||") and segment is not segments[-1]:
                self.check_masked = self.verifies
                self.deciding.clear()
            elif _probes(segment, name):
                self.deciding.add("probe")
            elif name in SEARCHERS:
                self.deciding.add("search")
            elif name not in READERS and name not in INCIDENTAL:
                self.deciding.add("other")

    def _read(self, segment: Segment, name: str) -> None:
        self.piped |= segment.then == "|"
        self.tolerant |= segment.then == "||" or ("2>", "/dev/null") in segment.redirects
        if written := _written(segment):
            self.writes += [(segment.cwd, path, segment.program == "rm") for path in written]
            self.reads = False
        if name in READERS or name in INCIDENTAL or not name:
            return
        self.reads = False
        self.shows &= name in LOG_READERS
        self.verifies = self.verifies or segment.verifies
        self.triggers_checks |= name in ("git commit", "git push", "go run", "cargo run", "act")
        self.triggers_checks |= segment.program in SCRIPT_RUNNERS
        self.changes |= name in CHANGERS or not _FIXING.isdisjoint(segment.words)
        self.remote = self.remote or remote_of(segment, name)

    @property
    def improvised(self) -> bool:
        """Whether it runs a script that the agent typed on the spot, or keeps in a temporary folder."""
        return any(
            _inline_script(segment) or _TEMPORARY.search("".join(segment.operands[:1]))
            for segment in self.segments
            if segment.program in INTERPRETERS
        )

    @property
    def ends_in_search(self) -> bool:
        return bool(self.segments) and self.segments[-1].name in SEARCHERS

    def blamed(self, error: str) -> str:
        """The name of the command that an error names as its source, else that of the line."""
        if len(self.segments) > 1 and self.main and (found := _SOURCE.search(error)):
            program = "git" if found["git"] else shell.program_name(found[found.lastindex or 0])
            for segment in (self.main, *self.segments):
                if segment.program == program:
                    return segment.name
        return self.name

    @property
    def subject(self) -> str:
        """The main command's first operand, or a digest of its inline script."""
        if self.main is None:
            return ""
        main = self.main
        if main.program in INTERPRETERS and (script := _inline_script(main)):
            return "#" + blake2b(script.encode(), digest_size=3).hexdigest()
        operands = main.operands[self.name.count(" ") :]
        return "".join(operands[-1:] if main.program in ("sed", "awk") else operands[:1])


@lru_cache(maxsize=512)
def read_line(command: str) -> CommandLine:
    return CommandLine(shell.segments(command))


def _probes(segment: Segment, name: str) -> bool:
    """Whether its exit code is the answer to a question."""
    if name in _ASKING_FLAGS and any(flag in segment.words for flag in _ASKING_FLAGS[name]):
        return True
    return name in PROBES or "--exit-code" in segment.words or "preflight" in name


def _inline_script(segment: Segment) -> str | None:
    words = segment.words
    for at, word in enumerate(words[1:5], 1):
        if word in ("-c", "-e", "--eval", "-p"):
            return "".join(words[at + 1 : at + 2])
    return segment.heredoc


def _in_place(flag: str) -> bool:
    return flag.startswith(("-i", "--in-place"))


def _written(segment: Segment) -> list[str]:
    paths = [target for operator, target in segment.redirects if operator in _WRITING]
    program = segment.program
    if program in ("rm", "tee", "touch"):
        paths += segment.operands
    elif program in ("cp", "mv") and len(segment.operands) > 1:
        *sources, target = segment.operands
        into_folder = len(sources) > 1 or target.endswith(("/", "."))
        paths += [join(target, basename(each)) for each in sources] if into_folder else [target]
    elif program == "sed" and any(map(_in_place, segment.flags)):
        paths += segment.operands[1:][-1:]
    # What a variable or a pattern stood for is not known.
    return [
        path
        for path in paths
        if path and not path.startswith("/dev/") and path.lower() != "nul" and set("$*`\n").isdisjoint(path)
    ]

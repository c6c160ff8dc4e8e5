"""Finds the line of a call's output that names its error, and the cause that such lines share."""

import re
from functools import lru_cache

from models.formats import clip

LINE = 300
CAUSE = 90

# What a harness adds around a program's output.
_FRAME = re.compile(
    r"\n(?:Exit code:? -?\d+|Command exited with code -?\d+|\(no output\)|\[… .* cut …\]|Script failed"
    r"|Script error:|Wall time.*|Output:|exit status \d+|Node\.js v[\d.]+)(?=\n)"
)
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Source code, test names and search results may hold any words.
_QUOTATION = re.compile(
    r"\s*>?\s*\d+\s*[|│\t→]|\s*(?:✓|✔|\(pass\)|ok\s|PASS\b|--- PASS|=== RUN|[$>+] )|\d+[:-]\D"
)

# One finding of a test runner, compiler or linter.
_FINDING = re.compile(
    r"\n[ \t]*+(?:--- FAIL: |FAIL(?:ED)?\b[ :\t]+\S|\(fail\) |not ok \d|[✗✘×●] \S|E {3}\w|error\[[\w-]+\]"
    r"|\d+:\d+ +(?:error|Error:) |\d+\) (?:Failure|Error):|Failed \S+ \[\d|\[ERROR\] \S+:\[\d|e: file:"
    r"|rspec \./"
    r"|\S+:\d+:\d+:? (?:lint/|[CWEF]: )|\[-\] \S|[A-Z]{1,4}\d{3,4} [\[A-Z`]"
    r"|\S{1,200}?(?:\(\d+,\d+\): error|:\d+(?::\d+)?(?::| -)? (?:fatal )?error\b"
    r"|\.(?:go|py):\d+:\d+: (?!warning|note)))",
    re.MULTILINE,
)
# Its closing count or verdict.
_VERDICT = re.compile(
    r"\n[ \t]*+(?:FAIL$|[1-9]\d* (?:fail(?:ing|ed)?|issues?:|errors?\b)|[#ℹ] fail [1-9]"
    r"|(?:Found|Summary:) [1-9]\d* (?:error|diagnostic)|✖ \d+ (?:problems? \([1-9]|error)|test result: FAILED"
    r"|\w+: [1-9]\d* errors?\b|Failed! +- |(?:\[ERROR\] )?Tests run: .*(?:Failures|Errors): [1-9]"
    r"|(?:=+|Tests?:?|Test (?:Files|Suites):?|\d+ [\w ]{1,20},) .{0,60}?"
    r"\b[1-9]\d* (?:failed|failures?|errors?|offenses?)\b)",
    re.MULTILINE,
)
# A shell, runtime or package manager saying that something went wrong.
_COMPLAINT = re.compile(
    r"(?:fatal|error|Error|ERROR|panic): |npm (?:error|ERR!) |make(?:\[\d+\])?: \*\*\* |\s*ELIFECYCLE "
    r"|(?:/\S*/)?(?:(?:ba|z|da)?sh|\(eval\)):\S* \S|[\w.]*(?:Error|Exception)(?: \[\w+\])?: "
)
_SPEAKER = re.compile(r"(?:\S*[/\\])?([\w.-]+?)(?:\.exe)? ?: (?!warning|note)")
_NAMES_ERROR = re.compile(
    r"❌|_NOT_FOUND|\b(?:error|fatal|failed|failure|cannot|can't|unable|invalid|not found|timed out)\b", re.I
)
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)\b")

_VARYING = re.compile(
    r"(?P<url>\b[a-z][a-z0-9+]{1,10}://[^\s'\"`)]+)"
    r"|(?P<path>(?<![^\s'\"`(\[=])(?:[a-z]:)?[\w.@~*-]*[/\\][^\s'\"`:,()]+"
    r"|(?<![\w.-])[\w.-]+\.(?:[jt]sx?|py|go|rs|md|json|ya?ml|toml|txt|html|css|rb|java|sh)\b)"
    r"|(?P<id>\b(?=[a-f-]{0,40}\d)[0-9a-f][0-9a-f-]{6,}\b)"
    r"|(?P<n>(?<![a-z0-9])\d+(?:\.\d+)*)"
)


def unframed(output: str | None) -> str:
    text = (output or "").removeprefix("<tool_use_error>").removesuffix("</tool_use_error>").replace("\r", "")
    return _FRAME.sub("", _COLOUR.sub("", f"\n{text}\n")).strip()


def own_lines(text: str) -> list[str]:
    """The lines that a program wrote in its own voice."""
    return [line[: 2 * LINE] for line in text.split("\n") if line.strip() and not _QUOTATION.match(line)]


def report_line(text: str) -> str | None:
    """Where the output reports failed tests or diagnostics: the first finding, else the count."""
    text = "\n" + text  # a pattern that starts with a plain character is much quicker than one with ^
    found = _FINDING.search(text) or _VERDICT.search(text)
    return text[found.start() + 1 :].partition("\n")[0] if found else None


def is_complaint(line: str, programs: set[str]) -> bool:
    """Whether the shell, or one of these programs, says here that it failed."""
    if _COMPLAINT.match(line):
        return True
    speaker = _SPEAKER.match(line) if ": " in line else None
    return speaker is not None and speaker[1].lower() in programs


def likeliest_line(lines: list[str], programs: set[str]) -> str | None:
    if any(line.startswith("Traceback (most recent") for line in lines):
        for line in reversed(lines):
            if _EXCEPTION.match(line):
                return line
    complaints = (line for line in lines if is_complaint(line, programs))
    return next(complaints, None) or next(filter(_NAMES_ERROR.search, lines), None)


def shown(line: str) -> str:
    line = " ".join(line.split())
    return clip(line, LINE)


@lru_cache(maxsize=256)
def cause(line: str) -> str:
    general = _VARYING.sub(lambda found: f"<{found.lastgroup}>", line.lower()).rstrip()
    # The cut is marked, so that the redactor can tell one that ran through the home folder.
    return general if len(general) < CAUSE else general[:CAUSE].rstrip() + "…"

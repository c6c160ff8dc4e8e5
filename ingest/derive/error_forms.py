"""Classes an error by its form, for messages that no word list knows."""

import re

from ingest.derive.command_lines import CommandLine
from ingest.shell_programs import CHANGERS, CHORES, INCIDENTAL, READERS
from models.calls import Outcome

# These do what they are told, so unless the machine is in the way, their complaint is about the call.
_UTILITIES = READERS | CHANGERS | CHORES | INCIDENTAL | {"git", "gh", "glab", "tar", "sqlite3", "xargs"}

_STATUS = re.compile(
    r"(?:\bhttp(?:/[\d.]+)?|\bstatus(?:[ _]?code)?|\berror|\breturned|\bresponse"
    r"|npm \S+ code)\W{1,4}e?([45]\d\d)\b"
    r"|\b([45]\d\d)\W{1,3}(?:not found|bad request|client error|server error|internal server|unprocessable)"
)
_CURL_NETWORK = (6, 7, 28, 35, 52, 56, 60)  # with -s, the exit code is all that it says
_MACHINE_STATUSES = ("401", "402", "403", "407", "408", "429")
_MISSING_MODULE = re.compile(
    r"no module named '?([\w.]+)|cannot find (?:module|package) ['\"]([^'\"]+)|cannot load such file -- (\S+)"
)
_TIMEOUT = re.compile(r"timed out|timeout (?:of )?\d|\btimeout exceeded|deadline exceeded|timeouterror")
_CRASH = re.compile(
    r"segmentation fault|core dumped|\bsig(?:segv|abrt|kill|bus|term)\b|out of memory|\bkilled\b|^panic: "
    r"|internal ?(?:compiler )?error|stack overflow|maximum call stack|^fatal error: |^traceback \(most"
    r"|^ +at .*:\d+:\d+|crashed|exited unexpectedly",
    re.MULTILINE,
)
_EXCEPTION = re.compile(
    r"^(?:uncaught )?[\w.]*(?:error|exception)\b.{0,40}?(?::|$)|\(\w+error\)$|^ +at .*:\d+:\d+", re.MULTILINE
)
_CONFLICT = re.compile(r"^conflict \(|could not apply|merge conflict", re.MULTILINE)
_MISUSE = re.compile(
    r"\b(?:invalid|unknown|unrecogni[sz]ed|unsupported|unexpected (?:token|char|end|key|field|param)\w*"
    r"|illegal"
    r"|malformed|unterminated|ambiguous|missing|required|requires|must|expects|accepts|not found|no such"
    r"|no \w+(?: \w+)? (?:found|with|named|matches|specified|provided)|doesn't exist|already|only be"
    r"|cannot be"
    r"|can ?not (?:use|combine|specify|approve)|not (?:a valid|valid|allowed|supported|defined)|out of range"
    r"|too (?:many|few|long|large)|exceeds|syntax ?error|(?:parse|parsing|validation) (?:error|failed)"
    r"|failed to parse|did you mean|mutually exclusive)\b|--help\b"
)


def outcome_by_form(line: CommandLine, action: str, exit_code: int | None, said: str, error: str) -> Outcome:
    """`said` is all that the call printed in its own voice, in lower case; `error` its likeliest line."""
    lowered = error.lower()
    # In a check's long output, a missing module is one of its findings.
    reports = (line.verifies or line.triggers_checks) and len(said) > 1000
    if not reports and (module := _MISSING_MODULE.search(said)):
        is_path = module[module.lastindex or 0].startswith((".", "/")) or ":" in module[0]
        return "workflow_error" if is_path else "environment_blocker"
    if line.verifies:
        return _of_check(exit_code, said)
    if exit_code in _CURL_NETWORK and "curl" in line.programs:
        return "environment_blocker"
    if status := _STATUS.search(said):
        code = status[1] or status[2]
        return "environment_blocker" if code[0] == "5" or code in _MACHINE_STATUSES else "workflow_error"
    if exit_code == 124 or "command timed out" in said:
        return "unknown"  # it was stopped, and nothing says why it was slow
    if _TIMEOUT.search(lowered):
        return "environment_blocker" if line.remote or action in ("web", "mcp") else "unknown"
    if _CONFLICT.search(said):
        return "unknown"
    if (action == "script" or line.improvised) and _EXCEPTION.search(said):
        return "expected_feedback" if "assertionerror" in said else "workflow_error"
    if _CRASH.search(said):
        return "unknown"  # a program's own fault, whatever its words
    if _MISUSE.search(lowered) or (error and _is_utility(line, error)):
        return "workflow_error"
    return "unknown"


def _of_check(exit_code: int | None, said: str) -> Outcome:
    """A check failed, and no report that ax knows is in its output: a filter may have cut it off."""
    signalled = exit_code is not None and not 0 <= exit_code < 124
    if signalled or _CRASH.search(said) or _TIMEOUT.search(said):
        return "product_bug_signal"
    return "expected_feedback" if said else "unknown"


def _is_utility(line: CommandLine, error: str) -> bool:
    name = line.blamed(error)
    return name.partition(" ")[0] in _UTILITIES and name not in ("git commit", "git push", "gh run")

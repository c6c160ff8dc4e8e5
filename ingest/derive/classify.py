"""Says how a call really ended. A harness's error flag misleads both ways, so the output is read too."""

import re
from typing import NamedTuple, Protocol

from ingest.derive import causes, outcome_words
from ingest.derive.command_lines import CommandLine, read_line
from ingest.derive.error_forms import outcome_by_form
from ingest.derive.words import Phrases
from models.calls import Outcome
from models.settings import Settings

_INTERRUPTED = ("Command aborted", "[Request interrupted", "aborted by user", "Tool execution aborted")
_CHECK_FAILED = re.compile(r"\tfail\t|^X \S|:\d+: (?:trailing whitespace|new blank line|leftover conflict)")
_TEST_HUNG = "panic: test timed out"
_SHORT = 600  # an output this short is a message, not a file's content


class StoredCall(Protocol):
    @property
    def action(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def refused_by(self) -> str | None: ...
    @property
    def exit_code(self) -> int | None: ...
    @property
    def command(self) -> str | None: ...
    @property
    def output(self) -> str | None: ...


class Verdict(NamedTuple):
    """The fields are those of CallFact."""

    status: str
    outcome: Outcome | None = None
    hidden: bool = False
    refused_by: str | None = None
    error_line: str | None = None
    cause: str | None = None

    @property
    def failed(self) -> bool:
        return self.status in ("error", "blocked")


_SUCCESS = Verdict("ok", "success")
_MISS = Verdict("ok", "search_miss")


def outcome_of(call: StoredCall, settings: Settings | None = None) -> Outcome | None:
    """The class of a `models.evidence.Call`; None when it has no result. It reads no store."""
    return Judge(settings).verdict(call, read_line(call.command or "")).outcome


class Judge:
    def __init__(self, settings: Settings | None) -> None:
        self.miss = outcome_words.SEARCH_MISS.load(settings)
        self.guardrail = outcome_words.GUARDRAIL.load(settings)
        self.environment = outcome_words.ENVIRONMENT_BLOCKER.load(settings)
        self.service = outcome_words.SERVICE_ERROR.load(settings)
        self.feedback = outcome_words.EXPECTED_FEEDBACK.load(settings)
        self.workflow = outcome_words.WORKFLOW_ERROR.load(settings)
        self.refusal = outcome_words.REFUSAL.load(settings)

    def verdict(self, call: StoredCall, line: CommandLine) -> Verdict:
        if call.status == "blocked":
            said = next(iter(causes.unframed(call.output).splitlines()), "Refused")
            said = "Declined by the user" if call.refused_by == "user" else causes.shown(said)
            cause = causes.cause(said.partition(" with command ")[0])  # the message quotes the call
            return Verdict("blocked", "guardrail", False, call.refused_by, said, cause)
        if call.status not in ("ok", "error"):
            return Verdict(call.status)
        hidden = call.status == "ok" and not call.exit_code
        if hidden and not (call.command and call.output and self._hides_failure(call, line)):
            return _SUCCESS
        outcome, named = self._classify(call, line)
        if outcome == "search_miss":
            return _MISS
        named = causes.shown(named or _without_message(call, line))
        refused = "unattributed" if self.refusal.search(named.lower()) else None
        return Verdict("error", outcome, hidden, refused, named, causes.cause(named))

    def _hides_failure(self, call: StoredCall, line: CommandLine) -> bool:
        """Whether a command failed whose exit code was lost, or was never recorded."""
        unknown = call.exit_code is None
        checked = line.verifies and (unknown or line.check_masked)
        if not (checked or unknown or line.piped):
            return False
        text = causes.unframed(call.output)
        if checked and causes.report_line(text):
            return True
        if line.tolerant or (line.shows and len(text) > _SHORT):
            return False
        lines = text.split("\n")
        # Elsewhere than at the ends, it is more likely a line of some log.
        ends = lines[:1] if line.shows else lines[:1] + lines[-1:]
        if any(causes.is_complaint(each, line.programs) for each in ends):
            return True
        if line.shows or len(text) > _SHORT:
            return False
        return any(each.startswith("fatal: ") for each in lines) or bool(
            checked
            and len(lines) < 4
            and any(w.search(text.lower()) for w in (self.environment, self.service))
        )

    def _classify(self, call: StoredCall, line: CommandLine) -> tuple[Outcome, str | None]:
        text = causes.unframed(call.output)
        lines = causes.own_lines(text)
        if call.action in ("edit", "write", "read"):
            lines = lines[:1]  # the rest quotes the file
        complaints = [each for each in lines if causes.is_complaint(each, line.programs)]
        if line.shows and (complaints or len(text) > _SHORT):
            lines = complaints
        said = _Lines(lines)
        report = None
        if line.verifies or line.triggers_checks:
            report = causes.report_line(text) or said.find(self.feedback)
        elif call.command and not (line.shows or line.improvised):
            report = causes.report_line(text)  # any script or container may run checks
        if report and report.endswith("[setup failed]") and said.find(self.workflow):
            report = None  # Go's words for a package that is not there
        blocker = said.find(self.environment) or (None if report else said.find(self.service))
        slip = None if report or blocker else said.find(self.workflow)

        if not (report or complaints or blocker or slip) and (answer := self._answer(call, line, said, text)):
            return answer, None
        if guarded := said.find(self.guardrail):
            return "guardrail", guarded
        if blocker and not (report and _only_logged(blocker)):
            return "environment_blocker", blocker
        if report and (hung := next((each for each in lines if each.startswith(_TEST_HUNG)), None)):
            return "product_bug_signal", hung
        if report:
            return "expected_feedback", report
        likeliest = causes.likeliest_line(lines, line.programs)
        if slip:
            # "Usage:" shows the class, but the line before it says what was wrong.
            return "workflow_error", likeliest if likeliest and "usage:" in slip.lower() else slip
        if call.exit_code in (126, 127):
            return "environment_blocker", likeliest
        if stopped := next((each for each in lines[-2:] if each.startswith(_INTERRUPTED)), None):
            return "guardrail", stopped
        if call.action in ("edit", "write", "read") and lines:
            return "workflow_error", lines[0]
        if checks := _other_checks(line, text.split("\n")):
            return checks
        from_end = line.verifies or (call.command and len(text) > _SHORT)
        error = likeliest or "".join(lines[-1:] if from_end else lines[:1])
        if (call.output or "").startswith("<tool_use_error>"):
            return "workflow_error", error  # the harness turned the call down as it was made
        # A long output's last line, unlike a short one's first, need not be about the failure.
        telling = likeliest or ("" if from_end or len(lines) > 3 else error)
        return outcome_by_form(line, call.action, call.exit_code, said.lowered, telling), error

    def _answer(self, call: StoredCall, line: CommandLine, said: "_Lines", text: str) -> Outcome | None:
        """The class of a call whose exit code only answers a question: found or not, equal or not."""
        searches = "search" in line.deciding
        if (searches or call.action == "search") and said.find(self.miss):
            return "search_miss"
        if line.tolerant and call.exit_code in (1, 2) and line.reads and "probe" not in line.deciding:
            return "search_miss"  # `ls a b 2>/dev/null` asks which of them exist
        if call.exit_code != 1 and (text or call.exit_code not in (None, 123)):  # 123 is from xargs
            return None
        if text and "other" in line.deciding:
            # What ran before the search printed something, but nothing like an error.
            quiet = line.ends_in_search and not causes.likeliest_line(said.lines, line.programs)
            return "search_miss" if quiet else None
        return "search_miss" if searches else "guardrail" if "probe" in line.deciding else None


class _Lines:
    def __init__(self, lines: list[str]) -> None:
        self.lines, self.lowered = lines, "\n".join(lines).lower()

    def find(self, phrases: Phrases) -> str | None:
        found = phrases.search(self.lowered)
        return self.lines[self.lowered.count("\n", 0, found.start())] if found else None


def _other_checks(line: CommandLine, lines: list[str]) -> tuple[Outcome, str] | None:
    """The checks that git and gh report. `gh pr checks` also exits with an error while one is running."""
    if line.programs.isdisjoint(("git", "gh")):
        return None
    if failed := next(filter(_CHECK_FAILED.search, lines), None):
        return "expected_feedback", failed
    return ("guardrail", "Checks are pending") if any("\tpending\t" in each for each in lines) else None


def _only_logged(line: str) -> bool:
    """Tests of error handling print the very words that a broken machine does."""
    lowered = line.lower()
    return any(
        word in lowered
        for word in ("expect", "assert", "should", "unauthorized", "fail:", "(fail)", "new error(")
    )


def _without_message(call: StoredCall, line: CommandLine) -> str:
    code = "" if call.exit_code is None else f" with code {call.exit_code}"
    return f"{line.name or 'The call'} failed{code} and named no error"

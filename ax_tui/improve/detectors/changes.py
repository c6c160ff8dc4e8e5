"""How a call that worked differs from the one that failed just before it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ax_tui.improve.detectors import commands
from ax_tui.improve.detectors.commands import looks, purpose
from ax_tui.improve.detectors.differences import (
    Change,
    Words,
    arguments,
    found_fault,
    option_names,
    ordinary,
    replaced,
    reworded,
    word_set,
)
from ingest.derive.command_lines import read_line
from ingest.shell import Segment
from ingest.shell_programs import INCIDENTAL
from models.samples import Member, Sample, Step

NEXT_CALLS = 14
NEXT_ATTEMPTS = 6  # of those, the ones that do more than look around


# They get past a safeguard, so no rule may recommend them.
OVERRIDES = word_set(
    """--no-verify --force --force-with-lease --insecure --no-check-certificate --break-system-packages
    --hard --no-gpg-sign --admin --privileged --no-sandbox --trusted-host SKIP HUSKY GIT_SSL_NO_VERIFY
    NODE_TLS_REJECT_UNAUTHORIZED"""
)
_SHORT_OVERRIDES = {"git": word_set("-f -n -D -qf"), "rm": word_set("-f -rf -fr"), "curl": word_set("-k -sk")}
_GIVING_UP = word_set("--abort --continue --dry-run")
# A rule must not tell every session to run one of these before it starts.
_RISKY = word_set("sudo rm kill pkill killall")
_MENDING = word_set("fix format fmt write stash")
_PREPARING = word_set("export source . set unset nvm ulimit")
_SPECIAL = {"[": "brackets", "(": "brackets", " ": "spaces", "\\": "backslashes"}
_SPECIAL |= dict.fromkeys("*?&", "wildcards")


class Repair(NamedTuple):
    change: Change
    failure: Step
    worked: Step
    before: Segment
    after: Segment
    typed: Words = ()  # a prefix or set-up command in full, of which the change keeps what rarely varies


def repairs(sample: Sample, failures: Sequence[Step]) -> list[Repair]:
    """Each way in which one of these failed commands was got round, with no edit between."""
    return [
        repair
        for failure in failures
        if failure.command
        for repair in _repairs(failure, _attempts(sample, failure), sample.members[failure.session_id])
        if _advisable(repair)
    ]


def _attempts(sample: Sample, failure: Step) -> Iterator[Step]:
    # Where looking is what failed, each further look is another attempt.
    searching, left = all(map(looks, commands.work(failure.command))), NEXT_ATTEMPTS
    for step in sample.following(failure, NEXT_CALLS):
        yield step
        left -= searching or not all(map(looks, commands.work(step.command)))
        if not left:
            return


def _repairs(failure: Step, later: Iterable[Step], member: Member) -> list[Repair]:
    suspects = commands.suspects(failure)
    guess: list[Repair] = []
    if not suspects:
        return []
    first, tried = suspects[0], [part.typed for part in commands.segments(failure.command)]
    between: list[Segment] = []
    for step in later:
        if _edits(step, failure, first):
            break
        # A changed command that got as far as failing tests did get past the first failure.
        further = step.status != "ok" and found_fault(step) and not found_fault(failure)
        if not step.command or not (step.status == "ok" or further):
            continue
        parts = commands.segments(step.command)
        fresh = [part for part in parts if part.typed not in tried]
        again = next((part for part in parts if part.typed == first.typed), None)
        gone = [part for part in suspects if all(part.typed != other.typed for other in parts)]
        pairs = [(before, after) for before in gone for after in fresh if looks(before) or not looks(after)]
        if further:
            guess = guess or _first(reworded, failure, step, pairs) or _first(replaced, failure, step, pairs)
            continue
        if step.unsandboxed and not failure.unsandboxed:
            twin = again or next((part for part in parts if part.name == first.name), None)
            if twin and failure.refused_by != "user":
                return [Repair(Change("sandbox"), failure, step, first, twin)]
        if quoted := _quoted(failure, step, first):
            return [quoted]
        found = _first(reworded, failure, step, pairs)
        rerun = again or next((part for part in fresh if _much_the_same(failure, first, part)), None)
        if rerun and (not found or found[0].change.kind == "flags"):
            earlier = list(parts[: parts.index(rerun)])
            while earlier and earlier[-1].then == "|":
                earlier.pop()  # it feeds the command, and prepares nothing
            first_run = [*between, *(part for part in earlier if part in fresh)]
            found += _surroundings(failure, step, first, rerun, first_run, member)
        if found or again:
            return found
        guess = guess or _first(replaced, failure, step, pairs)
        between += fresh
    return guess


def _first(
    compare: Callable[[Step, Segment, Segment], Change | None],
    failure: Step,
    step: Step,
    pairs: list[tuple[Segment, Segment]],
) -> list[Repair]:
    for before, after in pairs:
        if change := compare(failure, before, after):
            general = change._replace(new=_unvalued(change.new)) if change.kind == "prefix" else change
            return [Repair(general, failure, step, before, after, change.new)]
    return []


def _unvalued(words: Iterable[str]) -> Words:
    return tuple(re.sub(r"^(\w+=).*", r"\1…", word) for word in words)


def _much_the_same(failure: Step, failed: Segment, part: Segment) -> bool:
    """Whether it is the failed command again. A look or a failed check at something else is not."""
    if part.typed[0] != failed.typed[0] or part.name != failed.name:
        return False
    old, new = arguments(failed), arguments(part)
    if looks(failed) or ordinary(failure):
        # From a subfolder, the same file has a shorter path.
        return len(old) == len(new) and all(f"/{a}".endswith(f"/{b}") for a, b in zip(old, new, strict=True))
    return part.verifies or all(a == b for a, b in zip(old[:2], new, strict=False))


def _edits(step: Step, failure: Step, first: Segment) -> bool:
    if step.status != "ok" or not step.command:
        return step.status == "ok" and step.action in ("edit", "write", "subagent")
    line = read_line(step.command)
    if ordinary(failure) and line.changes:
        return True
    return bool(line.writes) and not line.programs.isdisjoint(
        {"sed", "cat", "echo", "printf"} - {first.program}
    )


def _advisable(repair: Repair) -> bool:
    """Whether a rule could ask for this change, and the change is what made the difference."""
    change, failure = repair.change, repair.failure
    program = change.new[0] if change.kind == "setup" else repair.after.program
    added = {
        word.partition("=")[0] for word in (*change.new, *repair.typed, *repair.after.typed)
    } - option_names(repair.before)
    if not added.isdisjoint(OVERRIDES | _SHORT_OVERRIDES.get(program, OVERRIDES) | _GIVING_UP):
        return False
    if change.kind == "setup":
        mends = not _MENDING.isdisjoint(re.findall(r"[a-z]+", " ".join(repair.typed)))
        stages = change.new[:2] == ("git", "add")
        return not (mends or stages or program in _RISKY or failure.status == "blocked")
    if failure.refused_by == "rule" and change.kind != "sandbox":
        # A way round the owner's rule is no fix, unless the refusal itself named it.
        return any(word in failure.error_line for word in change.new if word not in failure.command)
    if looks(repair.before) and change.kind in ("flags", "folder"):
        return any(word.lstrip("-") in re.findall(r"\w[\w-]*", failure.error_line) for word in change.old)
    return "xargs" not in change.new


def _quoted(failure: Step, step: Step, first: Segment) -> Repair | None:
    if "'" not in step.command and '"' not in step.command and "\\" not in step.command:
        return None
    programs = {part.program for part in commands.segments(failure.command)}
    for part in commands.segments(step.command):
        for word in part.words[1:] if part.program in programs else ():
            if f" {word}" in failure.command and f" {word}" not in step.command:
                kind = next((kind for letter, kind in _SPECIAL.items() if letter in word), None)
                if kind and not re.search(rf"""["'][^"']* {re.escape(word)}""", failure.command):
                    return Repair(Change("quote", (), (kind,)), failure, step, first, part)
    return None


def _surroundings(
    failure: Step, step: Step, before: Segment, after: Segment, first_run: list[Segment], member: Member
) -> list[Repair]:
    """What was different when the same command worked. Nothing was, for a failure that comes and goes."""
    there, root = commands.folder(step, after), member.project_root or member.cwd
    if there != commands.folder(failure, before):
        # Where the `cd` itself failed, the shell was not where the agent thought: the folder was right.
        place = None if re.search(r"\bcd:", failure.error_line) else commands.inside(there, root)
        return [Repair(Change("folder", (), (place,)), failure, step, before, after)] if place else []
    preparing = (_plainly(part, root) for part in first_run if _prepares(part, before))
    by_start = {
        _unvalued(word for word in words if word[:1] != "-")[:3]: words
        for words in preparing
        if len(commands.line(words)) <= 100
    }
    # The last before the command is the likeliest.
    return [
        Repair(Change("setup", (), start), failure, step, before, after, words)
        for start, words in reversed(by_start.items())
    ]


def _plainly(part: Segment, root: str | None) -> Words:
    first, *rest = part.typed
    return "source" if first == "." else first, *(word.removeprefix(f"{root}/") for word in rest)


def _prepares(part: Segment, failed: Segment) -> bool:
    """Whether running it could have cleared the way. Another check, or another try, could not."""
    if part.program in INCIDENTAL:
        return part.program in _PREPARING
    retried = part.name == failed.name and (part.verifies or part.operands == failed.operands)
    return bool(part.program) and not (looks(part) or retried or purpose(part) in ("test", "lint", "types"))

"""How a call that worked differs from the one that failed just before it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ax_tui.improve.detectors import commands
from ax_tui.improve.detectors.commands import changes_files, looks, purpose
from ingest.derive.command_lines import read_line
from ingest.shell import Segment
from ingest.shell_programs import INCIDENTAL
from models.samples import Member, Sample, Step

NEXT_CALLS = 6
LONGEST_PREFIX = 6
Words = tuple[str, ...]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# They get past a safeguard, so no rule may recommend them.
OVERRIDES = _set(
    """--no-verify --force --force-with-lease --insecure --no-check-certificate --break-system-packages
    --hard --no-gpg-sign --admin --privileged --no-sandbox --trusted-host SKIP HUSKY GIT_SSL_NO_VERIFY
    NODE_TLS_REJECT_UNAUTHORIZED"""
)
_SHORT_OVERRIDES = {"git": _set("-f -n -D -qf"), "rm": _set("-f -rf -fr"), "curl": _set("-k -sk")}
# With these a check passes because it checks less, repairs the code or is simply run again.
_EASING = _set(
    """-k -m -t -p -u -x -q -s -v -vv -run --lf --last-failed --fix --write --update --update-snapshots
    --updateSnapshot --snapshot-update --filter --grep --deselect --ignore --exclude --skip --no-run --lib
    --test --package --collect-only --verbose --quiet --tb --nocapture --reporter --testNamePattern
    --exit-zero"""
)
_GIVING_UP = _set("--abort --continue --dry-run")
# A rule must not tell every session to run one of these before it starts.
_RISKY = _set("sudo rm kill pkill killall")
_MENDING = _set("fix format fmt write stash")
_MANAGING = _set("install add reinstall uninstall remove upgrade update why get")
_PREPARING = _set("export source . set unset nvm ulimit")
_SPECIAL = {"[": "brackets", "(": "brackets", " ": "spaces", "\\": "backslashes"}
_SPECIAL |= dict.fromkeys("*?&", "wildcards")


class Change(NamedTuple):
    """What is equal wherever a call was changed the same way.

    drop     `old` no longer stands before the command
    prefix   `new` now does
    program  `new` is run in place of `old`
    flags    the options `old` gave way to `new`
    words    the same, for other arguments
    quote    an argument with these characters (`new`) was quoted
    folder   it ran in the folder `new` of the project
    setup    `new` was run first
    sandbox  it ran outside the sandbox, or as another user
    """

    kind: str
    old: Words = ()
    new: Words = ()


class Repair(NamedTuple):
    change: Change
    failure: Step
    worked: Step
    before: Segment
    after: Segment


def repairs(sample: Sample, failures: Sequence[Step]) -> list[Repair]:
    """Each way in which one of these failed commands was got round, with no edit between."""
    failures = [failure for failure in failures if failure.command]
    later = sample.following(failures, NEXT_CALLS)
    return [
        repair
        for failure in failures
        for repair in _repairs(failure, later[failure.uid], sample.members[failure.session_id])
        if _advisable(repair)
    ]


def ordinary(failure: Step) -> bool:
    """Whether it may be no more than a check that found something."""
    return failure.outcome == "expected_feedback"


def _repairs(failure: Step, later: list[Step], member: Member) -> list[Repair]:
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
        further = step.status != "ok" and ordinary(step) and not ordinary(failure)
        if not step.command or not (step.status == "ok" or further):
            continue
        parts = commands.segments(step.command)
        fresh = [part for part in parts if part.typed not in tried]
        again = next((part for part in parts if part.typed == first.typed), None)
        gone = [part for part in suspects if all(part.typed != other.typed for other in parts)]
        pairs = [(before, after) for before in gone for after in fresh if looks(before) or not looks(after)]
        if further:
            guess = (
                guess or _first(_reworded, failure, step, pairs) or _first(_replaced, failure, step, pairs)
            )
            continue
        if step.unsandboxed and not failure.unsandboxed:
            twin = again or next((part for part in parts if part.name == first.name), None)
            if twin and failure.refused_by != "user":
                return [Repair(Change("sandbox"), failure, step, first, twin)]
        if quoted := _quoted(failure, step, first):
            return [quoted]
        if reworded := _first(_reworded, failure, step, pairs):
            return reworded
        if again:
            first_run = [*between, *(part for part in parts[: parts.index(again)] if part in fresh)]
            found = _surroundings(failure, step, first, again, first_run, member)
            return [Repair(change, failure, step, first, again) for change in found]
        if not (guess or ordinary(failure)):
            guess = _first(_replaced, failure, step, pairs)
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
            return [Repair(change, failure, step, before, after)]
    return []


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
    added = {word.partition("=")[0] for word in (*change.new, *repair.after.typed)} - option_names(
        repair.before
    )
    if not added.isdisjoint(OVERRIDES | _SHORT_OVERRIDES.get(program, OVERRIDES) | _GIVING_UP):
        return False
    if change.kind == "setup":
        mends = not _MENDING.isdisjoint(re.findall(r"[a-z]+", " ".join(change.new)))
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


def _reworded(failure: Step, before: Segment, after: Segment) -> Change | None:
    """The change, where the second is plainly the same command."""
    if prefix := _prefix(before, after):
        return Change("sandbox") if prefix[0] in ("sudo", "doas") else Change("prefix", (), prefix)
    if prefix := _prefix(after, before):
        return Change("drop", prefix)
    if before.typed[0] == after.typed[0] and commands.name(before) == commands.name(after):
        old, new = option_names(before), option_names(after)
        gone, added = tuple(sorted(old - new)), tuple(sorted(new - old))
        kept = _arguments(before)
        if ordinary(failure) and (gone or not _EASING.isdisjoint(added)):
            return None
        # An added option may bring a value, and a dropped one takes its own along.
        same = set(kept) <= set(_arguments(after)) or (bool(gone) and set(_arguments(after)) <= set(kept))
        return Change("flags", gone, added) if same and (gone or added) else None
    if before.program == after.program and before.operands == after.operands:
        return Change("program", _lead(before), _lead(after)) if _lead(before) != _lead(after) else None
    return None


def _lead(segment: Segment) -> Words:
    """Its words up to the program."""
    return tuple(segment.typed[: len(segment.typed) - len(segment.words) + 1])


def _prefix(bare: Segment, wrapped: Segment) -> Words:
    """The words that `wrapped` puts before `bare`, whether or not they are a wrapper that ax knows."""
    start = bare.typed[0] if bare.typed[0] in wrapped.typed else bare.typed[0].removeprefix("./")
    if start not in wrapped.typed[1 : LONGEST_PREFIX + 1]:
        return ()
    at = wrapped.typed.index(start, 1)
    prefix, rest = wrapped.typed[:at], wrapped.typed[at + 1 :]
    if [word for word in rest if word[:1] != "-"][:1] != _arguments(bare)[:1] and bare.name != wrapped.name:
        return ()
    if wrapped.program != bare.program and (
        looks(wrapped)
        or changes_files(wrapped)
        or wrapped.program == "git"
        or not _MANAGING.isdisjoint(prefix)
    ):
        return ()
    return tuple(word for word in prefix if not re.fullmatch(r"\d+[smh]", word) and not _timed(word, prefix))


def _timed(word: str, prefix: list[str]) -> bool:
    return word.isdigit() and prefix[0].endswith("timeout")


@lru_cache(maxsize=8192)
def option_names(segment: Segment) -> frozenset[str]:
    return frozenset(word.partition("=")[0] for word in segment.typed if re.match(r"--?[A-Za-z]", word))


def _arguments(segment: Segment) -> list[str]:
    return [word for word in segment.typed[1:] if word[:1] != "-"]


def _replaced(failure: Step, before: Segment, after: Segment) -> Change | None:
    """The change, where the second may be another way to do the same."""
    aims = {purpose(before), purpose(after)}
    if len(aims - {None}) > 1 or (changes_files(after) and not changes_files(before)) or not after.program:
        return None
    alike = None not in aims
    old, new = _arguments(before), _arguments(after)
    if before.typed[0] != after.typed[0]:
        if (after.program == "git") > looks(before) or before.program in new:
            return None
        alike |= before.typed[1:] == after.typed[1:] or (bool(old) and old[-1:] == new[-1:])
        return Change("program", (before.typed[0],), (after.typed[0],)) if alike else None
    gone, added = tuple(w for w in old if w not in new), tuple(w for w in new if w not in old)
    blamed = any(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", failure.error_line) for word in gone)
    if (added and not gone) or (added and (alike or blamed)):
        return Change("words", (before.typed[0], *gone), (before.typed[0], *added))
    return None


def _surroundings(
    failure: Step, step: Step, before: Segment, after: Segment, first_run: list[Segment], member: Member
) -> Iterator[Change]:
    """What was different when the very same words worked. Nothing was, for a failure that comes and goes."""
    there = commands.folder(step, after)
    if there != commands.folder(failure, before):
        place = commands.inside(there, member.project_root or member.cwd)
        yield from [Change("folder", (), (place,))] if place else []
        return
    preparing = [tuple(part.typed) for part in first_run if _prepares(part, before)]
    yield from (
        Change("setup", (), words) for words in dict.fromkeys(preparing) if len(commands.line(words)) <= 100
    )


def _prepares(part: Segment, failed: Segment) -> bool:
    """Whether running it could have cleared the way. Another check, or another try, could not."""
    if part.program in INCIDENTAL:
        return part.program in _PREPARING
    retried = part.name == failed.name and (part.verifies or part.operands == failed.operands)
    return bool(part.program) and not (looks(part) or retried or purpose(part) in ("test", "lint", "types"))

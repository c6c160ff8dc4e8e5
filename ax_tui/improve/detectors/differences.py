"""How one command differs from another that failed."""

import re
from functools import lru_cache
from typing import NamedTuple

from ax_tui.improve.detectors import missing
from ax_tui.improve.detectors.commands import changes_files, looks, purpose
from ingest.shell import Segment
from models.samples import Step

LONGEST_PREFIX = 6
Words = tuple[str, ...]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# With these a check passes because it checks less, repairs the code or is simply run again.
_EASING = word_set(
    """-k -m -t -p -u -x -q -s -v -vv -run --lf --last-failed --fix --write --update --update-snapshots
    --updateSnapshot --snapshot-update --filter --grep --deselect --ignore --exclude --skip --no-run --lib
    --test --package --collect-only --verbose --quiet --tb --nocapture --reporter --testNamePattern
    --exit-zero -count"""
)
_MANAGING = word_set("install add reinstall uninstall remove upgrade update why get")


class Change(NamedTuple):
    """What is equal wherever a call was changed the same way.

    drop     `old` no longer stands before the command
    prefix   `new` now does
    program  `new` is run in place of `old`
    flags    the options `old` gave way to `new`
    words    the same, for other arguments
    name     a branch, service or the like is called `new`, not `old`
    quote    an argument with these characters (`new`) was quoted
    folder   it ran in the folder `new` of the project
    setup    `new` was run first
    sandbox  it ran outside the sandbox, or as another user
    """

    kind: str
    old: Words = ()
    new: Words = ()


def ordinary(failure: Step) -> bool:
    """Whether it may be no more than a check that found something."""
    return failure.outcome == "expected_feedback"


def found_fault(failure: Step) -> bool:
    """Whether a check ran and found something, as against one that lacked what it needs to start."""
    return ordinary(failure) and not missing.anything(failure.error_line)


def blames(failure: Step, word: str) -> bool:
    error = failure.error_line
    return word in error and re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", error) is not None


def reworded(failure: Step, before: Segment, after: Segment) -> Change | None:
    """The change, where the second is plainly the same command."""
    if prefix := _prefix(before, after):
        return Change("sandbox") if prefix[0] in ("sudo", "doas") else Change("prefix", (), prefix)
    if prefix := _prefix(after, before):
        # A wrapper may report the same findings more strictly, which is no fault of its own.
        return None if found_fault(failure) and not blames(failure, prefix[0]) else Change("drop", prefix)
    if before.typed[0] == after.typed[0] and before.name == after.name:
        old, new = option_names(before), option_names(after)
        gone, added = tuple(sorted(old - new)), tuple(sorted(new - old))
        kept = arguments(before)
        if ordinary(failure) and (gone or not _EASING.isdisjoint(added)):
            return None
        # An added option may bring a value, and a dropped one takes its own along.
        same = set(kept) <= set(arguments(after)) or (bool(gone) and set(arguments(after)) <= set(kept))
        same |= any(blames(failure, word) or blames(failure, word.lstrip("-")) for word in gone)
        return Change("flags", gone, added) if same and (gone or added) else None
    one, other = lead(before), lead(after)
    if before.program == after.program and before.operands == after.operands and one != other:
        # `python -m x` to `python3 -m x` is the change that `python x` to `python3 x` is.
        return (
            Change("program", one[:1], other[:1]) if one[1:] == other[1:] else Change("program", one, other)
        )
    return None


def lead(segment: Segment) -> Words:
    """Its words up to the program."""
    return tuple(segment.typed[: len(segment.typed) - len(segment.words) + 1])


def _prefix(bare: Segment, wrapped: Segment) -> Words:
    """The words that `wrapped` puts before `bare`, whether or not they are a wrapper that ax knows."""
    start = bare.typed[0] if bare.typed[0] in wrapped.typed else bare.typed[0].removeprefix("./")
    if start not in wrapped.typed[1 : LONGEST_PREFIX + 1]:
        return ()
    at = wrapped.typed.index(start, 1)
    prefix, rest = wrapped.typed[:at], wrapped.typed[at + 1 :]
    if [word for word in rest if word[:1] != "-"][:1] != arguments(bare)[:1] and bare.name != wrapped.name:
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


def arguments(segment: Segment) -> list[str]:
    return [word for word in segment.typed[1:] if word[:1] != "-"]


def replaced(failure: Step, before: Segment, after: Segment) -> Change | None:
    """The change, where the second may be another way to do the same."""
    aims = {purpose(before), purpose(after)}
    if len(aims - {None}) > 1 or (changes_files(after) and not changes_files(before)) or not after.program:
        return None
    alike = None not in aims
    old, new = arguments(before), arguments(after)
    if before.typed[0] != after.typed[0]:
        # One look after another is a search, unless the first could not start.
        unable = blames(failure, before.program) and "no such file" not in failure.cause
        if looks(before) and looks(after) and not unable:
            return None
        same = [word for word in old if word != "run"] == [word for word in new if word != "run"]
        if found_fault(failure) and not (same and (alike or blames(failure, after.program))):
            return None
        if (after.program == "git") > looks(before) or before.program in new:
            return None
        alike |= (
            (same and bool(old))
            or before.typed[1:] == after.typed[1:]
            or (bool(old) and old[-1:] == new[-1:])
        )
        return Change("program", (before.typed[0],), (after.typed[0],)) if alike else None
    if alike and before.program != after.program and before.wrappers == after.wrappers:
        same = before.operands == [word for word in after.operands if word != "run"]
        if same and purpose(before) == "test":
            return Change("program", lead(before), lead(after))
    if before.name == after.name and not ordinary(failure) and (renamed := _renamed(failure, before, after)):
        return renamed
    if ordinary(failure) or (before.verifies and before.name == after.name and purpose(before) == "test"):
        return None  # it only checked something else
    gone, added = tuple(w for w in old if w not in new), tuple(w for w in new if w not in old)
    if gone and looks(before) and before.name == after.name:
        return None  # it only looked at something else
    # Another subcommand answers an error only about the subcommand.
    blamed = any(blames(failure, w) for w in gone if before.name == after.name or w in before.name.split())
    if (added and not gone) or (added and (alike or blamed)):
        return Change("words", (before.typed[0], *gone), (before.typed[0], *added))
    return None


def _renamed(failure: Step, before: Segment, after: Segment) -> Change | None:
    """One name that the error speaks of gave way to another. A first operand may be a subcommand."""
    old, new = (
        set(re.split(r" (?:origin/)?|\.\.+", " ".join(["", *part.operands[1:]]))) for part in (before, after)
    )
    gone, added = tuple(old - new), tuple(new - old)
    named = len(gone) == len(added) == 1 and re.fullmatch(r"[a-z][\w-]* [a-z][\w-]*", f"{gone[0]} {added[0]}")
    return Change("name", gone, added) if named and blames(failure, gone[0]) else None

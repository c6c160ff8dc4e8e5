"""Puts a change that kept working into words, and into the shapes of command that it replaces."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ax_tui.improve.detectors import missing
from ax_tui.improve.detectors.changes import Repair
from ax_tui.improve.detectors.commands import line, shared_start
from ax_tui.improve.detectors.differences import Change, Words, lead
from ax_tui.improve.detectors.findings import listed, ranked
from ax_tui.improve.untrusted import quote
from ingest.shell import Segment

MOST_NAMED = 3
NESTED = ("docker", "podman", "gh", "glab", "aws", "gcloud", "az", "uv")


class Advice(NamedTuple):
    title: str
    rule: str  # what not to do, and what to do instead
    remedy: str  # the second half alone, to follow "When it fails like this,"
    shapes: Sequence[dict[str, Any]] = ()  # none where the command alone does not tell
    failing: Sequence[str] = ()  # as guidance might spell the failing command
    working: str = ""


def advise(change: Change, repairs: list[Repair]) -> Advice:
    return _WORDERS[change.kind](change, repairs)


def subject(repair: Repair) -> str:
    """The command that a change was made to."""
    if repair.change.kind == "drop":
        return repair.after.typed[0]
    return _named(repair.before) if repair.change.kind == "prefix" else repair.before.name


def _named(segment: Segment) -> str:
    """Its words as typed up to the program, and its subcommand."""
    rest = segment.name.split()[1:]
    return " ".join([*lead(segment), *(rest if segment.words[1 : len(rest) + 1] == rest else ())])


def _subjects(repairs: list[Repair]) -> list[str]:
    """Too many subcommands to name stand for their program."""
    names = ranked(map(subject, repairs))
    programs = ranked(name.partition(" ")[0] for name in map(subject, repairs))
    few = len(programs) <= MOST_NAMED < len(names) and repairs[0].change.kind in ("prefix", "folder", "setup")
    return programs if few else names


def _usual(spellings: list[Words], otherwise: Words) -> str:
    """The spelling of most cases, if they agree."""
    best = ranked(spellings)[0]
    return line(best if spellings.count(best) * 2 > len(spellings) else otherwise)


def _drop(change: Change, repairs: list[Repair]) -> Advice:
    wrapper, names = line(change.old), _subjects(repairs)
    missing = all("not found" in r.failure.cause and change.old[0] in r.failure.error_line for r in repairs)
    if missing or len(names) > MOST_NAMED:
        what, remedy, starts = "a command", "run the command without it", [[*change.old]]
    else:
        what, remedy = listed(names), f"run {listed(names, 'and')} directly"
        starts = [[*change.old, name] for name in names]
    title = f"Do not put {quote(wrapper, 60)} before {what}"
    shapes = [{"runs": words, "leading": True} for words in starts]
    return Advice(title, f"{title}: {remedy}.", remedy, shapes, [line(words) for words in starts])


def _prefix(change: Change, repairs: list[Repair]) -> Advice:
    names, prefix = _subjects(repairs)[:MOST_NAMED], _usual([r.typed for r in repairs], change.new)
    remedy = f"put {quote(prefix, 80)} before it"
    title = f"Run {listed(names, 'and')} with {quote(prefix, 80)} in front"
    rule = f"Do not run {listed(names)} bare: {remedy}, as in {quote(f'{prefix} {names[0]}')}."
    shapes = [{"runs": name.split(), "leading": True} for name in names]
    return Advice(title, rule, remedy, shapes, names, prefix)


def _heads(repair: Repair) -> tuple[Words, Words]:
    """Each command up to the first argument that they share."""
    before, after = repair.before.typed, repair.after.typed
    if before[1:] == after[1:]:
        return tuple(before[:1]), tuple(after[:1])
    for at, word in enumerate(before[1:], 1):
        if word in after[1:] and word[:1] != "-" and word != "run":
            old, new = before[:at], after[: after.index(word, 1)]
            if old[-1] == "-m":
                return (*old, word), (*new, word)
            if missing.program(repair.failure.error_line) == old[0] and all(w[:1] == "-" for w in old[1:]):
                old = old[:1]
            same = len(shared_start([old[:0:-1], new[:0:-1]]))
            return tuple(old[: len(old) - same]), tuple(new[: len(new) - same])
    return tuple(_named(repair.before).split()), tuple(after[: 4 if repair.after.wrappers else 3])


def _program(change: Change, repairs: list[Repair]) -> Advice:
    heads = [_heads(repair) for repair in repairs]
    old, new = _usual([h[0] for h in heads], change.old), _usual([h[1] for h in heads], change.new)
    return _instead(old, new, {"runs": old.split(), "leading": True})


def _instead(old: str, new: str, shape: dict[str, Any]) -> Advice:
    title = f"Use {quote(new, 80)}, not {quote(old, 80)}"
    remedy = f"use {quote(new, 80)} instead"
    return Advice(title, f"Do not run {quote(old, 80)} here: {remedy}.", remedy, [shape], [old], new)


def _spelling(lines: list[Words], changed: Words) -> str:
    start = shared_start(lines)
    return line(start) if set(changed) <= set(start) else _usual(lines, changed)


def _words(change: Change, repairs: list[Repair]) -> Advice:
    old = _spelling([tuple(repair.before.typed) for repair in repairs], change.old)
    new = _spelling([tuple(repair.after.typed) for repair in repairs], change.new)
    advice = _instead(old, new, {"runs": old.split(), "leading": True})
    # Where words were only added, the failing command is the start of the working one.
    return advice._replace(shapes=()) if f"{new} ".startswith(f"{old} ") else advice


def _name(change: Change, repairs: list[Repair]) -> Advice:
    old, new, what = (
        quote(change.old[0], 60),
        quote(change.new[0], 60),
        listed(_subjects(repairs)[:MOST_NAMED]),
    )
    remedy = f"use {new} instead"
    return Advice(f"It is {new} here, not {old}", f"Do not give {old} to {what}: {remedy}.", remedy)


def _options(segment: Segment, names: Words, other: Segment) -> Words:
    """These options as typed, each with the value that came with it."""
    typed, found = segment.typed, []
    for at, word in enumerate(typed):
        if word.partition("=")[0] in names:
            found += ["--"] * (at > 0 and typed[at - 1] == "--" and "--" not in other.typed)
            found += [word, *(w for w in typed[at + 1 : at + 2] if w[:1] != "-" and w not in other.typed)]
    return tuple(found)


def _flags(change: Change, repairs: list[Repair]) -> Advice:
    names = _subjects(repairs)[:MOST_NAMED]
    # The option may belong to a deeper subcommand, as in `docker compose exec -T`.
    deeper = shared_start(part.words[:3] for repair in repairs for part in (repair.before, repair.after))
    if len(deeper) == 3 and names == [" ".join(deeper[:2])] and deeper[2].isalpha() and deeper[0] in NESTED:
        names = [" ".join(deeper)]
    what = listed(names)
    new = _usual([_options(r.after, change.new, r.before) for r in repairs], change.new)
    if not change.old:
        remedy = f"add {quote(new, 80)}"
        shapes = [{"runs": name.split(), "without": [*change.new]} for name in names]
        rule = f"Do not run {what} without {quote(new, 80)}."
        return Advice(f"Run {what} with {quote(new, 80)}", rule, remedy, shapes, names, change.new[0])
    title = f"Do not pass {listed(change.old, 'and')} to {what}"
    remedy = f"use {quote(new, 80)} instead" if new else "leave that option out"
    shapes = [{"runs": [*name.split(), *change.old]} for name in names]
    return Advice(title, f"{title}: {remedy}.", remedy, shapes, [f"{name} {change.old[0]}" for name in names])


def _quote(change: Change, repairs: list[Repair]) -> Advice:
    kind = {"wildcards": "`*`, `?` or `&`", "brackets": "brackets or parentheses"}.get(
        change.new[0], change.new[0]
    )
    rule = f"Never leave a path or argument with {kind} bare in a shell command: put it in quotes."
    return Advice(f"Quote paths and arguments that hold {kind}", rule, "put the argument in quotes")


def _folder(change: Change, repairs: list[Repair]) -> Advice:
    place = "the project's top folder" if change.new == (".",) else quote(f"{change.new[0]}/", 80)
    what = listed(_subjects(repairs)[:MOST_NAMED], "and")
    rule = f"Run {what} from {place} and nowhere else: change to that folder in the same command."
    return Advice(f"Run {what} from {place}", rule, f"run it from {place}")


def _setup(change: Change, repairs: list[Repair]) -> Advice:
    spellings = [repair.typed for repair in repairs]
    first, what = (
        quote(_usual(spellings, max(shared_start(spellings), change.new, key=len))),
        listed(_subjects(repairs)[:MOST_NAMED]),
    )
    inline = repairs[0].after.program != change.new[0] and change.new[0] in ("source", ".", "export", "nvm")
    rule = f"Do not run {what} before {first}: run that first{', in the same command' if inline else ''}."
    return Advice(f"Run {first} before {what}", rule, f"run {first} and try again")


def _sandbox(change: Change, repairs: list[Repair]) -> Advice:
    names = _subjects(repairs)
    repeated = [name for name in names if sum(subject(repair) == name for repair in repairs) > 1]
    what = listed((repeated if len(repeated) > 1 else names)[:MOST_NAMED], "and")
    remedy = "do not retry or work around it: ask for approval to run it outside the sandbox"
    title = f"The sandbox blocks {what}: a setting for the owner"
    rule = f"The sandbox blocks {what} here, so {remedy}. Only the owner changes the sandbox's settings."
    if not any(repair.worked.unsandboxed for repair in repairs):
        remedy = "do not reach for `sudo`: tell the user which permission is missing"
        title = f"{what} lacks a permission: a setting for the owner"
        rule = f"{what} lacks a permission here, so {remedy}."
    return Advice(title, rule, remedy)


_WORDERS: dict[str, Callable[[Change, list[Repair]], Advice]] = {
    "drop": _drop,
    "prefix": _prefix,
    "program": _program,
    "words": _words,
    "name": _name,
    "flags": _flags,
    "quote": _quote,
    "folder": _folder,
    "setup": _setup,
    "sandbox": _sandbox,
}

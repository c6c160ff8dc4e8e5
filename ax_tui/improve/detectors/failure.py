"""`failure:` one specific cause in several sessions, with no fix that they share."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ax_tui.improve.detectors import commands, guidance
from ax_tui.improve.detectors.diagnoses import Diagnosis, missed_edit
from ax_tui.improve.detectors.findings import LEAST_SESSIONS, Finding, listed, project_root, ranked, share
from ax_tui.improve.detectors.shapes import Shape
from ax_tui.improve.detectors.workaround import mostly_works, outgrown, plain_successes
from ax_tui.improve.untrusted import quote
from models.samples import Sample, Step

OWNERS = " Whether to allow it is a permission setting, which is for the owner to decide."
# A title and a rule. `name` is what is missing, `command` what ran, and `error` its one line.
WORDINGS = {
    "skill": (
        "There is no {name} skill",
        "There is no {name} skill: do not invoke it, and do the job directly.",
    ),
    "tool": ("There is no {name} tool", "There is no {name} tool here: do not call it."),
    "program": (
        "{name} is not installed",
        "Do not run {name}: it is not on the path here. Use what the project has, or ask to install it.",
    ),
    "script": (
        "{name} does not exist",
        "Do not run {name}: there is no such script or subcommand here. List the ones that exist first.",
    ),
    "option": (
        "{name} is not supported here",
        "Do not run {name}: that option does not exist here. Get the same result another way.",
    ),
    "module": (
        "The module {name} is missing",
        "The module {name} is missing where {command} runs. Do not rely on it, or ask to add it.",
    ),
    "variable": (
        "{command} needs {name}",
        "Do not run {command} without {name} set. Ask the user for it, and do not make up a value.",
    ),
    "path": ("{name} does not exist", "{name} does not exist: do not try to read or run it."),
    "refused": (
        "{command} is refused here",
        "Do not try {command}: a permission rule or hook refuses it here. If it is needed, ask the user.",
    ),
    "blocker": (
        "{command} cannot run here",
        "{command} fails here with {error}. Do not retry it: tell the user, and go on without it.",
    ),
    "drift": (
        "An earlier `cd` makes later paths miss",
        "The shell keeps its folder between commands, so an earlier `cd` into {name} still holds. Do not "
        "assume the top folder: use absolute paths, or start the command with `cd` to an absolute path.",
    ),
    "tabs": (
        "Edits miss in files indented with tabs",
        "Files here are indented with tabs. Do not retype indentation in the text to replace: reread the "
        "lines, and match one short, unique line without its leading whitespace.",
    ),
}


def find(sample: Sample, diagnoses: Mapping[str, Diagnosis]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for failure in sample.failures:
        if failure.uid in diagnoses:
            groups[diagnoses[failure.uid]].append(failure)
    for diagnosis, cases in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])):
        if len(sample.sessions(cases)) >= LEAST_SESSIONS and _stands(sample, diagnosis, cases):
            yield _finding(sample, diagnosis, cases)


def _shapes(diagnosis: Diagnosis, cases: list[Step]) -> list[Shape]:
    if diagnosis.kind == "option":
        return [{"runs": diagnosis.name.split()}]
    if diagnosis.kind == "refused" and cases[0].command:
        return [{"runs": _shared_words(cases), "leading": True}]
    return [{"runs": diagnosis.name.split(), "leading": True}] * (diagnosis.kind in ("program", "script"))


def _shared_words(cases: list[Step]) -> list[str]:
    """How all of these commands begin."""
    lines = [parts[0] for case in cases if (parts := commands.suspects(case))]
    shared = list(commands.shared_start(part.typed[:5] for part in lines))
    return shared or ranked(part.name for part in lines)[0].split()


def _stands(sample: Sample, diagnosis: Diagnosis, cases: list[Step]) -> bool:
    kind = diagnosis.kind
    if kind == "tabs":
        # Edits miss for many reasons, so tabs are to blame only where most of the misses have them.
        return 3 * len(cases) >= 2 * sum(map(missed_edit, sample.failures))
    if kind in ("path", "module"):
        # A session made it, so it was looked for before it was written.
        made = "/" + (diagnosis.name.replace(".", "/") + "." if kind == "module" else diagnosis.name)
        if any(made in commands.spelled(path) for _, path in sample.writes()):
            return False
    plain = [] if kind == "drift" else plain_successes(sample, _shapes(diagnosis, cases), cases)
    return not (outgrown(sample, cases, plain) or mostly_works(sample, cases, plain))


def _finding(sample: Sample, diagnosis: Diagnosis, cases: list[Step]) -> Finding:
    kind, shapes = diagnosis.kind, _shapes(diagnosis, cases)
    ran = [parts[0] for case in cases if (parts := commands.suspects(case))]
    command = commands.line(_shared_words(cases)) if ran else diagnosis.name
    error = quote(ranked(case.error_line for case in cases)[0], 100)
    name = quote(diagnosis.name, 80)
    if kind == "drift":
        places = (commands.inside(case.cwd, sample.members[case.session_id].cwd) for case in cases)
        name = listed(ranked(f"{place}/" for place in places)[:2])
    title, rule = (text.format(name=name, command=quote(command, 60), error=error) for text in WORDINGS[kind])
    general = kind in ("drift", "tabs")
    finding = Finding(
        trigger=" ".join(filter(None, (f"failure:{kind}", diagnosis.name, diagnosis.cause))),
        title=title,
        hypothesis=f"Calls failed this way in {share(sample, cases)}, with errors such as {error}."
        + OWNERS * (kind == "refused"),
        wordings=[rule] if general or error in rule else [rule, f"{rule} The error is {error}."],
        matcher={
            "kind": "failure",
            "diagnosis": diagnosis,
            "causes": sorted({case.cause for case in cases}),
            "programs": [] if general else sorted({part.program for part in ran}),
            "work": [] if general else sorted({part.name for part in ran}),
            "actions": sorted({case.action for case in cases}) if general or not ran else [],
            "skills": [diagnosis.name] * (kind == "skill"),
            "shapes": shapes,
        },
        cases=cases,
    )
    if kind in ("program", "script", "option", "path"):
        guidance.blame(finding, project_root(sample), [diagnosis.name], "")
    return finding

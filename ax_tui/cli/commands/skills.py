"""`ax skills`: its views, and the commands that give roles."""

from pathlib import Path

import click

from ax_tui.cli.common import Number, csv_flag, json_flag, no_refresh_flag, opened, was_given
from ax_tui.cli.from_views import Group
from ax_tui.cli.output import print_json, print_result, say, warn
from ax_tui.cli.summaries import COMMANDS
from ax_tui.history.runs import record
from models import formats
from models.errors import UsageError
from models.settings import Settings
from models.views.registry import Column, Result
from models.views.skills import require_skill

command = Group("skills", help=COMMANDS["skills"], default="weighted")
dry_run_flag = click.option("--dry-run", is_flag=True, help="Say what would be done, and change nothing.")


def _folder(settings: Settings, given: str | None) -> Path:
    from ax_tui.improve.targets import task_folder

    return settings.path(given) if given else task_folder(settings)


@command.command()
@click.argument("skill", nargs=-1)
@click.option("--out-dir", metavar="DIR", help="Where to write the briefs. Default: .ax/tasks.")
@dry_run_flag
@json_flag
@csv_flag
@no_refresh_flag
def classify(
    skill: tuple[str, ...], out_dir: str | None, dry_run: bool, as_json: bool, as_csv: bool, no_refresh: bool
) -> None:
    """Write a brief that asks for the role of each unclassified skill in regular use, or of those named."""
    from ax_tui import roles

    settings = opened(catch_up=not no_refresh)
    with record(settings, "skills classify", lazy=dry_run) as run:
        rows = roles.classify(list(skill), _folder(settings, out_dir), dry_run=dry_run)
        run.summary = f"Briefs written: {sum(not row['existed'] for row in rows)}."
    columns = [Column("skill"), Column("invocations", "int"), Column("sessions", "int"), Column("path")]
    notes = ["Have an agent fill these in, then run `ax skills lint`."] if rows else []
    if rows and dry_run:
        notes = ["These would be written. Nothing was changed."]
    empty = "Every skill in regular use has a role."
    print_result(Result(rows, columns=columns, notes=notes), empty, as_json=as_json, as_csv=as_csv)


@command.command()
@click.option("--task-dir", metavar="DIR", help="Where the briefs are. Default: .ax/tasks.")
@dry_run_flag
@json_flag
@no_refresh_flag
def lint(task_dir: str | None, dry_run: bool, as_json: bool, no_refresh: bool) -> None:
    """Store the roles from filled briefs, and delete those briefs. Exits 1 if one is invalid."""
    from ax_tui import roles

    settings = opened(catch_up=not no_refresh)
    if task_dir and not settings.path(task_dir).is_dir():
        raise UsageError(f"{settings.path(task_dir)} is not a folder.")
    with record(settings, "skills lint", lazy=dry_run) as run:
        found = roles.lint(_folder(settings, task_dir), dry_run=dry_run)
        errors = formats.count(len(found["errors"]), "error")
        run.summary = f"{len(found['applied'])} applied, {len(found['pending'])} pending, {errors}."
    if as_json:
        print_json(found)
    else:
        for brief in found["applied"]:
            say(f"{brief['skill']}: {', '.join(brief['roles'])}")
        for brief in found["errors"]:
            warn(f"{brief['path']}: {brief['error']}")
        say(f"{run.summary}{' Nothing was changed.' if dry_run else ''}")
    if found["errors"]:
        click.get_current_context().exit(1)


@command.command()
@click.argument("skill")
@click.argument("role")
@click.option("--confidence", type=Number(float, 0, 1), default=1.0, help="How sure you are, from 0 to 1.")
@click.option("--rationale", help="Why it has this role.")
@click.option("--remove", is_flag=True, help="Take the role away instead.")
@json_flag
@no_refresh_flag
def tag(
    skill: str,
    role: str,
    confidence: float,
    rationale: str | None,
    remove: bool,
    as_json: bool,
    no_refresh: bool,
) -> None:
    """Give a skill a role, such as framing, execution, verification or repair. It may have several."""
    from ax_tui import roles

    if remove and (rationale or was_given("confidence")):
        raise UsageError("--remove goes with neither --confidence nor --rationale.")
    settings = opened(catch_up=not no_refresh)
    role, skill = roles.role_name(role), require_skill(skill)
    with record(settings, "skills tag") as run:
        if remove:
            run.summary = roles.untag(skill, role)
        else:
            roles.tag(skill, role, confidence, rationale)
            run.summary = f"{skill} is tagged {role}."
    if as_json:
        print_json({"skill": skill, "role": role, "removed": remove})
    else:
        say(run.summary)

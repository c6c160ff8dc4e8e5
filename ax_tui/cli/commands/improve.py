"""`ax improve`. Its `list` and `show` are views."""

import sys
from typing import Any

import click

from ax_tui.cli.commands.improve_verdicts import checkpoint, verdict
from ax_tui.cli.common import Number, confirm, csv_flag, json_flag, no_refresh_flag, opened, yes_flag
from ax_tui.cli.from_views import Group, command_for
from ax_tui.cli.output import print_json, print_result, say, warn
from ax_tui.cli.summaries import COMMANDS
from models import formats
from models.errors import UsageError
from models.views.registry import Column, Result


@click.group("improve", cls=Group, default="recommend", help=COMMANDS["improve"])
def command() -> None:
    pass


def _recommend(
    as_json: bool, as_csv: bool, no_refresh: bool, no_clipboard: bool, apply: bool, **given: Any
) -> None:
    if as_json + as_csv + apply > 1:
        raise UsageError("Choose one of --json, --csv and --apply.")
    if as_json or as_csv:
        recommend.show(as_json, no_refresh, as_csv, **given)
        return
    from ax_tui.cli.commands import improve_queue

    settings = opened(catch_up=not no_refresh)
    args = recommend.arguments(given)
    while True:
        result = recommend.view.run(settings, args)
        improve_queue.show(result, recommend.view.empty)
        if not result.rows:
            recommend.explain_empty(settings, args)
        if not (apply and result.rows and improve_queue.pick_and_accept(settings, result.rows)):
            break
    wanted = result.rows and not (apply or no_clipboard or settings.demo) and sys.stdout.isatty()
    if wanted and improve_queue.copy(result.rows[0]["block"]):
        warn("The first block is on the clipboard.")


recommend = command_for("improve recommend")
recommend.callback = _recommend
recommend.params += [
    click.Option(["--no-clipboard"], is_flag=True, help="Do not copy the first block."),
    click.Option(["--apply"], is_flag=True, help="Pick proposals by number, and apply each behind its diff."),
]
command.add_command(recommend)
command.add_command(checkpoint)
command.add_command(verdict)


@command.command()
@click.argument("id")
@click.option("--apply", is_flag=True, help="Show the diff, ask, and change the target file.")
@click.option("--as-card", is_flag=True, help="For guidance: write a card, sent only when it is relevant.")
@click.option("--auto-scaffold", is_flag=True, help="For a skill: write its SKILL.md.")
@click.option("--with-agent", is_flag=True, help="For a skill: have your model write SKILL.md and PLAN.md.")
@click.option(
    "--guard", is_flag=True, help="Write the guard that it offers, and a brief. Nothing is installed."
)
@click.option("--wording", metavar="TEXT", help="Your own wording, in place of the current one.")
@click.option("--force", is_flag=True, help="Replace a brief or scaffold that already exists.")
@yes_flag
@json_flag
@no_refresh_flag
def accept(id: str, wording: str | None, force: bool, yes: bool, as_json: bool, **flags: bool) -> None:
    """Accept a proposal. With no flag, write a task brief for an agent to follow."""
    from ax_tui.cli.commands.history import show_diff
    from ax_tui.hooks import generated
    from ax_tui.improve import decisions, forms
    from models.improve import find_proposal

    ways: dict[str, decisions.How] = {"with_agent": "agent", "auto_scaffold": "scaffold", "apply": "apply"}
    how: decisions.How = next((way for flag, way in ways.items() if flags[flag]), "brief")
    if flags["apply"] and how != "apply":
        raise UsageError("--apply goes with neither --auto-scaffold nor --with-agent.")
    if flags["as_card"]:
        if how not in ("brief", "apply"):
            raise UsageError("--as-card goes with neither --auto-scaffold nor --with-agent.")
        how = "card"
    settings = opened(catch_up=not flags["no_refresh"])
    proposal, change = find_proposal(id), None
    if flags["guard"] and (how != "brief" or wording):
        raise UsageError("--guard goes with none of --apply, --auto-scaffold, --with-agent and --wording.")
    if flags["guard"] or (proposal.form == "hook" and generated.guard_for(settings, proposal)):
        done, guard = generated.accept(settings, id, force=force)
        if as_json:
            print_json({**done._asdict(), "guard": guard.path, "install": guard.install})
        else:
            say(f"Wrote the guard {guard.path} and its brief {done.path}.")
            say(f"Nothing is installed yet: `{guard.install}` does that, and starts the experiment.")
        return
    decisions.check_acceptable(proposal, how)
    if how == "apply" and proposal.form not in forms.WRITTEN:
        warn("ax does not edit settings or schedules for a proposal, so this one gets a brief.")
        how = "brief"
    if how in ("apply", "card"):
        change = decisions.preview(settings, id, wording, force=force, as_card=how == "card")
        show_diff(change.diff, err=as_json)
        confirm(f"Change {change.path}?", yes or not change.needed)
    done = decisions.accept(settings, id, how, wording=wording, force=force, previewed=change)
    if how == "card":
        from ax_tui.cards.actions import missing_hooks

        done = done._replace(warning=missing_hooks(settings))
    if done.warning:
        warn(done.warning)
    if as_json:
        print_json(done._asdict())
    elif done.landed:
        say(f"{done.proposal} is in place in {done.path}. `ax history rollback {done.run}` undoes it.")
    else:
        say(f"Wrote {done.path}. Have an agent follow it, then run `ax improve lint`.")


@command.command()
@click.argument("id")
@click.option("--reason", default="not_worth_packaging", help="Why, for the record.")
@json_flag
@no_refresh_flag
def reject(id: str, reason: str, as_json: bool, no_refresh: bool) -> None:
    """Close a proposal, so that it does not come back."""
    from ax_tui.improve import decisions
    from models.improve import find_proposal

    run = decisions.reject(opened(catch_up=not no_refresh), id, reason)
    proposal = find_proposal(id)
    if as_json:
        print_json({"run": run, "proposal": proposal.id, "reason": proposal.reason})
    else:
        say(f"Rejected {proposal.id}. `ax improve undo {proposal.id}` reopens it.")


@command.command()
@click.argument("id")
@click.option("--force", is_flag=True, help="Restore its text even if it has been edited since.")
@yes_flag
@json_flag
def undo(id: str, force: bool, yes: bool, as_json: bool) -> None:
    """Take back an accept or a reject, restoring any file that it changed."""
    from ax_tui.cli.commands.history import show_diff
    from ax_tui.improve import decisions

    settings = opened()
    if diff := decisions.preview_undo(id, force=force).diff:
        show_diff(diff, err=as_json)
        confirm("Restore it?", yes)
    done = decisions.undo(settings, id, force=force)
    if as_json:
        print_json(done._asdict())
    else:
        say(done.message)


@command.command()
@click.option("--root", "roots", multiple=True, metavar="DIR", help="Look here too; it can be repeated.")
@click.option("--stale-days", type=Number(float, 0), default=7, help="When a brief is overdue.")
@json_flag
@csv_flag
def lint(roots: tuple[str, ...], stale_days: float, as_json: bool, as_csv: bool) -> None:
    """Match the markers in your files with the proposals, and start the experiments of applied briefs."""
    from ax_tui.improve.lint import Finding, lint

    settings = opened()
    done = lint(settings, [settings.path(root) for root in roots], stale_days)
    if as_json or as_csv:
        rows = [finding._asdict() for finding in done.findings]
        columns = [Column(name) for name in Finding._fields]
        result = Result(rows, extra={"run": done.run, "files": done.files}, columns=columns)
        print_result(result, as_json=as_json, as_csv=as_csv)
    else:
        for found in done.findings:
            say(f"{found.level}: {' '.join(filter(None, (found.finding, found.id, found.path)))}")
            say(f"  {found.message}")
        say(f"{formats.count(len(done.findings), 'finding')} in {formats.count(done.files, 'file')}.")
    if any(finding.level == "error" for finding in done.findings):
        click.get_current_context().exit(1)


@command.command()
@click.option("--yes", "-y", is_flag=True, help="Required, since this cannot be undone.")
@json_flag
def reset(yes: bool, as_json: bool) -> None:
    """Delete every proposal, wording, experiment and checkpoint. Files, retros and history stay."""
    from ax_tui.improve import decisions

    if not yes:
        raise UsageError("This deletes every proposal, experiment and verdict for good. Add --yes.")
    deleted = decisions.reset(opened())
    if as_json:
        print_json(deleted)
    else:
        counts = ", ".join(formats.count(number, name[:-1]) for name, number in reversed(deleted.items()))
        say(f"Deleted {counts}. The next refresh looks for proposals afresh.")

"""`ax retro`. Its `pending`, `list`, `show` and `patterns` are views."""

import json
import sys
from typing import TYPE_CHECKING, Any, get_args

import click

from ax_tui.cli.common import Number, Text, confirm, json_flag, no_refresh_flag, opened, yes_flag
from ax_tui.cli.from_views import Group, command_for
from ax_tui.cli.output import print_json, say, wrapped
from ax_tui.cli.summaries import COMMANDS
from ax_tui.hooks.sdk import EVENTS
from ax_tui.views.retro import told
from models import formats
from models.errors import UsageError
from models.evidence import Session
from models.improve import Confidence, Form
from models.retros import FIELDS, Source

if TYPE_CHECKING:
    from ax_tui.retros.versions import Saved


@click.group("retro", cls=Group, default="list", help=COMMANDS["retro"])
def command() -> None:
    pass


@command.command()
@click.option("--session", metavar="ID", help="The session. Default: AX_SESSION_ID, else the latest.")
@click.option("--from-file", metavar="FILE", help="JSON with tried, worked, failed and next; - is stdin.")
@click.option(
    "--source",
    type=click.Choice(get_args(Source), case_sensitive=False),
    help="Who wrote the file. Default: claude_stop_hook, or codex_rollout for a Codex session.",
)
@json_flag
@no_refresh_flag
def emit(
    session: str | None, from_file: str | None, source: Source | None, as_json: bool, no_refresh: bool
) -> None:
    """Save a session's retro: from a JSON file, or drafted from the evidence with no model."""
    from ax_tui.retros import fields, heuristic, versions

    if from_file is None and source not in (None, "heuristic"):
        raise UsageError(f"--source={source} says who wrote a retro, so it needs --from-file.")
    settings = opened(catch_up=not no_refresh)
    chosen = versions.session_for(settings, session)
    if from_file is None:
        given, source = heuristic.draft(chosen), "heuristic"
    elif from_file == "-":
        given = fields.read(sys.stdin.buffer, "Standard input")
    else:
        given = fields.read_file(settings.path(from_file))
    source = source or ("codex_rollout" if chosen.harness == "codex" else "claude_stop_hook")
    _show_saved(chosen, versions.save(settings, chosen, given, source), as_json)


@command.command()
@click.option("--session", metavar="ID", required=True, help="The session.")
@click.option("--out-dir", metavar="DIR", help="Where to write it. Default: .ax/tasks/retro.")
@click.option("--with-agent", is_flag=True, help="Have your model write the retro, from a redacted digest.")
@json_flag
@no_refresh_flag
def brief(session: str, out_dir: str | None, with_agent: bool, as_json: bool, no_refresh: bool) -> None:
    """Write a brief that asks an agent for a session's retro."""
    from ax_tui.history import runs
    from ax_tui.retros import brief
    from models.lookup import find_session

    settings = opened(catch_up=not no_refresh)
    chosen, folder, saved = find_session(session), settings.path(out_dir) if out_dir else None, None
    flags = {"session": chosen.native_id, "with_agent": with_agent}
    with runs.record(settings, "retro brief", scope={"project": chosen.project}, flags=flags) as run:
        # Written first, so that it is there to follow if the model fails.
        path = brief.write(settings, chosen, folder)
        if with_agent:
            from ax_tui.retros.agent import write_retro

            saved = write_retro(settings, chosen)
            brief.write(settings, chosen, folder, "completed")
    if as_json:
        about = {"run": run.id, "session": chosen.native_id, "suggested_model": brief.suggested_model(chosen)}
        print_json({**about, "path": path, "retro": saved and _retro(saved)})
    elif saved:
        _show_saved(chosen, saved, as_json=False)
    else:
        say(f"Wrote {path}. Have an agent follow it.")


def _reflect(as_json: bool, as_csv: bool, no_refresh: bool, yes: bool, **given: Any) -> None:
    if as_json or as_csv:
        reflect.show(as_json, no_refresh, as_csv, **given)
        return
    from ax_tui.cli.commands.retro_reflect import walk

    settings = opened(catch_up=not no_refresh)
    args = reflect.arguments(given)
    if rows := reflect.view.run(settings, args).rows:
        walk(settings, rows, yes=yes)
    else:
        say(wrapped(reflect.view.empty))
        reflect.explain_empty(settings, args)


reflect = command_for("retro reflect")
reflect.callback = _reflect
reflect.help = f"{reflect.help} Accept, reject or skip each; --json and --csv only print."
reflect.params.append(click.Option(["--yes", "-y"], is_flag=True, help="Write a brief for each open one."))
command.add_command(reflect)


def _meta(as_json: bool, no_refresh: bool, pretty: bool, **given: Any) -> None:
    result = meta.view.run(opened(catch_up=not no_refresh), meta.arguments(given))
    click.echo(json.dumps(result.extra, indent=2 if pretty else None))


meta = command_for("retro meta")
meta.callback = _meta
meta.help = f"{meta.help} Always JSON."
meta.params.append(click.Option(["--pretty"], is_flag=True, help="Indent the JSON."))
command.add_command(meta)


@command.command()
@click.option("--slug", required=True, help="A short name; a skill or subagent is called by it.")
@click.option(
    "--form", required=True, type=click.Choice(get_args(Form), case_sensitive=False), help="The kind of fix."
)
@click.option("--title", required=True, help="What it changes, in a line.")
@click.option("--hypothesis", required=True, help="What should happen less, or more, afterwards.")
@click.option("--plan-path", required=True, metavar="FILE", help="The plan, which must exist.")
@click.option("--wording", metavar="TEXT", help="The text to put in place. Default: that of the plan.")
@click.option("--trigger", help="The problem that it answers. Default: the title.")
@click.option("--evidence-retros", metavar="A,B", help="Retros, by number or session id.")
@click.option("--artifact-path", metavar="FILE", help="The file to change, if not the form's usual one.")
@click.option(
    "--confidence",
    default="medium",
    type=click.Choice(get_args(Confidence), case_sensitive=False),
    help="How sure you are that it will help.",
)
@click.option("--frequency", default=1, type=Number(int, 1, 1_000_000), help="How often it was seen.")
@click.option("--leave-open", is_flag=True, help="Make the proposal without accepting it.")
@click.option(
    "--command", type=Text(), help="What a hook or automation runs. Without it, the brief asks for one."
)
@click.option(
    "--event", type=click.Choice(EVENTS), metavar="NAME", help="When a hook runs. Default: PreToolUse."
)
@click.option(
    "--tool", type=Text(), metavar="NAME", help="The tool that a hook watches, such as Bash. Default: all."
)
@click.option("--schedule", type=Text(), help="When an automation runs, such as '0 9 * * 1'.")
@click.option("--recovery-path", help="For a hook or automation: the steps that undo it.")
@click.option("--smoke-test-command", help="A command that shows that the agent still works.")
@click.option("--disable-command", help="A command that switches off only this change.")
@click.option(
    "--failure-mode",
    type=click.Choice(["fail_open", "fail_closed"], case_sensitive=False),
    help="Whether the agent goes on, or stops, when the hook or automation crashes.",
)
@json_flag
def plan(
    plan_path: str,
    artifact_path: str | None,
    evidence_retros: str | None,
    leave_open: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Register a plan that you agreed to as an accepted proposal, with an experiment."""
    from ax_tui.improve.proposals import SAFETY_FIELDS
    from ax_tui.retros.plan import RUN_FIELDS, Plan, register

    settings = opened()
    safety = {name: value for name in SAFETY_FIELDS if (value := given.pop(name))}
    running = {name: value for name in RUN_FIELDS if (value := given.pop(name))}
    agreed = Plan(
        path=settings.path(plan_path),
        artifact=settings.path(artifact_path) if artifact_path else None,
        retros=(evidence_retros or "").replace(",", " ").split(),
        safety=safety,
        running=running,
        **given,
    )
    done = register(settings, agreed, leave_open=leave_open)
    if as_json:
        print_json(done._asdict())
    elif done.brief:
        say(f"Accepted {done.proposal}. Have an agent follow {done.brief}, then run `ax improve lint`.")
    elif done.missing_safety:
        flags = ", ".join("--" + name.replace("_", "-") for name in done.missing_safety)
        say(f"{done.proposal} is open. Before it can be accepted, run this again with {flags} too.")
    else:
        say(f"{done.proposal} is open. `ax improve accept {done.proposal}` accepts it.")


@command.command()
@click.option("--dry-run", is_flag=True, help="Show the diff, and stop.")
@click.option("--force", is_flag=True, help="Replace a file of the same name that ax did not write.")
@yes_flag
@json_flag
def setup(dry_run: bool, force: bool, yes: bool, as_json: bool) -> None:
    """Install the retro and retro-meta skills and the retro-reviewer subagent for Claude Code."""
    from ax_tui.cli.commands.history import show_diff
    from ax_tui.history.changes import diff_of
    from ax_tui.retros import setup

    settings = opened()
    needed, run = setup.preview(settings, force=force), None
    if needed:
        show_diff(diff_of(needed), err=as_json)
    if needed and not dry_run:
        confirm(f"Write {formats.count(len(needed), 'file')}?", yes)
        run = setup.install(settings, needed)
    if as_json:
        print_json({"run": run, "paths": [change.path for change in needed], "dry_run": dry_run})
    elif run:
        say(f"Installed. Type /retro in a new Claude Code session. `ax history rollback {run}` undoes it.")
    elif not needed:
        say("The retro skills are up to date.")


def _retro(saved: "Saved") -> dict[str, Any]:
    return {name: getattr(saved.retro, name) for name in ("id", "source", *FIELDS)}


def _show_saved(session: Session, saved: "Saved", as_json: bool) -> None:
    name = formats.short_id(session.native_id)
    if as_json:
        print_json(
            {"run": saved.run, "session": session.native_id, "current": saved.current, **_retro(saved)}
        )
    elif saved.current:
        say("\n".join([f"Saved retro {saved.retro.id}, of session {name}.", *told(_retro(saved))]))
    else:
        say(f"Session {name} has a written retro, which stays. `ax retro show {name}` lists the draft too.")

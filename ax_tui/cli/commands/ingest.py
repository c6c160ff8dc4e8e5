"""`ax ingest`."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import click

from ax_tui.cli.common import current_settings, json_flag, opened
from ax_tui.cli.from_views import Group
from ax_tui.cli.output import print_json, print_table, say, warn
from ax_tui.cli.progress import MODES, progress_display
from ax_tui.refresh import LEDGER_STAGES, refresh
from ingest.context import Options
from ingest.discover import pending, stage_of
from ingest.pipeline import check_stages
from ingest.report import Report
from models import clock, formats
from models.errors import AxError, UsageError
from models.views.registry import Column


def _flags(command: Callable[..., None]) -> Callable[..., None]:
    for flag in (
        json_flag,
        click.option("--progress", type=click.Choice(MODES), default="auto", help="How to show progress."),
        click.option("--stages", metavar="A,B", help="Run only these stages."),
        click.option(
            "--since", metavar="PERIOD", help="Only sources changed in this period: 7, 24h, 2w, a date."
        ),
    ):
        command = flag(command)
    return command


@click.group("ingest", cls=Group, invoke_without_command=True)
@_flags
@click.option("--derive-only", is_flag=True, help="Read nothing; work out the derived rows again.")
@click.option("--reset", is_flag=True, help="Read every source from its start. Nothing is lost.")
@click.option("--dry-run", is_flag=True, help="Say what is waiting to be read, and write nothing.")
@click.pass_context
def command(ctx: click.Context, /, **flags: Any) -> None:
    """Read new transcripts, then run every later stage."""
    if ctx.invoked_subcommand is None:
        _ingest(**flags)
    elif whole := [name for name in ("derive_only", "reset", "dry_run") if flags[name]]:
        raise UsageError(f"`ingest here` does not take --{whole[0].replace('_', '-')}.")
    elif any(value and value != "auto" for value in flags.values()):
        raise UsageError("Put the flags after `here`.")


@command.command()
@_flags
def here(**flags: Any) -> None:
    """Read only the sessions of this repository and its worktrees."""
    from ax_tui.here import require_repository

    _ingest(here=tuple(map(str, require_repository(opened()).folders)), **flags)


def _ingest(
    since: str | None, stages: str | None, progress: str, as_json: bool, dry_run: bool = False, **more: Any
) -> None:
    current_settings()  # sets the clock
    options = Options(
        since=None if since is None else clock.parse_since(since),
        stages=None if stages is None else frozenset(name.strip().lower() for name in stages.split(",")),
        **more,
    )
    check_stages(options, LEDGER_STAGES)
    if options.reset and options.derive_only:
        raise UsageError("--reset reads every source and --derive-only reads none. Choose one.")
    if options.derive_only and since is not None:
        raise UsageError("--since picks the sources to read and --derive-only reads none. Choose one.")
    if dry_run:
        _dry_run(options, as_json)
        return
    with progress_display(progress) as show:
        report = refresh(opened(), options, show, asked=True)
    if report.busy:
        raise AxError("Another ax is reading transcripts. Try again when it has finished.")
    for problem in report.problems:
        warn(problem)
    if as_json:
        print_json(report.data())
    else:
        rows = [
            {"stage": stage.name, "count": stage.count, "time": stage.seconds * 1000}
            for stage in report.stages
        ]
        print_table([Column("stage"), Column("count", "int"), Column("time", "duration")], rows)
        say(summary(report))
    if report.status == "partial":
        click.get_current_context().exit(1)


def summary(report: Report) -> str:
    read = f"{formats.count(report.files, 'source')} ({formats.size(report.bytes)})"
    parts = [
        f"Read {read}, {formats.count(report.sessions, 'session')} changed" if report.files else "Nothing new"
    ]
    for number, noun, verb in (
        (len(report.skipped), "source", "skipped"),
        (report.bad_lines, "bad line", "skipped"),
        (report.unknown.total(), "record", "of unknown type"),
    ):
        if number:
            parts.append(f"{formats.count(number, noun)} {verb}")
    return f"{', '.join(parts)}, in {formats.duration(report.seconds * 1000)}."


def _dry_run(options: Options, as_json: bool) -> None:
    settings = current_settings()
    stored = (settings.data_dir / "evidence.db").exists()
    files, sizes = Counter[str](), Counter[str]()
    for source in (
        [] if options.derive_only else pending(opened() if stored else settings, options, stored=stored)
    ):
        stage = stage_of(source.place.harness, source.found.path)
        files[stage] += 1
        sizes[stage] += source.unread
    rows = [{"stage": stage, "files": files[stage], "bytes": sizes[stage]} for stage in sorted(files)]
    if as_json:
        print_json({"files": files.total(), "bytes": sizes.total(), "rows": rows, "omitted": 0})
    elif rows:
        print_table([Column("stage"), Column("files", "int"), Column("bytes", "bytes")], rows)
    else:
        say("Nothing is waiting to be read.")

"""`ax cards`. What only reads is a view."""

from typing import Literal

import click

from ax_tui.cli.commands.history import show_diff
from ax_tui.cli.commands.hooks import install_flags, settle
from ax_tui.cli.common import ask, confirm, csv_flag, json_flag, no_refresh_flag, opened, yes_flag
from ax_tui.cli.from_views import Group, command_for
from ax_tui.cli.output import print_json, say, warn
from ax_tui.cli.summaries import COMMANDS
from models import formats
from models.errors import UsageError

ANSWERS: dict[str, Literal["confirmed", "retired"]] = {"a": "confirmed", "r": "retired"}


@click.group("cards", cls=Group, default="list", help=COMMANDS["cards"])
def command() -> None:
    pass


@command.command()
@install_flags()
def install(providers: list[str], scope: str, **flags: bool) -> None:
    """Add the three card hooks to Claude Code and Codex, behind a diff."""
    from ax_tui.cards import hooks, index, stage
    from ax_tui.hooks.install import plan_install

    settings = opened()
    index.read_config(settings)
    plan, folder = plan_install(settings, hooks.__name__, providers, scope), stage.cards_folder(settings)
    plan.note(f"Your cards go in {folder}.")
    settle(settings, plan, **flags)
    if not flags["dry_run"]:
        folder.mkdir(parents=True, exist_ok=True)
        with index.opened(settings) as db:
            for problem in index.problems(db):
                warn(problem)


@command.command()
@install_flags(scope=None)
def uninstall(providers: list[str], scope: str | None, **flags: bool) -> None:
    """Take the card hooks out. The cards stay."""
    from ax_tui.cards.hooks import NAMES
    from ax_tui.hooks.configured import SCOPES
    from ax_tui.hooks.install import plan_remove

    settings = opened()
    settle(settings, plan_remove(settings, NAMES, providers, [scope] if scope else SCOPES), **flags)


@command.command()
@click.argument("id")
@json_flag
def down(id: str, as_json: bool) -> None:
    """Downvote a card, so that it ranks lower. The vote fades by half in 14 days."""
    from ax_tui.cards.actions import CardActions

    _tell(CardActions(opened()).down(id), as_json)


@command.command()
@click.argument("id")
@yes_flag
@json_flag
def rm(id: str, yes: bool, as_json: bool) -> None:
    """Delete a card's file. `ax history rollback` brings it back."""
    from ax_tui.cards.actions import CardActions

    actions = CardActions(opened())
    change = actions.plan_delete(id)
    show_diff(change.diff, err=as_json)
    confirm(f"Delete {change.path}?", yes)
    run = actions.delete(change)
    _tell(f"Deleted {change.path}. `ax history rollback {run}` undoes it.", as_json, run=run)


@command.command()
@click.argument("id", required=False)
@click.option("--list", "only_list", is_flag=True, help="List the candidates, and ask nothing.")
@click.option("--approve", is_flag=True, help="Confirm the card ID.")
@click.option("--retire", is_flag=True, help="Retire the card ID.")
@json_flag
@csv_flag
@no_refresh_flag
def review(
    id: str | None,
    only_list: bool,
    approve: bool,
    retire: bool,
    as_json: bool,
    as_csv: bool,
    no_refresh: bool,
) -> None:
    """Approve or retire the candidate cards, one by one."""
    from ax_tui.cards.actions import CardActions

    if approve + retire != bool(id) or (id and only_list):
        raise UsageError("Give a card with one of --approve and --retire, or none to go through them all.")
    if id and as_csv:
        raise UsageError("--csv prints the list of candidates, so it goes with no card.")
    if id:
        _tell(CardActions(opened()).review(id, "confirmed" if approve else "retired"), as_json)
        return
    listing = command_for("cards list")
    if only_list or as_json or as_csv:
        listing.show(as_json, no_refresh, as_csv, status="candidate")
        return
    settings = opened(catch_up=not no_refresh)
    waiting = listing.view.run(settings, {"status": "candidate"}).rows
    say(
        f"{formats.count(len(waiting), 'candidate')} to review." if waiting else "No candidate awaits review."
    )
    for card in waiting:
        say(f"\n{card['short_id']}  {card['title']}", bold=True)
        say(f"{', '.join(card['scope'])}; {formats.count(card['observations'], 'observation')}")
        say("\n".join(dict.fromkeys([card["summary"], card["_body"]])))
        choices = click.Choice(["a", "r", "s", "q"], case_sensitive=False)
        answer = ask("Approve, retire, skip or quit", "a card and --approve", type=choices, default="s")
        if answer == "q":
            break
        if answer in ANSWERS:
            say(CardActions(settings).review(card["id"], ANSWERS[answer]))


@command.command("index")
@click.option("--full", is_flag=True, help="Read and embed every card again. The log and feedback stay.")
@json_flag
def index_cards(full: bool, as_json: bool) -> None:
    """Bring the index in step with the files, and download the embedding model if one is configured."""
    from ax_tui.cards import embeddings, index, store

    settings = opened()
    with index.opened(settings, synced=False) as db:
        changed = index.sync(db, settings, full=full)
        cards, problems = db.execute("SELECT count(*) FROM card").fetchone()[0], index.problems(db)
        for problem in problems:
            warn(problem)
        embeddings.download(store.config(db))
        embedded = embeddings.fill(db)
    done = f"{formats.count(cards, 'card')}; {formats.count(changed, 'file')} changed"
    done += f", {embedded:,} embedded." if embedded else "."
    _tell(done, as_json, cards=cards, changed=changed, embedded=embedded, problems=problems)


def _tell(message: str, as_json: bool, **facts: object) -> None:
    if as_json:
        print_json({"message": message, **facts})
    else:
        say(message)

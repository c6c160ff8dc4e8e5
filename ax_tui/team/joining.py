"""Turning the team store on and off."""

from peewee import Value

from ax_tui.history import runs
from ax_tui.team.records import KINDS
from ax_tui.team.sync import turn
from models import clock
from models.history import new_uid
from models.settings import Settings
from models.store import ledger
from models.team import TeamLink, TeamQueue, TeamSent, active_link
from models.team_server import PATIENCE, TeamError, checked_url, connected

SHARED = """\
Everyone who can read that database will see, with your user and host name:
  - each session's harness, project name, models, tokens and cost, by quarter of an hour
  - ax's runs, events, decisions, experiments and checkpoints
  - for each accepted fix, which sessions met its problem again
  - the paths of the files that ax changed, with hashes in place of their contents
  - proposals' titles and wordings, and retros. These may quote a prompt or an error.
Secrets are masked, and your home folder becomes ~. Transcripts and files' contents are never sent."""


def check(url: str) -> str:
    """The URL as it will be stored, once its database has answered. Nothing is written."""
    url = checked_url(url)
    with connected(url) as server:
        server.store_id()
    return url


def enable(settings: Settings, url: str, *, backfill: bool = False) -> None:
    """With `backfill`, all history is queued, whether or not it was sent before."""
    url = checked_url(url)
    with runs.record(settings, "history team enable", flags={"url": url, "backfill": backfill}) as run:
        with connected(url) as server:
            store = server.create()
        with turn(settings, PATIENCE) as had, ledger.atomic("IMMEDIATE"):
            if not had:
                raise TeamError("Another ax is sending rows to the team store. Try again when it is done.")
            _link(url, store, backfill)
            runs.emit("config.changed", team=url)
        run.summary = f"Turned the team store on: {url}"


def disable(settings: Settings) -> bool:
    """Whether it was on. Both sides keep their rows, and so does the queue."""
    if not active_link():
        return False
    with runs.record(settings, "history team disable") as run:
        TeamLink.update(enabled=False).execute()
        runs.emit("config.changed", team=None)
        run.summary = "Turned the team store off"
    return True


def _link(url: str, store: str, backfill: bool) -> None:
    old: TeamLink | None = TeamLink.get_or_none()
    same = old if old and old.store == store else None
    if backfill or not same:
        TeamSent.delete().execute()
    TeamLink.replace(
        id=old.id if old else new_uid(),
        url=url,
        store=store,
        enabled=True,
        since=0 if backfill else same.since if same and same.enabled else clock.now(),
        synced_at=same and same.synced_at,
    ).execute()
    for name, kind in KINDS.items() if backfill else ():
        rows = kind.key.model.select(Value(name), kind.key)
        TeamQueue.insert_from(rows, [TeamQueue.kind, TeamQueue.key]).execute()

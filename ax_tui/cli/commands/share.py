"""`ax share`."""

from pathlib import Path

import click

from ax_tui.cli.common import confirm, json_flag, no_refresh_flag, opened, own_path, yes_flag
from ax_tui.cli.output import print_json, say, warn
from models import formats
from models.errors import UsageError
from models.lookup import find_session
from models.settings import Settings


@click.command("share")
@click.argument("id")
@click.option("--dry-run", is_flag=True, help="Print exactly what would be uploaded or saved, and stop.")
@click.option("--html", metavar="FILE", help="Save one self-contained page instead of publishing.")
@click.option("--out", metavar="FILE", help="Save the JSON instead of publishing.")
@click.option("--public", is_flag=True, help="Make the gist public.")
@click.option("--open", "open_it", is_flag=True, help="Open the gist or the file afterwards.")
@yes_flag
@json_flag
@no_refresh_flag
def command(
    id: str,
    dry_run: bool,
    html: str | None,
    out: str | None,
    public: bool,
    open_it: bool,
    yes: bool,
    as_json: bool,
    no_refresh: bool,
) -> None:
    """Publish a sanitised session as a secret gist through `gh`, or save it as a page or JSON.

    ID is a session's id, or a unique start of it. Its subagents go with it.
    """
    from ax_tui.share.document import dump
    from ax_tui.share.export import export, redactions_in_words
    from ax_tui.web.pages import session_file

    if (html is not None) + (out is not None) + public > 1:
        raise UsageError("Choose one of --html, --out and --public.")
    if dry_run and open_it:
        raise UsageError("--dry-run makes nothing for --open to open. Choose one.")
    settings = opened(catch_up=not no_refresh)
    document = export(find_session(id), settings.home)
    text = dump(document) if html is None else session_file(document, settings)
    size = len(text.encode())
    redacted = redactions_in_words(document.redactions)
    warn(f"Session {document.session.id}: {formats.size(size)}. Redactions: {redacted}.")
    if dry_run:
        click.echo(text.encode(), nl=False)
        return
    if (name := out if html is None else html) is not None:
        path = save_asking(settings, name, text, yes)
        key, place, address = "path", str(path), path.as_uri()
    else:
        address = _publish(settings, document.session.id, text, public, yes)
        key, place = "url", address
    if as_json:
        print_json({key: place, "bytes": size, "redactions": document.redactions})
    else:
        say(place)
    if open_it:
        click.launch(address)


def save_asking(settings: Settings, name: str, text: str, yes: bool) -> Path:
    from ax_tui.share.files import is_someone_elses, save

    path = own_path(settings, name)
    if is_someone_elses(path):
        warn(f"{path} exists, and ax did not write it.")
        confirm("Replace it?", yes)
    save(path, text)
    return path


def _publish(settings: Settings, id: str, text: str, public: bool, yes: bool) -> str:
    from ax_tui.history.runs import record
    from ax_tui.share import gist
    from ax_tui.share.export import CAUTION

    gh = gist.find_gh(settings)
    kind = "public" if public else "secret"
    if public:
        warn("A public gist is listed on your profile, and anyone can find and read it.")
    else:
        warn("A secret gist is unlisted, not private: anyone with the link can read it.")
    warn(f"{CAUTION}, so read `ax share {formats.short_id(id)} --dry-run` first.")
    confirm(f"Publish it as a {kind} gist?", yes)
    with record(settings, "share") as run:
        address = gist.publish(gh, text, public=public)
        # Without the address, which is all that guards a secret gist.
        run.summary = f"Published {id} as a {kind} gist."
    return address

"""The cards' part of a refresh. Every read command passes through here, so it imports only on need."""

from pathlib import Path
from typing import TYPE_CHECKING

from models.settings import Settings

if TYPE_CHECKING:
    from ingest.context import Context


def cards_folder(settings: Settings) -> Path:
    return settings.home / ".ax/cards"


def run(context: "Context") -> int:
    """The folder is the switch: for someone who uses no cards, ax writes no candidates."""
    if not cards_folder(context.settings).is_dir():
        return 0
    from ax_tui.cards import attribution, candidates, index
    from models.errors import AxError

    try:
        with index.opened(context.settings) as db:
            return attribution.credit_sessions(db) + candidates.gather(db, context.settings)
    except AxError as error:  # trouble with cards must not stop a report on costs
        context.warn(str(error))
        return 0

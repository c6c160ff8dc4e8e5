"""The three card hooks. Installed entries name this module and these hooks, so neither can be renamed."""

import os
import sqlite3
import time
from contextlib import closing, suppress

from ax_tui.cards import delivery, store
from ax_tui.hooks import Event, Verdict, hook

EMBED_SECONDS = 2


@hook(name="cards-start", events=["SessionStart"], deadline=5)
def start(event: Event) -> Verdict | None:
    from ax_tui.cards import embeddings, index
    from ax_tui.settings import load_settings

    settings = load_settings()
    with index.opened(settings, wait_seconds=1) as db:
        with suppress(embeddings.Unavailable):
            embeddings.fill(db, time.monotonic() + EMBED_SECONDS)
        return Verdict.inject(delivery.at_start(db, event)) if event.session_id else None


# It keeps its own, shorter deadline: an alarm between the commit and the reply would lose a card for good.
@hook(name="cards-prompt", events=["UserPromptSubmit"], deadline=0.5)
def prompt(event: Event) -> Verdict | None:
    deadline = time.monotonic() + delivery.PROMPT_SECONDS
    if not (event.session_id and (db := _existing(0.05))):
        return None
    with closing(db):
        return Verdict.inject(delivery.at_prompt(db, event, deadline))


@hook(name="cards-end", events=["SessionEnd"], deadline=2.5)
def end(event: Event) -> None:
    if db := _existing(1):
        with closing(db):
            delivery.at_end(db, event)


NAMES = [start.name, prompt.name, end.name]


def _existing(wait_seconds: float) -> sqlite3.Connection | None:
    path = os.path.join(os.environ["AX_DATA_DIR"], store.NAME)  # the runner sets it
    return store.connect(path, wait_seconds) if os.path.exists(path) else None

"""What people and agents do with cards. Nothing here prints or asks: commands, screens and MCP share it."""

import sqlite3
import time
from pathlib import Path
from typing import Any, Literal

from ax_tui.cards import embeddings, feedback, index, retrieval, scopes, store
from ax_tui.history import changes, runs
from ax_tui.history.changes import Change
from ax_tui.history.units import WholeFile
from models.errors import AxError
from models.settings import Settings

SEARCH_SECONDS = 10


def search(
    db: sqlite3.Connection, query: str, folder: Path, *, by_meaning: bool = True
) -> tuple[list[retrieval.Hit], list[str]]:
    """Retrieval outside a hook, where there is time to load a model. Gives notes on what went amiss."""
    config, vector, notes = store.config(db), None, []
    if by_meaning and config.embedding_model:
        try:
            embeddings.fill(db, time.monotonic() + SEARCH_SECONDS)
            if not (vector := embeddings.query_vector(db, config, query, time.monotonic() + SEARCH_SECONDS)):
                raise embeddings.Unavailable("The embedding model failed. `ax cards index --full` says why.")
        except embeddings.Unavailable as error:
            notes.append(f"Searched by words alone. {error}")
    return retrieval.search(db, config, query, scopes.here(str(folder)), vector), notes


def expand(settings: Settings, id: str) -> dict[str, Any]:
    with index.opened(settings) as db:
        card = index.find(db, id)
        if card["status"] != "confirmed":
            raise AxError(f"{card['id']} is not confirmed: its status is {card['status']}.")
        with store.writing(db):
            feedback.add(db, card["id"], feedback.Counters(expanded=1))
    return {name: card[name] for name in ("id", "short_id", "type", "title", "summary", "body", "path")} | {
        "attachments": attachments(card)
    }


def attachments(card: sqlite3.Row) -> list[str]:
    """The other files in a skill's folder."""
    path = Path(card["path"])
    beside = sorted(path.parent.rglob("*")) if path.name.lower() == "skill.md" else []
    seen = [
        file for file in beside if not any(part[0] == "." for part in file.relative_to(path.parent).parts)
    ]
    return [str(file) for file in seen if file != path and file.is_file()]


def missing_hooks(settings: Settings) -> str | None:
    """A warning, when nothing here would send a card."""
    from ax_tui.cards.hooks import prompt
    from ax_tui.hooks.configured import configured

    installed = any(hook.ours and hook.ours.name == prompt.name for hook in configured(settings).hooks)
    return None if installed else "No agent gets this card until you run `ax cards install`."


class CardActions:
    """Each gives a sentence that says what it did."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def down(self, id: str) -> str:
        with index.opened(self.settings) as db:
            id = index.find(db, id)["id"]
            with runs.record(self.settings, "cards down", flags={"card": id}) as run, store.writing(db):
                feedback.add(db, id, feedback.Counters(downvoted=1))
                run.summary = f"Downvoted {id}"
        return f"{run.summary}. It now ranks lower."

    def review(self, id: str, status: Literal["confirmed", "retired"]) -> str:
        """The file of a hand-written card is left alone, and the store remembers the review."""
        from ax_tui.cards import writing

        with index.opened(self.settings) as db:
            card = index.find(db, id)
            with runs.record(self.settings, "cards review", flags={"card": card["id"]}) as run:
                if writing.is_ours(card):
                    changes.apply(run, writing.plan_edit(card, status=status))
                else:
                    db.execute("REPLACE INTO review VALUES (?, ?, ?)", [card["id"], card["stated"], status])
                run.summary = f"{'Approved' if status == 'confirmed' else 'Retired'} {card['id']}"
            index.sync(db, self.settings)
            held = index.find(db, card["id"])["status"] != status
        return f"{run.summary}{', but it stays retired while another card supersedes it' * held}."

    def plan_delete(self, id: str) -> Change:
        with index.opened(self.settings) as db:
            return changes.plan(Path(index.find(db, id)["path"]), WholeFile(), None)

    def delete(self, change: Change) -> int:
        """Gives the run."""
        with index.opened(self.settings) as db, runs.record(self.settings, "cards rm") as run:
            changes.apply(run, change)
            run.summary = f"Deleted {change.path}"
            index.sync(db, self.settings)
            return run.id

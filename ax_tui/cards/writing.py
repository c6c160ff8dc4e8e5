"""The cards that ax writes. Every write is a file change, so it has a diff and can be rolled back."""

import json
import os
import re
import sqlite3
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ax_tui.cards import embeddings, feedback, files, index, retrieval, scopes, store, text
from ax_tui.cards.stage import cards_folder
from ax_tui.history import changes, runs
from ax_tui.history.changes import Change
from ax_tui.history.units import Refused, WholeFile
from ingest.redact import mask
from models import clock, frontmatter
from models.errors import UsageError
from models.improve import Proposal
from models.settings import Settings

ALIKE = 0.6
LONGEST_LINE = 600  # of a title or summary
LONGEST_LESSON = 20_000


def is_ours(card: sqlite3.Row) -> bool:
    return bool(card["provenance"].startswith("ax:"))


def lessons_folder() -> str:
    return f"lessons/{clock.local(clock.now()).year}"


def free_path(settings: Settings, folder: str, title: str) -> Path:
    slug = re.sub(r"[\W_]+", "-", text.fold(title)).strip("-")[:60].rstrip("-") or "card"
    names = (f"{slug}-{number}" if number > 1 else slug for number in count(2 if slug == "skill" else 1))
    paths = (cards_folder(settings) / folder / f"{name}.md" for name in names)
    return next(path for path in paths if not os.path.lexists(path))


def plan_new(settings: Settings, folder: str, body: str, **fields: Any) -> tuple[str, Change]:
    """A card in a file of its own, and its id."""
    path = free_path(settings, folder, fields["title"])
    change = changes.plan(path, WholeFile(), f"{frontmatter.dump(**fields)}\n{body.strip()}\n")
    if change.before is not None:
        raise Refused(f"{path} already exists.")
    return f"{folder}/{path.stem}", change


def plan_edit(card: sqlite3.Row, more: str = "", **fields: Any) -> Change:
    """Set lines of the frontmatter and add to the body. All else stays as it is."""
    path = Path(card["path"])
    source = (changes.read(path, WholeFile()) or "").replace("\r\n", "\n")
    old, body = frontmatter.split(source)
    if old is None:
        raise Refused(f"{path} has changed, and is no longer a card.")
    head = [line for line in old.split("\n")[:-1] if line.partition(":")[0].strip().lower() not in fields]
    head += frontmatter.dump(**fields).split("\n")[1:-2]
    body = body.rstrip() + (f"\n\n{more}" if more else "")
    whole = "\n".join(["---", *head, f"---{body}\n"])
    if len(whole.encode(errors="replace")) > index.LARGEST:
        raise Refused(f"{path} is too long to add to.")
    return changes.plan(path, WholeFile(), whole)


def plan_proposal(settings: Settings, proposal: Proposal, wording: str, landed: Path | None = None) -> Change:
    """A guidance proposal as a card. `landed` is the card that holds its earlier wording."""
    head = frontmatter.dump(
        title=proposal.title,
        summary=wording[:LONGEST_LINE],
        scope=[scopes.of_project(proposal.project, proposal.project_root)],
        provenance="ax:proposal",
        ax_id=proposal.id,
    )
    path = landed or free_path(settings, "rules", proposal.title)
    return changes.plan(path, WholeFile(), f"{head}\n{wording}\n")


def save_lesson(
    settings: Settings, title: str, markdown: str, summary: str = "", scope: str = "global"
) -> dict[str, Any]:
    """Its `outcome` is created, merged (into a lesson that says much the same) or unchanged."""
    from filelock import FileLock

    if max(len(title), len(summary)) > LONGEST_LINE or len(markdown) > LONGEST_LESSON:
        limits = f"{LONGEST_LINE} characters, and the text at most {LONGEST_LESSON:,}"
        raise UsageError(f"A title or summary has at most {limits}.")
    title, markdown, summary = (
        mask(part.replace("\r\n", "\n")).strip() for part in (title, markdown, summary)
    )
    if not text.words(title) or not markdown or "\0" in markdown:
        raise UsageError("A lesson needs a title and a text.")
    fields = {"title": title, **({"summary": summary} if summary else {})}
    fields |= {"scope": files.scope(scope, settings.home), "provenance": "ax:save_lesson"}
    # An agent may save several at once, and each must see the others.
    with index.opened(settings, synced=False) as db, FileLock(settings.data_dir / "lessons.lock", mode=0o600):
        index.sync(db, settings)
        id, change = plan_new(settings, lessons_folder(), markdown, **fields)
        new = files.parse(change.after or "", Path(f"{id}.md"), settings.home)
        outcome = "created"
        if close := _closest(db, new):
            id, outcome = close["id"], "unchanged" if _holds(close, new) else "merged"
            change = plan_edit(close, f"## {clock.local(clock.now()):%Y-%m-%d}\n\n{markdown}")
        if outcome != "unchanged":
            with runs.record(settings, "cards save_lesson") as run:
                changes.apply(run, change)
                run.summary = f"Saved a lesson in {id}"
            index.sync(db, settings)
        if outcome == "merged":
            with store.writing(db):
                feedback.add(db, id, feedback.Counters(referenced=1))
        card = index.find(db, id)
        return {"outcome": outcome, **{name: card[name] for name in ("id", "short_id", "title", "path")}}


def _holds(card: sqlite3.Row, new: files.Card) -> bool:
    return f"\n{new.body}\n" in f"\n{card['body']}\n"


def _closest(db: sqlite3.Connection, new: files.Card) -> sqlite3.Row | None:
    sql = "SELECT * FROM card WHERE type = 'lesson' AND status = 'confirmed' AND scopes = ? ORDER BY id"
    lessons: list[sqlite3.Row] = list(filter(is_ours, db.execute(sql, [json.dumps(new.scopes)])))
    if same := next((card for card in lessons if _holds(card, new)), None):
        return same
    config, gist, vector = store.config(db), index.gist(new.title, new.summary), None
    with suppress(embeddings.Unavailable):
        if lessons:
            embeddings.fill(db)
            vector = embeddings.query_vector(db, config, gist)
    if vector:
        others = retrieval.stored_vectors(db, config, (card["number"] for card in lessons))
        scores = [retrieval.cosine(vector, others.get(card["number"], ())) for card in lessons]
    else:
        own = text.terms(gist)
        scores = [
            text.jaccard(own, text.terms(index.gist(card["title"], card["summary"]))) for card in lessons
        ]
    best = max(scores, default=-1)
    return lessons[scores.index(best)] if best >= (config.merge_cosine if vector else ALIKE) else None

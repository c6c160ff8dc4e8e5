"""Candidate cards, from retros and from workarounds that too few sessions show for a proposal."""

import hashlib
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from peewee import fn

from ax_tui.cards import feedback, index, scopes, store, text
from ax_tui.history import runs
from ingest.context import revision
from models import clock
from models.evidence import Session
from models.retros import Retro
from models.settings import Settings

MOST_WAITING = 30  # nobody reviews a longer queue
SAME_LESSON = 0.6
# Code, a path, a file name, an option, or a name such as NODE_ENV.
_CONCRETE = r"`[^`]+`|(?<!\S)[~.]?/\w|\w/[\w.-]+/|\b\w{2,}\.[a-z]{1,4}\b|(?<!\S)--?[a-z]|\b[A-Za-z]+_\w+"


class Lesson(NamedTuple):
    source: str  # the same wherever the same thing was learned
    provenance: str
    scope: str
    title: str
    body: str
    seen: dict[int, int]  # when each session showed it


def gather(db: sqlite3.Connection, settings: Settings) -> int:
    """Gives the number of cards written or observed again."""
    retros = Retro.select(fn.count(), fn.total(Retro.updated_at), fn.total(Retro.alternative_id)).tuples()
    before, now = store.state(db, "candidates") or [0], [revision(), *retros.get()]
    if before == now:
        return 0
    since = clock.now() - index.CANDIDATE_DAYS * clock.DAY
    lessons = [*_from_retros(db, since), *_from_workarounds(since, before[0] if before[0] <= now[0] else 0)]
    lessons.sort(key=lambda lesson: (-len(lesson.seen), -max(lesson.seen.values()), lesson.source))
    with runs.record(settings, "ingest", lazy=True) as run:  # the refresh's own
        noted = sum(_note(db, run, lesson) for lesson in lessons)
    store.set_state(db, "candidates", now)
    return noted


def _note(db: sqlite3.Connection, run: runs.Recorder, lesson: Lesson) -> bool:
    known = dict(
        db.execute("SELECT session, card FROM observation WHERE source = ?", [lesson.source]).fetchall()
    )
    if not (new := lesson.seen.keys() - known.keys()):
        return False
    from ax_tui.cards import writing
    from ax_tui.history import changes

    last = clock.iso(max(lesson.seen.values()))
    if known:
        id = next(iter(known.values()))
        card = db.execute("SELECT * FROM card WHERE id = ?", [id]).fetchone()
        if not card:  # someone deleted it, and it stays deleted
            return False
        if card["stated"] == "candidate" and writing.is_ours(card):
            total = card["observations"] + len(new)
            changes.apply(run, writing.plan_edit(card, observations=total, last_observed=last))
    elif db.execute("SELECT count(*) FROM card WHERE status = 'candidate'").fetchone()[0] >= MOST_WAITING:
        return False
    else:
        said = {"title": lesson.title, "scope": lesson.scope, "provenance": lesson.provenance}
        seen = {"status": "candidate", "observations": len(new), "last_observed": last}
        id, change = writing.plan_new(run.settings, writing.lessons_folder(), lesson.body, **said, **seen)
        changes.apply(run, change)
    with store.writing(db):
        db.executemany("INSERT INTO observation VALUES (?, ?, ?)", [(lesson.source, one, id) for one in new])
        if again := len(new) - (not known):
            feedback.add(db, id, feedback.Counters(referenced=again))
    index.sync(db, run.settings)
    return True


def _from_retros(db: sqlite3.Connection, since: int) -> Iterator[Lesson]:
    """A source holds its first wording's terms, so that later ones in other words find it."""
    sql = "SELECT DISTINCT source FROM observation WHERE source LIKE '[%' ORDER BY source"
    sources = {source: json.loads(source) for (source,) in db.execute(sql)}
    lessons: dict[str, Lesson] = {}
    query = Retro.select(Retro.next, Retro.updated_at, Session.root_id, Session.project, Session.project_root)
    query = query.join(Session, on=Session.id == Retro.session_id).order_by(Retro.id)
    for advice, at, session, project, root in query.where(Retro.updated_at >= since).tuples():
        if advice and re.search(_CONCRETE, advice):
            scope, terms = scopes.of_project(project, root), sorted(text.terms(advice))
            alike = (
                source
                for source, (place, words) in sources.items()
                if place == scope and text.jaccard(words, terms) >= SAME_LESSON
            )
            source = next(alike, json.dumps([scope, terms]))
            sources.setdefault(source, (scope, terms))
            # Invisible letters could say something that a reviewer does not see.
            body = "\n".join(
                "".join(filter(str.isprintable, line.expandtabs())) for line in advice.split("\n")
            )
            lesson = Lesson(source, "ax:retro", scope, _headline(body), body, {})
            lessons.setdefault(source, lesson).seen[session] = at
    return iter(lessons.values())


def _headline(advice: str) -> str:
    first = re.split(r"\n|(?<=[.!?])\s", advice.strip())[0].rstrip(".")
    return first if len(first) <= 100 else first[:100].rsplit(" ", 1)[0] + "…"


def _from_workarounds(since: int, seen_revision: int) -> Iterator[Lesson]:
    from ax_tui.improve.detectors.advice import advise
    from ax_tui.improve.detectors.changes import repairs
    from ax_tui.improve.detectors.differences import ordinary
    from ax_tui.improve.detectors.findings import LEAST_SESSIONS, project_root
    from ax_tui.improve.detectors.workaround import TELLING
    from ax_tui.improve.untrusted import quote
    from models.samples import window

    moved = (Session.revision > seen_revision) & (Session.ended_at >= since) & Session.project.is_null(False)
    for project in list(Session.select(Session.project).where(moved).distinct().scalars()):
        sample, by_change = window(project), defaultdict(list)
        for repair in repairs(sample, [failure for failure in sample.failures if not ordinary(failure)]):
            if repair.change.kind in TELLING:
                by_change[repair.change].append(repair)
        for change, alike in by_change.items():
            failures = [repair.failure for repair in alike]
            seen = {
                sample.root(step.session_id): step.at or 0 for step in failures if (step.at or 0) >= since
            }
            # Seen once, another program or an earlier command is mostly a coincidence.
            least = 2 if change.kind in ("program", "setup") else 1
            if seen and least <= len(sample.sessions(failures)) < LEAST_SESSIONS and failures[-1].error_line:
                advice, scope = advise(change, alike), scopes.of_project(project, project_root(sample))
                error = quote(failures[-1].error_line, 100)
                body = f"When {quote(alike[-1].before.name, 60)} fails with {error}, {advice.remedy}."
                source = hashlib.sha256(json.dumps([scope, change]).encode()).hexdigest()
                yield Lesson(source, "ax:workaround", scope, advice.title, body, seen)

"""What `ax doctor` checks. Each check gives rows of area, status, subject and finding."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from typing import Any

from peewee import DatabaseError, SqliteDatabase, fn

from ax_tui.cards.store import NAME as CARDS
from ax_tui.hooks.status import findings as hook_findings
from ingest.discover import Place, places
from ingest.sources import reader_for
from models import formats
from models.evidence import HARNESSES, TOKEN_KEYS, Request, Session, SourceFile
from models.git import Checkout
from models.settings import Settings
from models.store import evidence, ledger
from models.team import active_link
from models.views.registry import Row


def finding(area: str, status: str, subject: object, text: str, **figures: Any) -> Row:
    """`status` is ok, absent, warning or error."""
    return {"area": area, "status": status, "subject": str(subject), "finding": text, **figures}


def examine(settings: Settings) -> list[Row]:
    stores = list(_stores(settings))
    if any(row["status"] == "error" for row in stores):
        return stores
    return [*_sources(settings), *stores, *_git(), *_prices(settings), *_hooks(settings), *_team()]


def _sources(settings: Settings) -> Iterator[Row]:
    fields = [field for field in SourceFile._meta.sorted_fields if field.name != "cursor"]
    read = {file.path: file for file in SourceFile.select(*fields)}
    with_sessions = set(Session.select(Session.harness).distinct().scalars())
    looked = places(settings)
    for harness in HARNESSES:
        reader, own = reader_for(harness), [place for place in looked if place.harness == harness]
        for place in own:
            yield from _place(place, read, harness in with_sessions)
        for home in dict.fromkeys(place.home for place in own):
            for warning in reader.warnings(home):
                yield finding(harness, "warning", home, warning)
        if gone := sum(file.harness == harness and not os.path.exists(path) for path, file in read.items()):
            text = f"{formats.count(gone, 'source')} no longer on disk; ax keeps what it read."
            yield finding(harness, "ok", "kept", text, files=gone)


def _place(place: Place, read: dict[str, SourceFile], has_sessions: bool) -> Iterator[Row]:
    area = place.harness
    if not place.folder.is_dir():
        yield finding(area, "absent", place.folder, "No such folder.", files=0)
        return
    found = {source.path: source.size for source in reader_for(area).find(place.folder)}
    files = [read[path] for path in found if path in read]
    bad = sum(file.bad_lines for file in files)
    unknown = sum((Counter(file.unknown) for file in files), Counter[str]())
    text = f"{formats.count(len(found), 'file')}, {formats.size(sum(found.values()))}"
    if len(files) < len(found):
        text += f", {len(found) - len(files):,} not read yet"
    text += f"; {formats.count(bad, 'bad line')}, {formats.count(unknown.total(), 'unknown record')}."
    yield finding(
        area, "ok", place.folder, text, files=len(found), bad_lines=bad, unknown_records=dict(unknown)
    )
    if files and not has_sessions:
        yield finding(area, "warning", place.folder, "These files yielded no session.")
    if unknown:
        kinds = ", ".join(f"{kind} ×{count:,}" for kind, count in unknown.most_common(10))
        yield finding(area, "warning", place.folder, f"Records of types that ax does not know: {kinds}.")
    for file in files:
        if file.error:
            yield finding(area, "error", file.path, f"Skipped: {file.error}")
        elif file.bad_lines:
            text = f"{formats.count(file.bad_lines, 'bad line')} skipped: {'; '.join(file.problems)}"
            yield finding(area, "warning", file.path, text)


def _stores(settings: Settings) -> Iterator[Row]:
    databases = {"evidence.db": evidence, "ledger.db": ledger}
    if (cards := settings.data_dir / CARDS).exists():
        databases[CARDS] = SqliteDatabase(str(cards))
    for name, database in databases.items():
        path = settings.data_dir / name
        try:
            verdict = database.execute_sql("PRAGMA main.quick_check(1)").fetchone()[0]
        except DatabaseError as error:
            verdict = str(error)
        if name == CARDS:
            database.close()
        size = sum(file.stat().st_size for file in settings.data_dir.glob(f"{name}*"))
        if verdict != "ok":
            advice = "Restore it from a backup, or move it away to start afresh."
            yield finding(
                "store", "error", path, f"Damaged: {' '.join(verdict.split())}. {advice}", bytes=size
            )
        elif os.name == "posix" and path.stat().st_mode & 0o077:
            yield finding("store", "warning", path, "Other users can read it: chmod it to 600.", bytes=size)
        else:
            yield finding("store", "ok", path, f"Intact, {formats.size(size)}.", bytes=size)


def _git() -> Iterator[Row]:
    if not shutil.which("git"):
        yield finding("git", "warning", "git", "Not on the PATH, so commits are not read.")
    for checkout in Checkout.select().where(Checkout.problem.is_null(False)):
        yield finding("git", "warning", checkout.path, checkout.problem or "")


def _prices(settings: Settings) -> Iterator[Row]:
    tokens = fn.sum(sum(fn.ifnull(getattr(Request, key), 0) for key in TOKEN_KEYS))
    query = Request.select(Request.model, Request.unpriced_reason, tokens).where(Request.usd.is_null())
    unpriced = list(query.group_by(Request.model, Request.unpriced_reason).having(tokens > 0).tuples())
    for model, reason, count in unpriced:
        advice = f" Give it a price or an alias in {settings.config_file}." if model else ""
        text = f"{formats.short(count)} tokens are unpriced ({reason}).{advice}"
        yield finding("prices", "warning", model or "(no model)", text, tokens=count)
    if not unpriced:
        yield finding("prices", "ok", "models", "Every recorded token has a price.")


def _hooks(settings: Settings) -> Iterator[Row]:
    return (finding("hooks", *found) for found in hook_findings(settings))


def _team() -> Iterator[Row]:
    if (link := active_link()) and link.failures:
        text = f"The last sync failed, so rows wait here. {link.error} `ax history team sync` tries again."
        yield finding("team", "warning", link.url, text)
    elif link:
        when = formats.moment(link.synced_at) if link.synced_at else "none yet"
        yield finding("team", "ok", link.url, f"Last sync: {when}.")

"""Keeps the index in step with the files."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import models
from ax_tui.cards import scopes, store, text
from ax_tui.cards.config import Config
from ax_tui.cards.stage import cards_folder
from models import clock
from models.errors import AxError, NotFound
from models.migrate import StoreError, migrate
from models.settings import Settings

if TYPE_CHECKING:
    from ax_tui.cards.files import Card

LARGEST = 200_000
CONFIRM_AT = 2
CANDIDATE_DAYS = 30
SHORTEST_KEYWORD = 4


class _Read(NamedTuple):
    path: str
    stamp: str
    hash: str = ""
    card: "Card | None" = None
    problem: str | None = None


def read_config(settings: Settings) -> Config:
    config = settings.section("cards", Config)
    for name, value in config._asdict().items():
        if isinstance(value, int | float) and not 0 <= value <= (1 if name.endswith("cosine") else 1e6):
            raise AxError(f"{settings.config_file}: cards.{name}: {value} is out of range.")
    if config.embedding_url:
        if not (config.embedding_model and config.embedding_url.startswith(("http://", "https://"))):
            fix = "an endpoint needs cards.embedding_model and an http(s) cards.embedding_url"
            raise AxError(f"{settings.config_file}: {fix}.")
    elif config.embedding_model and config.embedding_model.startswith("~"):
        config = config._replace(embedding_model=str(settings.path(config.embedding_model)))
    return config


@contextmanager
def opened(
    settings: Settings, wait_seconds: float = 5, *, synced: bool = True
) -> Iterator[sqlite3.Connection]:
    path = settings.data_dir / store.NAME
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    migrate(path, Path(models.__file__).parent / "migrations/cards")
    try:
        with closing(store.connect(str(path), wait_seconds)) as db:
            if synced:
                sync(db, settings)
            yield db
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{path} cannot be used: {error}.") from None


def sync(db: sqlite3.Connection, settings: Settings, *, full: bool = False) -> int:
    """Gives the number of files that were new, changed or gone. With `full`, all are read again."""
    config, folder = read_config(settings), cards_folder(settings)
    store.set_state(db, "config", config._asdict())
    known = {row["path"]: row for row in db.execute("SELECT * FROM file")}
    stamps = {path: store.stamp(path) or "" for path in _walk(str(folder), set())}
    gone = [path for path in known if path not in stamps]
    moved = {path for path in stamps if full or path not in known or known[path]["stamp"] != stamps[path]}
    changed = len(gone)
    if gone or moved:
        # A file that lost its id to another may now have it.
        moved |= {path for path in stamps if path in known and known[path]["problem"]}
        reads = [_read(path, stamps[path], folder, settings.home) for path in sorted(moved)]
        same = {r.path for r in reads if r.path in known and known[r.path]["hash"] == r.hash and not full}
        fresh = [read for read in reads if read.path not in same or known[read.path]["problem"]]
        changed += len(reads) - len(same)
        with store.writing(db):
            db.executemany(
                "UPDATE file SET stamp = ? WHERE path = ?", [(stamps[path], path) for path in same]
            )
            _replace(db, gone, fresh)
            db.execute("DELETE FROM vector WHERE ? OR gist_hash NOT IN (SELECT gist_hash FROM card)", [full])
    _settle_statuses(db, config)
    return changed


def find(db: sqlite3.Connection, id: str) -> sqlite3.Row:
    """By its id, its short id, or its file's path in the folder."""
    for typed in (id.strip(), id.strip().removesuffix(".md")):
        sql = "SELECT * FROM card WHERE id = :id OR short_id = lower(:id) ORDER BY id != :id"
        card: sqlite3.Row | None = db.execute(sql, {"id": typed}).fetchone()
        if card:
            return card
    raise NotFound(f"There is no card {id!r}. `ax cards list` shows them.")


def problems(db: sqlite3.Connection) -> list[str]:
    rows = db.execute("SELECT path, problem FROM file WHERE problem NOT NULL ORDER BY path")
    return [f"Skipped {path}: {problem.rstrip('.')}." for path, problem in rows]


def gist(title: str, summary: str) -> str:
    """What is embedded."""
    return f"{title}\n{summary}"


def _walk(folder: str, visited: set[str]) -> Iterator[str]:
    """Links are followed. The other files in a skill's folder are its attachments."""
    if (
        (real := os.path.realpath(folder)) in visited
        or not os.access(folder, os.R_OK)
        or os.path.isfile(folder)
    ):
        return
    nested = bool(visited)
    visited.add(real)
    entries = [entry for entry in os.scandir(folder) if entry.name[0] != "." and _storable(entry.name)]
    skill = [entry for entry in entries if nested and entry.name.lower() == "skill.md"]
    for entry in skill or sorted(entries, key=lambda entry: entry.name):
        if os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir():
            yield from _walk(entry.path, visited)
        elif entry.name.lower().endswith(".md"):
            yield entry.path


def _storable(name: str) -> bool:
    return name.encode(errors="replace").decode() == name


def _read(path: str, stamp: str, folder: Path, home: Path) -> _Read:
    from ax_tui.cards import files

    read = _Read(path, stamp)
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > LARGEST:
            return read._replace(problem=f"it is not a file of at most {LARGEST // 1000} kB")
        content = Path(path).read_bytes()
        read = read._replace(hash=hashlib.sha256(content).hexdigest())
        return read._replace(
            card=files.parse(content.decode("utf-8-sig"), Path(path).relative_to(folder), home)
        )
    except UnicodeError:
        return read._replace(problem="it is not UTF-8 text. Save it as UTF-8")
    except OSError as error:
        return read._replace(problem=f"it cannot be read ({error.strerror})")
    except AxError as error:
        return read._replace(problem=str(error))


def _replace(db: sqlite3.Connection, gone: list[str], reads: list[_Read]) -> None:
    shorts = dict(db.execute("SELECT id, short_id FROM card").fetchall())
    for path in [*gone, *(read.path for read in reads)]:
        db.execute("DELETE FROM file WHERE path = ?", [path])
        for (number,) in db.execute("SELECT number FROM card WHERE path = ?", [path]).fetchall():
            for table, column in (
                ("card", "rowid"),
                ("card_index", "rowid"),
                ("scope", "card"),
                ("pin", "card"),
            ):
                db.execute(f"DELETE FROM {table} WHERE {column} = ?", [number])
    taken = set(shorts.values())
    for path, stamp, hash, card, problem in reads:
        if card and (other := db.execute("SELECT path FROM card WHERE id = ?", [card.id]).fetchone()):
            problem = f"{other[0]} already has the id {card.id}"
        elif card:
            digits = hashlib.sha256(card.id.encode()).hexdigest()[:4]
            spellings = (f"{digits}-{number}" if number > 1 else digits for number in count(1))
            short = shorts.get(card.id) or next(name for name in spellings if name not in taken)
            taken.add(short)
            _insert(db, card, short, path, int(stamp.partition(" ")[0] or 0) // 1_000_000)
        db.execute("INSERT INTO file VALUES (?, ?, ?, ?)", [path, stamp, hash, problem])


def _insert(db: sqlite3.Connection, card: "Card", short: str, path: str, saved_at: int) -> None:
    from ax_tui.cards.files import glob_patterns

    aliases = ", ".join([*card.aliases, *card.keywords])
    as_they_are = ("id", "type", "title", "summary", "body", "key", "baseline", "provenance", "observations")
    row = {name: getattr(card, name) for name in as_they_are} | {
        "short_id": short,
        "path": path,
        "status": card.status,
        "stated": card.status,
        "observed_at": card.observed_at or saved_at,
        "supersedes": json.dumps(card.supersedes),
        "scopes": json.dumps(card.scopes),
        "aliases": aliases,
        "gist_hash": hashlib.sha256(gist(card.title, card.summary).encode()).hexdigest(),
    }
    sql = f"INSERT INTO card ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    number = db.execute(sql, list(row.values())).lastrowid
    fields = [" ".join(text.words(field)) for field in (card.title, card.summary, card.body, aliases)]
    sql = "INSERT INTO card_index (rowid, title, summary, body, aliases) VALUES (?, ?, ?, ?, ?)"
    db.execute(sql, [number, *fields])
    db.executemany("INSERT INTO scope VALUES (?, ?, ?)", [(number, s, scopes.rank(s)) for s in card.scopes])
    keywords = {" ".join(text.words(word)) for word in card.keywords if text.width(word) >= SHORTEST_KEYWORD}
    pins = [(number, "keyword", word) for word in keywords if word]
    pins += [(number, "glob", pattern) for glob in card.globs for pattern in glob_patterns(glob)]
    db.executemany("INSERT OR IGNORE INTO pin VALUES (?, ?, ?)", pins)


def _settle_statuses(db: sqlite3.Connection, config: Config) -> None:
    """The status in force: the file's, then a review, then a candidate's age, then what supersedes it."""
    cards = db.execute(
        """SELECT id, short_id, card.status, observations, observed_at, supersedes,
            ifnull(review.status, card.stated) AS wanted
        FROM card LEFT JOIN review ON review.card = id AND review.stated = card.stated"""
    ).fetchall()
    statuses, superseded = {}, set()
    for card in cards:
        status = card["wanted"]
        if status == "candidate" and config.auto_confirm and card["observations"] >= CONFIRM_AT:
            status = "confirmed"
        elif status == "candidate" and clock.now() - card["observed_at"] > CANDIDATE_DAYS * clock.DAY:
            status = "retired"
        statuses[card["id"]] = status
        if status == "confirmed" and card["supersedes"] != "[]":
            superseded |= set(json.loads(card["supersedes"])) - {card["id"], card["short_id"]}
    for card in cards:
        status = "retired" if superseded & {card["id"], card["short_id"]} else statuses[card["id"]]
        if status != card["status"]:
            db.execute("UPDATE card SET status = ? WHERE id = ?", [status, card["id"]])

import hashlib
import os
import sqlite3
from pathlib import Path

import pytest

import models
from ax_tui.cards import files, store

CLEAN = """---
title: Café deploys
scope: [lang:python, repo:shop]
baseline: true
triggers:
  keywords: [kubectl, helm]
---
Deploy from main.

Then watch the logs.
"""
SAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank lines": "\n\n" + CLEAN.replace("baseline", "\nbaseline") + "\n\n",
    "no final newline": CLEAN.rstrip(),
    "trailing spaces": CLEAN.replace("---\n", "--- \n"),
    "capitals": CLEAN.replace("title", "Title").replace("lang:python", "Lang:Python").replace("true", "Yes"),
    "tabs": CLEAN.replace("  keywords", "\tkeywords"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "commas": CLEAN.replace("[", "").replace("]", ""),
    "dotted": CLEAN.replace("triggers:\n  ", "triggers."),
    "wrapped": CLEAN.replace("Deploy from", "Deploy\nfrom"),
    "unknown keys": CLEAN.replace("baseline", "owner: {team: web}\nbaseline"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_card_reads_the_same_however_it_was_saved(deck, ax, form):
    deck.raw("rules/a.md", SAVED[form])
    card = ax.json("cards", "show", "rules/a", "--no-refresh")
    assert (card["title"], card["summary"], card["baseline"]) == ("Café deploys", "Deploy from main.", True)
    assert (card["type"], card["scope"]) == ("rule", ["lang:python", "repo:shop"])
    assert card["body"].endswith("main.\n\nThen watch the logs.")
    (deck.home / "setup.py").touch()
    assert "Café" in deck.prompt("what does helm print here")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Just text", "frontmatter"),
        ("---\nsummary: s\n---\n", "no title"),
        ("---\ntitle: Fix: this\n---\n", "line 2"),
        ("---\n- a\n---\n", "name: value"),
        ("---\ntitle: [a]\n---\n", "title must be text"),
        ("---\ntitle: a\ntype: memo\n---\n", "type must be one of"),
        ("---\ntitle: a\nscope: team:web\n---\n", "'team:web'"),
        ("---\ntitle: a\nbaseline: often\n---\n", "true or false"),
        ("---\ntitle: a\nobservations: two\n---\n", "whole number"),
        ("---\ntitle: a\ntriggers: [x]\n---\n", "keywords"),
        ("---\ntitle: a\nlast_observed: 1/2/26\n---\n", "not a date"),
        ("---\ntitle: a\nid: rules/migrations\n---\n", "already has the id"),
        ("---\ntitle: a\nx: " + "[" * 3000 + "\n---\n", "YAML"),
        ("---\ntitle: a\n---\n".encode("utf-16"), "UTF-8"),
        ("---\ntitle: a\n---\n" + "x" * 200_000, "200 kB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_card_is_reported_and_skipped(deck, ax, content, cause):
    deck.add()
    deck.raw("zz.md", content)
    listed = ax.json("cards", "list", "--no-refresh")
    assert [row["id"] for row in listed["rows"]] == ["rules/migrations"]
    assert "zz.md" in listed["notes"][0]
    assert cause in listed["notes"][0]


def test_ids_and_types_come_from_paths_and_a_skill_keeps_its_attachments(deck, ax):
    deck.raw("skills/tdd/SKILL.md", "---\nname: tdd\ndescription: Test first.\n---\nSteps.")
    notes = deck.raw("skills/tdd/notes.md", "Not a card.")
    deck.add("styles/404", "404", "# 404\n\nSay what is missing.")
    deck.raw(".git/x.md", "Hidden.")
    (deck.folder / "loop").symlink_to(deck.folder)
    listed = ax.json("cards", "list")
    assert [(row["id"], row["type"], row["title"], row["summary"]) for row in listed["rows"]] == [
        ("skills/tdd", "skill", "tdd", "Test first."),
        ("styles/404", "style", "404", "Say what is missing."),
    ]
    assert "notes" not in listed
    short = hashlib.sha256(b"skills/tdd").hexdigest()[:4]
    assert ax.json("cards", "show", short.upper())["attachments"] == [str(notes)]


def test_colliding_short_ids_get_a_suffix_that_lasts(deck, ax):
    seen = {}
    for number in range(2000):
        digits = hashlib.sha256(f"c{number}".encode()).hexdigest()[:4]
        if seen.setdefault(digits, number) != number:
            break
    first, second = sorted([f"c{number}", f"c{seen[digits]}"], reverse=True)
    for id in (first, second):
        deck.add(id)
        ax("cards", "index")
    ax("cards", "index", "--full")
    assert {row["id"]: row["short_id"] for row in ax.rows("cards")} == {first: digits, second: f"{digits}-2"}


def test_sync_follows_the_files_and_a_rebuild_keeps_the_log(deck, ax):
    path = deck.add()
    deck.raw("twin.md", "---\ntitle: Twin\nid: rules/migrations\n---\n")
    assert deck.prompt()
    ax("cards", "down", "rules/migrations")
    os.utime(path, (1, 1))
    assert ax.json("cards", "index")["changed"] == 0
    assert ax.json("cards", "index", "--full")["changed"] == 2
    (row,) = ax.rows("cards")
    assert (row["injections"], row["downvoted"]) == (1, 1)
    assert not deck.prompt("Explain database migrations in another way, slowly")
    path.unlink()
    assert [row["title"] for row in ax.rows("cards")] == ["Twin"]


def test_the_store_is_private_and_a_newer_or_damaged_one_is_left_alone(deck, ax, settings):
    deck.add()
    ax("cards")
    path = settings.data_dir / store.NAME
    assert path.stat().st_mode & 0o777 == 0o600
    assert len(list((Path(models.__file__).parent / "migrations/cards").glob("*.sql"))) == store.FORMAT
    db = sqlite3.connect(path)
    assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    db.execute("PRAGMA user_version = 99")
    db.close()
    assert "newer ax" in ax("cards").err
    path.write_bytes(b"junk" * 500)
    assert "damaged" in ax("cards").err
    assert ax("sessions", "list").status == 0
    assert path.read_bytes() == b"junk" * 500


@pytest.mark.parametrize("setting", [{"push_budget": -1}, {"budget": 5}, {"embedding_url": "ftp://x"}])
def test_a_bad_setting_is_named(deck, ax, setting):
    deck.configure(**setting)
    done = ax("cards", "index")
    assert done.status == 1
    assert f"cards.{next(iter(setting))}" in done.err


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("*.sql", "db/001.sql", True),
        ("src/**/api.py", "src/api.py", True),
        ("src/**/api.py", "/code/src/a/b/api.py", True),
        ("src/**/api.py", "src/myapi.py", False),
        ("*.{ts,tsx}", "a.tsx", True),
        ("docs/", "docs/a.md", True),
        ("docs/", "mydocs/a.md", False),
    ],
)
def test_globs(glob, path, matches):
    db = sqlite3.connect(":memory:")
    found = (
        db.execute("SELECT ? GLOB ?", [f"/{path}", one]).fetchone()[0] for one in files.glob_patterns(glob)
    )
    assert any(found) == matches
    db.close()

import random
from datetime import timedelta

import pytest

from ingest.derive.closure import SUBJECT_WORDS, classify
from tests.ingest.git_tools import commit_in, working


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("feat(cart)!: fix the total", ("feature", "high")),
        ("Bugfix: total", ("fix", "high")),
        ("ci: fix the cache", ("chore", "high")),
        ('Revert "feat: add tax"', ("chore", "high")),
        ("cart: add a fix for totals", ("fix", "medium")),
        ("Simplify and add tax", ("refactor", "medium")),
        ("Add coverage", ("test", "medium")),
        ("Support tax", ("feature", "medium")),
        ("Prefix the address in the debugger", ("unknown", "low")),
    ],
)
def test_commit_classes(subject, expected):
    assert classify(subject, {kind: words.load() for kind, words in SUBJECT_WORDS.items()}) == expected


def test_fixes_link_to_the_latest_feature_and_make_a_candidate(home, shop, ax):
    def change(message, day, *paths):
        return shop.commit(message, dict.fromkeys(paths, message), at=f"2026-03-{day:02}T09:00:00Z")

    pay, tax = "src/billing/pay.py", "src/billing/tax.py"
    change("feat: old", 2, pay, "docs/a.md")
    change("feat: pay", 3, pay, tax, "uv.lock", "CHANGELOG.md")
    session = working(home, "a", shop.path, at="2026-03-04T08:59:57Z").shell("git stash && uv run pytest")
    first = commit_in(session, shop, "fix: both", {pay: "1", tax: "1", "uv.lock": "1"})
    second = change("Repair tax", 6, tax)
    change("fix: lock", 7, "uv.lock", "CHANGELOG.md")
    change("fix: too late", 17, "docs/a.md")

    fixes = ax.rows("insights", "post-feature-fixes")
    assert [
        (r["feature"], r["fix"], r["files"], r["shared_files"], r["days"], r["confidence"]) for r in fixes
    ] == [
        ("feat: pay", "fix: both", [pay, tax], 2, 1, "high"),
        ("feat: pay", "Repair tax", [tax], 1, 3, "medium"),
    ]
    [candidate] = ax.rows("insights", "skill-candidates")
    assert (candidate["name"], candidate["confidence"]) == ("verify-src-billing", "medium")
    assert (candidate["evidence"], candidate["files"]) == ([second, first], [tax, pay])
    assert candidate["commands"] == ["pytest"]
    assert [(r["class"], r["commits"], r["high_confidence"]) for r in ax.rows("insights", "closure")] == [
        ("fix", 3, 2),
        ("feature", 2, 2),
        ("unknown", 1, 0),
    ]
    assert ax.rows("insights", "closure", "--project", "blog") == []
    assert len(ax.rows("insights", "post-feature-fixes", "--since", "2026-03-05")) == 1


def test_the_config_extends_the_words(home, shop, ax):
    shop.commit("Mend the cart")
    working(home, "a", shop.path)
    assert [row["class"] for row in ax.rows("insights", "closure")] == ["unknown"]
    shop.write({"../../.config/ax/config.toml": '[words]\ncommit_fix = ["mend"]'})
    assert [row["class"] for row in ax.rows("insights", "closure")] == ["fix", "unknown"]


@pytest.mark.parametrize("seed", range(3))
def test_deriving_in_steps_gives_the_same_rows_as_once(home, shop, ax, monkeypatch, seed):
    chance = random.Random(seed)
    for step in range(12):
        session = working(home, f"s{step}", shop.path, at=shop.at + timedelta(hours=chance.randint(1, 15)))
        paths = chance.sample(["a/b/one.py", "a/b/two.py", "c/three.py"], 2)
        session.edit(paths[0], "0", "1").shell(chance.choice(["pytest", "ruff check"]))
        subject = f"{chance.choice(['feat', 'fix']) if step else 'feat'}: step {step}"
        commit_in(session, shop, subject, dict.fromkeys(paths, subject), quiet=chance.random() < 0.3)
        if chance.random() < 0.5:
            ax("ingest")
        if chance.random() < 0.3:
            shop.git("commit", "--amend", "--message", f"fix: amended {step}")

    def rows():
        return [
            ax.rows("insights", name) for name in ("git", "closure", "post-feature-fixes", "skill-candidates")
        ]

    in_steps = rows()
    monkeypatch.setenv("AX_DATA_DIR", str(home / "once"))
    assert all(in_steps)
    assert rows() == in_steps

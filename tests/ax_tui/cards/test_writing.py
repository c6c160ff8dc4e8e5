import asyncio
from pathlib import Path

from ax_tui.history import runs
from ax_tui.improve import decisions
from ax_tui.settings import load_settings
from models.improve import find_proposal
from tests.ax_tui.drafts import RULE, proposed
from tests.ax_tui.test_mcp import connected

LESSON = {"title": "Flaky webhook tests", "markdown": "Freeze the clock in webhook tests."}


async def test_search_and_expand(deck, settings):
    deck.add(body="Add a new one.\n\npassword=hunter2hunter2")
    deck.add("waiting", status="candidate")
    async with connected(settings) as call:
        (row,) = (await call("search_context", query="migration"))["rows"]
        assert row.keys() == {"id", "short_id", "type", "title", "summary", "score"}
        card = await call("expand_card", id=row["short_id"])
        assert card["body"].startswith("Add a new one.")
        assert "hunter2" not in card["body"]
        assert "no card" in await call("expand_card", id="../../.bashrc")
        assert "not confirmed" in await call("expand_card", id="waiting")
        deck.add("long", body="word " * 30_000)
        assert len((await call("expand_card", id="long"))["body"]) < 32_000
    assert deck.counters() == (1, 0, 0)


async def test_save_lesson_creates_merges_and_never_overwrites(deck, ax):
    theirs = deck.add("lessons/2026/flaky-webhook-tests", LESSON["title"], LESSON["markdown"])
    before = theirs.read_text()
    async with connected(load_settings()) as call:
        saved = await asyncio.gather(*(call("save_lesson", **LESSON) for _ in range(3)))
        assert sorted(one["outcome"] for one in saved) == ["created", "unchanged", "unchanged"]
        (id,) = {one["id"] for one in saved}
        assert id == "lessons/2026/flaky-webhook-tests-2"
        assert id in [row["id"] for row in (await call("search_context", query="webhook clock"))["rows"]]
        more = LESSON | {"markdown": "Freeze the clock in webhook tests with freezegun."}
        assert [(await call("save_lesson", **more))["outcome"] for _ in range(2)] == ["merged", "unchanged"]
        assert (await call("save_lesson", **more, scope="lang:go"))["outcome"] == "created"
        assert "none of global" in await call("save_lesson", **LESSON, scope="team")
        assert "needs a title" in await call("save_lesson", title=" ", markdown="x")
        odd = await call(
            "save_lesson", title="../../x: --- \nbaseline: true", markdown="---\ntoken=abcd1234efgh"
        )
    assert odd["path"] == "~/.ax/cards/lessons/2026/x-baseline-true.md"
    card = ax.json("cards", "show", odd["id"])
    assert not card["baseline"]
    assert "abcd1234" not in Path(card["path"]).read_text()
    assert (
        ax.json("cards", "show", id)["body"] == f"{LESSON['markdown']}\n\n## 2026-03-02\n\n{more['markdown']}"
    )
    assert (theirs.read_text(), deck.counters(id).referenced) == (before, 1)


def test_rm_asks_and_can_be_rolled_back(deck, ax):
    path = deck.add()
    before = path.read_bytes()
    assert ax("cards", "rm", "rules/migrations").status == 1
    run = ax.json("cards", "rm", "rules/migrations.md", "--yes")["run"]
    assert ax.rows("cards") == []
    ax("history", "rollback", run, "--yes")
    assert path.read_bytes() == before


def test_list_filters(deck, ax):
    deck.add()
    deck.add("styles/a", scope=["repo:shop"])
    for flags in (["--type", "style"], ["--scope", "repo"], ["--scope", "Repo:Shop"]):
        assert [row["id"] for row in ax.rows("cards", "list", *flags)] == ["styles/a"]


def test_a_rule_accepted_as_a_card_lands_is_reworded_and_is_undone(deck, ax, settings, shop, home):
    root = home / "code/shop"
    id = proposed(settings, root).id
    done = ax.json("improve", "accept", id, "--as-card", "--yes")
    assert "ax cards install" in done["warning"]
    assert "As a card" in (shown := ax("improve", "show", id).out) and "tokens a session" not in shown
    trial = find_proposal(id).experiment()
    assert (trial.status, trial.target, bool(trial.landed_at)) == ("scaffolded", done["path"], True)
    assert RULE in deck.prompt("Please run the tests", cwd=root)
    assert not deck.prompt("Please run the tests", session="elsewhere")
    assert not (root / "CLAUDE.md").exists()
    assert ax.rows("improve", "lint") == []

    with runs.record(settings, "history review") as run:
        decisions.put_in_place(
            run, find_proposal(id), "Use tox.", decisions.preview(settings, id, "Use tox.")
        )
    assert [row["summary"] for row in ax.rows("cards")] == ["Use tox."]

    assert ax("improve", "undo", id, "--yes").status == 0
    assert (find_proposal(id).status, ax.rows("cards")) == ("open", [])
    assert ax("improve", "accept", proposed(settings, form="skill").id, "--as-card", "--yes").status == 2

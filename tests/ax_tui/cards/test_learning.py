"""Attribution, candidates and their review."""

import json
import multiprocessing

import pytest

from ax_tui.cards import attribution, index
from ax_tui.demo.claude import ClaudeSession
from ax_tui.settings import load_settings
from models.store import open_stores
from tests.ax_tui.cards.deck import ASK

ECHO = "I will add one, because teammates already ran it."


def sent(deck, prompt=ASK, **card):
    deck.add(**card)
    session = ClaudeSession(deck.home).prompt(prompt)
    assert deck.prompt(session=session.id)
    return session


def test_use_is_credited_once_however_often_the_session_ends_or_grows(deck, refresh):
    session = sent(deck).reply("Let me look.")
    deck.end(session.id)
    refresh()
    assert deck.counters().referenced == 0
    deck.start(session.id, "resume")
    session.reply(ECHO)
    refresh()
    assert deck.counters().referenced == 0
    for _ in range(2):
        deck.end(session.id)
        refresh()
        assert deck.counters().referenced == 0.5
        session.reply(ECHO)


def test_a_session_that_never_says_it_ended_is_read_once_idle(deck, refresh, monkeypatch, ax):
    sent(deck).reply(ECHO)
    monkeypatch.setenv("AX_NOW", "2026-03-02T10:00:00Z")
    assert ax.rows("cards")[0]["bucket"] == "helpful"


@pytest.mark.parametrize(
    ("prompt", "body", "replies"),
    [
        (ASK, "Mind teammates when they already ran it.", ["Mind teammates when they", "already ran it."]),
        (f"{ASK} {ECHO}", ECHO, [ECHO]),
        (ASK, "Run `python manage migrate with fake option`.", ["python manage migrate with fake option"]),
        (ASK, "See docs/database/how/to/migrate.md now", ["See docs/database/how/to/migrate.md now"]),
        (ASK, "Do it in a new one", ["Do it in a new one"]),
        (ASK, "永远不要修改已经应用的迁移文件", ["永远不要修改已经应用的迁移文件"]),
    ],
    ids=["two messages", "typed", "code", "path", "short words", "no spaces"],
)
def test_what_earns_no_credit(deck, refresh, prompt, body, replies):
    session = sent(deck, prompt, body=body)
    for reply in replies:
        session.reply(reply)
    deck.end(session.id)
    refresh()
    assert deck.counters().referenced == 0


def _credit(barrier, results):
    settings, real = load_settings(), attribution._used
    open_stores(settings.data_dir)

    def used(*args):
        found = real(*args)
        barrier.wait(60)  # both have now read the session, and neither has written
        return found

    attribution._used = used
    with index.opened(settings) as db:
        results.put(attribution.credit_sessions(db))


def test_two_racing_processes_credit_a_session_once(deck, refresh):
    session = sent(deck).reply(ECHO)
    refresh()
    deck.end(session.id)
    spawn = multiprocessing.get_context("spawn")
    barrier, results = spawn.Barrier(2), spawn.Queue()
    racers = [spawn.Process(target=_credit, args=(barrier, results)) for _ in range(2)]
    for racer in racers:
        racer.start()
    assert sorted(results.get(timeout=60) for _ in racers) == [0, 1]
    for racer in racers:
        racer.join()
    assert deck.counters().referenced == 0.5


def worked_around(home, day):
    session = ClaudeSession(home, at=f"2026-03-0{day}T07:00:00Z").prompt("Run the tests")
    session.shell("pytest -q", "bash: pytest: command not found", exit_code=127)
    return session.shell("uv run pytest -q", "3 passed")


def test_a_rare_workaround_becomes_a_candidate_only_for_those_who_use_cards(deck, ax, home, settings):
    worked_around(home, 1)
    ax("ingest")
    assert not deck.folder.exists()
    assert not (settings.data_dir / "cards.db").exists()
    deck.folder.mkdir(parents=True)
    (card,) = ax.rows("cards", "review", "--list")
    assert (card["scope"], card["observations"]) == (["repo:shop"], 1)
    assert "`uv run`" in card["summary"]
    worked_around(home, 2)
    (card,) = ax.rows("cards")
    assert (card["status"], card["observations"], card["referenced"]) == ("candidate", 2, 1)
    assert len(ax.rows("history", "audit")) == 2
    deck.configure(auto_confirm=True)
    assert ax.rows("cards")[0]["status"] == "confirmed"


def test_a_concrete_next_becomes_a_candidate_that_stays_deleted(deck, ax, home):
    deck.folder.mkdir(parents=True)

    def retro(hour, advice):
        session = ClaudeSession(home, at=f"2026-03-01T0{hour}:00:00Z").prompt("Build it").reply("Done.")
        (home / "retro.json").write_text(json.dumps({"tried": "A build", "next": advice}))
        done = ax("retro", "emit", "--session", session.id, "--from-file", "retro.json")
        assert done.status == 0, done.err
        return ax.rows("cards")

    assert retro(1, "Be more careful.") == []
    assert retro(2, "Run `make assets` before the build.")[0]["observations"] == 1
    (card,) = retro(3, "Always run `make assets` first, before a build")
    assert (card["title"], card["observations"]) == ("Run `make assets` before the build", 2)
    ax("cards", "rm", card["short_id"], "--yes")
    assert retro(4, "Run `make assets` before the build.") == []


def test_review_rewrites_only_what_ax_wrote(deck, ax):
    old = deck.add("old")
    theirs = deck.add("theirs", status="candidate", supersedes="old")
    ours = deck.raw(
        "ours.md",
        "---\r\ntitle: T\r\n# why\r\nprovenance: ax:retro\r\nStatus: candidate\r\nx: 1\r\n---\r\nB\r\n",
    )
    before = [path.read_bytes() for path in (old, theirs)]
    assert [row["id"] for row in ax.rows("cards", "query", ASK)] == ["old"]
    assert "no terminal" in ax("cards", "review").err
    assert ax("cards", "review", "ours").status == 2
    ax("cards", "review", "theirs", "--approve")
    ax("cards", "review", "ours", "--retire")
    assert [row["id"] for row in ax.rows("cards", "query", ASK)] == ["theirs"]
    assert {row["id"] for row in ax.rows("cards", "list", "--status", "retired")} == {"old", "ours"}
    assert "stays retired" in ax("cards", "review", "old", "--approve").out
    assert [path.read_bytes() for path in (old, theirs)] == before
    assert ours.read_bytes().endswith(
        b"# why\r\nprovenance: ax:retro\r\nx: 1\r\nstatus: retired\r\n---\r\nB\r\n"
    )


def test_review_asks_about_each_candidate(deck, ax, monkeypatch):
    for name in "abc":
        deck.add(name, status="candidate")
    answers = iter("ars")
    monkeypatch.setattr("ax_tui.cli.commands.cards.ask", lambda *args, **options: next(answers))
    assert "3 candidates" in ax("cards", "review").out
    assert {row["id"]: row["status"] for row in ax.rows("cards")} == {
        "a": "confirmed",
        "b": "retired",
        "c": "candidate",
    }


def test_a_candidate_retires_after_thirty_quiet_days(deck, ax, monkeypatch):
    deck.add(status="candidate", last_observed="2026-03-01")
    assert ax.rows("cards")[0]["status"] == "candidate"
    monkeypatch.setenv("AX_NOW", "2026-04-01")
    assert ax.rows("cards")[0]["status"] == "retired"

import json
import sqlite3
import subprocess
import sys

import pytest

from ax_tui.cards import store
from ax_tui.demo.claude import ClaudeSession
from tests.ax_tui.cards.deck import ASK, MIGRATIONS

AGAIN = "Is the applied migration safe to edit in staging?"


def test_a_card_is_sent_once_a_session_and_again_after_a_compaction(deck, ax):
    deck.add()
    assert deck.prompt() == f"<ctx>\n[rule] Database migrations\n{MIGRATIONS}\n</ctx>"
    assert not deck.prompt(AGAIN)
    assert not deck.start(source="resume")
    assert not deck.prompt()
    assert deck.prompt(session="s2")
    deck.start(source="compact")
    assert deck.prompt()
    deck.prompt("ok")
    deck.prompt(ASK + "!")
    stats = ax.json("cards", "stats")
    assert stats["rows"] == [{"event": "prompt", "level": "body", "injections": 3, "tokens": 90}]
    assert (stats["sessions"], stats["skips"]) == (2, {"ack": 1, "novelty": 1})
    assert stats["tokens_by_day"] == {"2026-03-02": 90}
    assert [row["session"] for row in ax.rows("cards", "injections", "rules/migrations")] == [
        "s1",
        "s2",
        "s1",
    ]


def test_nothing_typed_is_stored(deck, settings):
    deck.add()
    deck.prompt(f"{ASK} The password is swordfish.")
    assert all(b"swordfish" not in path.read_bytes() for path in settings.data_dir.glob("cards.db*"))


def test_session_start_sends_baseline_cards_narrowest_first(deck, ax):
    assert deck.start() == "ax has no knowledge cards yet."
    deck.add("a", "Anywhere", "Be brief.\n\nVery brief.", baseline=True)
    deck.add("b", "Python", "Use types.\n\nAll of them.", baseline=True, scope="lang:python")
    deck.add()
    (deck.home / "pyproject.toml").touch()
    assert (
        deck.start()
        == "<ctx>\n[lesson] Python\nUse types.\n\nAll of them.\n\n[lesson] Anywhere\nBe brief.\n</ctx>"
    )
    assert not deck.start("s2", "resume")
    assert "Very brief." in deck.prompt("Be brief anywhere that you can")
    assert ax.json("cards", "stats")["stale"] == ["rules/migrations"]


def test_old_rows_are_pruned_and_counters_stay(deck, ax, monkeypatch):
    deck.add()
    deck.prompt()
    deck.end()
    ax("cards", "down", "rules/migrations")
    monkeypatch.setenv("AX_NOW", "2026-03-09T09:00:00Z")
    deck.start("s2")
    with deck.opened() as db:
        assert not [
            table
            for table in ("injection", "sent", "claim")
            if db.execute(f"SELECT 1 FROM {table}").fetchone()
        ]
    assert deck.counters().downvoted > 0.7


def test_only_an_abandoned_pointer_is_penalised_and_only_once(deck, settings):
    from ax_tui.cards import actions

    deck.configure(pointer_lines=2)
    for name in "abcdef":
        deck.add(name)
    assert "expand_card" in deck.start()
    assert deck.prompt().count("▸") == 2
    actions.expand(settings, "e")
    deck.end()
    deck.end()
    assert [deck.counters(name).downvoted for name in "abcdef"] == [0, 0, 0, 0, 0, 0.1]


def test_a_missed_deadline_sends_nothing_and_loses_nothing(deck):
    deck.add()
    with pytest.raises(TimeoutError):
        deck.prompt(deadline=0)
    assert deck.prompt()


def test_a_card_deleted_since_the_last_sync_is_not_sent(deck):
    path = deck.add()
    deck.start()
    path.unlink()
    assert not deck.prompt(synced=False)


@pytest.fixture
def fire(home, ax):
    """Runs an installed hook as the harness would, and gives the context that it adds."""
    assert ax("cards", "install", "--yes").status == 0
    installed = json.loads((home / ".claude/settings.json").read_text())["hooks"]

    def run(event, **more):
        payload = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(home), **more})
        line = installed[event][0]["hooks"][0]["command"].removesuffix(" || exit 0")
        done = subprocess.run(line, shell=True, input=payload, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]

    return run


def test_the_installed_hooks_work_fail_open_and_come_out_again(deck, fire, ax, home, settings):
    deck.add()
    deck.add("base", "Tone", "Be brief.", baseline=True)
    assert "Be brief." in fire("SessionStart", source="startup")
    path = settings.data_dir / store.NAME
    holder = sqlite3.connect(path, isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    assert fire("UserPromptSubmit", prompt=ASK) == ""
    holder.close()
    # A busy machine may miss the deadline, which must leave the card for the next try.
    assert any(MIGRATIONS in fire("UserPromptSubmit", prompt=ASK + " \ud83d") for _ in range(5))
    assert fire("UserPromptSubmit", prompt={"not": "text"}) == fire("SessionEnd") == ""
    path.write_bytes(b"junk" * 500)
    assert {fire(event, prompt=ASK) for event in ("SessionStart", "UserPromptSubmit", "SessionEnd")} == {""}
    assert path.read_bytes() == b"junk" * 500
    assert "Already installed" in ax("cards", "install", "--dry-run").out
    assert ax("cards", "uninstall", "--yes").status == 0
    assert not (home / ".claude/settings.json").exists()
    assert not (home / ".codex/hooks.json").exists()


def test_the_prompt_hook_imports_only_the_standard_library(deck, settings):
    deck.add()
    deck.start()
    code = f"""
import os, sys
before = set(sys.modules)
from ax_tui.cards import delivery, hooks
delivery.PROMPT_SECONDS = 60
os.environ["AX_DATA_DIR"] = {str(settings.data_dir)!r}
raw = dict(session_id="s", cwd=".", prompt={ASK + " 数据"!r})
assert hooks.prompt(hooks.Event("claude", raw)).text
print(*{{name.partition(".")[0] for name in set(sys.modules) - before}})
"""
    done = subprocess.run([sys.executable, "-I", "-c", code], capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())
    assert loaded - sys.stdlib_module_names == {"ax_tui", "ingest", "models"}
    assert not loaded & {"dataclasses", "pathlib", "subprocess", "tomllib", "urllib"}


def test_forgetting_a_session_takes_it_out_of_the_log(home, deck, settings, ax):
    deck.add()
    gone, kept = (ClaudeSession(home, cwd=f"/home/dev/{name}").prompt(name).reply("Done") for name in "ab")
    assert deck.prompt(session=gone.id, cwd=home / "hush-hush") and deck.prompt(session=kept.id)
    assert ax("sessions", "forget", gone.id, "--yes").status == 0
    assert [row["session"] for row in ax.rows("cards", "injections")] == [kept.id]
    stored = b"".join(path.read_bytes() for path in settings.data_dir.glob("cards.db*"))
    assert gone.id.encode() not in stored and b"hush-hush" not in stored

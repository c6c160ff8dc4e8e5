import random
from datetime import timedelta
from pathlib import Path

import pytest

from ax_tui.demo.repository import GitRepository
from ax_tui.hooks import Event
from ax_tui.hooks.sdk import load
from ax_tui.improve import experiments
from ax_tui.improve.verdicts import Counts, chance_of_fall, suggest
from models.improve import Checkpoint, Proposal
from tests.ax_tui.improve.histories import NO_PYTEST, START, WITH_UV, edit, play, proposals, repeat, session

TRIALS = 1500


def called_adopted(before, after):
    """Whether any checkpoint that these sessions reach says so."""
    for size in (3, 10, 30, 100):
        verdict = suggest(Counts(sum(before), len(before)), Counts(sum(after[:size]), size), size).verdict
        if verdict == "adopted" or (size == 30 and verdict):
            break
    return verdict == "adopted"


def hits(chance, rate, sessions):
    return [chance.random() < rate for _ in range(sessions)]


@pytest.mark.parametrize(("rate", "picked_on"), [(0.1, 30), (0.2, 30), (0.4, 30), (0.2, 10)])
def test_a_fix_that_does_nothing_for_the_worst_of_twenty_patterns_is_rarely_adopted(rate, picked_on):
    chance, false = random.Random(1), 0
    for _ in range(TRIALS):
        worst = max((hits(chance, rate, picked_on) for _ in range(20)), key=sum)
        false += called_adopted(hits(chance, rate, 60 - picked_on) + worst, hits(chance, rate, 100))
    assert false <= 0.05 * TRIALS


def test_a_short_baseline_does_not_make_chance_much_more_convincing():
    chance = random.Random(1)
    worst = (max((hits(chance, 0.4, 30) for _ in range(20)), key=sum) for _ in range(TRIALS))
    assert sum(called_adopted(before, hits(chance, 0.4, 100)) for before in worst) <= 0.065 * TRIALS


@pytest.mark.parametrize(("before", "after"), [(0.3, 0), (0.5, 0.05)])
def test_a_real_fix_is_nearly_always_adopted(before, after):
    chance = random.Random(2)
    found = sum(called_adopted(hits(chance, before, 60), hits(chance, after, 100)) for _ in range(TRIALS))
    assert found >= 0.95 * TRIALS


def test_the_chance_of_a_fall_is_fishers():
    assert chance_of_fall(4, 4, 0, 4) == pytest.approx(1 / 70)
    assert chance_of_fall(3, 4, 1, 4) == pytest.approx(17 / 70)
    assert chance_of_fall(0, 0, 2, 5) == 1


@pytest.mark.parametrize(
    ("before", "after", "size", "verdict"),
    [
        (Counts(30, 40), Counts(0, 2), 30, None),
        (Counts(30, 40), Counts(0, 10), 10, "adopted"),
        (Counts(9, 20), Counts(1, 10), 10, None),
        (Counts(4, 60), Counts(0, 30), 30, None),
        (Counts(20, 60), Counts(9, 30), 30, "ignored"),
        (Counts(60, 60), Counts(20, 30), 30, "ignored"),
        (Counts(6, 60), Counts(8, 10), 10, "regressed"),
        (Counts(20, 60), Counts(0, 10, others=9), 10, "regressed"),
        (Counts(50, 60), Counts(0, 30, others=5), 30, "adopted"),
        (Counts(30, 40), Counts(0, 30, used=0), 30, "no_longer_needed"),
        (Counts(30, 40), Counts(22, 30, used=2), 30, "ignored"),
        (Counts(30, 40), Counts(3, 30, used=27), 30, "adopted"),
        (Counts(30, 40), Counts(3, 30, used=12), 30, "partial"),
        (Counts(30, 40), Counts(20, 30, used=25), 30, "partial"),
        (None, None, 30, None),
    ],
)
def test_the_suggested_verdict(before, after, size, verdict):
    assert suggest(before, after, size).verdict == verdict


@pytest.fixture
def now(monkeypatch):
    return lambda hours: monkeypatch.setenv("AX_NOW", (START + timedelta(hours=hours)).isoformat())


@pytest.fixture
def shop(home):
    (home / "shop").mkdir()
    return home / "shop"


@pytest.fixture
def landed(home, shop, ax, refresh, now):
    """The id of a rule that landed at hour 19.9, after 8 of the 16 sessions that ran the tests had failed."""
    repeat(home, [NO_PYTEST, WITH_UV], times=8, cwd=shop)
    repeat(home, [WITH_UV], first=8, times=8, cwd=shop)
    repeat(home, ["ls"], first=16, times=2, cwd=shop)
    now(19.9)
    id = ax.rows("improve", "list")[0]["id"]
    assert ax("improve", "accept", id, "--apply", "--yes").status == 0
    now(200)
    return id


def counts(told):
    return [(told[side]["hits"], told[side]["opportunities"]) for side in ("before", "after")]


def test_checkpoints_fall_due_once_each_and_lead_to_a_verdict_that_locks_once(
    home, shop, ax, refresh, landed
):
    repeat(home, [WITH_UV], first=20, times=2, cwd=shop)
    assert refresh().checkpoints == []
    assert experiments.standing(landed).progress == "2 of 3 sessions"
    repeat(home, [WITH_UV], first=22, times=29, cwd=shop, model="claude-opus-4-5")
    due = refresh().checkpoints
    assert [(each["sessions"], each["suggested"]) for each in due] == [(3, None), (10, None), (30, "adopted")]
    assert "8 of 16 before, 0 of 30 after" in due[-1]["text"]
    assert refresh().checkpoints == []
    assert ax.rows("improve", "checkpoint") == []
    assert ax.rows("improve", "checkpoint", "--force") == due
    told = ax.json("improve", "verdict", landed)
    assert (told["suggested"], told["locked"], counts(told)) == ("adopted", None, [(8, 16), (0, 30)])
    assert told["confounders"] == ["The usual model changed from claude-sonnet-4-5 to claude-opus-4-5."]
    assert "ready to lock" in ax("improve", "verdict").out
    assert ax.json("improve", "verdict", landed, "--set", "adopted")["locked"] == "adopted"
    again = ax("improve", "verdict", landed, "--set", "ignored")
    assert (again.status, "already locked" in again.err) == (1, True)
    assert Checkpoint.select().count() == 3


def test_only_ended_top_sessions_that_began_after_the_landing_and_made_a_call_count(
    home, shop, refresh, landed, now
):
    play(session(home, 19.8, cwd=shop).wait(3600), WITH_UV)
    session(home, 21, cwd=shop).reply("Only talk.")
    repeat(home, [WITH_UV], "elsewhere", first=21)
    parent = session(home, 22, cwd=shop)
    for _ in range(3):
        play(parent.subagent("Test it"), NO_PYTEST)
    repeat(home, [WITH_UV], first=23, times=2, cwd=shop)
    now(24.2)
    assert refresh().checkpoints == []
    now(25)
    assert [(each["hits"], each["opportunities"]) for each in refresh().checkpoints] == [(1, 3)]


def test_no_relevant_work_is_not_enough_evidence(home, shop, ax, landed):
    repeat(home, ["ls"], first=20, times=30, cwd=shop)
    told = ax.json("improve", "verdict", landed)
    assert (told["suggested"], counts(told), told["next_checkpoint"]) == (None, [(8, 16), (0, 0)], 100)


def test_a_rule_that_is_obeyed_while_failures_rise_is_worse_and_can_be_removed(home, shop, ax, landed):
    repeat(home, [(WITH_UV, "error: Failed to parse uv.lock")], first=20, times=10, cwd=shop)
    shown = ax("improve", "verdict", landed).out
    assert "Suggested: regressed" in shown
    assert f"ax improve undo {landed}" in shown
    ax("improve", "verdict", landed, "--set", "regressed")
    (offer,) = [row for row in ax.rows("improve", "list") if row["title"].startswith("Remove")]
    assert ax("improve", "accept", offer["id"], "--apply", "--yes").status == 0
    assert not any(landed in file.read_text() for file in shop.glob("*.md"))
    assert offer["id"] not in [row["id"] for row in ax.rows("improve", "verdict")]


def test_a_removed_marker_is_ignored(home, shop, ax, landed):
    repeat(home, [WITH_UV], first=20, times=30, cwd=shop)
    assert ax.json("improve", "verdict", landed)["suggested"] == "adopted"
    (shop / "CLAUDE.md").write_text("# Shop\n")
    assert ax.json("improve", "verdict", landed)["suggested"] == "ignored"


def test_a_cause_that_outlives_its_rule_is_proposed_as_a_guard(home, shop, refresh, landed):
    repeat(home, [NO_PYTEST, WITH_UV], first=20, times=1, cwd=shop)
    refresh()
    assert proposals() == []
    repeat(home, [NO_PYTEST, WITH_UV], first=21, times=1, cwd=shop)
    refresh()
    (guard,) = proposals()
    assert (guard.form, guard.sessions) == ("hook", 2)
    assert guard.matcher["shapes"] == [{"runs": ["pytest"], "leading": True}]


def test_edits_on_main_that_outlive_their_rule_get_a_guard_that_can_be_accepted(home, shop, ax, now):
    repository = GitRepository(shop)
    repository.commit("Start", {"app.py": "a = 1"})
    repository.worktree(home / "next", "next")
    repeat(home, [edit], times=2, cwd=shop)
    now(3)
    assert ax("improve", "accept", ax.rows("improve", "list")[0]["id"], "--apply", "--yes").status == 0
    repeat(home, [edit], first=4, times=2, cwd=shop)
    now(9)
    (guard,) = ax.rows("improve", "list")
    assert (guard["form"], guard["trigger"]) == ("hook", "main-branch")
    done = ax.json("improve", "accept", guard["id"])
    assert "<command>" not in Path(done["path"]).read_text()
    assert ax(*done["install"].split()[1:], "--yes").status == 0
    assert ax.json("improve", "show", guard["id"])["experiment"]["status"] == "scaffolded"
    (run,) = load(done["guard"])
    elsewhere = GitRepository(home / "other")
    elsewhere.commit("Start", {"app.py": "a = 1"})

    def verdict(folder):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "cwd": str(folder)}
        return run(Event("claude", call | {"tool_input": {"file_path": f"{folder}/app.py"}})).kind

    assert [verdict(folder) for folder in (shop, home / "next", home / "other")] == [
        "block",
        "allow",
        "allow",
    ]


def test_a_guards_blocks_are_listed_and_are_not_recurrences(home, shop, refresh, landed):
    Proposal.update(form="hook").execute()
    said = "PreToolUse:Bash hook error: [guard]: use uv"
    stopped = [lambda made: made.tool("Bash", {"command": "pytest -q"}, said, error=True), WITH_UV]
    repeat(home, stopped, first=20, cwd=shop)
    (due,) = refresh().checkpoints
    assert (due["hits"], due["opportunities"]) == (0, 3)
    assert due["reason"].endswith("The guard stopped 3 calls.")


def test_a_skill_is_judged_by_its_use(home, shop, ax, now):
    steps = ["cargo test", "git push --tags"]
    repeat(home, steps, times=12, cwd=shop, prompt="ship the crate")
    now(13)
    id = ax.rows("improve", "list")[0]["id"]
    assert ax("improve", "accept", id, "--apply", "--yes").status == 0
    repeat(
        home,
        [lambda made: made.skill("ship-crate"), *steps],
        first=14,
        times=10,
        cwd=shop,
        prompt="ship the crate",
    )
    now(50)
    told = ax.json("improve", "verdict", id)
    assert (told["suggested"], told["uptake"], counts(told)) == ("adopted", 1, [(12, 12), (0, 10)])


def test_a_correction_is_counted_over_every_session(home, shop, ax, now):
    scolded = ["ls", lambda made: made.reply("Done.").prompt("don't add comments")]
    repeat(home, scolded, times=4, cwd=shop)
    repeat(home, ["ls"], first=4, times=2, cwd=shop)
    now(7)
    id = ax.rows("improve", "list")[0]["id"]
    assert ax("improve", "accept", id, "--apply", "--yes").status == 0
    repeat(home, scolded, first=8, times=1, cwd=shop)
    repeat(home, ["ls"], first=9, times=2, cwd=shop)
    now(50)
    assert counts(ax.json("improve", "verdict", id)) == [(4, 6), (1, 3)]


def test_a_verdict_needs_an_experiment(home, ax):
    repeat(home, [NO_PYTEST, WITH_UV])
    id = ax.rows("improve", "list")[0]["id"]
    assert "has no experiment" in ax("improve", "verdict", id).err
    assert ax("improve", "verdict", "--set", "adopted").status == 2

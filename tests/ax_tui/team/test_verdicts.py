import random
import shutil
from datetime import timedelta

import pytest

from ax_tui.improve.verdicts import TRIGGERING_HITS, Counts
from ax_tui.team.pooling import Observed, checkpoints, pool
from tests.ax_tui.improve.histories import NO_PYTEST, START, WITH_UV, repeat

TRIALS = 1500


def hits(chance, rate, sessions):
    return [chance.random() < rate for _ in range(sessions)]


def adopted(chance, befores, rates, busy=None):
    """Whether any checkpoint says so, when each machine meets the problem at its rate afterwards."""
    baselines = {name: Counts(sum(before), len(before)) for name, before in enumerate(befores)}
    names = chance.choices(list(baselines), busy, k=100)
    sessions = [Observed(name, True, chance.random() < rates[name]) for name in names]
    return any(point.suggested == "adopted" for point in checkpoints(baselines, sessions))


def at_a_peak(chance, rate):
    return hits(chance, rate, 30) + max((hits(chance, rate, 30) for _ in range(20)), key=sum)


@pytest.mark.parametrize(("machines", "rate"), [(3, 0.2), (10, 0.4)])
def test_a_fix_that_does_nothing_is_rarely_adopted_though_each_machine_found_it_at_a_peak(machines, rate):
    chance = random.Random(1)
    peaks = [at_a_peak(chance, rate) for _ in range(TRIALS)]
    false = sum(adopted(chance, chance.sample(peaks, machines), [rate] * machines) for _ in range(TRIALS))
    assert false <= 0.05 * TRIALS


def test_nor_when_the_machine_that_seldom_met_the_problem_is_the_busy_one():
    chance, rates = random.Random(2), (0.7, 0.1)
    trials = ([hits(chance, rate, 60) for rate in rates] for _ in range(TRIALS))
    assert sum(adopted(chance, befores, rates, busy=(1, 9)) for befores in trials) <= 0.05 * TRIALS


@pytest.mark.parametrize(("before", "after"), [(0.3, 0), (0.5, 0.05)])
def test_a_real_fix_is_nearly_always_adopted(before, after):
    chance = random.Random(3)
    trials = ([hits(chance, before, 60) for _ in range(5)] for _ in range(TRIALS))
    assert sum(adopted(chance, befores, [after] * 5) for befores in trials) >= 0.95 * TRIALS


def test_one_machine_is_its_own_pool_and_several_are_averaged_by_their_sessions_since():
    sessions = [Observed(name, True, name == "a") for name in "abab"]
    assert pool({"a": Counts(9, 47, 2)}, sessions[::2]) == (Counts(9, 47, 2), Counts(2, 2), TRIGGERING_HITS)
    both = {"a": Counts(10, 20), "b": Counts(2, 20)}
    assert pool(both, sessions) == (Counts(6, 20), Counts(2, 4), 3)
    assert pool(both, sessions[:3]).before == Counts(7, 20)


@pytest.fixture
def accept(ax, join, machine, monkeypatch):
    """A machine lands the rule at hour 19.9, after 8 of its 16 sessions failed. Gives the proposal's id."""

    def now(hours):
        monkeypatch.setenv("AX_NOW", (START + timedelta(hours=hours)).isoformat())

    def land(name, *, copy_of=None):
        home = machine(name)
        (home / "shop").mkdir()
        if copy_of:
            shutil.copytree(home.with_name(copy_of) / ".claude", home / ".claude")
        else:
            repeat(home, [NO_PYTEST, WITH_UV], times=8, cwd=home / "shop")
            repeat(home, [WITH_UV], first=8, times=8, cwd=home / "shop")
        now(19.9)
        join("--backfill")
        id = ax.rows("improve", "list")[0]["id"]
        ax.json("improve", "accept", id, "--apply", "--yes")
        now(200)
        return id

    return land


@pytest.fixture
def go_on(ax, machine):
    def sessions(name, steps, first, times):
        home = machine(name)
        repeat(home, steps, first=first, times=times, cwd=home / "shop")
        ax.json("history", "team", "sync")

    return sessions


def counts(told):
    return [(told[side]["hits"], told[side]["opportunities"]) for side in ("before", "after")]


def test_three_machines_reach_a_verdict_that_none_has_alone(ax, accept, go_on):
    for name in ("one", "two", "three"):
        id = accept(name)
        go_on(name, [WITH_UV], 20, 10)
    assert ax.json("improve", "verdict", id)["suggested"] is None
    told = ax.json("improve", "verdict", id[:6], "--team")
    assert (told["suggested"], told["machines"], counts(told)) == ("adopted", 3, [(8, 16), (0, 30)])
    assert [row["sessions"] for row in told["rows"]] == [3, 10, 30]
    assert set(ax.rows("improve", "verdict")[0]) <= set(ax.rows("improve", "verdict", "--team")[0])
    assert "ready to lock" in ax("improve", "verdict", "--team").out
    assert ax("improve", "verdict", id, "--team", "--set", "adopted").status == 2
    assert "Nobody in the team" in ax("improve", "verdict", "zz", "--team").err


def test_one_machine_gets_its_own_checkpoints_and_late_sessions_do_not_change_them(ax, accept, go_on):
    id = accept("one")
    go_on("one", [WITH_UV], 50, 8)
    go_on("one", [NO_PYTEST], 60, 2)
    go_on("one", ["ls"], 70, 2)
    own = ax.rows("improve", "verdict", id)
    assert ax.rows("improve", "verdict", id, "--team") == own and len(own) == 2
    accept("two")
    go_on("two", [WITH_UV], 20, 5)  # these started earlier
    told = ax.json("improve", "verdict", id, "--team")
    assert (told["rows"], told["progress"]) == (own, "17 of 30 sessions")


def test_a_copied_home_adds_no_evidence_and_an_undone_fix_keeps_its_own(ax, accept, go_on, machine, tmp_path):
    id = accept("one")
    go_on("one", [WITH_UV], 20, 5)
    accept("two", copy_of="one")
    repeat(tmp_path / "two", [WITH_UV], first=30, times=5, cwd=tmp_path / "one/shop")
    ax.json("history", "team", "sync")
    machine("one")
    assert ax("improve", "undo", id, "--yes").status == 0
    told = ax.json("improve", "verdict", id, "--team")
    assert (told["sessions"], counts(told)) == (10, [(8, 16), (0, 10)])
    assert any("has undone it" in note for note in told["confounders"])

import io
import json
import sys

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.history import alternatives, runs
from models import clock
from models.evidence import Session
from models.history import AppEvent, Run
from models.improve import Experiment, Proposal
from models.retros import Retro
from models.store import ledger
from tests.ax_tui.drafts import RULE, proposed


@pytest.fixture
def review(ax, monkeypatch):
    def run(number, typed, *flags):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        done = ax("history", "review", number, *flags)
        assert done.status == 0, done.err
        return done

    return run


def test_a_run_is_stored_at_its_start_and_ends_as_it_went(settings):
    with runs.record(settings, "outer") as outer, runs.record(settings, "inner") as inner:
        runs.settle(settings)
        assert (inner.id, Run.get().status) == (outer.id, "running")
    with pytest.raises(ValueError, match="bad"), runs.record(settings, "broken"):
        raise ValueError(f"bad sk-{'a' * 20}")
    with pytest.raises(KeyboardInterrupt), runs.record(settings, "stopped"):
        raise KeyboardInterrupt
    with runs.record(settings, "idle", lazy=True):
        pass
    assert list(Run.select(Run.command, Run.status, Run.error).order_by(Run.id).tuples()) == [
        ("outer", "ok", None),
        ("broken", "failed", "bad [REDACTED_SECRET]"),
        ("stopped", "interrupted", None),
    ]
    assert len({row.uid for row in (*Run.select(), *AppEvent.select())}) == 9


def test_refreshes_share_a_run_and_an_unchanged_one_writes_nothing(refresh, ax, home, monkeypatch):
    session = ClaudeSession(home)
    for number in range(3):
        session.prompt(f"Step {number}")
        refresh()
    assert [(run.command, run.results["refreshes"]) for run in Run.select()] == [("refresh", 3)]
    written = ledger.connection().total_changes
    refresh()
    assert ledger.connection().total_changes == written

    monkeypatch.setenv("AX_NOW", clock.iso(clock.now() + 2 * clock.HOUR))
    session.prompt("Later")
    refresh()
    ax("ingest")
    assert [row["command"] for row in ax.rows("history", "list")] == ["ingest", "refresh", "refresh"]


def test_the_history_of_an_apply_and_its_rollback(settings, ax, home):
    kept, dropped = proposed(settings), proposed(settings, trigger="other")
    ax.json("improve", "reject", dropped.id)
    run = ax.json("improve", "accept", kept.id, "--apply", "--yes")["run"]
    file = home / ".claude/CLAUDE.md"

    assert [row["id"] for row in ax.rows("history", "list", "--command", "improve")] == [run, run - 1]
    shown = json.loads(ax("history", "show", run).out)
    assert [event["path"] for event in shown["apply_events"]] == [str(file)]
    assert [row["decision"] for row in ax.rows("history", "results", run)] == ["chosen", "passed_over"]
    assert f"+{RULE}" in ax("history", "audit", "--diff", "--path", "CLAUDE.md").out
    assert ax.rows("history", "audit", "--path", "elsewhere") == []

    assert ax.json("history", "rollback", run, "--dry-run")["restorable"] == 1
    assert "--yes" in ax("history", "rollback", run).err
    assert file.exists()
    assert "restored 1 of 1" in ax("history", "rollback", run, "--yes").out
    assert not file.parent.exists()
    assert ax("history", "rollback", 1) == (0, "Run 1 changed no files.\n", "")
    assert ax("history", "rollback", 99).status == 1

    events = [row["type"] for row in ax.rows("history", "events", "--type", "proposal")]
    assert events == ["proposal.reopened", "proposal.accepted", "proposal.rejected"]
    stats = ax.json("history", "stats")
    assert [stats[key] for key in ("runs", "approval_rate", "applies", "rollbacks")] == [5, 0.5, 1, 1]


def test_a_conflict_exits_1(settings, ax, home):
    run = ax.json("improve", "accept", proposed(settings).id, "--apply", "--yes")["run"]
    file = home / ".claude/CLAUDE.md"
    file.write_text(file.read_text().replace("Run", "Do run"))
    done = ax("history", "rollback", run, "--yes")
    assert (done.status, "Changed since, outside ax." in done.out) == (1, True)


def test_review_saves_each_decision_under_a_run_that_points_back(settings, ax, review):
    with runs.record(settings, "ingest") as run:
        first, _, third = (proposed(settings, trigger=name) for name in "abc")
    ax.json("improve", "reject", first.id)
    assert "not one of the choices" in review(run.id, "9\n2\ns\nr\n").err
    assert Run.select().order_by(Run.id.desc()).get().parent_id == run.id
    first, third = Proposal.get_by_id(first.id), Proposal.get_by_id(third.id)
    assert (first.status, first.wording().rank, third.status) == ("open", 2, "rejected")
    assert proposed(settings, trigger="a").wording().rank == 2
    assert "1 of 1" in review(run.id, "q\n", "--unevaluated-only").out


def test_a_new_wording_is_a_new_experiment_and_its_rollback_brings_back_the_old(
    settings, ax, home, review, monkeypatch
):
    proposal, file = proposed(settings), home / ".claude/CLAUDE.md"
    ax.json("improve", "accept", proposal.id, "--apply", "--yes")
    first = file.read_text()
    (home / "editor.py").write_text("import os, sys\nopen(sys.argv[1], 'w').write('Mine.')\n")
    monkeypatch.setenv("VISUAL", f"{sys.executable} {home / 'editor.py'}")
    review(proposal.run_id, "e\n", "--apply")
    assert file.read_text() == first.replace(RULE, "Mine.")
    assert [trial.status for trial in Experiment.select().order_by(Experiment.id)] == [
        "superseded",
        "scaffolded",
    ]
    ax.json("history", "rollback", proposal.experiment().run_id, "--yes")
    assert file.read_text() == first
    assert (ax.json("improve", "show", proposal.id)["text"], proposal.experiment().status) == (
        RULE,
        "scaffolded",
    )


def test_review_picks_and_edits_a_retro(settings, review):
    with runs.record(settings, "retro emit") as run:
        for text in ("old", "new"):
            version = alternatives.store("retro", "7", text, "user", data={"tried": text, "source": "manual"})
        Retro.create(session_id=7, tried="new", source="manual", alternative_id=version.id)
    review(run.id, "1\n")
    assert Retro.get().tried == "old"
    review(run.id, "e\n\n\nthe build\n\n")
    assert (Retro.get().tried, Retro.get().failed, len(alternatives.of("retro", "7"))) == (
        "old",
        "the build",
        3,
    )


def test_a_forgotten_session_leaves_no_citation_or_retro(settings, refresh, ax, home):
    ClaudeSession(home, id="s1").prompt("Run the tests")
    refresh()
    proposal, session = proposed(settings), Session.get().id
    alternatives.store("retro", str(session), "a private matter", "user")
    Retro.create(session_id=session, tried="a private matter", source="manual")
    ax.json("sessions", "forget", "s1", "--yes")
    assert Proposal.get_by_id(proposal.id).evidence == []
    assert not [file for file in settings.data_dir.glob("ledger.db*") if b"private" in file.read_bytes()]

"""No flag is quietly ignored, whichever command it is given to."""

import io

import pytest

from ax_tui.catalog import all_views, view_named
from ax_tui.demo.claude import ClaudeSession
from models.errors import UsageError


@pytest.fixture
def two_days(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-10T00:00Z")
    ClaudeSession(home, at="2026-02-20T09:00:00Z").prompt("Go").reply("Old", output=5)
    ClaudeSession(home, at="2026-03-09T09:00:00Z").prompt("Go").reply("New", output=7)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("usage 30d --since 1d", "given twice"),
        ("usage 30d --since 7d", "given twice"),
        ("skills weighted --window 30d --since 1d", "given twice"),
        ("sessions list --source claude --agent codex", "--source takes one value"),
        ("calls --session=", "empty"),
        ("costs --project=", "empty"),
        ("dashboard --project=", "empty"),
        ("doctor --csv --json", "one of --json and --csv"),
        ("improve verdict abc --set adopted --json --csv", "one of --json and --csv"),
        ("cards review abc --approve --csv", "--csv"),
        ("cards list --scope nowhere", "repo:NAME"),
        ("share abc --dry-run --open", "--open"),
        ("ingest --derive-only --since 1d", "--since"),
        ("ingest --reset here", "does not take --reset"),
        ("skills tag review repair --remove --confidence 1", "--confidence"),
        ("skills lint --task-dir nowhere", "not a folder"),
        ("sessions list --demo", "`ax --demo sessions list`"),
        ("hooks init --demo", "`ax --demo hooks init`"),
    ],
)
def test_a_flag_that_would_have_no_effect_is_refused(ax, args, cause):
    done = ax(*args.split())
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_the_period_of_usage_goes_by_either_name(ax, two_days):
    for args, output in (([], 7), (["30d"], 12), (["--since=30d"], 12), (["30d", "--since=30d"], 12)):
        assert ax.json("usage", *args)["totals"]["output"] == output


def test_a_url_or_tool_call_gives_the_period_once_too(settings, refresh, two_days):
    refresh()
    usage = view_named("usage")
    assert usage.run(settings, usage.parse({"window": "all"})).extra["totals"]["output"] == 12
    with pytest.raises(UsageError, match="given twice"):
        usage.run(settings, usage.parse({"window": "all", "since": "7d"}))


def test_no_whole_number_is_too_large_to_answer(ax):
    for name, view in all_views().items():
        for param in view.params:
            if param.type is int and not param.help.positional:
                assert ax(*name.split(), f"--{param.name.replace('_', '-')}={'9' * 25}").status in (0, 1, 2)


@pytest.mark.parametrize("view", ["list", "events", "audit"])
def test_history_takes_a_period(ax, monkeypatch, view):
    monkeypatch.setenv("AX_NOW", "2026-03-01T00:00Z")
    ax("hooks", "init")
    monkeypatch.setenv("AX_NOW", "2026-03-10T00:00Z")
    assert ax.rows("history", view, "--since=2w", "--no-refresh")
    assert not ax.rows("history", view, "--since=1d", "--no-refresh")


@pytest.mark.parametrize(
    ("args", "column"),
    [
        ("hooks backtest enforce-worktree", "reason"),
        ("improve lint", "finding"),
        ("skills classify", "skill"),
        ("history audit --diff", "diff"),
    ],
)
def test_written_commands_give_csv_too(ax, args, column):
    assert ax.json("hooks", "init")["omitted"] == 0
    assert column in ax(*args.split(), "--csv").out.splitlines()[0].split(",")


@pytest.mark.parametrize("args", ["improve recommend", "retro reflect", "insights closure", "dashboard"])
def test_a_mistyped_project_is_named(ax, two_days, args):
    assert "'shpo'" in ax(*args.split(), "--project=shpo").err


def test_a_filter_that_matches_no_hook_does_not_say_that_there_is_none(ax):
    assert "No configured hook matches" in ax("hooks", "list", "--event=Stop").out
    assert "No fire matches" in ax("hooks", "fires", "--verdict=block").out


def test_a_question_fails_when_nobody_can_answer_it(ax, home, monkeypatch):
    (home / "plan.md").write_text("Seed first. " * 3)
    flags = ["--slug=a", "--form=guidance", "--title=Seed", "--hypothesis=Fewer", "--plan-path=plan.md"]
    plan = ax.json("retro", "plan", *flags, "--leave-open")
    monkeypatch.setattr("sys.stdin", io.StringIO())
    for args in (("improve", "recommend", "--apply"), ("history", "review", plan["run"])):
        done = ax(*args)
        assert done.status == 1 and "no terminal" in done.err


def test_what_a_demo_exports_outlives_it(ax, home):
    assert ax.json("--demo", "dashboard")["path"] == str(home / "ax-demo-dashboard.html")
    assert (home / "ax-demo-dashboard.html").exists()


def test_a_guard_of_your_own_can_be_tried_on_the_demo(ax, home):
    ax("hooks", "init", "--dir=guards")
    assert ax.json("--demo", "hooks", "backtest", "guards/enforce-worktree.py")["replayed"]

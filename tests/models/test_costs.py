import time
from typing import get_args

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ax_tui.demo.repository import GitRepository
from ingest.rollup import add_up_requests
from models import clock
from models.evidence import TOKEN_KEYS, Request
from models.history import ModelUse, Run
from models.views.costs.summary import By
from models.views.costs.trend import trend
from models.views.registry import find_view
from models.views.scope import Scope

SMALL = {"input": 1000, "output": 100, "cache_read": 0, "cache_write": 0}  # $0.0045 on Sonnet


def spend(home, replies=1, prompt="hello", **options):
    session = ClaudeSession(home, **options).prompt(prompt)
    for _ in range(replies):
        session.reply("done", **SMALL)
    return session


def in_zone(monkeypatch, zone):
    monkeypatch.setenv("TZ", zone)
    time.tzset()


@pytest.fixture
def history(home, refresh):
    shop = spend(home, 2, "fix the login page")
    shop.subagent("look at sessions").reply("seen", model="claude-haiku-4-5", input=7, cache_read=90_001)
    shop.branch = "cart"
    shop.wait(86_400).reply("more", cache_write=33_333, cache_write_1h=11).reply(
        "?", model="claude-opus-4-99"
    )
    codex = CodexSession(home, cwd="/home/dev/api", branch=None, at="2026-03-04T10:00Z")
    codex.prompt("add a retry").reply("added", cache_read=777)
    spend(home, cwd="/home/dev/blog", at="2026-03-05T10:00Z")
    refresh()
    return shop


@pytest.mark.parametrize("by", [None, *get_args(By)])
def test_rows_add_up_to_the_same_totals_in_every_grouping(ax, history, by):
    data = ax.json("costs", "summary", *(["--by", by] if by else []))
    assert data["totals"] == ax.json("costs", "summary", "--limit", 1)["totals"]
    listed = ax.rows("sessions", "list", "--include-subagents")
    for key in (*TOKEN_KEYS, "usd"):
        assert data["totals"][key] > 0
        assert sum(row[key] or 0 for row in data["rows"]) == pytest.approx(data["totals"][key], abs=1e-7)
        assert sum(row[key] or 0 for row in listed) == pytest.approx(data["totals"][key], abs=1e-5)
        assert ax.json("usage", "all", "--no-refresh")["totals"][key] == data["totals"][key]


def test_all_time_from_subtotals_equals_a_period_that_holds_every_request(ax, history):
    def agree():
        whole, period = (ax.json("costs", "summary", "--since", since) for since in ("all", "2001-01-01"))
        assert (whole["totals"], whole["rows"]) == (period["totals"], period["rows"])
        return whole["totals"]["usd"]

    first = agree()
    history.reply("one more", **SMALL)
    assert agree() == pytest.approx(first + 0.0045)
    assert ax("sessions", "forget", history.id, "--yes").status == 0
    assert 0 < agree() < first


@pytest.mark.parametrize("by", [by for by in (None, *get_args(By)) if by != "session"])
def test_every_row_leads_to_sessions_with_the_same_figures(settings, history, by):
    view = find_view("costs summary")
    rows = view.run(settings, {"by": by}).rows
    assert len(rows) > 1
    for row in rows:
        behind = view.run(settings, view.opens(row).args)
        assert len(behind.rows) == row["sessions"]
        assert [behind.extra["totals"][key] for key in ("usd", "tokens")] == [row["usd"], row["tokens"]]


def test_groups(ax, history):
    def requests(by):
        return {row[by]: row["requests"] for row in ax.rows("costs", "summary", "--by", by)}

    assert requests("role") == {"main": 7, "subagent": 1}
    branches = {
        (row["project"], row["branch"]): row["requests"]
        for row in ax.rows("costs", "summary", "--by", "branch")
    }
    assert branches == {("shop", "main"): 4, ("shop", "cart"): 2, ("api", None): 1, ("blog", "main"): 1}
    assert requests("session")[history.id] == 6
    assert ax.json("costs", "summary", "--source", "codex")["totals"]["requests"] == 1
    assert (
        ax.json("costs", "summary", "--project", "shop", "--since", "2026-03-03")["totals"]["requests"] == 2
    )


def test_unpriced_tokens_stand_beside_the_total(ax, home):
    spend(home).reply("?", model="claude-opus-4-99", **SMALL)
    data = ax.json("costs", "summary")
    assert (data["totals"]["usd"], data["totals"]["unpriced_tokens"]) == (0.0045, 1100)
    assert (data["rows"][1]["usd"], data["rows"][1]["unpriced_model_reason"]) == (None, "unknown_model")
    assert "1.1k unpriced tokens of claude-opus-4-99" in ax("costs", "summary", "--limit", 1).out
    assert ax.json("costs", "summary", "--unpriced")["totals"]["usd"] is None


@pytest.mark.parametrize(
    ("zone", "times", "days"),
    [
        ("MST7", ["03-03T06:30", "03-03T07:30"], {"2026-03-02": 1, "2026-03-03": 1}),
        ("NPT-5:45", ["03-02T18:14", "03-02T18:15"], {"2026-03-02": 1, "2026-03-03": 1}),
        # The first of November has 25 hours.
        (
            "PST8PDT,M3.2.0,M11.1.0",
            ["11-01T06:59", "11-01T07:00", "11-02T07:59", "11-02T08:00"],
            {"2026-10-31": 1, "2026-11-01": 2, "2026-11-02": 1},
        ),
    ],
)
def test_day_boundary(ax, home, monkeypatch, zone, times, days):
    in_zone(monkeypatch, zone)
    session = ClaudeSession(home)
    for at in times:
        session.at = ClaudeSession(home, at=f"2026-{at}Z").at
        session.reply("done", **SMALL)
    assert {row["day"]: row["requests"] for row in ax.rows("costs", "summary", "--by", "day")} == days
    for day, requests in days.items():
        assert ax.json("costs", "summary", "--day", day)["totals"]["requests"] == requests
    assert ax.json("costs", "summary", "--since", max(days))["totals"]["requests"] == 1
    assert [step.usd for step in trend(Scope(), 40).steps] == [0.0045 * count for count in days.values()]


def test_missing_data_is_neither_free_nor_dated_today(ax, home, settings, refresh):
    spend(home, model="claude-haiku-4-5")
    refresh()
    blank = dict.fromkeys((*TOKEN_KEYS, "at", "usd", "saved_usd"))
    Request.update(**blank, estimated_tokens=250, unpriced_reason="no_usage").execute()
    add_up_requests(list(Request.select(Request.session_id).scalars()))
    data = ax.json("costs", "summary", "--by", "day")
    expected = {"day": None, "usd": None, "input": None, "token_source_quality": "estimate"}
    assert data["rows"][0].items() >= expected.items()
    assert (data["totals"]["usd"], data["totals"]["estimated_tokens"]) == (None, 250)
    said = ax("costs", "summary").out
    assert "$0" not in said and "estimated from their text at 250 tokens" in said
    assert ax.rows("costs", "summary", "--since", "24h") == []


def test_quota_is_only_what_was_recorded_with_its_age(ax, home, monkeypatch):
    spend(home, 5)
    assert "No plan limit has been recorded" in ax("costs", "limits").out
    session = CodexSession(home).prompt("go").limits(10).reply("done").limits(62)
    recorded = session.at
    session.prompt("more").reply("done", input=900_000)
    monkeypatch.setenv("AX_NOW", recorded.replace(hour=12).isoformat())
    (row,) = ax.rows("costs", "limits")
    assert (row["used"], row["window"], row["age"], row["expired"]) == (0.62, "5h", 3 * clock.HOUR, False)
    monkeypatch.setenv("AX_NOW", "2026-03-03T09:00Z")
    assert [(row["used"], row["expired"]) for row in ax.rows("costs", "limits")] == [(0.62, True)]


@pytest.mark.parametrize(
    ("period", "most", "unit"),
    [("24h", 40, "hour"), ("30d", 40, "day"), ("30d", 20, "week"), ("365d", 20, "month")],
)
def test_the_trend_adds_up_to_both_periods(settings, home, refresh, period, most, unit):
    for at in (
        "2024-12-01",
        "2026-01-20",
        "2026-02-07T11:59",
        "2026-02-07T12:00",
        "2026-03-08",
        "2026-03-09",
    ):
        spend(home, at=at)
    refresh()
    clock.fix(clock.parse_time("2026-03-09T12:00Z"))
    scope, view = Scope(clock.parse_since(period)), find_view("costs summary")
    found = trend(scope, most)

    def behind(link):
        return view.run(settings, link.args).extra["totals"]["usd"]

    assert found.unit == unit and len(found.steps) <= most
    assert sum(step.usd for step in found.steps) == pytest.approx(
        view.run(settings, {}, scope).extra["totals"]["usd"]
    )
    assert sum(step.previous for step in found.steps) == pytest.approx(found.previous)
    assert behind(found.previous_link) == found.previous > 0
    assert [behind(step.link) for step in found.steps] == [step.usd for step in found.steps]


def test_for_a_session_counts_its_subagents(ax, history):
    data = ax.json("costs", "for", "--session", history.id[:8])
    assert (data["totals"]["requests"], data["session_ids"]) == (6, [history.id])
    assert data["pricing_sources"] == ["bundled"]
    assert {row["source"] for row in data["rows"]} == {"claude", "claude-subagent"}


def test_for_a_topic_counts_each_session_once_and_the_limit_cuts_only_the_list(ax, home):
    both = spend(home, 3, "the login retry", at="2026-03-01")
    both.subagent("check login").reply("fine", **SMALL)
    spend(home, 2, "a retry", at="2026-03-03", cwd="/home/dev/api")
    spend(home, 9, "something else", at="2026-03-04")

    def found(*args):
        totals = ax.json("costs", "for", *args)["totals"]
        return totals["sessions"], totals["requests"]

    assert found("--query", "login") == found("--query", "retry login") == (1, 5)
    assert found("--terms", "login, retry") == found("--terms", "login,retry", "--limit", 1) == (2, 7)
    assert (
        found("--query", "retry", "--since", "2026-03-02")
        == found("--query", "retry", "--project", "api")
        == (1, 2)
    )
    assert found("--query", 'c++ "AND') == (0, 0)
    data = ax.json("costs", "for", "--terms", "login,retry", "--limit", 1)
    assert (data["session_ids"], data["sessions_omitted"]) == ([both.id], 1)


@pytest.mark.parametrize(
    ("args", "status", "said"),
    [
        (["for"], 2, "exactly one"),
        (["for", "--query", "a", "--branch", "b"], 2, "exactly one"),
        (["for", "--terms", " , "], 2, "at least one word"),
        (["for", "--session", "nope"], 1, "No session"),
        (["for", "--commit", "HEAD"], 1, "not inside a git repository"),
        (["summary", "--day", "yesterday"], 2, "not a day"),
        (["summary", "--day", "9999-12-31"], 2, "not a day"),
    ],
)
def test_bad_arguments(ax, args, status, said):
    done = ax("costs", *args)
    assert done.status == status and said in done.err


@pytest.fixture
def repository(home, monkeypatch):
    repository = GitRepository(home / "shop")
    repository.commit("Start", {"a.py": "0"})
    monkeypatch.chdir(repository.path)
    return repository


def test_for_a_commit_says_how_many_others_share_the_cost(ax, home, repository):
    session = spend(home, cwd=repository.path)
    for text in "123":
        repository.commit(f"Change {text}", {"a.py": text}, at=session.at)
        session.shell("git commit -am change", repository.printed).wait(60)
    spend(home, cwd=repository.path, at="2026-03-04")
    data = ax.json("costs", "for", "--commit", "HEAD~1")
    assert (data["session_ids"], data["other_commits"], data["totals"]["requests"]) == ([session.id], 2, 4)
    assert "shared with 2 other commits" in ax("costs", "for", "--commit", "HEAD").out
    assert "No session was found" in ax("costs", "for", "--commit", "HEAD~3").out


def test_for_a_branch_goes_by_the_record_and_this_repository(ax, home, repository):
    spend(home, 2, cwd=repository.path, branch="cart")
    moved = spend(home, 1, cwd=repository.path, branch="cart", at="2026-03-03")
    moved.branch = "main"
    moved.reply("done", **SMALL)
    spend(home, 5, cwd=repository.path, at="2026-03-04")
    spend(home, 9, cwd="/home/dev/api", branch="cart")
    data = ax.json("costs", "for", "--branch", "cart")
    assert (data["totals"]["sessions"], data["totals"]["usd"], data["on_branch_usd"]) == (2, 0.018, 0.0135)
    assert ax.json("costs", "for", "--query", "hello", "--here")["totals"]["requests"] == 9


def test_usage_goes_by_request_time_and_keeps_its_own_calls_apart(ax, home, settings, monkeypatch):
    spend(home, at="2026-02-20T09:00Z").wait(17 * 86_400).reply("late", **SMALL | {"cache_read": 5000})
    run = Run.create(command="retro draft", at=clock.parse_time("2026-03-05"))
    model = {"provider": "claude", "model": "claude-haiku-4-5"}
    ModelUse.create(run_id=run.id, step="draft", prompt_tokens=2000, output_tokens=200, **model)
    monkeypatch.setenv("AX_NOW", "2026-03-09T12:00Z")
    data = ax.json("usage")
    rows = [(row["harness"], row["prompt"], row["output"], row["usd"]) for row in data["rows"]]
    assert rows == [("claude", 6000, 100, 0.006), ("ax", 2000, 200, 0.003)]
    assert data["totals"]["usd"] == data["harnesses"][0]["usd"] == 0.006
    assert [row["harness"] for row in ax.rows("usage", "24h")] == ["claude"]
    assert ax.json("usage", "30d")["totals"]["requests"] == 2
    assert ax("usage", "soon").status == 2

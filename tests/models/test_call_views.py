import pytest

from ax_tui.catalog import views_for
from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from models.views.registry import find_view

RED = "FAILED tests/test_cart.py::test_total"


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.fixture
def history(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-10T00:00:00Z")
    shop = ClaudeSession(home, "shop-1").prompt("Fix the cart")
    shop.plan([("Fix totals", "in_progress"), ("Release", "pending"), ("Tidy", "pending")])
    shop.shell("pytest", RED, exit_code=1, seconds=2).shell("pytest | tail", RED, seconds=4)
    shop.read("cart.py", "x" * 98).read("cart.py", "x" * 98).edit("cart.py", "x", "y").shell(
        "pytest", seconds=10
    )
    shop.plan([("Fix totals", "completed"), ("Release", "in_progress"), ("Tidy", "pending")])
    shop.write("NOTES.md", "hello").write("NOTES.md", "hello")
    shop.shell("curl https://api.prod.example.com", "curl: (7) Connection refused", exit_code=7)
    shop.plan([("Fix totals", "completed"), ("Release", "completed")])
    shop.prompt("Push it").decline("git push", "not yet").prompt("Thanks")
    blog = CodexSession(home, cwd="/home/dev/blog", at="2026-03-08T09:00:00Z").prompt("Test the blog")
    blog.shell("pytest", RED, exit_code=1, seconds=3)
    return shop


def test_tasks(history, ax):
    report = ax.json("report", "tasks", "--repo", "shop")
    assert pick(report["rows"], "label", "status", "overstated", "calls", "failures", "fixed", "note") == [
        ("remote:git:origin:push", "failed", False, 1, 1, 0, "Declined by the user"),
        ("Release", "partial", True, 3, 1, 0, "curl: (7) Connection refused"),
        ("Tidy", "abandoned", False, 0, 0, 0, None),
        ("Fix totals", "achieved", False, 6, 2, 2, None),
    ]
    assert sorted(report["instructions"].values()) == ["Fix the cart", "Push it"]
    overstated = ax.json("report", "tasks", "--overstated-only")
    assert (len(overstated["rows"]), overstated["by_status"]["failed"]) == (1, 2)
    assert pick(ax.rows("report", "tasks", "--source", "signature", "--agent", "codex"), "repo") == [
        ("blog",)
    ]
    assert pick(ax.rows("report", "tasks", "--search", "REFUSED", "--status", "partial"), "label") == [
        ("Release",)
    ]


def test_instructions(history, ax):
    rows = ax.rows("report", "instructions")
    assert pick(rows, "prompt", "outcome", "calls", "remote_calls", "file_changes", "failures") == [
        ("Test the blog", "failed", 1, 0, 0, 1),
        ("Thanks", "no_action", 0, 0, 0, 0),
        ("Push it", "failed", 1, 1, 0, 1),
        ("Fix the cart", "partial", 12, 1, 3, 3),
    ]
    assert ax.rows("report", "instructions", "--goal-id", rows[2]["goal_id"][:10]) == [rows[2]]


def test_open_and_unanswered_follow_the_clock(home, ax, monkeypatch):
    session = ClaudeSession(home).prompt("go").plan([("Build", "in_progress")]).prompt("well?").shell("make")
    session.path.write_text("".join(session.path.read_text().splitlines(keepends=True)[:-1]))
    for now, expected in (
        ("09:10", ["started", "open", "open"]),
        ("09:40", ["unanswered", "abandoned", "no_action"]),
    ):
        monkeypatch.setenv("AX_NOW", f"2026-03-02T{now}:00Z")
        call, task = ax.rows("calls", "--tool", "Bash")[0], ax.rows("report", "tasks")[0]
        assert [call["status"], task["status"], ax.rows("report", "instructions")[0]["outcome"]] == expected
    assert pick(ax.rows("report", "tools", "--tool", "Bash"), "unanswered", "failure_rate") == [(1, None)]
    for direction in ([], ["--ascending"]):
        assert ax.rows("calls", *direction)[-1]["reply_bytes"] is None


def test_failures(history, ax):
    (row,) = ax.rows("report", "failures")
    keys = (
        "signature",
        "failures",
        "previously",
        "sessions",
        "repos",
        "recovered",
        "example",
        "example_error",
    )
    assert pick([row], *keys) == [("exec:pytest", 3, None, 2, ["blog", "shop"], 2, "pytest | tail", RED)]
    recent = ax.rows("report", "failures", "--since", "5d", "--min-count", "1")
    assert pick(recent, "failures", "previously") == [(1, 2)]
    declined = ax.rows("report", "failures", "--group-by", "cause", "--min-count", "1", "--search", "push")
    assert pick(declined, "cause", "declined_by_user") == [("declined by the user", 1)]


def test_repeats(history, ax):
    rows = ax.rows("report", "repeats", "--kind", "fs_read")
    keys = ("session", "signature", "calls", "repeats", "distinct_arguments", "repeated_bytes", "repeated_ms")
    assert pick(rows, *keys) == [("shop-1", "read:cart.py", 2, 1, 1, 100, 1000)]
    assert ax.rows("report", "repeats", "--within-minutes", "0.01") == []


def test_tools(history, ax):
    keys = ("tool", "calls", "ok", "failed", "blocked", "failure_rate", "p50_ms", "p95_ms", "total_ms")
    assert pick(ax.rows("report", "tools")[:1], *keys) == [("Bash", 5, 1, 3, 1, 0.8, 2000, 10_000, 17_000)]
    hosts = ax.rows("report", "tools", "--group-by", "host", "--environment", "production")
    assert pick(hosts, "host", "calls") == [("api.prod.example.com", 1)]
    agents = ax.rows(
        "report", "tools", "--group-by", "agent", "--order", "failure_rate", "--signature", "exec:*"
    )
    assert pick(agents, "agent", "calls") == [("codex", 1), ("claude", 3)]


def test_disk(history, ax):
    keys = ("writes", "files", "rewrites", "unchanged", "sized_writes", "bytes_written", "wasted_bytes")
    assert pick(ax.rows("report", "disk"), *keys) == [(2, 1, 1, 1, 2, 10, 5), (1, 1, 0, 0, 0, None, 0)]
    assert pick(ax.rows("report", "disk", "--group-by", "repo"), "repo", "files") == [("shop", 2)]
    assert pick(ax.rows("report", "disk", "--path", "*.py"), "path") == [("/home/dev/shop/cart.py",)]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--blocked-by user", ["git push"]),
        ("--outcome environment_blocker", ["curl https://api.prod.example.com"]),
        (
            "--command pytest --session shop --order duration_ms --ascending",
            ["pytest", "pytest | tail", "pytest"],
        ),
        ("--cause declined* --status blocked", ["git push"]),
        ("--path cart.py", ["/home/dev/shop/cart.py"] * 3),
        ("--path art.py", []),
    ],
)
def test_calls(history, ax, flags, expected):
    assert [row["detail"] for row in ax.rows("calls", *flags.split())] == expected


def test_trace_leads_from_failure_to_fix(history, ax):
    id = ax.rows("calls", "--command", "pytest", "--order", "at", "--ascending")[1]["action_id"]
    trace = ax.json("trace", id[:10])
    assert pick([trace["call"]], "attempt", "hidden_failure", "error") == [(2, True, RED)]
    assert (trace["task"]["label"], trace["instruction"]["text"]) == ("Fix totals", "Fix the cart")
    assert pick([trace["recovery"]], "seconds", "calls_between", "needed") == [(11, 3, "retry")]
    assert [row["tool"] for row in trace["rows"]] == ["Bash", "Read", "Read", "Edit", "Bash"]
    assert "worked 11 s later, with 3 calls in between" in ax("trace", id).out
    assert "No call has an id" in ax("trace", "zz").err


def test_a_long_series_is_cut_and_another_session_shows_two_ends(home, ax):
    session = ClaudeSession(home).shell("make", "boom", exit_code=2).shell("tox", "boom", exit_code=2)
    for _ in range(200):
        session.shell("ls")
    session.shell("make")
    ClaudeSession(home, at="2026-03-03T09:00:00Z").shell("ls").shell("tox")
    tox, make = (ax.json("trace", row["action_id"]) for row in ax.rows("calls", "--failed", "--order", "at"))
    assert (len(make["rows"]), make["rows"][-1]["detail"], make["recovery"]["series_cut"]) == (
        200,
        "make",
        True,
    )
    assert (pick(tox["rows"], "status"), tox["recovery"]["calls_between"]) == ([("error",), ("ok",)], None)


def test_every_row_opens_its_own_calls_down_to_the_transcript(history, ax, settings):
    ax("calls")
    asked = [(view, {}) for view in views_for("report")]
    for view in views_for("report"):
        for param in view.params:
            if param.name == "group_by":
                asked += [(view, {"group_by": group}) for group in param.type.__args__]
    for view, args in asked:
        for row in view.run(settings, args).rows:
            link = view.opens(row)
            if link.view != "transcript":
                calls = find_view(link.view).run(settings, link.args).rows
                assert len(calls) == next(row[key] for key in ("calls", "failures", "writes") if key in row)
    link = find_view("calls").opens(find_view("calls").run(settings, {"blocked_by": "user"}).rows[0])
    trace = find_view(link.view)
    end = trace.opens(trace.run(settings, link.args).rows[0])
    assert (end.view, end.args["id"]) == ("transcript", "shop-1")


def test_a_flag_of_another_view_is_refused(ax):
    assert "These views read --search: failures, tasks" in ax("report", "disk", "--search", "x").err
    assert "No write matches" in ax("report", "disk").out

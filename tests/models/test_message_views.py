"""The insights on failures, feedback, sessions and tokens, on a history with known rows."""

import shlex

import pytest

from ax_tui.catalog import all_views
from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from models.views.registry import find_view, views_of

NO_NPM = "bash: npm: command not found"
MODULES = ("failures", "feedback", "health", "overview", "reaction_events")


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def own_views():
    return [view for view in views_of("insights") if view.query.__module__.rpartition(".")[2] in MODULES]


@pytest.fixture
def history(home):
    shop = ClaudeSession(home, "shop", at="2026-03-01T09:00Z").prompt("fix the cart page")
    shop.read("cart.py", "a").reply("Installing.").shell("npm install", NO_NPM, exit_code=127)
    shop.prompt("no, use pnpm").edit("cart.py", "a", "b").shell("pytest", "1 failed, 2 passed", exit_code=1)
    shop.edit("cart.py", "b", "c").reply("I've fixed it.").prompt("perfect")

    blog = ClaudeSession(home, "blog", cwd="/home/dev/blog", at="2026-03-02T09:00Z").prompt("a cart page")
    blog.plan([("page", "in_progress")]).shell("npm install", NO_NPM, exit_code=127)
    blog.decline("yarn", "use pnpm").write("README.md", "hello")

    codex = CodexSession(home, cwd="/home/dev/api", at="2026-03-03T09:00Z").prompt("add an endpoint")
    codex.edit("api.py", "a", "b").shell("pytest", "2 passed").reply("All tests pass.")
    codex.prompt("it still fails").interrupt()


def test_friction(history, ax):
    rows = ax.rows("insights", "friction")
    assert pick(rows, "kind", "project", "command", "exit_code") == [
        ("user_correction", "api", None, None),
        ("tool_error", "blog", "yarn", None),
        ("user_correction", "blog", None, None),
        ("tool_error", "blog", "npm install", 127),
        ("tool_error", "shop", "pytest", 1),
        ("user_correction", "shop", None, None),
        ("tool_error", "shop", "npm install", 127),
    ]
    found = ax.json("insights", "friction", "--kind", "tool_error", "--project", "shop", "-n", 1)
    assert (pick(found["rows"], "command"), found["omitted"]) == ([("pytest",)], 1)


def test_tools_and_feedback_loops(history, ax):
    assert pick(ax.rows("insights", "tools"), "command", "exit_code", "failures", "sessions") == [
        ("npm install", 127, 2, 2), ("yarn", None, 1, 1), ("pytest", 1, 1, 1),
    ]  # fmt: skip
    assert pick(ax.rows("insights", "feedback-loops"), "class", "command", "runs", "errors") == [
        ("environment_blocker", "npm install", 2, 2),
        ("expected_feedback", "pytest", 1, 1),
        ("guardrail", "yarn", 1, 1),
    ]


def test_sessions_and_files(history, ax):
    rows = ax.rows("insights", "sessions")
    assert pick(rows, "project", "calls", "failures", "corrections", "friction", "plan_snapshots") == [
        ("api", 2, 0, 1, 1, 0), ("blog", 4, 2, 1, 3, 1), ("shop", 5, 2, 1, 3, 0),
    ]  # fmt: skip
    found = ax.json("insights", "file-evidence", "-n", 1)
    assert pick(found["rows"], "relation", "source", "tool", "links", "files") == [
        ("edited", "claude", "Edit", 2, 1), ("read", "claude", "Read", 1, 1),
    ]  # fmt: skip
    assert found["omitted"] == 2


def test_signals(history, ax):
    said = pick(ax.rows("insights", "feedback-language"), "kind", "signal", "turns", "examples")
    assert said == [
        ("approval", "approval", 1, ["perfect"]),
        ("correction", "generic_correction", 1, ["no, use pnpm"]),
        ("correction", "revise_direction", 1, ["use pnpm"]),
        ("rejection", "user_friction", 1, ["it still fails"]),
    ]
    assert dict(pick(ax.rows("insights", "message-signals"), "signal", "confidence")) == {
        "approval": 0.92, "debug_fix": 0.65, "generic_correction": 0.78, "implementation_update": 0.68,
        "revise_direction": 0.82, "user_friction": 0.82, "verification_claim": 0.74,
    }  # fmt: skip


def test_reactions(history, ax):
    assert pick(ax.rows("insights", "reactions"), "polarity", "prompt", "reply") == [
        ("reject", "it still fails", "All tests pass."),
        ("revise", "use pnpm", None),
        ("accept", "perfect", "I've fixed it."),
        ("revise", "no, use pnpm", "Installing."),
    ]
    assert pick(ax.rows("insights", "reaction-themes"), "signal", "accept", "revise", "reject") == [
        ("approval", 1, 0, 0), ("generic_correction", 0, 1, 0),
        ("revise_direction", 0, 1, 0), ("user_friction", 0, 0, 1),
    ]  # fmt: skip
    assert "Choose from wrong_target" in ax("insights", "reactions", "--signal", "anger").err


def test_a_direction_given_in_two_projects_is_global(history, home, ax):
    rows = ax.rows("insights", "reaction-events", "--project", "shop", "--type", "direction")
    assert pick(rows, "direction", "durability", "confidence", "failure", "reply") == [
        ("use pnpm", "global_preference", 0.9, f"npm install: {NO_NPM}", "Installing.")
    ]
    ClaudeSession(home, at="2026-03-04T09:00Z").prompt("use uv")
    assert pick(ax.rows("insights", "reaction-event-themes"), "type", "target", "durability", "events") == [
        ("direction", "environment_setup", "global_preference", 2),
        ("approval", "unknown", "one_off", 1),
        ("correction", "wrong_output", "session_preference", 1),
        ("direction", "environment_setup", "repo_preference", 1),
    ]


def test_user_language(history, ax):
    rows = ax.rows("insights", "user-language")
    assert pick(rows, "text", "n", "count", "sessions", "before_edit") == [("cart page", 2, 2, 2, 1)]
    top = ax.rows("insights", "user-language", "--min-count", 1)[0]
    assert pick([top], "text", "corrections", "after_failure", "before_edit", "near") == [
        ("use pnpm", 1, 1, 1, 3)
    ]


def test_verification_gaps(history, home, ax):
    parent = ClaudeSession(home, "parent", at="2026-03-04T09:00Z").prompt("go")
    parent.subagent("edit it").edit("tax.py", "a", "b")
    parent.wait(60).shell("pytest", "3 passed")
    scratch = ClaudeSession(home, "scratch", at="2026-03-05T09:00Z").prompt("go")
    scratch.write("/tmp/try.py", "1").write("probe/main.py", "1").shell("rm -rf probe")
    rows = ax.rows("insights", "verification-gaps")
    assert pick(rows, "session", "edits", "unverified_edits", "earlier_verifications") == [("shop", 2, 1, 1)]


def test_codex_health(history, ax):
    rows = ax.rows("insights", "codex-health")
    assert pick(rows, "project", "turns", "calls", "errors", "interruptions") == [("api", 3, 2, 0, 1)]
    session = ax.rows("sessions", "list", "--source", "codex")[0]
    assert rows[0]["tokens"] == sum(session[key] for key in ("input", "output", "cache_read", "cache_write"))


@pytest.fixture
def caching(home, settings):
    settings.config_file.parent.mkdir(parents=True)
    settings.config_file.write_text("[epochs]\nold = {}\nnew = { since = 2026-03-02 }\n")
    cold, warm = ({"input": 0, "cache_write": n, "cache_read": 50_000 - n} for n in (50_000, 0))
    missed = ClaudeSession(home, "missed", at="2026-03-01T09:00Z").prompt("go").reply("a", **cold)
    missed.reply("b", **warm).wait(3600).reply("c", **cold).compact()
    missed.reply("d", input=0, cache_write=10_000, cache_read=0)
    ClaudeSession(home, "lone", at="2026-03-02T09:00Z").prompt("go").reply("a", **cold).prompt("wrong file")
    ClaudeSession(home, "warm", at="2026-03-03T09:00Z").prompt("go").reply("a", **cold).reply("b", **warm)


def test_cache_health(caching, ax):
    rows = ax.rows("insights", "cache-health")
    assert pick(rows, "session", "read_ratio", "cache_misses", "missed_tokens") == [
        ("missed", 0.3125, 1, 50_000), ("warm", 0.5, 0, 0), ("lone", 0, 0, 0),
    ]  # fmt: skip
    assert pick(ax.rows("insights", "overview"), "finding") == [
        (
            "The prompt cache missed 1 time in 1 of 2 sessions, so 50.0k tokens were sent again uncached. "
            "A pause of 5 minutes or more came before 1 of them.",
        )
    ]


def test_impact_by_epoch(caching, ax):
    keys = ("epoch", "sessions", "mean_tokens", "total_tokens", "mean_prompt_tokens")
    assert pick(ax.rows("insights", "token-impact"), *keys) == [
        ("new", 2, 75_150, 150_300, 75_000), ("old", 1, 160_400, 160_400, 160_000),
    ]  # fmt: skip
    assert pick(ax.rows("insights", "workflow-impact"), "epoch", "mean_turns", "mean_corrections") == [
        ("new", 3, 0.5), ("old", 5, 0),
    ]  # fmt: skip


def test_the_overview_ranks_findings_with_their_sample(history, home, ax):
    late = ClaudeSession(home, "late", at="2026-03-04T09:00Z").prompt("go")
    late.shell("pytest", "1 failed, 2 passed", exit_code=1).decline("yarn")
    late.hook("lint.sh").hook("lint.sh", error="no such file").hook("lint.sh", error="no such file")
    for _ in range(4):
        late.read("tax.py", "x" * 998)
    late.plan([("ship", "in_progress")]).shell("git push", "fatal: no remote", exit_code=128)
    late.plan([("ship", "completed")])
    rows = ax.rows("insights", "overview")
    assert pick(rows, "kind", "times", "sessions", "examined") == [
        ("broken_hook", 2, 1, 1),
        ("repeated_direction", 2, 2, 4),
        ("recurring_failure", 2, 2, 3),
        ("overstated_tasks", 1, 1, 1),
        ("unverified_edits", 1, 1, 2),
        ("rereads", 3, 1, 2),
    ]
    assert (
        rows[2]["finding"] == f"`npm install` failed in 2 of 3 sessions in 2 projects, 2 times: “{NO_NPM}”."
    )
    assert "2 of 3 recorded runs" in rows[0]["finding"]
    assert "3.0 kB" in rows[5]["finding"]
    for row in rows:
        assert ax.rows(*shlex.split(row["evidence"])[1:]), row["evidence"]
    assert " 3. `npm install` failed" in ax("insights", "overview").out


@pytest.mark.parametrize(
    ("hits", "trend"),
    [("000000111111", "rising"), ("111111000000", "falling"), ("010010110110", "unclear"), ("0011", None)],
)
def test_a_trend_must_stand_out_from_chance(home, ax, hits, trend):
    for day, hit in enumerate(hits, 1):
        session = ClaudeSession(home, at=f"2026-03-{day:02}T09:00Z").prompt("go")
        session.shell("npm install", NO_NPM, exit_code=127) if hit == "1" else session.shell("ls")
    assert pick(ax.rows("insights", "overview"), "trend") == [(trend,)]


def test_one_incident_in_forks_and_subagents_is_no_finding(home, ax):
    session = ClaudeSession(home).prompt("go").shell("npm install", NO_NPM, exit_code=127)
    session.fork().prompt("on").shell("ls")
    session.subagent("try").shell("npm install", NO_NPM, exit_code=127)
    assert "Nothing stands out" in ax("insights", "overview").out


def test_every_row_opens_something(history, settings, refresh):
    refresh()
    all_views()
    for view in own_views():
        rows = view.run(settings).rows
        assert rows, view.name
        for row in rows:
            assert {key for key in row if key[0] != "_"} == {column.key for column in view.columns}, view.name
            link = view.opens(row)
            if link.view == "transcript":
                assert find_view("sessions show").run(settings, {"id": link.args["id"]}).rows
            else:
                assert find_view(link.view).run(settings, link.args).rows, (view.name, link)


def test_an_empty_history_gives_empty_views(settings):
    assert not any(view.run(settings).rows for view in own_views())


def test_the_default_view_and_an_unknown_one(ax):
    assert ax.json("insights") == ax.json("insights", "repositories")
    done = ax("insights", "frction")
    assert done.status == 2
    assert "friction" in done.err

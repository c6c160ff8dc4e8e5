import csv
import io

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ax_tui.demo.repository import GitRepository


def ids(rows):
    return [row["id"] for row in rows]


def test_the_list_keeps_its_keys_and_figures(home, ax):
    session = ClaudeSession(home, id="main").prompt("Fix totals").shell("pytest", "no", exit_code=1).compact()
    session.subagent("Look").reply("Seen.")
    child, row = ax.rows("sessions", "list", "--include-subagents")
    expected = {"id": "main", "source": "claude", "parent": None, "forked_from": None, "project": "shop"}
    expected |= {"started_at": "2026-03-02T09:00:00Z", "title": "Fix totals", "prompts": 1, "tool_calls": 2}
    expected |= {"tool_errors": 1, "compactions": 1, "input": 20, "output": 200, "cache_read": 40_000}
    assert {key: row[key] for key in expected} == expected
    assert (child["parent"], child["source"], child["prompts"]) == ("main", "claude-subagent", 0)
    assert row["total_usd"] == pytest.approx(row["usd"] + child["usd"])
    assert ids(ax.rows("sessions", "list")) == ["main"]


def test_scope_and_limit(home, ax, monkeypatch):
    ClaudeSession(home, id="a", at="2026-03-01T09:00:00Z").prompt("One")
    ClaudeSession(home, id="b", at="2026-03-05T09:00:00Z", cwd="/w/blog").prompt("Two")
    codex = CodexSession(home, at="2026-03-09T09:00:00Z").prompt("Three")
    assert ids(ax.rows("sessions", "list", "--since", "2026-03-04")) == [codex.id, "b"]
    assert (
        ids(ax.rows("sessions", "list", "--repo", "BLOG"))
        == ids(ax.rows("sessions", "list", "--project", "/w"))
        == ["b"]
    )
    assert ids(ax.rows("sessions", "list", "--agent", "Codex")) == [codex.id]
    assert ids(ax.rows("sessions", "around", "2026-03-04", "--days", "1")) == ["b"]
    assert ids(ax.rows("sessions", "around", "2026-03-04T08:00", "--days", "1")) == []
    assert ax.json("sessions", "list", "--limit", "1")["omitted"] == 2
    monkeypatch.setenv("AX_NOW", "2026-03-06")
    assert ids(ax.rows("sessions", "list")) == ["b", "a"]


def test_show_folds_subagents_until_expanded(home, ax):
    session = ClaudeSession(home, id="main").prompt("Go").skill("tdd").edit("a.py", "1", "2")
    agent = session.subagent("Look").shell("ls", "a.py")
    session.shell("make")
    shown = ax.json("sessions", "show", "ma")
    assert [row["kind"] for row in shown["rows"]] == ["skill", "call", "call", "subagent", "call"]
    assert shown["skills"] == [{"skill": "tdd", "invocations": 1}]
    assert shown["files"] == [{"path": "/home/dev/shop/a.py", "edits": 1, "added": 1, "removed": 1}]
    for flags in (["--all"], ["--expand", agent.id]):
        assert [row["detail"] for row in ax.rows("sessions", "show", "main", *flags)][-2:] == ["ls", "make"]


def test_an_id_must_name_one_session(home, ax):
    for id in ("abc", "abcd", "abe"):
        ClaudeSession(home, id=id).prompt(id)
    assert ax.json("sessions", "show", "ABC")["session"]["id"] == "abc"
    assert ax("sessions", "show", "ab")[::2] == (
        1,
        "ax: 'ab' matches more than one session: abc, abcd, abe\n",
    )
    assert ax("sessions", "show", "%").status == 1


def test_markup_crash_text_stays_text(home, ax):
    ClaudeSession(home).prompt("=cmd() [/x] [b \x1b]0;title\x07")
    assert "=cmd() [/x] [b ␛]0;title␇" in ax("sessions", "list").out
    (row,) = csv.DictReader(io.StringIO(ax("sessions", "list", "--csv").out))
    assert row["title"].startswith("'=cmd()")


@pytest.mark.parametrize(
    "query", ["服务", "login", "修改login", "foo-bar.py", "c++", "AND", "cafe", "ПРИВЕТ", "rounded"]
)
def test_search_tokens(home, ax, query):
    ClaudeSession(home, id="found").prompt("修改login服务端 in foo-bar.py and c++, café, привет, rounding")
    ClaudeSession(home, id="other").prompt("务服 something else")
    assert [row["session"] for row in ax.rows("recall", query)] == ["found"]


@pytest.mark.parametrize("query", ['"', "*", "a OR", "NEAR(", "col:x", "^", "'; --", ""])
def test_no_query_is_a_syntax_error(home, ax, query):
    ClaudeSession(home).prompt("Something")
    assert ax.rows("recall", query) == []


def test_recall_widens_to_any_term_and_says_so(home, ax):
    ClaudeSession(home).prompt(f"{'filler ' * 100}the redirect loops {'filler ' * 100}")
    found = ax.json("recall", "redirect", "zebra")
    assert found["matched"] == "any" and found["notes"]
    assert "the redirect loops" in found["rows"][0]["snippet"] and len(found["rows"][0]["snippet"]) < 170


def test_recall_covers_commits_and_skills_and_knows_where_it_is(home, ax, monkeypatch):
    GitRepository(home / "shop").commit("Round the invoice once", {"a.py": "1"}, at="2026-03-02T10:00Z")
    skill = home / ".claude/skills/billing/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: billing\ndescription: Checks an invoice\n---\n")
    ClaudeSession(home, id="here", cwd=home / "shop").prompt("The invoice is wrong").skill("billing")
    ClaudeSession(home, id="away", cwd="/w/blog").prompt("An invoice post")
    assert [row["kind"] for row in ax.rows("recall", "invoice")] == ["turn", "turn", "commit", "skill"]
    assert [
        row["session"] for row in ax.rows("recall", "invoice", "--skill", "billing", "--sources", "turn")
    ] == ["here"]
    assert ax("recall", "invoice", "--scope", "here").status == 1
    monkeypatch.chdir(home / "shop")
    found = ax.json("recall", "invoice", "--sources", "turn")
    assert (found["scope"], [row["session"] for row in found["rows"]]) == ("here", ["here"])
    assert len(ax.rows("recall", "invoice", "--sources", "turn", "--scope", "all")) == 2

import csv
import io
import json
import os

import pytest
from markdown_it import MarkdownIt

from ax_tui.catalog import view_named
from ax_tui.compare import metrics
from ax_tui.demo.claude import ClaudeSession
from ax_tui.history import runs
from models import clock
from models.errors import UsageError
from models.history import Run
from tests.ax_tui.compare_cases import FULL, OTHER, SHORT, retro, row, three_tries, values, worded
from tests.ax_tui.drafts import draft

TABLES = ("run_summary", "run_settings", "per_item", "aggregate_metrics", "quality_metrics")
HOSTILE = "=1+1 | <script>x</script> [a](http://e.test) ![i](y) *b* `c` www.e.test \\ &amp; \x1b[2J"


@pytest.fixture
def runs_of(ax, settings):
    return lambda *args: ax.json("history", "compare", "--no-refresh", *args)


@pytest.fixture
def tries(home, refresh):
    ids = three_tries(home)
    refresh()
    return ids


def ids_in(document):
    return [column["id"] for column in document["columns"]]


def test_runs_fill_the_five_tables(runs_of):
    worded(SHORT, took=900, model="claude-sonnet-4-5", flags={"limit": 3, "rules": {"a": 1, "b": 1}})
    worded(FULL, took=400, model="claude-haiku-4-5", flags={"limit": 5, "rules": {"a": 1, "b": 2}})
    found, item = runs_of(), draft().id

    assert found["schema_version"] == 1 and all(found[table] for table in TABLES)
    assert (found["by"], ids_in(found)) == ("model", ["1", "2"])
    assert [row(found, "run_summary", name)["varies"] for name in ("command", "model")] == [False, True]
    assert values(found, "run_settings", "rules.b") == [1, 2]
    assert values(found, "per_item", "wording", item) == [SHORT, FULL]
    assert row(found, "per_item", "confidence", item)["best"] is None
    assert values(found, "aggregate_metrics", "usd") == pytest.approx([0.3 + 0.15, 0.1 + 0.05])
    best = {line["metric"]: line["best"] for line in found["aggregate_metrics"] if line["best"]}
    assert best == {"duration_ms": "2", "usd": "2"}
    assert values(found, "quality_metrics", "length_fit") == [2 / 8, 1]
    # The anchors are pytest, "command" and "found".
    assert values(found, "quality_metrics", "grounding") == [0, 2 / 3]
    assert row(found, "quality_metrics", "type_token_ratio")["best"] is None
    assert values(found, "quality_metrics", "rouge_l") == [None, None]
    assert found["references"] == {"pinned": 0, "live": 0, "applied": 0, "none": 1}
    assert runs_of("--quality=none")["quality_metrics"] == []


def test_a_failed_run_is_not_the_quickest(runs_of):
    worded(SHORT, took=1), worded(FULL)
    Run.update(status="failed").where(Run.id == 1).execute()
    assert row(runs_of(), "aggregate_metrics", "duration_ms")["best"] is None


def test_quality_is_the_mean_over_shared_items(runs_of, settings):
    for texts in ({"a": "one two", "b": "one two three four", "c": "only here"}, {"a": FULL, "b": "one"}):
        with runs.record(settings, "ingest"):
            for trigger, text in texts.items():
                worded(text, trigger=trigger)
    found = runs_of()
    assert values(found, "quality_metrics", "length_fit") == [(2 / 8 + 4 / 8) / 2, (1 + 1 / 8) / 2]
    assert values(found, "per_item", "wording", draft(trigger="c").id) == ["only here", None]
    assert values(runs_of("--item", draft(trigger="b").id[:6]), "quality_metrics", "length_fit") == [
        0.5,
        1 / 8,
    ]


def test_the_reference_is_the_pin_then_the_live_text_then_the_last_applied(runs_of, ax, shop):
    for text in (SHORT, OTHER, FULL):
        worded(text, shop.path)
    ax.json("improve", "accept", draft(shop.path).id, "--apply", "--yes")

    def reference(*args):
        found = runs_of(1, 2, 3, *args)
        (step,) = (step for step, count in found["references"].items() if count)
        labelled = [column["id"] for column in found["columns"] if column["reference"]]
        return step, labelled, row(found, "quality_metrics", "rouge_l")["best"]

    assert reference() == ("live", ["3"], "2")
    assert reference("--ground-truth-run", 2) == ("pinned", ["2"], "3")
    guidance = shop.path / "CLAUDE.md"
    guidance.write_bytes(guidance.read_bytes().replace(FULL.encode(), b"Use uv now.").replace(b"\n", b"\r\n"))
    assert reference() == ("live", [], "1")
    assert values(runs_of(1, 2), "quality_metrics", "rouge_l")[0] == 2 * 2 / 5
    guidance.unlink()
    assert reference() == ("applied", ["3"], "2")


def test_a_skills_reference_leaves_out_its_front_matter(runs_of, ax):
    worded(SHORT, form="skill"), worded(FULL, form="skill")
    ax.json("improve", "accept", draft(form="skill").id, "--apply", "--yes")
    found = runs_of(1, 2)
    assert (found["references"]["live"], values(found, "quality_metrics", "rouge_l")[1]) == (1, 1)


def test_without_the_extra_two_metrics_are_null(runs_of, monkeypatch):
    monkeypatch.setattr(metrics, "find_spec", lambda name: None)
    worded(SHORT), worded(FULL)
    found = runs_of("--ground-truth-run", 1)
    assert values(found, "quality_metrics", "chrf") == [None, None]
    assert values(found, "quality_metrics", "rouge_l")[0] == 1
    assert any("ax-tui[quality]" in note for note in found["notes"])


def test_filters_choose_the_runs(runs_of, shop):
    worded(SHORT, shop.path), worded(FULL, shop.path, command="retro plan")
    worded(SHORT, form="skill"), worded(FULL, form="skill", command="retro plan")
    Run.create(command="refresh"), Run.create(command="history compare")
    assert ids_in(runs_of()) == ids_in(runs_of("--form", "skill")) == ["3", "4"]
    assert ids_in(runs_of("--repo", "SHOP")) == ids_in(runs_of("--form", "guidance")) == ["1", "2"]
    assert ids_in(runs_of("--command", "retro")) == ["2", "4"]
    assert ids_in(runs_of(4, 1)) == ["4", "1"]
    assert "The filters leave out run 3." in runs_of(1, 2, 3, "--repo", "shop")["notes"]


def test_groups_stand_together_and_get_means(runs_of):
    for number, command in enumerate(("ingest", "retro plan", "ingest"), 1):
        worded(f"Text {number}", command=command, took=number * number * 100)
    found = runs_of("--last", 3)
    assert (found["by"], ids_in(found)) == ("command", ["1", "3", "2"])
    assert row(found, "group_means", "duration_ms")["values"] == {"ingest": 500, "retro plan": 400}
    assert runs_of("--last", 3, "--by", "version")["group_means"] == []


def test_versions_of_a_retro_are_scored_against_the_persons(runs_of, tries):
    first = retro(tries[0], "agent", tried="Fixed the login page", next="Use uv")
    second = retro(tries[0], "agent", tried="Worked on something")
    retro(tries[0], tried="Fixed the login redirect")
    found = runs_of(first, second, "--form", "retro", "--item", "aaaa")
    assert values(found, "per_item", "next", tries[0]) == ["Use uv", None]
    assert (found["references"]["live"], values(found, "quality_metrics", "rouge_l")) == (1, [0.75, 0])


def test_sessions(ax, tries):
    retro(tries[1], tried="Fixed the logout redirect with uv run pytest")
    found = ax.json("sessions", "compare", "aaaa", "BBBB")
    totals = {line["metric"]: list(line["values"].values()) for line in found["aggregate_metrics"]}
    expected = {"subagents": [1, 0], "errors": [2, 0], "corrections": [1, 0], "interruptions": [1, 0]}
    assert totals == totals | expected | {"noise": [4, 0], "commits": [1, 0]}
    listed = {session["id"]: session["total_usd"] for session in ax.rows("sessions", "list")}
    assert totals["usd"] == pytest.approx([listed[id] for id in tries[:2]])
    assert [row(found, "aggregate_metrics", name)["best"] for name in ("commits", "noise")] == list(tries[:2])
    assert values(found, "run_settings", "skills") == [["debug"], []]
    assert values(found, "per_item", "source") == ["unsaved draft", "manual"]
    assert [column["reference"] for column in found["columns"]] == [False, True]
    assert ax.rows("retro", "list")[1:] == []


def test_an_unpriced_session_is_never_the_cheapest(ax, home, tries):
    partly = ClaudeSession(home).prompt("Go").reply("One", output=1).reply("Two", model="no-such-model")
    found = ax.json("sessions", "compare", tries[0], partly.id)
    dear, cheap = values(found, "aggregate_metrics", "usd")
    assert cheap < dear and row(found, "aggregate_metrics", "usd")["best"] is None


def test_sessions_show_the_guidance_and_experiments_of_their_time(ax, home, shop, refresh):
    ids = []
    for day, text in ((9, "One"), (11, "Two")):
        shop.write({"AGENTS.md": text})
        written = clock.parse_since(f"2026-03-{day - 1:02}") / 1000
        os.utime(shop.path / "AGENTS.md", (written, written))
        ids.append(ClaudeSession(home, cwd=shop.path, at=f"2026-03-{day:02}T09:00:00Z").prompt("Go").id)
        refresh()
    worded(FULL, shop.path, target="CLAUDE.md")
    ax.json("improve", "accept", draft(shop.path).id, "--apply", "--yes")  # on the 10th
    found = ax.json("sessions", "compare", *ids, "--no-refresh")
    (before,), (after,) = values(found, "run_settings", "guidance")
    assert before != after and before.startswith("AGENTS.md@") and after.startswith("AGENTS.md@")
    assert [len(live) for live in values(found, "run_settings", "experiments")] == [0, 1]


def test_the_terminal_shows_marks_and_the_word_diff(ax, settings):
    worded("Run the tests.", took=2000), worded("Run all tests.", took=1000)
    lines = [" ".join(line.split()) for line in ax("history", "compare", "--diff").out.split("\n")]
    assert "Time 2.0 s 1.0 s ★" in lines
    assert "Wording Run the tests. Run [-the-] {+all+} tests." in lines


def test_exports_combine_and_keep_text_as_text(ax, settings, home):
    worded(HOSTILE), worded(f"-{HOSTILE} more")
    args = ("history", "compare", "--diff", "--csv", "c.csv", "--md", "c.md", "--json", "c.json")
    assert ax(*args).status == 0
    done = ax(*args)  # its own files are replaced without a question
    assert done.status == 0 and "Summary" in done.out and "\x1b" not in done.out

    document = json.loads((home / "c.json").read_text())
    assert row(document, "per_item", "wording", draft().id)["diff"]["2"][-1] == {
        "change": "added",
        "text": "more",
    }
    rows = list(csv.DictReader(io.StringIO((home / "c.csv").read_text())))
    places = {(r["table"], r["item"], r["metric"], r["column"]) for r in rows}
    assert len(places) == len(rows) == 2 * sum(len(document[table]) for table in TABLES)
    assert [r["value"][:3] for r in rows if r["metric"] == "wording"] == ["'=1", "'-="]
    assert not [cell for r in rows for cell in r.values() if cell.startswith(("=", "+", "-", "@"))]

    tokens = MarkdownIt("gfm-like").parse((home / "c.md").read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "html_inline"}
    assert {child.content.strip("</>") for child in inline if child.type != "text"} <= {
        "b",
        "i",
        "ins",
        "del",
    }
    assert HOSTILE.replace("\x1b", "␛") in [child.content for child in inline]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("history compare 1", "two different runs"),
        ("history compare 1 99", "no run 99"),
        ("history compare 1 2 --last 2", "not both"),
        ("history compare --command hooks", "Fewer than two runs match"),
        ("history compare --item zzz", "No proposal or session"),
        ("history compare 1 2 --ground-truth-run 3", "one of the runs compared"),
        ("history compare --csv - --md -", "Only one of"),
        ("history compare --csv x.txt --md x.txt", "a file of its own"),
        ("history compare --json 1 2 3", "Put it after the ids"),
        ("history compare --md nowhere/x.md", "no folder"),
        ("history compare --md notes.md", "--yes"),
        ("sessions compare aaaa aaaaaa", "two different sessions"),
        ("sessions compare aaaa zzzz", "No session has"),
        ("sessions compare aaaa bbbb --by command", "no command to group by"),
    ],
)
def test_bad_input(ax, tries, home, args, message):
    worded(SHORT), worded(FULL)
    (home / "notes.md").write_text("mine")
    done = ax(*args.split(), "--no-refresh")
    assert done.status != 0 and message in done.err and not done.out
    assert (home / "notes.md").read_text() == "mine"


def test_as_a_view_it_cannot_call_a_model(settings, tries):
    view = view_named("sessions compare")
    rows = view.run(settings, view.parse({"ids": ["aaaa", "bbbb"]})).data()["rows"]
    noise = {"column_1": "4", "column_2": "0", "best": "bbbbbbbb", "values": [4, 0]}
    assert {"table": "Totals", "item": None, "metric": "Noise", **noise} in rows
    with pytest.raises(UsageError, match="quality"):
        view.parse({"ids": ["aaaa", "bbbb"], "quality": "full"})
    assert view_named("history compare").run(settings, {"command": "hooks"}).rows == []

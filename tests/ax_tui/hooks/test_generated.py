import json

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.hooks import Event, generated
from ax_tui.improve.detectors.shapes import any_fits
from ax_tui.improve.proposals import SAFETY_FIELDS, Draft, propose
from ingest.shell import segments
from tests.ax_tui.hooks.conftest import payload

ERROR = "error: unrecognized subcommand 'bun'"


@pytest.fixture
def rule(ax, home):
    for day in range(1, 5):
        session = ClaudeSession(home, f"s{day}", at=f"2026-03-0{day}T09:00:00Z").prompt(f"Fix bug {day}")
        session.shell("rtk git status", "clean").shell("rtk bun run test", ERROR, exit_code=2)
        session.shell("bun run test", "4 pass").reply("Done.")
    return next(row["id"] for row in ax.rows("improve", "list") if row["trigger"].startswith("workaround:"))


def test_from_proposal_to_a_guard_on_trial_and_back(ax, home, rule, fire):
    guard = ax.json("improve", "show", rule)["guard"]
    assert guard["backtest"] == {"replayed": 8, "would_block": 4, "blocked_failed": 4, "blocked_ok": 0}
    assert tuple(guard["safety"]) == SAFETY_FIELDS

    accepted, settings_file = ax.json("improve", "accept", rule, "--guard"), home / ".claude/settings.json"
    assert (home / ".ax/hooks" / f"{guard['name']}.py").read_text() == guard["text"]
    assert guard["install"] in (home / accepted["path"]).read_text()
    assert not settings_file.exists() and not (home / ".codex").exists()
    assert "already accepted" in ax("improve", "accept", rule, "--guard").err

    assert ax(*guard["safety"]["smoke_test_command"].split()[1:]).status == 0
    assert ax(*guard["install"].split()[1:], "--yes").status == 0
    assert ax.json("improve", "show", guard["id"])["experiment"]["landed_at"]
    assert ax.rows("improve", "lint") == []
    line = json.loads(settings_file.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    assert "run `bun` directly" in str(
        fire(sent=payload("rtk bun test", cwd="/home/dev/shop/web"), line=line).reply
    )
    assert fire(sent=payload("rtk bun test", cwd="/home/dev/shopping"), line=line).reply is None

    assert ax(*guard["safety"]["disable_command"].split()[1:]).status == 0
    assert not settings_file.exists()
    assert ax("improve", "undo", guard["id"], "--yes").status == 0
    assert ax.json("improve", "accept", guard["id"])["install"] == guard["install"]


def test_an_edited_guard_is_not_overwritten(ax, home, rule):
    file = home / ax.json("improve", "show", rule)["guard"]["path"]
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    assert "--force" in ax("improve", "accept", rule, "--guard").err
    assert (
        file.read_text() == "mine" and ax.rows("improve", "list", "--form", "hook", "--status", "all") == []
    )


def made(settings, shapes, wording="No."):
    draft = Draft("guidance", "Title", "Why", [wording], "workaround:x", matcher={"shapes": shapes})
    guard, names = generated.guard_for(settings, propose(draft).proposal), {}
    exec(guard.text if guard else "run = None", names)
    return names["run"]


def test_transcript_text_stays_data(settings):
    hostile = "'''\"\"\"\\\n); raise SystemExit({name}) # " + "long words " * 30 + "end"
    run = made(settings, [{"runs": ["cat", hostile]}, {"runs": ["ls"]}], hostile)
    assert run(Event("claude", payload("ls"))).text == hostile


def test_a_command_in_an_activated_environment_passes(settings):
    run = made(settings, shapes := [{"runs": ["pytest"], "leading": True}])
    for line, stopped in (("cd api && pytest", True), ("source .venv/bin/activate && pytest", False)):
        assert (run(Event("claude", payload(line))).kind == "block") is stopped
        assert any_fits(shapes, segments(line)) is stopped


def test_a_proposal_without_a_failing_form_offers_no_guard(settings):
    assert made(settings, []) is None


def test_a_guard_agrees_with_the_detector(settings):
    shapes = [
        {"runs": ["cat", "-A"]},
        {"runs": ["pytest"], "leading": True},
        {"runs": ["npm", "ci"], "without": ["-f"]},
    ]
    stopped = ["cat -vA x", "cd a && pytest -q", "sudo npm ci"]
    lines = [*stopped, "cat x", "uv run pytest", "npm ci -f", "echo 'npm ci'"]
    run = made(settings, shapes)
    assert [line for line in lines if run(Event("claude", payload(line))).kind == "block"] == stopped
    assert [line for line in lines if any_fits(shapes, segments(line))] == stopped

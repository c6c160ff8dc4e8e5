import os
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

from ax_tui.cli.reference import reference
from ax_tui.cli.table import lay_out
from ax_tui.demo.claude import ClaudeSession
from models.views.registry import Column

AX = str(Path(sys.executable).with_name("ax"))


@pytest.mark.parametrize(
    ("args", "names"),
    [
        (["sesions"], "Did you mean `ax sessions`"),
        (["sessions", "lst"], "list"),
        (["sessions", "list", "--days", "3"], "These views read --days: here, around"),
        (["sessions", "list", "--since", "soon"], "24h"),
        (["sessions", "list", "--limit", "0"], "--limit"),
        (["sessions", "list", "--source", "vim"], "codex"),
        (["sessions", "show"], "ID"),
        (["--json"], "--once"),
        (["sessions", "3f9c"], "`ax sessions show 3f9c`"),
        (["sessions", "list", "--limit", "2.5"], "whole number"),
        (["skills", "tag", "review", "repair", "--confidence", "nan"], "not a number"),
        (["report", "repeats", "--within-minutes", "nan"], "not a number"),
    ],
)
def test_a_usage_error_is_one_line_that_names_what_is_valid(ax, args, names):
    done = ax(*args)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert names in done.err


def test_without_a_terminal_the_app_points_to_once(ax):
    done = ax()
    assert done.status == 1 and "--once" in done.err


def test_once_says_where_it_looked(home, ax):
    out = ax("--once").out
    assert str(home / ".claude/projects") in out and "--demo" in out


def test_once_gives_the_last_weeks_spend(home, ax, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-10T00:00Z")
    ClaudeSession(home, at="2026-03-02T09:00:00Z").reply("Old", output=5)
    ClaudeSession(home, at="2026-03-09T09:00:00Z").reply("New", output=7)
    digest = ax.json("--once")
    assert (digest["status"], digest["files"], digest["last_7_days"]["output"]) == ("ok", 2, 7)


def write_config(home, data):
    file = home / ".config/ax/config.toml"
    file.parent.mkdir(parents=True)
    file.write_bytes(data)
    return file


def test_a_config_file_as_windows_saves_it(home, ax):
    ClaudeSession(home / "büro").prompt("Hallo")
    write_config(home, '\r\n[homes]\r\n\r\nclaude = ["~/büro/.claude"]\r\n'.encode("utf-8-sig"))
    assert len(ax.rows("sessions", "list")) == 1


@pytest.mark.parametrize(
    ("data", "names"),
    [
        (b"[homes", "TOML"),
        ("[homes]".encode("utf-16"), "UTF-8"),
        (b"[Homes]", "Choose from"),
        (b'[homes]\nclaude = "x"', "homes.claude"),
        (b"[homes]\nvim = []", "homes.vim"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(home, ax, data, names):
    file = write_config(home, data)
    done = ax("sessions", "list")
    assert done.status == 1 and str(file) in done.err and names in done.err


def test_the_script_works_beside_a_models_module_and_stays_light(home):
    for name in ("models", "ingest", "widgets"):
        (home / f"{name}.py").write_text("raise SystemExit('shadowed')")
    ClaudeSession(home).prompt("Hello").reply("Hi")
    env = os.environ | {"PYTHONPATH": ".", "PYTHONPROFILEIMPORTTIME": "1"}
    for _ in range(2):
        done = subprocess.run([AX, "costs", "summary"], env=env, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "peewee" in imported
    assert imported.isdisjoint({"textual", "pydantic", "genai_prices", "watchdog", "mcp", "multiprocessing"})


def test_completion(ax):
    assert "_AX_COMPLETE" in ax("completion", "bash").out
    env = os.environ | {"_AX_COMPLETE": "bash_complete", "COMP_WORDS": "ax sessions ar", "COMP_CWORD": "2"}
    assert subprocess.run([AX], env=env, capture_output=True, text=True).stdout == "plain,around\n"


def on_a_terminal(monkeypatch, width):
    monkeypatch.setattr("ax_tui.cli.output.terminal_width", lambda: width)


@pytest.mark.parametrize("width", [40, 60, 80])
def test_a_table_fits_the_terminal_and_names_the_columns_that_it_left_out(home, ax, monkeypatch, width):
    ClaudeSession(home).prompt("ログインを直して " * 20).reply("Done")
    piped = ax("costs", "summary").out
    assert "No room" not in piped and "Cache write" in piped
    on_a_terminal(monkeypatch, width)
    costs, sessions = ax("costs", "summary").out, ax("sessions", "list").out
    assert max(map(cell_len, (costs + sessions).splitlines())) <= width
    heading = next(line for line in costs.splitlines() if line.startswith("Source"))
    assert "Cost" in heading and "Share" not in heading
    assert "Share" in costs.partition("No room for:")[2]


def test_a_path_that_is_cut_keeps_its_end():
    lines, _ = lay_out([Column("path")], [{"path": "/home/dev/code/shop/src/billing/invoice.py"}], 20)
    assert lines == ["Path", "…/billing/invoice.py"]


def test_an_empty_result_says_when_there_was_nothing_to_look_at(home, ax):
    assert "no sessions yet" in ax("insights", "verification-gaps").err
    assert ax("insights", "verification-gaps", "--json").err == ""
    ClaudeSession(home, cwd="/home/dev/shop").prompt("Go").reply("Done")
    assert ax("insights", "verification-gaps", "--project", "shop").err == ""
    assert "'shpo'" in ax("insights", "verification-gaps", "--project", "shpo").err


def test_help_explains_every_flag_in_plain_words_and_marks_the_default_command(ax):
    text = reference()
    assert "RANGE" not in text and ": \n" not in text
    assert ax("help").out == ax("--help").out
    assert ax("help", "costs", "for").out == ax("costs", "for", "--help").out
    assert "[default]" in ax("costs", "--help").out
    assert ax.json("costs") == ax.json("costs", "summary")

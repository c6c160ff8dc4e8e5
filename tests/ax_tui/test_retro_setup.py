import re
import shlex
from pathlib import Path

import pytest
import yaml

from ax_tui.retros import brief, setup

FILES = ("skills/retro/SKILL.md", "skills/retro-meta/SKILL.md", "agents/retro-reviewer.md")
TEXTS = {path.stem: path.read_text() for path in setup.KIT.glob("*.md")} | {
    "brief": brief.BODY,
    "docs": (Path(__file__).parents[2] / "docs/retros.md").read_text(),
}


def test_setup_shows_asks_installs_and_rolls_back(ax, home):
    assert "+name: retro-reviewer" in ax("retro", "setup", "--dry-run").out
    assert "--yes" in ax("retro", "setup").err
    assert not (home / ".claude").exists()
    done = ax.json("retro", "setup", "--yes")
    heads = [yaml.safe_load((home / ".claude" / name).read_text().split("---\n")[1]) for name in FILES]
    assert [head["name"] for head in heads] == ["retro", "retro-meta", "retro-reviewer"]
    assert all(head["description"] for head in heads)
    assert ax("retro", "setup").out == "The retro skills are up to date.\n"
    assert ax.rows("improve", "lint") == []
    assert ax("history", "rollback", done["run"], "--yes").status == 0
    assert not (home / ".claude").exists()


def test_it_updates_its_own_files_but_not_yours(ax, home, monkeypatch, tmp_path):
    ax.json("retro", "setup", "--yes")
    for file in setup.KIT.glob("*.md"):
        (tmp_path / file.name).write_text("A later release.\n")
    monkeypatch.setattr(setup, "KIT", tmp_path)
    assert len(ax.json("retro", "setup", "--yes")["paths"]) == 3
    mine = home / ".claude" / FILES[0]
    mine.write_text("My own.\n")
    assert "--force" in ax("retro", "setup", "--yes").err
    assert mine.read_text() == "My own.\n"
    ax("history", "rollback", ax.json("retro", "setup", "--yes", "--force")["run"], "--yes")
    assert mine.read_text() == "My own.\n"


@pytest.mark.parametrize("name", TEXTS)
def test_every_command_and_flag_named_exists(ax, name):
    commands = [a or b for a, b in re.findall(r"`ax ([^`]+)`|^ax (.+)", TEXTS[name], re.MULTILINE)]
    assert commands
    offered = set()
    for command in commands:
        words = re.match(r"[a-z]+(?: [a-z]+\b)?", command)[0].split()
        done = ax(*words, "--help")
        assert done.status == 0 and " ".join(words) in done.out.split("\n")[0], command
        flags = set(re.findall(r"--[a-z-]+", done.out))
        named = {word.partition("=")[0] for word in shlex.split(command) if word.startswith("--")}
        assert named <= flags, command
        offered |= flags
    assert set(re.findall(r"`(--[a-z-]+)", TEXTS[name])) <= offered

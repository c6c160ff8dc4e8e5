import json

import pytest

from tests.ax_tui.hooks.conftest import payload, write_hook

THEIRS = {
    "model": "opus",
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "~/lint.sh --all"}]}]
    },
}


@pytest.fixture
def guard(home):
    return write_hook(home / "guard.py", "return Verdict.block('no')", tools=["Bash"])


@pytest.fixture
def claude(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(json.dumps(THEIRS, indent=4))
    return home / ".claude/settings.json"


def commands(path, event="PreToolUse"):
    groups = json.loads(path.read_text(encoding="utf-8-sig"))["hooks"].get(event, [])
    return [handler["command"] for group in groups for handler in group["hooks"]]


def states(ax):
    return {(row["provider"], row["hook"]): row["state"] for row in ax.rows("hooks", "list")}


@pytest.mark.parametrize("saved", ["plain", "windows", "link"])
def test_config_clobber(ax, home, guard, claude, saved):
    if saved == "windows":
        claude.write_bytes(b"\xef\xbb\xbf" + claude.read_bytes().replace(b"\n", b"\r\n"))
    if saved == "link":
        claude.symlink_to(claude.rename(home / "dotfile.json"))
    before = claude.read_bytes()
    assert ax.json("hooks", "install", guard, "--yes")["run"]
    once = claude.read_bytes()
    assert commands(claude)[0] == "~/lint.sh --all" and "ax-hook:guard" in commands(claude)[1]
    assert len(states(ax)) == 3
    assert ax.json("hooks", "install", guard, "--yes")["run"] is None
    assert claude.read_bytes() == once
    assert ax("hooks", "remove", "guard", "--yes").status == 0
    assert claude.read_bytes() == before and claude.is_symlink() == (saved == "link")
    assert not (home / ".codex").exists()


def test_settings_that_do_not_parse_stop_the_whole_install(ax, home, guard, claude):
    claude.write_text('{"model": "opus",}')
    done = ax("hooks", "install", guard, "--providers", "codex, Claude", "--yes")
    assert done.status == 1 and "not valid JSON" in done.err
    assert claude.read_text() == '{"model": "opus",}' and not (home / ".codex").exists()
    assert "cannot be read" in ax("hooks", "list").out.splitlines()[0]


def test_nothing_is_written_without_agreement_and_an_install_rolls_back(ax, guard, claude):
    before = claude.read_bytes()
    assert "+++ " in ax("hooks", "install", guard, "--dry-run").out
    assert "--yes" in ax("hooks", "install", guard).err
    assert claude.read_bytes() == before
    run = ax.json("hooks", "install", guard, "--yes")["run"]
    assert ax("history", "rollback", run, "--yes").status == 0
    assert claude.read_bytes() == before


def test_hook_inert(ax, home, guard, fire):
    assert "approve" in ax("hooks", "install", guard, "--yes").out
    hooks, config = home / ".codex/hooks.json", home / ".codex/config.toml"
    assert not config.exists()
    assert states(ax) == {("claude", "guard"): "installed", ("codex", "guard"): "needs approval"}

    # Editing the guard leaves its entry, and so Codex's trust, as it is.
    write_hook(guard, "pass", tools=["Bash"])
    assert ax.json("hooks", "install", guard, "--yes")["files"] == []

    config.write_text(f'[hooks.state."{hooks}:pre_tool_use:0:0"]\ntrusted_hash = "sha256:of-another-entry"\n')
    fire(sent=payload(), line=commands(home / ".claude/settings.json")[0])
    assert states(ax) == {("claude", "guard"): "seen firing", ("codex", "guard"): "needs approval"}
    assert ax.rows("hooks", "list", "--provider", "codex")[0]["trust"] == "changed"
    found = [row["finding"] for row in ax.rows("doctor") if row["area"] == "hooks"]
    assert "2 entries installed by ax, 1 seen firing" in found[0] and "approve" in found[1]


def test_removal_says_when_codex_will_ask_about_other_hooks_again(ax, home, guard):
    ax("hooks", "install", guard, "--yes")
    hooks = home / ".codex/hooks.json"
    config = json.loads(hooks.read_text())
    config["hooks"]["PreToolUse"] += THEIRS["hooks"]["PreToolUse"]
    hooks.write_text(json.dumps(config))
    hooks.with_name("config.toml").write_text(
        f'[hooks.state."{hooks}:pre_tool_use:1:0"]\ntrusted_hash = "x"\n'
    )
    assert "moved up" in ax("hooks", "remove", "guard", "--yes").out
    assert commands(hooks) == ["~/lint.sh --all"]


def test_a_reinstall_follows_the_file_and_spares_a_similar_name(ax, home, guard, claude):
    ax("hooks", "install", write_hook(home / "two.py", "pass", "guard-two"), "--yes")
    ax("hooks", "install", guard, "--yes")
    ax("hooks", "install", write_hook(guard, "pass", events=["Stop"]), "--yes")
    assert len(commands(claude)) == 2 and len(commands(claude, "Stop")) == 1
    ax("hooks", "remove", "guard", "--yes")
    assert {hook for _, hook in states(ax)} == {"guard-two", "~/lint.sh --all"}
    assert "It installed guard-two" in ax("hooks", "remove", "guard", "--yes").err


def test_scopes_and_uninstall_from_elsewhere(ax, home, guard, monkeypatch):
    project = home / "shop"
    project.mkdir()
    monkeypatch.chdir(project)
    ax("hooks", "install", guard, "--scope", "project", "--yes")
    assert "Claude Code only" in ax("hooks", "install", guard, "--scope", "local", "--yes").out
    files = sorted(str(file.relative_to(project)) for file in project.glob(".*/*"))
    assert files == [".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json"]
    assert [row["provider"] for row in ax.rows("hooks", "list", "--scope", "project")] == ["claude", "codex"]
    monkeypatch.chdir(home)
    assert ax("uninstall").status == 0
    assert list(project.glob(".*/*")) == [] and guard.exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "a b; rm"}, "must be up to 64"),
        ({"events": ["pretooluse"]}, "is not an event"),
        ({"events": ["Stop"], "tools": ["Bash"]}, "never run on Stop"),
        ({"tools": [".*"]}, "exact name"),
        ({"proposal": "x; rm"}, "whole id"),
        ({"colour": "red"}, "TypeError"),
    ],
)
def test_a_hook_that_could_not_work_is_refused(ax, home, options, cause):
    done = ax("hooks", "install", write_hook(home / "g.py", "pass", **options), "--yes")
    assert done.status == 1 and cause in done.err and not (home / ".claude").exists()


def test_a_file_that_is_missing_empty_or_exits_is_refused(ax, home):
    (home / "empty.py").touch()
    (home / "exits.py").write_text("import os; os._exit(0)")
    for name, cause in (("gone", "not a file"), ("empty", "declares no hook"), ("exits", "ended its own")):
        assert cause in ax("hooks", "install", f"{name}.py", "--yes").err


def test_list_reads_any_shape_of_foreign_entry(ax, home, claude):
    token = "ghp_" + "a1B2" * 9
    handlers = [
        {"type": "command", "command": 'bash "$CLAUDE_PROJECT_DIR"/here.sh'},
        {"type": "command", "command": f"GITHUB_TOKEN={token} notify 'open"},
        {"type": "prompt", "prompt": "Is it done?"},
        "junk",
    ]
    claude.write_text(json.dumps({"hooks": {"Stop": [{"hooks": handlers}, 4], "Odd": None}}))
    (home / "here.sh").touch()
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        '[[hooks.Stop]]\nhooks = [{type = "command", command = "/no/x"}]'
    )
    rows = ax.rows("hooks", "list", "--event", "stop")
    assert [row["file_exists"] for row in rows] == [True, None, None, False]
    assert token not in json.dumps(rows)


def test_init_overwrites_nothing_and_its_guards_install_by_name(ax, home):
    assert [row["written"] for row in ax.rows("hooks", "init")] == [True, True]
    (home / ".ax/hooks/enforce-worktree.py").write_text("mine")
    assert [row["written"] for row in ax.rows("hooks", "init")] == [False, False]
    assert (home / ".ax/hooks/enforce-worktree.py").read_text() == "mine"
    assert ax.json("hooks", "install", "enforce-worktree-write", "--yes")["hooks"] == [
        "enforce-worktree-write"
    ]

import subprocess

import pytest

from ax_tui.hooks import Event, Git, Verdict, hook
from ax_tui.hooks.starters import enforce_worktree, enforce_worktree_write
from tests.ax_tui.hooks.conftest import payload

PATCH = "*** Update File: a.py\r\n*** Move to: ../b.py\n+*** Add File: no\n*** Delete File: /c\n"


def shell(command, cwd="/home/dev/shop"):
    return Event("claude", payload(command, cwd=str(cwd)))


def patch(text, cwd="/home/dev/shop"):
    return Event("codex", payload(text, tool_name="apply_patch", cwd=str(cwd)))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd app && /usr/bin/git -C . push origin --force", True),
        ("bash -c 'GIT.exe push --force'", True),
        ("echo 'git push --force'", False),
        ("cat <<E\ngit push --force\nE", False),
        ("git push", False),
    ],
)
def test_guard_overmatch_a_run_is_told_from_a_mention(command, expected):
    assert shell(command).runs("git", "push", "--force") is expected


def test_a_patch_has_paths_and_no_command():
    event = patch(PATCH)
    assert (event.paths, event.command) == (["/home/dev/shop/a.py", "/home/dev/b.py", "/c"], "")


def test_fields_of_the_wrong_type_read_as_empty():
    event = Event("claude", {"tool_name": "Edit", "tool_input": "text", "cwd": None, "session_id": 4})
    assert (event.input, event.paths, event.cwd, event.session_id, event.runs("ls")) == (
        {},
        [],
        "",
        "",
        False,
    )


def test_which_events_a_hook_sees():
    def declare(**options):
        return hook(name="x", **options)(lambda event: None)

    stop, unknown = Event("claude", payload(None, "Stop")), Event("claude", payload(None, "Later"))
    assert declare(events=["Stop"]).matches(stop)
    assert not declare(events=["Stop"], tools=["Bash"]).matches(stop)
    assert not declare(events=["Later"]).matches(unknown)
    assert declare(tools="Edit").matches(patch(PATCH))
    assert not declare(tools=["Bas"]).matches(shell("ls"))


def test_a_verdict_that_would_be_ignored_is_mended_or_reported():
    silent = hook(name="x")(lambda event: Verdict.block(" "))
    assert silent.decide(shell("ls"), Git()) == (Verdict.block("Blocked by the hook x."), None)
    late = hook(name="x", events=["Stop"])(lambda event: Verdict.inject("hi"))
    verdict, fault = late.decide(Event("claude", payload(None, "Stop")), Git())
    assert verdict == Verdict.allow() and "no effect on Stop" in fault


@pytest.fixture
def repo(home):
    root = home / "shop"
    root.mkdir()
    (root / "a.py").write_text("1")
    script = "git init -qb main && git add . && git -c user.name=t -c user.email=t@example.com commit -qm a"
    subprocess.run(f"{script} && git worktree add -qb topic ../tree", shell=True, cwd=root, check=True)
    return root


def test_git_facts(repo, home):
    git, tree = Git(), home / "tree"
    assert (git.current_branch(repo / "new/file"), git.current_branch(tree)) == ("main", "topic")
    assert (git.is_primary_tree(repo), git.is_primary_tree(tree)) == (True, False)
    assert (git.repo_root(tree), git.primary_root(tree)) == (str(tree), str(repo))
    (tree / "a.py").write_text("2")
    assert (git.is_dirty(repo), git.is_dirty(tree)) == (False, True)
    for nowhere in (home, "", None, "a\0b"):
        assert (git.repo_root(nowhere), git.current_branch(nowhere), git.is_dirty(nowhere)) == (
            None,
            None,
            False,
        )


def test_the_worktree_guard(repo, home):
    def blocked(commands, cwd=repo):
        return [line for line in commands if enforce_worktree.run(shell(line, cwd)).kind == "block"]

    switches = ["git checkout other", "git switch -", "git fetch && git checkout -q origin/x"]
    harmless = [
        *("git checkout -b new", "git switch -c new", "git checkout -- gone.py", "git checkout ."),
        *("git checkout HEAD~1 a.py", "git checkout a.py", "git checkout main", "echo 'git checkout x'"),
        *("git -C ../tree checkout other", "cd ../tree && git switch other", "git rebase --abort"),
    ]
    rewrites = ["git merge topic", "git rebase topic", "git reset --hard HEAD"]
    assert blocked(switches + harmless + rewrites) == switches
    (repo / "a.py").write_text("2")
    assert blocked([*harmless, *rewrites, "git reset HEAD"]) == rewrites
    assert blocked([*switches, "git -C ../shop switch x"], home / "tree") == ["git -C ../shop switch x"]


def test_the_write_guard_goes_by_where_the_file_is(repo, home):
    run, edit = enforce_worktree_write.run, "*** Update File: {}\n".format
    assert run(patch(edit("../shop/a.py"), home / "tree")).kind == "block"
    assert run(patch(edit("../tree/a.py") + edit("../notes.md"), repo)).kind == "allow"

import random
import shutil

import pytest

from ax_tui.demo.codex import CodexSession
from ax_tui.demo.repository import GitRepository
from models.evidence import Session
from tests.ingest.git_tools import projects, working

# Folders that are not on this disk: (cwd, branch, project, root)
ELSEWHERE = [
    ("/w/my-app", "main", "my-app", "/w/my-app"),
    ("/w/my/app", "main", "app", "/w/my/app"),
    ("/w/my-app/src/ui", "main", "my-app", "/w/my-app"),
    ("/w/my-app-two", "main", "my-app-two", "/w/my-app-two"),
    ("/w/项目", "main", "项目", "/w/项目"),
    ("/w/服务", "main", "服务", "/w/服务"),
    ("C:\\w\\my-app", "main", "my-app", "C:\\w\\my-app"),
    ("c:\\w\\my-app\\docs", "main", "my-app", "C:\\w\\my-app"),
    ("D:\\site\\.claude\\worktrees\\brave-fox\\src", "fox", "site", "D:\\site"),
    ("/w/tools-worktrees/fix-12", "fix", "tools", "/w/tools"),
    ("/w/blog/.worktrees/draft", "draft", "blog", "/w/blog"),
    ("/Users/dev/.codex/worktrees/a1b2/blog/posts", "", "blog", "/w/blog"),
    ("/Users/dev", "", "general", None),
    ("/Users/dev/code", "", "code", "/Users/dev/code"),
    ("/Users/dev/code/sketch", "", "sketch", "/Users/dev/code/sketch"),
    ("/Users/dev/clients", "HEAD", "clients", "/Users/dev/clients"),
    ("/Users/dev/clients/bank", "main", "bank", "/Users/dev/clients/bank"),
]


@pytest.mark.parametrize("seed", range(3))
def test_folders_that_are_not_on_this_disk_in_any_order(home, refresh, seed):
    order = random.Random(seed).sample(range(len(ELSEWHERE)), len(ELSEWHERE))
    for step, number in enumerate(order):
        working(home, f"s{number}", ELSEWHERE[number][0], branch=ELSEWHERE[number][1])
        if step % 6 == 0:
            refresh()
    refresh()
    found = set(Session.select(Session.cwd, Session.project, Session.project_root).tuples())
    assert found == {(cwd, project, root) for cwd, _, project, root in ELSEWHERE}


def test_a_session_that_changes_project_is_derived_again(home, refresh):
    working(home, "inner", "/w/shop/src")
    refresh()
    before = Session.get().revision
    working(home, "outer", "/w/shop")
    refresh()
    inner = Session.get(Session.native_id == "inner")
    assert (inner.project, inner.revision > before) == ("shop", True)


def test_one_repository_is_one_project_across_harnesses_clones_and_machines(home, shop, refresh):
    second = shop.clone(home / "other/copy")
    second.git("remote", "set-url", "origin", "https://example.com/acme/shop")
    working(home, "a", shop.path / "src")
    working(home, "b", second.path)
    working(home, "deleted", shop.path / ".claude/worktrees/gone")
    CodexSession(home, cwd=str(shop.worktree(home / "tree", "side").path)).prompt("Go")
    CodexSession(home, cwd="/Users/dev/checkout", remote="https://example.com/acme/shop.git").prompt("Go")
    working(home, "beside", "/Users/dev/checkout/web")
    refresh()
    rows = list(Session.select())
    assert len(rows) == 6
    assert len({(row.project, row.project_root, row.repository_id) for row in rows}) == 1
    assert (rows[0].project, rows[0].project_root) == ("shop", str(shop.path))
    assert len({row.checkout_id for row in rows} - {None}) == 4


def test_the_deepest_checkout_wins_by_whole_segments(home, shop, refresh):
    inner = GitRepository(shop.path / "vendor/lib")
    inner.commit("Lib", {"src/a": "1"})
    (home / "code/shopping").mkdir()
    working(home, "inner", inner.path / "src")
    working(home, "outer", shop.path / "vendor")
    working(home, "plain", home / "code/shopping")
    refresh()
    assert projects() == {"inner": "lib", "outer": "shop", "plain": "general"}
    GitRepository(home / "code/shopping")
    refresh()
    assert projects()["plain"] == "shopping"


def test_namesakes_are_told_apart(home, shop, refresh):
    other = GitRepository(home / "elsewhere/shop", remote="https://example.com/rival/shop")
    working(home, "a", shop.path)
    working(home, "b", other.path)
    refresh()
    assert projects() == {"a": "acme/shop", "b": "rival/shop"}


def test_a_home_under_git_does_not_take_a_deleted_project(home, refresh):
    GitRepository(home).git("commit", "--allow-empty", "--message", "Dotfiles")
    working(home, "dotfiles", home)
    working(home, "gone", home / "code/old")
    refresh()
    assert projects() == {"dotfiles": "home", "gone": "old"}


def test_a_moved_repository_is_still_one_project(home, shop, refresh):
    working(home, "before", shop.path)
    refresh()
    working(home, "after", shutil.move(shop.path, home / "store"))
    refresh()
    assert {(row.project, row.project_root) for row in Session.select()} == {("shop", str(home / "store"))}

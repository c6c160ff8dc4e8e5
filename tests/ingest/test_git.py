import os
import shutil

import pytest

from ax_tui.demo.repository import GitRepository
from ingest.git.layout import normal_remote
from models import clock
from models.evidence import Session
from models.git import Checkout, Commit, Repository, Touched
from models.store import evidence
from tests.ingest.git_tools import commit_in, links, projects, subjects, working


def indexed(word):
    sql = "SELECT count(*) FROM commit_index WHERE commit_index MATCH ?"
    return evidence.execute_sql(sql, [word]).fetchone()[0]


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:Acme/Shop.git",
        "https://user:p%40ss@example.com/acme/shop/",
        "https://[REDACTED_SECRET]@example.com/acme/shop",
        "ssh://git@example.com:2222/acme/shop.git",
    ],
)
def test_spellings_of_a_remote_agree(url):
    assert normal_remote(url) == "example.com/acme/shop"


@pytest.mark.parametrize("url", ["/srv/shop.git", "../shop", "file:///srv/shop", "C:\\repos\\shop", None])
def test_a_local_path_is_no_remote(url):
    assert normal_remote(url) is None


def test_commits_are_read_with_their_files(home, shop, refresh):
    files = {"src/cart.py": None, "src/bäs\tket.py": "0\n", "logo.png": b"\0\1"}
    sha = shop.commit("Rename the cart\n\nToken ghp_" + "a1B2" * 9 + " 服务端", files)
    shop.switch("side", create=True).commit("Side", {"side": "1"})
    shop.switch("main").git("merge", "--no-ff", "-m", "Merge", "side")
    working(home, "a", shop.path / "src")
    refresh()
    assert subjects() == ["Start", "Rename the cart", "Side"]
    commit = Commit.get(Commit.sha == sha)
    assert (clock.iso(commit.at), commit.author) == ("2026-03-01T09:01:00Z", "dev")
    assert "ghp_" not in commit.message
    touched = Touched.select(Touched.path, Touched.added, Touched.deleted).where(
        Touched.commit_id == commit.id
    )
    assert set(touched.tuples()) == {
        ("src/cart.py", 0, 1),
        ("src/bäs\tket.py", 1, 0),
        ("logo.png", None, None),
    }
    assert indexed('"服 务"') == 1


def test_a_printed_sha_is_the_only_link(home, shop, refresh):
    maker = working(home, "maker", shop.path).edit("src/cart.py", "0", "1")
    working(home, "other", shop.path).edit("src/cart.py", "1", "2").wait(600).reply("Done")
    commit_in(maker.wait(60), shop, "Count", {"src/cart.py": "2\n"})
    refresh()
    assert links() == [("Count", "maker", "observed")]


def test_a_sha_counts_though_the_push_after_it_failed_but_not_when_only_shown(home, shop, refresh):
    shop.commit("Count", {"src/cart.py": "2\n"}, at="2026-03-02T08:00:00Z")
    working(home, "maker", shop.path).shell("git commit -m x && git push", shop.printed, exit_code=1)
    working(home, "reader", shop.path).shell("cat git.log", shop.printed)
    refresh()
    assert links() == [("Count", "maker", "observed")]


def test_a_commit_by_hand_goes_to_the_sessions_that_had_edited_its_files(home, shop, refresh):
    for id, file in (("one", "src/cart.py"), ("two", "src/cart.py"), ("idle", "README.md")):
        working(home, id, shop.path).edit(file, "0", "1").wait(600).reply("Done")
    working(home, "late", shop.path).wait(590).edit("src/cart.py", "1", "2")
    working(home, "ended", shop.path).edit("src/cart.py", "0", "1")
    shop.commit("Count", {"src/cart.py": "1\n"}, at="2026-03-02T09:05:00Z")
    refresh()
    assert links() == [("Count", "one", "window"), ("Count", "two", "window")]


def test_a_quiet_commit_goes_to_the_session_that_ran_it(home, shop, refresh):
    working(home, "other", shop.path).edit("src/cart.py", "0", "1").wait(600).reply("Done")
    maker = working(home, "maker", shop.path).shell("sed -i s/1/2/ src/cart.py").wait(60)
    commit_in(maker, shop, "Count", {"src/cart.py": "2\n"}, quiet=True)
    refresh()
    assert links() == [("Count", "maker", "window")]


def test_a_pulled_commit_is_nobodys(home, shop, refresh):
    mine = shop.clone(home / "code/mine")
    working(home, "a", mine.path).edit("src/cart.py", "0", "1").wait(600).reply("Done")
    shop.author = "colleague"
    shop.commit("Theirs", {"src/cart.py": "9\n"}, at="2026-03-02T09:05:00Z")
    mine.git("pull", "--quiet")
    refresh()
    assert (subjects(), links()) == (["Start", "Theirs"], [])


@pytest.mark.parametrize("in_steps", [True, False])
def test_two_sessions_at_once_with_a_worktree_and_a_rebase(home, shop, refresh, in_steps):
    tree = shop.worktree(home / "trees/tax", "tax")
    main = working(home, "main", shop.path).edit("src/cart.py", "0", "1").wait(600).reply("Done")
    side = working(home, "side", tree.path).edit("src/cart.py", "0", "2").wait(120)
    shop.commit("Count", {"src/cart.py": "1\n"}, at="2026-03-02T09:01:00Z")
    old = commit_in(side, tree, "Tax", {"src/cart.py": "2\n"})
    if in_steps:
        refresh()
        assert links() == [("Count", "main", "window"), ("Tax", "side", "observed")]
    tree.at = main.at
    tree.git("rebase", "--quiet", "--strategy-option=theirs", "main")
    refresh()
    assert tree.head != old
    assert links() == [("Count", "main", "window"), ("Tax", "side", "window")]
    assert (subjects(), indexed("Tax")) == (["Start", "Count", "Tax"], 1)
    assert projects() == {"main": "shop", "side": "shop"}

    checkout = Session.get(Session.native_id == "side").checkout_id
    shop.git("worktree", "remove", str(tree.path))
    assert refresh(reset=True).warnings == []
    assert Session.get(Session.native_id == "side").checkout_id == checkout
    assert Checkout.get_by_id(checkout).missing
    assert links() == [("Count", "main", "window"), ("Tax", "side", "window")]


def test_a_sessions_commit_is_found_after_its_branch_was_deleted(home, shop, refresh):
    working(home, "first", shop.path)
    shop.switch("try", create=True).commit("By hand", {"b": "1"})
    refresh()
    sha = shop.commit("Tried", {"a": "1"}, at="2026-03-02T09:00:02Z")
    shop.switch("main").git("branch", "-D", "try")
    refresh()
    assert subjects() == ["Start"]
    working(home, "a", shop.path).shell("git commit -m Tried", shop.printed)
    refresh()
    assert links() == [("Tried", "a", "observed")]
    assert not Commit.get(Commit.sha == sha).reachable


def test_a_cwd_through_a_link_is_in_the_same_checkout(home, shop, refresh):
    (home / "link").symlink_to(shop.path)
    working(home, "a", home / "link").edit("src/cart.py", "0", "1").wait(600).reply("Done")
    shop.commit("Count", {"src/cart.py": "1\n"}, at="2026-03-02T09:05:00Z")
    refresh()
    assert (links(), Checkout.select().count()) == ([("Count", "a", "window")], 1)


def test_a_repository_keeps_its_commits_when_it_gains_a_remote(home, refresh):
    notes = GitRepository(home / "notes", at="2026-03-02T09:00:00Z")
    commit_in(working(home, "a", notes.path), notes, "Start", {"a": "1"})
    refresh()
    notes.git("remote", "add", "origin", "https://example.com/acme/handbook")
    refresh()
    assert [row.remote for row in Repository.select()] == ["example.com/acme/handbook"]
    assert (projects(), links()) == ({"a": "handbook"}, [("Start", "a", "observed")])


def test_an_unchanged_refresh_starts_no_process_for_fifty_repositories(home, shop, refresh, processes):
    sessions = []
    for number in range(50):
        copy = shutil.copytree(shop.path, home / f"r{number}")
        config = copy / ".git/config"
        config.write_text(config.read_text().replace("shop.git", f"r{number}.git"))
        sessions.append(working(home, f"s{number}", copy))
    refresh(stages=frozenset({"claude", "git", "harness"}))
    refresh()
    assert Commit.select().count() == 50
    processes.clear()
    assert not refresh().changed
    sessions[3].reply("More")
    refresh()
    assert processes == []

    GitRepository(home / "r7").commit("Move", {"a": "1"})
    processes.clear()
    refresh()
    assert {args[args.index("-C") + 1] for args in processes} == {str(home / "r7")}
    assert subjects().count("Move") == 1


def test_an_edit_makes_a_checkout_dirty(home, shop, refresh):
    refresh(here=(str(shop.path),))
    assert Checkout.get().dirty is False
    shop.write({"src/cart.py": "changed\n"})
    working(home, "a", shop.path, at="2026-03-10T12:30:00Z").edit("src/cart.py", "0", "changed")
    refresh()
    assert Checkout.get().dirty is True


def test_since_limits_the_history_and_a_later_run_widens_it(home, shop, refresh):
    shop.commit("Recent", {"a": "1"}, at="2026-03-09T09:00:00Z")
    working(home, "a", shop.path)
    refresh(since=clock.parse_time("2026-03-05"))
    assert subjects() == ["Recent"]
    refresh()
    refresh(since=clock.parse_time("2026-03-10"), reset=True)
    assert subjects() == ["Start", "Recent"]


def test_history_goes_back_to_the_earliest_session(home, shop, refresh, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-09-01")
    shop.commit("Spring", {"a": "1"}, at="2026-04-02T09:00:00Z")
    working(home, "new", shop.path, at="2026-08-30T09:00:00Z")
    refresh()
    assert subjects() == []
    working(home, "old", shop.path, at="2026-04-01T09:00:00Z")
    refresh()
    assert subjects() == ["Spring"]


def test_here_leaves_other_repositories_for_later(home, shop, refresh):
    blog = GitRepository(home / "blog")
    blog.commit("Post", {"a": "1"})
    working(home, "a", shop.path)
    working(home, "b", blog.path)
    refresh(stages=frozenset({"claude"}))
    refresh(here=(str(shop.path),))
    assert (subjects(), projects()["b"]) == (["Start"], "blog")
    refresh()
    assert subjects() == ["Post", "Start"]


def test_the_list_of_repositories_as_windows_saves_it(home, shop, settings, refresh):
    text = "\ufeff# mine\r\n\r\n~/code/shop  # the shop\r\n~/nowhere\r\n"
    (settings.data_dir / "ax-repos.txt").write_bytes(text.encode())
    [warning] = refresh().warnings
    assert warning.endswith("line 4: ~/nowhere is not a git repository.")
    assert subjects() == ["Start"]


def test_a_repositorys_config_runs_no_program_and_its_files_stay_as_they_are(home, shop, refresh):
    shop.commit("Attributes", {".gitattributes": "* filter=f diff=d\n", "AGENTS.md": "Be brief.\n"})
    for key in ("core.fsmonitor", "filter.f.clean", "diff.d.textconv", "diff.external", "core.pager"):
        shop.git("config", key, f"touch {home}/ran; cat")
    shop.git("config", "filter.f.required", "true")
    for name in ("README.md", "AGENTS.md"):
        os.utime(shop.path / name, (1, 1))
    index = (shop.path / ".git/index").read_bytes()
    working(home, "a", shop.path)
    assert refresh().warnings == []
    assert subjects() == ["Start", "Attributes"]
    assert not (home / "ran").exists()
    assert (shop.path / ".git/index").read_bytes() == index


def warns_once(refresh, cause):
    [warning] = refresh().warnings
    assert cause in warning
    assert refresh().warnings == []


def test_a_deleted_repository_warns_once_and_loses_nothing(home, shop, refresh):
    commit_in(working(home, "a", shop.path), shop, "Count", {"a": "1"})
    working(home, "b", shop.worktree(home / "tree", "side").path)
    refresh()
    shutil.rmtree(shop.path)
    warns_once(refresh, "was deleted")
    refresh(reset=True)
    assert (projects(), links()) == ({"a": "shop", "b": "shop"}, [("Count", "a", "observed")])


def test_a_shallow_clone_warns_once_and_its_oldest_commit_touches_nothing(home, shop, refresh):
    shop.commit("Second", {"a": "1"})
    working(home, "a", shop.clone(home / "thin", depth=1).path)
    warns_once(refresh, "shallow")
    assert (subjects(), Touched.select().count(), Repository.get().first_commit) == (["Second"], 0, None)


def test_an_empty_repository_warns_once_and_is_read_after_its_first_commit(home, refresh):
    empty = GitRepository(home / "empty")
    session = working(home, "a", empty.path)
    warns_once(refresh, "no commits")
    commit_in(session, empty, "First", {"a": "1"})
    assert refresh().warnings == []
    assert (links(), Repository.get().first_commit) == ([("First", "a", "observed")], empty.head)


def test_a_damaged_repository_warns_once(home, shop, refresh):
    shutil.rmtree(shop.path / ".git/objects")
    working(home, "a", shop.path)
    warns_once(refresh, f"git cannot read {shop.path}")
    assert projects() == {"a": "shop"}


def test_without_git_there_is_one_warning_and_projects_still_have_names(home, shop, refresh, monkeypatch):
    working(home, "a", shop.path / "src")
    working(home, "b", shop.clone(home / "blog").path)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(home))
        warns_once(refresh, "git is not on the PATH")
    assert (projects(), subjects()) == ({"a": "shop", "b": "blog"}, [])
    refresh()
    assert subjects() == ["Start", "Start"]
    assert not Checkout.select().where(Checkout.problem.is_null(False)).exists()


def test_a_fork_that_holds_the_same_commit_gets_no_second_link(home, shop, refresh):
    commit_in(working(home, "a", shop.path), shop, "Count", {"a": "1"})
    fork = shop.clone(home / "fork")
    fork.git("remote", "set-url", "origin", "https://example.com/other/fork")
    working(home, "b", fork.path)
    refresh()
    assert (subjects().count("Count"), links()) == (2, [("Count", "a", "observed")])


def test_a_partial_clone_is_read_without_fetching(home, shop, refresh):
    shop.commit("Count", {"src/cart.py": "1\n"})
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "--quiet", "--filter=blob:none", shop.path.as_uri(), str(home / "part"))
    packs = set((home / "part/.git/objects/pack").iterdir())
    working(home, "a", home / "part")
    assert refresh().warnings == []
    assert sorted(Touched.select(Touched.path).scalars()) == ["README.md", "src/cart.py", "src/cart.py"]
    assert set((home / "part/.git/objects/pack").iterdir()) == packs


def test_worktrees_of_a_bare_clone_a_submodule_and_a_detached_head(home, shop, refresh):
    shop.git("clone", "--quiet", "--bare", str(shop.path), str(home / "site.git"))
    shop.git("-C", str(home / "site.git"), "worktree", "add", "--quiet", "--detach", str(home / "one"))
    one = GitRepository(home / "one")
    commit_in(working(home, "bare", one.path), one, "Detached", {"a": "1"})
    library = GitRepository(home / "lib")
    library.commit("Library", {"b": "1"})
    one.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", str(library.path), "lib")
    working(home, "sub", one.path / "lib")
    assert refresh().warnings == []
    assert projects() == {"bare": "site", "sub": "lib"}
    assert (subjects(), links()) == (["Library", "Start", "Detached"], [("Detached", "bare", "observed")])

import pytest

from ax_tui.demo.repository import GitRepository
from ax_tui.here import current_repository
from models.evidence import Session, SourceFile
from models.git import Produced
from tests.ingest.git_tools import commit_in, working


@pytest.fixture
def tree(home, shop, monkeypatch):
    """Two sessions in the main checkout, one in a worktree, one elsewhere. The cwd is in the worktree."""
    tree = shop.worktree(home / "tax", "tax")
    working(home, "old", shop.path, at="2026-02-01T09:00:00Z")
    main = (
        working(home, "main", shop.path)
        .shell("pytest", "1 failed", exit_code=1)
        .edit("src/cart.py", "0", "1")
    )
    commit_in(main, shop, "Count", {"src/cart.py": "1\n", "src/new.py": "1\n"})
    side = working(home, "side", tree.path, at="2026-03-03T09:00:00Z", branch="tax")
    commit_in(side.subagent("Add tax"), tree, "Tax", {"tax.py": "1\n"})
    working(home, "blog", "/w/blog")
    monkeypatch.chdir(tree.path / "src")
    return tree


def test_the_current_repository_before_and_after_an_ingest(home, shop, tree, settings, refresh, processes):
    processes.clear()
    before = current_repository(settings)
    assert processes == []
    assert before[:5] == (None, "shop", str(shop.path), (str(shop.path), str(tree.path)), str(tree.path))
    refresh()
    stored = Session.get(Session.native_id == "main").repository_id
    assert current_repository(settings) == before._replace(id=stored)


@pytest.mark.parametrize("command", ["sessions here", "sessions near HEAD", "project harness"])
def test_outside_a_repository(ax, command):
    done = ax(*command.split())
    assert (done.status, "not inside a git repository" in done.err) == (1, True)


def test_sessions_here(tree, ax):
    assert [row["id"] for row in ax.rows("sessions", "here")] == ["side", "main"]
    assert [row["id"] for row in ax.rows("sessions", "here", "--days", 60)] == ["side", "main", "old"]


def test_sessions_near(shop, tree, ax):
    def near(rev):
        return [(row["id"], row["produced"]) for row in ax.rows("sessions", "near", rev)]

    shop.git("tag", "--annotate", "--message", "One", "v1")
    assert near("HEAD") == [("side", "observed"), ("main", None)]
    assert near("v1") == near(shop.head[:8].upper()) == [("main", "observed")]
    assert near("HEAD~1") == [("side", None), ("main", None)]  # the root commit: three days either side
    tree.commit("Earlier than its parent", at="2026-03-02T08:00:00Z")
    assert near("HEAD") == [("side", None), ("main", None)]


@pytest.mark.parametrize(
    "rev", ["--output=written", "nothing", "HEAD:README.md", "", "HEAD\nHEAD", "abcdef12"]
)
def test_a_rev_that_names_no_commit(tree, ax, rev):
    done = ax("sessions", "near", "--", rev)
    assert (done.status, "names no commit" in done.err) == (1, True)
    assert not list(tree.path.rglob("written*"))


def test_repositories(shop, tree, ax):
    [row] = ax.rows("insights", "repositories")
    assert row == {
        "name": "shop",
        "remote": "example.com/acme/shop",
        "root": str(shop.path),
        "first_commit": shop.git("rev-parse", "HEAD~1"),
        "default_branch": "main",
        "checkout_count": 2,
        "last_seen": row["last_seen"],
        "checkouts": [{"path": str(shop.path), "branch": "main"}, {"path": str(tree.path), "branch": "tax"}],
        "problem": None,
    }
    assert row["last_seen"].startswith("2026-03-03T09:00")
    assert "not on this disk: 1." in ax("insights", "repositories", "--project", "blog").out


def test_checkouts_and_git(shop, tree, ax):
    tree.write({"draft.py": "1"})
    keys = ("worktree", "head", "dirty", "sessions", "calls", "failures", "commits", "files")
    assert [tuple(map(row.get, keys)) for row in ax.rows("insights", "checkouts")] == [
        (None, shop.head, False, 2, 3, 1, 1, 2),
        ("tax", tree.head, True, 1, 2, 0, 1, 1),
    ]
    assert ax.rows("insights", "git") == [
        {"repository": "shop", "checkouts": 2, "sessions": 3, "sessions_with_checkout": 3}
        | {"commits": 3, "attributed": 2, "touched": 5, "produced": 2, "observed": 2}
    ]


def test_schema(tree, ax):
    rows = {row["name"]: (row["state"], row["rows"]) for row in ax.rows("insights", "schema")}
    assert (rows["session"], rows["git_commit"]) == (("active", 5), ("conditional", 3))
    assert "turn_index_data" not in rows


def test_graph_health(home, shop, tree, ax, settings):
    def failing():
        rows = ax.rows("insights", "graph-health", "--no-refresh")
        return {row["check"]: row["samples"] for row in rows if row["offending"]}

    skills = {f"{folder}/skills/review/SKILL.md": "Review" for folder in (".claude", ".agents")}
    shop.write({".claude/skills/review/SKILL.md": "Review"})
    ax("ingest")
    assert failing() == {}
    fork = shop.clone(home / "fork")
    fork.git("remote", "set-url", "origin", "https://example.com/other/fork")
    fork.write({f"../{path}": text for path, text in skills.items()})
    working(home, "fork", fork.path)
    ax("ingest")
    Produced.insert(session_id=7, commit_id=1, basis="window").execute()
    file = SourceFile.select().dicts().get()
    SourceFile.insert(file | {"id": None, "path": file["path"].upper()}).execute()
    found = failing()
    assert found.pop("duplicate files")[0].lower() == file["path"].lower()
    root = shop.git("rev-parse", "HEAD~1")
    assert found == {
        "repositories sharing a root commit": [root],
        "produced links without a checkout or time": [root],
        "colliding skill names": ["review"],
        "rows without a session": ["produced:7"],
    }


def test_project_harness(home, shop, tree, ax, monkeypatch):
    scripts = '\ufeff{"scripts": {"lint": "eslint .", "dev": "vite"}}'
    shop.commit("Guide", {"AGENTS.md": "Never commit directly to `main`.\n", "package.json": scripts})
    shop.write({"src/cart.py": "dirty\n", "README.md": "dirty\n"})
    monkeypatch.chdir(shop.path)
    report = ax.json("project", "harness")
    layers = {row["layer"]: (row["status"], row["signals"]) for row in report["rows"]}
    assert layers["verification"] == ("strong", ["npm run lint", "pytest"])
    assert layers["boundary"] == ("strong", ["linked worktrees", "written branch policy"])
    assert [(row["strength"], row["scope"]) for row in report["guidance_sources"]] == [
        ("tracked", "repository")
    ]
    assert report["revisions"][0]["commit"] == shop.head
    assert {"name": "pytest", "manifest": None, "calls": 1} in report["stacks"]
    assert report["main_branch_risk"] == {
        "status": "observed",
        "branch": "main",
        "uncommitted": ["src/cart.py"],
        "edits": 1,
        "commits": 1,
    }
    assert "sessions made 1 edit and 1 commit there" in ax("project", "harness").out


def test_merely_being_a_repository_is_no_signal(shop, ax, monkeypatch):
    monkeypatch.chdir(shop.path)
    report = ax.json("project", "harness")
    assert [row["status"] for row in report["rows"][2:]] == ["weak", "weak"]
    assert report["main_branch_risk"]["status"] == "needs_more_evidence"


def test_onboarding(home, ax):
    GitRepository(home / ".claude").commit("Track", {"CLAUDE.md": "Mine"})
    codex = GitRepository(home / ".codex").write({"AGENTS.md": "Mine"})
    report = ax.json("onboarding")
    assert {row["id"]: row["status"] for row in report["rows"]} == {
        "claude": "ok",
        "codex": "warn",
        "agents": "absent",
    }
    assert len(report["checklist"]) == 5
    codex.commit("Track")
    assert ax.json("onboarding")["checklist"] == []

import shutil

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.repository import GitRepository


def install(home, name, role=""):
    file = home / ".claude/skills" / name / "SKILL.md"
    file.parent.mkdir(parents=True)
    file.write_text(f"---\nname: {name}\ndescription: Does {name}\nrole: {role}\n---\n")
    return file


def invoke(home, name, times):
    session = ClaudeSession(home, id=name.replace(":", "-"))
    for _ in range(times):
        session.prompt("Go on with the next one").skill(name).reply("Done.")
    return session


def test_the_score(home, ax):
    install(home, "test-first")
    repository = GitRepository(home / "shop")
    session = ClaudeSession(home, cwd=home / "shop")
    for number in range(10):
        session.prompt(f"Write feature {number}").skill("test-first")
        if number == 0:
            session.shell("cat x", "cat: x: No such file or directory", exit_code=1)
        if number < 3:
            sha = repository.commit(f"Feature {number}", {"a.py": str(number)}, at=session.at)
            session.shell("git commit -am x", f"[main {sha[:7]}] Feature {number}")
        session.reply("Writing.").reply("Nearly.").reply("Done.")
        if number in (4, 7):
            session.prompt("No, that's wrong")
    for _ in range(2):
        session.prompt("What next?").reply("The test-first skill could help.")
    (row,) = ax.rows("skills", "weighted")
    terms = [row[key] for key in ("invocations", "errors", "corrections", "commits", "proposed")]
    assert (terms, row["score"], row["flagged"]) == ([10, 1, 2, 3, 2], 7, False)
    assert ax.rows("skills", "weighted", "--doctor-threshold", 1)[0]["flagged"]
    assert ax.rows("skills", "weighted", "--window", "2026-04-01") == []
    assert len(ax.rows("skills", "uses", "test-first")) == 10


def test_roles_from_every_source_and_their_weights(home, ax, settings):
    gone = install(home, "old", "repair")
    install(home, "review", "verification")
    invoke(home, "review", 2), invoke(home, "old", 1), invoke(home, "plan", 3)
    settings.config_file.parent.mkdir(parents=True)
    settings.config_file.write_text("[roles]\nverification = 2\n")
    for _ in range(2):
        assert ax("skills", "tag", "Review", "Framing", "--confidence", 0.5).status == 0
    shutil.rmtree(gone.parent)
    links = [(row["role"], row["source"], row["confidence"]) for row in ax.rows("skills", "roles", "review")]
    assert links == [("framing", "user", 0.5), ("verification", "frontmatter", 1)]
    assert [(row["skill"], row["score"]) for row in ax.rows("skills", "weighted")] == [
        ("review", 4),
        ("plan", 3),
    ]
    assert ax.rows("roles") == [
        {"role": "framing", "weight": 1, "skills": 1},
        {"role": "verification", "weight": 2, "skills": 1},
    ]
    assert ax.rows("skills", "by-role", "framing") == [{"skill": "review", "invocations": 2, "sessions": 1}]
    assert ax.json("sessions", "show", "plan", "--by-role")["roles"] == {"(unclassified)": ["plan"]}
    ax("skills", "tag", "review", "framing", "--remove")
    assert ax.rows("skills", "by-role", "framing") == []
    assert (ax("skills", "roles", "nope").status, ax("skills", "tag", "review", "2 x").status) == (1, 2)


def test_classify_then_lint(home, ax):
    invoke(home, "kit:plan", 3), invoke(home, "rare", 2)
    brief = home / ".ax/tasks/classify-kit__plan.md"
    assert [row["path"] for row in ax.rows("skills", "classify", "--dry-run")] == [
        str(brief)
    ] and not brief.exists()
    ax("skills", "classify")
    assert len(ax.json("skills", "lint")["pending"]) == 1
    filled = (
        brief.read_text()
        .replace('primary_role: ""', "Primary_Role: Framing")
        .replace("[]", "repair, framing")
    )
    brief.write_bytes(f"\n{filled}".replace("\n", "\r\n").encode("utf-8-sig"))
    assert ax.rows("skills", "classify")[0]["existed"]
    assert ax.json("skills", "lint")["applied"][0]["roles"] == ["framing", "repair"]
    assert not brief.exists() and ax.rows("skills", "classify") == []


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ("primary_role: two words", "not a role"),
        ("primary_role: a\nconfidence: 0,8", "0 to 1"),
        ("a: [", "YAML"),
    ],
)
def test_an_invalid_brief_is_reported_and_kept(home, ax, fields, names):
    invoke(home, "plan", 1)
    (home / "classify-plan.md").write_text(f"---\nax_classify: plan\n{fields}\n---\n")
    done = ax("skills", "lint", "--task-dir", ".")
    assert done.status == 1 and names in done.err and (home / "classify-plan.md").exists()

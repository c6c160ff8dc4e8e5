import shutil

import pytest

from models.skills import Skill
from models.store import evidence
from tests.ingest.git_tools import working

REVIEW = (
    "---\nname: review\ndescription: >\n  Check a change\n  before merging\n"
    "role: [Verification, repair]\n---\n"
)


def put(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def found(word):
    sql = "SELECT name FROM skill WHERE id IN (SELECT rowid FROM skill_index WHERE skill_index MATCH ?)"
    return [name for (name,) in evidence.execute_sql(sql, [word])]


def test_every_place_is_read_by_the_first_ingest(home, shop, refresh):
    put(home / ".claude/skills/review/SKILL.md", REVIEW)
    put(home / ".agents/skills/notes/SKILL.md", "# Take notes\n")
    put(
        shop.path / ".claude/skills/deploy/SKILL.md",
        "---\ndescription: Use when: shipping\nrole: execution\n---",
    )
    plugin = home / ".claude/plugins/cache/market/powers"
    put(plugin / "2.0/skills/plan/SKILL.md", "---\nname: plan\ndescription: Plan\n---\n")
    put(plugin / "2.0/commands/go.md", "Go")
    put(plugin / "1.0/skills/old/SKILL.md", "Old")
    put(plugin / "1.0/.orphaned_at", "1")
    put(home / ".claude/commands/git/sync.md", "---\ndescription: Sync\n---\n")
    put(home / ".claude/commands/review.md", "A namesake")
    put(home / ".codex/prompts/tidy.md", "Tidy")
    working(home, "a", shop.path)
    refresh()
    assert {s.name: (s.scope, s.description, s.roles) for s in Skill.select()} == {
        "review": ("user", "Check a change before merging", ["verification", "repair"]),
        "notes": ("shared", "Take notes", []),
        "deploy": ("project", "Use when: shipping", ["execution"]),
        "powers:plan": ("plugin", "Plan", []),
        "powers:go": ("command", "Go", []),
        "git:sync": ("command", "Sync", []),
        "prompts:tidy": ("command", "Tidy", []),
    }
    assert not refresh().changed


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + REVIEW, REVIEW.replace("\n", "\r\n"), REVIEW.replace("\n", "\r"), "\n" + REVIEW.strip()],
)
def test_a_skill_as_editors_save_it(home, refresh, text):
    put(home / ".claude/skills/folder/SKILL.md", text)
    refresh()
    skill = Skill.get()
    assert (skill.name, skill.description) == ("review", "Check a change before merging")


def test_a_skill_in_another_encoding_is_named(home, refresh):
    put(home / ".claude/skills/review/SKILL.md", REVIEW.encode("utf-16"))
    [warning] = refresh().warnings
    assert ("not UTF-8" in warning, Skill.get().name) == (True, "review")


def test_a_skill_is_edited_removed_and_restored(home, refresh):
    file = put(home / ".claude/skills/review/SKILL.md", REVIEW)
    refresh()
    put(file, REVIEW.replace("merging", "a release"))
    refresh()
    assert (found("merging"), found("release")) == ([], ["review"])
    shutil.rmtree(file.parent)
    refresh()
    assert Skill.get().removed_at is not None
    put(file, REVIEW)
    refresh()
    assert (Skill.get().removed_at, found("merging")) == (None, ["review"])


def test_chosen_folders_replace_the_usual_ones(home, refresh, monkeypatch):
    put(home / ".claude/skills/review/SKILL.md", REVIEW)
    put(home / "one/a/SKILL.md", "A")
    put(home / "two/b/SKILL.md", "B")
    put(home / "three/c.md", "C")
    monkeypatch.setenv("AX_SKILLS_DIRS", "~/one,~/two")
    monkeypatch.setenv("AX_COMMAND_DIRS", "~/three")
    refresh()
    assert sorted(Skill.select(Skill.name).scalars()) == ["a", "b", "c"]

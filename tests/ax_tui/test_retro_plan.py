from pathlib import Path

import pytest

from tests.ax_tui.retro_cases import emit, quiet

PLAN = (
    "retro",
    "plan",
    "--slug=seed-first",
    "--title=Seed first",
    "--hypothesis=Fewer",
    "--plan-path=plan.md",
)
SAFETY = ("--recovery-path=Delete it", "--smoke-test-command=true", "--disable-command=rm x")


@pytest.fixture(autouse=True)
def plan_file(home):
    (home / "plan.md").write_bytes(
        b"\xef\xbb\xbf---\r\nstatus: agreed\r\n---\r\nRun the seed.\r\nThen test.\r\n"
    )


def test_a_plan_is_accepted_and_lands_like_any_proposal(ax, home):
    one, two = quiet(home, 6), quiet(home, 7)
    number = emit(ax, home, one, tried="a", failed="stale data")["id"]
    emit(ax, home, two, tried="b")
    done = ax.json(*PLAN, "--form=skill", f"--evidence-retros={number}, {two.id},{one.id}")
    shown = ax.json("improve", "show", done["proposal"])
    assert (shown["status"], shown["confidence"], shown["text"]) == (
        "accepted",
        "medium",
        "Run the seed.\nThen test.",
    )
    assert (shown["experiment"]["id"], shown["experiment"]["brief"]) == (done["experiment"], done["brief"])
    assert [(row["session"], row["text"]) for row in shown["rows"]] == [(one.id, "stale data"), (two.id, "b")]
    skill = home / ".claude/skills/seed-first/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(shown["block"])
    assert [row["finding"] for row in ax.rows("improve", "lint")] == ["reconciled"]
    assert (home / "plan.md").exists()
    assert "is accepted" in ax(*PLAN, "--form=skill").err


def test_guidance_belongs_to_the_repository_and_outlives_the_detectors(ax, home, shop, monkeypatch):
    monkeypatch.chdir(shop.path)
    (shop.path / "plan.md").write_text("Why, at length.")
    done = ax.json(
        *PLAN, "--form=guidance", "--wording=Seed first.", "--artifact-path=RULES.md", "--leave-open"
    )
    assert (done["status"], done["experiment"], done["brief"]) == ("open", None, None)
    quiet(home, cwd=str(shop.path))
    assert [row["project"] for row in ax.rows("improve", "list")] == ["shop"]
    ax.json("improve", "accept", done["proposal"], "--apply", "--yes")
    assert (shop.path / "RULES.md").read_text().split("\n")[1] == "Seed first."


@pytest.mark.parametrize("form", ["--form=hook", "--form=automation"])
def test_a_hook_or_automation_stays_open_and_needs_its_contract(ax, form):
    first = ax.json(*PLAN, form, *SAFETY)
    assert (first["status"], first["missing_safety"]) == ("open", ["failure_mode"])
    assert ax("improve", "accept", first["proposal"]).status == 1
    whole = ax.json(*PLAN, form, *SAFETY, "--failure-mode=fail_open")
    assert (whole["proposal"], whole["status"]) == (first["proposal"], "open")
    assert ax("improve", "accept", first["proposal"]).status == 0


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--plan-path=gone.md", "no plan at"),
        ("--plan-path=.", "not an ordinary file"),
        ("--slug=../up", "--slug takes"),
        ("--title= ", "--title is empty"),
        ("--wording= ", "needs a wording"),
        ("--evidence-retros=9", "names no retro"),
        ("--command=true", "only with --form hook or automation"),
        ("--failure-mode=fail_open", "only with --form hook or automation"),
    ],
)
def test_a_bad_plan_registers_nothing(ax, flag, cause):
    done = ax(*PLAN, "--form=skill", flag)
    assert done.status and cause in done.err
    assert ax.rows("improve", "list", "--status=all") == []


def brief_of(ax, *flags):
    id = ax.json(*PLAN, *SAFETY, "--failure-mode=fail_open", *flags)["proposal"]
    return id, Path(ax.json("improve", "accept", id)["path"]).read_text()


@pytest.mark.parametrize("form", ["--form=hook", "--form=automation"])
def test_without_a_command_the_brief_asks_for_one(ax, form):
    id, brief = brief_of(ax, form)
    assert f"`# ax:{id}`" in brief and "Write a command" in brief and "The exact text" not in brief
    assert ax.json("improve", "show", id)["block"] == "Run the seed.\nThen test."


def test_with_a_command_the_brief_holds_the_exact_entry(ax):
    id, brief = brief_of(ax, "--form=hook", "--command=make seed", "--event=PostToolUse", "--tool=Bash")
    assert f'"make seed # ax:{id}"' in brief and '"matcher": "Bash"' in brief and "hooks.PostToolUse" in brief
    id, brief = brief_of(ax, "--form=automation", "--command=make seed", "--schedule=0 9 * * 1")
    assert f"0 9 * * 1 make seed # ax:{id}" in brief

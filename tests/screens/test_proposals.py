import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.repository import GitRepository
from ax_tui.improve import decisions
from ax_tui.improve.proposals import Citation
from models.improve import Proposal
from tests.ax_tui.drafts import RULE, SAFETY, proposed
from tests.screens.histories import HOSTILE

GUIDANCE = "# shop\n\nMoney is whole cents.\n"
AGREE = ("tab", "enter")


def work(home, cwd, day, count, *, failing):
    """Sessions that run the tests, an hour apart from the start of a day in March."""
    for number in range(count):
        at = datetime(2026, 3, day, tzinfo=UTC) + timedelta(hours=number)
        id = f"{day:04}{number:04}-aaaa-4bbb-8ccc-000000000000"
        session = ClaudeSession(home, id, cwd=str(cwd), at=at).prompt(f"Ticket {day}-{number}")
        if failing:
            session.shell("pytest -q", "bash: pytest: command not found", exit_code=127)
        session.shell("uv run pytest -q", "12 passed").reply("Done.")


@pytest.fixture
def root(home):
    repository = GitRepository(home / "code/shop")
    repository.commit("Start", {"CLAUDE.md": GUIDANCE})
    return repository.path


@pytest.fixture
def found(home, root, refresh):
    """The proposal that twelve sessions with one failure lead to."""
    work(home, root, 2, 12, failing=True)
    refresh()
    return Proposal.get()


def status(proposal):
    return Proposal.get_by_id(proposal.id).status


def lesser(settings, root, name):
    return proposed(
        settings, root, title=f"Mind the {name}", trigger=f"workaround:{name}", sessions=3, frequency=3
    )


async def test_the_whole_loop_by_keys(open_app, home, root, refresh, monkeypatch, ax):
    async with open_app() as user:
        await user.press("4")
        assert "No proposals" in user.sees

        work(home, root, 2, 12, failing=True)
        refresh()
        await user.notice_new_data()
        for shown in (
            "✗ pytest -q",
            "command not found",
            "✓ uv run pytest -q",
            "12 of 12 sessions",
            "+<!--ax:",
        ):
            assert shown in user.sees

        await user.press("a", *AGREE)
        id = Proposal.get().id
        assert f"<!--ax:{id}-->" in (root / "CLAUDE.md").read_text()
        await user.press("right")
        assert "0 of 3 sessions" in user.sees

        work(home, root, 10, 30, failing=False)
        monkeypatch.setenv("AX_NOW", "2026-03-13T12:00:00Z")
        refresh()
        await user.notice_new_data()
        assert "12 of 12 before, 0 of 30 after" in user.sees
        assert "Experiments (1 to lock)" in user.sees
        await user.matches_snapshots()

        await user.press("a", "enter")
        assert f"ax improve verdict {id} --set adopted" in user.sees
        await user.press(*AGREE)
        assert "locked · adopted" in user.sees
        assert "to lock" not in user.sees
        assert "Lock verdict" not in user.sees
    assert ax.json("improve", "verdict", id)["locked"] == "adopted"


async def test_how_it_looks(open_app, settings, root, found):
    decisions.reject(settings, lesser(settings, root, "gap").id)
    async with open_app() as user:
        await user.press("4")
        await user.matches_snapshots("queue")
        await user.press("a")
        await user.matches_snapshots("accept", sizes=[(80, 24)], themes=["dark"])
        await user.press(*AGREE, "left")
        await user.matches_snapshots("history", sizes=[(120, 40)], themes=["dark"])
        assert str(root.parent) not in user.sees


async def test_accepting_starts_on_cancel_and_names_the_command(open_app, root, found):
    async with open_app() as user:
        await user.press("4", "a")
        assert f"ax improve accept {found.id} --apply" in user.sees
        await user.press("enter")
    assert (status(found), (root / "CLAUDE.md").read_text()) == ("open", GUIDANCE)


async def test_undo_takes_back_the_last_decision_from_the_next_proposal(open_app, settings, root, found):
    other = lesser(settings, root, "gap")
    async with open_app() as user:
        await user.press("4", "a", *AGREE)
        assert user.screen.queue.row["id"] == other.id
        await user.press("u")
        assert f"-<!--ax:{found.id}-->" in user.sees
        await user.press(*AGREE)
        assert user.screen.queue.row["id"] == found.id
    assert (status(found), (root / "CLAUDE.md").read_text()) == ("open", GUIDANCE)


async def test_undo_warns_before_it_loses_an_edit(open_app, settings, root, found):
    decisions.accept(settings, found.id, "apply")
    file = root / "CLAUDE.md"
    file.write_text(file.read_text().replace("uv run", "just"))
    async with open_app() as user:
        await user.press("4", "u")
        assert "loses those edits" in user.sees
        assert f"ax improve undo {found.id} --force" in user.sees
        await user.press(*AGREE)
    assert file.read_text() == GUIDANCE


async def test_a_file_edited_while_the_diff_shows_is_left_alone(open_app, root, found):
    async with open_app() as user:
        await user.press("4", "a")
        (root / "CLAUDE.md").write_text(mine := f"<!--ax:{found.id}-->\nMine.\n<!--/ax:{found.id}-->\n")
        await user.press(*AGREE)
        assert "CLAUDE.md" in user.toasts[-1]
    assert (status(found), (root / "CLAUDE.md").read_text()) == ("open", mine)


async def test_without_the_repository_one_key_writes_the_brief(open_app, home, root, found):
    shutil.rmtree(root)
    brief = home / ".ax/tasks" / f"{found.id}.md"
    async with open_app() as user:
        await user.press("4")
        assert "The repository is not on this disk" in user.sees
        await user.press("a")
        assert "uv run" in brief.read_text()
        assert "Accepted 1" in user.sees
        await user.press("u", *AGREE)
    assert (status(found), brief.exists()) == ("open", False)


async def test_the_dialog_also_offers_a_brief(open_app, root, found):
    async with open_app() as user:
        await user.press("4", "a", "tab", "tab", "enter")
    assert (root / ".ax/tasks" / f"{found.id}.md").exists()
    assert (root / "CLAUDE.md").read_text() == GUIDANCE


async def test_a_hook_gets_only_a_brief(open_app, settings, root):
    hook = proposed(settings, root, form="hook", safety=SAFETY)
    async with open_app() as user:
        await user.press("4")
        assert "ax edits no settings" in user.sees
        await user.press("a")
    assert (root / ".ax/tasks" / f"{hook.id}.md").exists()


async def test_decisions_outlive_a_restart_and_a_new_ingest(open_app, settings, root, found, ax):
    async with open_app() as user:
        await user.press("4", "x", "escape")
        assert status(found) == "open"
        await user.press("x")
        await user.type("we moved to tox")
        await user.press("enter")
    assert ax("ingest", "--reset").status == 0
    async with open_app() as user:
        await user.press("4")
        assert "Proposals 0 open" in user.sees
        assert "Rejected: we moved to tox." in user.sees
        await user.press("u", *AGREE)
        assert "Proposals 1 open" in user.sees


async def test_x_then_enter_rejects(open_app, found):
    async with open_app() as user:
        await user.press("4", "x", "enter")
    assert status(found) == "rejected"


async def test_a_picked_and_edited_wording_is_what_gets_written(open_app, settings, root):
    proposed(settings, root)
    async with open_app() as user:
        await user.press("4", "w")
        assert "(2 of 2)" in user.sees
        await user.press("e")
        await user.type(" Ever.")
        await user.press("ctrl+s", "y")
        wording = f"{RULE} Bare `pytest` is not installed. Ever."
        assert wording in user.clipboard
        await user.press("a")
        assert "--wording" in user.sees
        await user.press(*AGREE)
    assert f"\n{wording}\n" in (root / "CLAUDE.md").read_text()


async def test_as_a_guard_with_its_backtest_and_back_again(open_app, home, found):
    file = home / ".claude/settings.json"
    async with open_app() as user:
        await user.press("4", "A")
        await user.type("guard")
        await user.press("enter")
        assert "12 that failed" in " ".join(user.sees.replace("│", " ").split())
        await user.press(*AGREE)
        assert "Install it now?" in user.sees
        assert not file.exists()
        await user.press(*AGREE)
        assert "ax-hook:guard-" in json.dumps(json.loads(file.read_text())["hooks"]["PreToolUse"])
        await user.press("u", *AGREE)
    assert not file.exists()


async def test_as_a_card(open_app, root, found, ax):
    async with open_app() as user:
        await user.press("4", "A")
        await user.type("card")
        await user.press("enter")
        assert f"ax improve accept {found.id} --as-card" in user.sees
        await user.press(*AGREE)
    assert [card["title"] for card in ax.rows("cards", "list")] == [found.title]
    assert (status(found), (root / "CLAUDE.md").read_text()) == ("accepted", GUIDANCE)


@pytest.mark.parametrize(("size", "steps"), [((120, 40), 1), ((80, 24), 2)])
async def test_enter_leads_to_the_cases_and_their_transcripts(open_app, found, size, steps):
    async with open_app(size) as user:
        await user.press("4", *["enter"] * steps)
        assert "Cases:" in user.sees
        await user.press("j", "enter")
        assert "Ticket 2-10" in user.sees
        await user.press("escape", "escape")
        assert "12 of 12 sessions" in user.sees


async def test_the_filter_and_the_scope_narrow_the_queue(open_app, settings, root, found):
    lesser(settings, root, "gap")
    async with open_app() as user:
        await user.press("4", "slash")
        await user.type("gap")
        assert "Proposals 1 open" in user.sees
        await user.type("x")
        assert "Nothing matches “gapx”" in user.sees
        await user.press("escape")
        assert "Proposals 2 open" in user.sees
        await user.press("t")
        await user.type("24")
        await user.press("enter")
        assert "Proposals 1 open" in user.sees
        assert "12 of 12" not in user.sees


async def test_history_shows_each_diff_and_rolls_a_run_back(open_app, settings, root, found):
    run = decisions.accept(settings, found.id, "apply").run
    async with open_app() as user:
        await user.press("4")
        await user.click("History")
        assert f"+<!--ax:{found.id}-->" in user.sees
        await user.press("u")
        assert f"ax history rollback {run}" in user.sees
        await user.press(*AGREE)
        assert (status(found), (root / "CLAUDE.md").read_text()) == ("open", GUIDANCE)
        assert "then rolled back" in user.sees
        await user.press("u")
        assert "nothing that can be restored" in user.toasts[-1]
        await user.press("space", "space")
        assert "2 marked" in user.sees


async def test_text_from_transcripts_stays_text(open_app, settings, root):
    cited = Citation("call", "c1", None, None, None, HOSTILE, HOSTILE, HOSTILE)
    proposed(settings, root, title=HOSTILE, hypothesis=HOSTILE, wordings=[HOSTILE], evidence=[cited])
    async with open_app() as user:
        for keys in (
            ["4"],
            ["enter"],
            ["escape", "e"],
            ["escape", "x"],
            ["escape", "a"],
            [*AGREE, "right"],
            ["right"],
        ):
            await user.press(*keys)
            assert "[/x] [b unclosed [$x] [Foo]" in user.sees
            assert "\x1b" not in user.sees

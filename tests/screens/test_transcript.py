import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from models.evidence import Call
from models.views import transcript as queries
from models.views.registry import Link
from tests.screens.histories import login_session


@pytest.fixture
def login(home, refresh):
    session = login_session(home)
    refresh()
    return session


def selected(user):
    return user.screen.view.selected.text


async def test_it_shows_prompts_calls_diffs_and_compactions(open_app, login):
    async with open_app() as user:
        await user.press("enter")
        for shown in ("❯ The login page", "✗ exit 1", "AssertionError", "+    return redirect('/home')"):
            assert shown in user.sees
        assert "Context compacted at 160k tokens" in user.sees and "2 passed" not in user.sees
        await user.matches_snapshots()
        await user.press("o")
        assert "2 passed" in user.sees
        await user.press("escape")
        assert "Sessions 1" in user.sees


async def test_keys_jump_to_prompts_failures_and_matches(open_app, login):
    async with open_app((80, 24)) as user:
        await user.press("enter", "J")
        assert selected(user).startswith("Now cover")
        await user.press("K", "f")
        assert selected(user) == "pytest -q"
        await user.press("f", "y")
        assert user.clipboard == "ruff check" and "E501" in user.sees
        await user.press("g", "/")
        await user.type("passed")
        await user.press("enter", "n")
        assert "match 2 of 2" in user.sees and "│ 2 passed" in user.sees
        await user.press("N")
        assert "match 1 of 2" in user.sees


async def test_enter_goes_into_a_subagent_and_escape_comes_back(open_app, login):
    async with open_app() as user:
        await user.press("enter", "f", "j", "enter")
        assert "Fix login redirect › " in user.sees and "The kiosk view" in user.sees
        await user.press("escape")
        assert "Find every caller" in selected(user)


async def test_a_link_opens_it_at_a_call(open_app, login):
    async with open_app((80, 24)) as user:
        seq = Call.get(Call.output == "2 passed").seq
        user.app.open_link(Link("transcript", {"id": login.id[:8], "seq": seq}))
        await user.settle()
        assert user.screen.view.selected.seq == seq and "│ 2 passed" in user.sees


async def test_a_link_to_a_missing_session_says_so(open_app, login):
    async with open_app() as user:
        user.app.open_link(Link("transcript", {"id": "ffff"}))
        await user.settle()
        await user.press("j", "G", "enter", "o", "y", "R", "/", "a")
        assert "No session has an id that starts with 'ffff'" in user.sees


async def test_unfolding_reads_the_whole_output_from_the_transcript(open_app, home, refresh):
    ClaudeSession(home).shell("seq 900", "\n".join(f"line {number}" for number in range(900)))
    refresh()
    async with open_app() as user:
        await user.press("enter")
        assert "line 450" not in user.screen.view.selected.output
        await user.press("enter", "/")
        await user.type("line 450")
        assert "│ line 451" in user.sees


async def test_it_follows_a_live_session_only_while_its_end_is_in_sight(open_app, home, refresh):
    session = ClaudeSession(home, at="2026-03-09T11:58:00Z").prompt("Count")
    for number in range(20):
        session.reply(f"Step {number}")
    refresh()
    async with open_app((80, 24)) as user:
        await user.press("enter")
        assert "● running" in user.sees and selected(user) == "Step 19"
        session.reply("Step 20")
        refresh()
        await user.notice_new_data()
        assert "Step 20" in user.sees and selected(user) == "Step 19"
        await user.press("g")
        before = user.lines[3:-2]
        session.reply("Step 21")
        refresh()
        await user.notice_new_data()
        assert [line[:70] for line in user.lines[3:-2]] == [line[:70] for line in before]
        assert "+1 new" in user.sees


async def test_a_script_is_told_by_its_commands(open_app, home, refresh):
    CodexSession(home).prompt("Check").script([("cargo fmt", "", 0), ("cargo test", "1 failed", 101)])
    refresh()
    async with open_app() as user:
        await user.press("enter")
        assert [entry.text for entry in user.screen.view.entries] == ["Check", "cargo fmt", "cargo test"]
        assert "exit 101" in user.sees


async def test_a_fork_leads_to_the_history_that_it_copied(open_app, home, refresh, login):
    login.fork().wait(60).prompt("Try another way")
    refresh()
    async with open_app() as user:
        await user.press("enter")
        assert "Continues from Fix login redirect" in user.sees and "The login page" not in user.sees
        await user.press("enter")
        assert "The login page" in user.sees


async def test_a_long_one_is_laid_out_as_it_is_read(open_app, home, refresh):
    session = ClaudeSession(home).prompt("Go")
    for number in range(450):
        session.shell(f"step {number}", f"first {number}\nlast {number}", exit_code=int(number == 230))
    refresh()
    async with open_app((80, 24)) as user:
        await user.press("enter", "o", "G")
        assert "last 449" in user.lines[-3]
        await user.press("f")
        assert selected(user) == "step 230" and "first 229" in user.sees and "last 231" in user.sees
        for _ in range(3):
            before = user.lines[3]
            await user.press("pageup")
            assert before != user.lines[3]
            await user.press("pagedown")
            assert before[8:-2] == user.lines[3][8:-2]
            await user.press("pageup")
        await user.press("g")
        assert "❯ Go" in user.lines[3]


def test_only_what_changed_is_read_again(home, settings, refresh):
    session = ClaudeSession(home).prompt("Go").shell("make", "done")
    refresh()
    stored = queries.session_named(session.id)
    before = queries.transcript(stored, {}).records
    Call.update(status="error", exit_code=2).execute()
    session.reply("Built.")
    refresh()
    prompt, call, reply = queries.transcript(stored, before).records.values()
    assert prompt is next(iter(before.values()))
    assert (call.exit_code, reply.text) == (2, "Built.")

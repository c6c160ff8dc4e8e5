import math

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from widgets.chart import AXIS, Bar

DOLLAR = {"input": 0, "output": 40_000, "cache_read": 0, "cache_write": 0}  # on Opus


@pytest.fixture
def history(home, refresh):
    def work(title, day, dollars, **options):
        session = ClaudeSession(home, at=f"2026-{day}T13:00Z", model="claude-opus-4-6", **options).prompt(
            title
        )
        for _ in range(dollars):
            session.reply("done", **DOLLAR)
        return session

    work("Plan the shop", "02-25", 4)
    work("Fix the login", "03-03", 2).subagent("Look around").reply("seen", cache_read=190_000)
    work("Rewrite the [/cart]", "03-06", 6, branch="cart").reply("hm", model="claude-opus-4-99")
    codex = CodexSession(home, cwd="/home/dev/api", at="2026-03-09T10:00Z")
    codex.prompt("Add a retry").reply("added", input=100_000, output=10_000).limits(62)
    refresh()


async def last_week(user):
    await user.press("3")
    while user.app.choice.period != "7d":
        await user.press("[")


async def test_the_week_against_the_one_before(open_app, history):
    async with open_app() as user:
        await last_week(user)
        for text in (
            "Spend per day",
            "Period before",
            "$4.00",
            "Unpriced tokens",
            "Cache saved",
            "Codex 5h, 1h ago",
            "62% used",
        ):
            assert text in user.sees
        assert "Rewrite the [/cart]" in user.sees
        await user.matches_snapshots()


async def test_each_breakdown_leads_to_its_sessions_and_on_to_a_transcript(open_app, history):
    async with open_app((80, 24)) as user:
        await last_week(user)
        for by, name in (("project", "shop"), ("branch", "cart"), ("harness", "codex"), ("role", "subagent")):
            await user.press("b")
            assert f"By {by}" in user.sees and name in user.sees
        await user.press("left", "j", "enter")
        assert "Add a retry" in user.sees and "Fix the login" not in user.sees
        await user.press("enter")
        assert "added" in user.sees
        await user.press("escape", "escape")
        assert user.screen.breakdown.row["harness"] == "codex"


async def test_a_bar_leads_to_the_sessions_of_its_day(open_app, history):
    async with open_app() as user:
        await last_week(user)
        await user.press("shift+tab", "shift+tab", *["left"] * 3)
        assert "Fri 06 Mar 2026: $6.00, before $0.00" in user.sees
        await user.press("enter")
        assert "$6.00 for 7 requests in 1 session" in user.sees


async def test_the_totals_lead_to_the_period_before_and_to_what_is_unpriced(open_app, history):
    async with open_app() as user:
        await last_week(user)
        await user.press("shift+tab", "j", "enter")
        assert "Plan the shop" in user.sees and "Fix the login" not in user.sees
        await user.press("escape", "j", "enter")
        assert "claude-opus-4-99" in user.sees and "Add a retry" not in user.sees


async def test_filter_and_new_data_keep_the_place(open_app, history, home, refresh):
    async with open_app() as user:
        await user.press("3", "j")
        assert user.screen.breakdown.row["model"] == "gpt-5.5"
        ClaudeSession(home, at="2026-03-08T09:00Z").reply("done", output=9_000_000)
        refresh()
        await user.notice_new_data()
        assert user.screen.breakdown.row["model"] == "gpt-5.5" and "claude-sonnet-4-5" in user.sees
        await user.press("/")
        await user.type("gpt")
        assert "gpt-5.5" in user.sees and "claude-sonnet-4-5" not in user.sees


async def test_an_empty_period_says_so_and_a_longer_one_brings_the_panes_back(open_app, home, refresh):
    ClaudeSession(home, at="2026-02-20T09:00Z").prompt("hello").reply("done")
    refresh()
    async with open_app() as user:
        await last_week(user)
        assert "No model requests" in user.sees and "the last 7d" in user.sees and "$0.00" not in user.sees
        await user.press("]")
        assert "Spend per day" in user.sees


async def test_bars_stand_in_their_columns_and_odd_numbers_do_no_harm(open_app, history):
    async with open_app() as user:
        await user.press("3")
        chart = user.screen.chart
        values = [8, 4, 0, None, math.nan, math.inf, -1]
        chart.show("Odd", [Bar("[/x]\x1b", value, math.nan) for value in values])
        lines = chart.render().plain.splitlines()[:-1]
        columns = ["".join(line[AXIS + 9 * place] for line in lines).strip() for place in range(len(values))]
        assert columns[0] == "█" * len(lines) and len(columns[1]) == math.ceil(len(lines) / 2)
        assert columns[2:] == ["·", "?", "?", "?", "·"]
        for size in ((30, 8), (44, 14), (200, 60)):
            await user.resize(*size)
        assert "Spend per day" in user.sees

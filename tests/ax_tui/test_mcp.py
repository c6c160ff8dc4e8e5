import json
from contextlib import asynccontextmanager

import mcp
import pytest

from ax_tui.catalog import all_views
from ax_tui.demo.claude import ClaudeSession
from ax_tui.mcp.replies import MOST_CHARACTERS, reply
from ax_tui.mcp.server import Server
from ax_tui.mcp.tools import TOOLS


@asynccontextmanager
async def connected(settings):
    async with mcp.Client(Server(settings)) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            text = result.content[0].text
            return text if result.is_error else json.loads(text)

        call.client = client
        yield call


def test_every_view_is_reachable_and_described():
    assert sorted(view.name for tool in TOOLS for view in tool.views.values()) == sorted(all_views())
    for tool in TOOLS:
        assert tool.default in (None, *tool.views)
        assert len(tool.description) < 2000
        told = tool.description + tool.schema["properties"].get("view", {}).get("description", "")
        assert all(view.meaning in told for view in tool.views.values())
        assert all(schema.get("description") for schema in tool.schema["properties"].values())


async def test_a_tool_gives_the_same_rows_as_its_command(home, settings, ax):
    ClaudeSession(home).prompt("Fix totals").shell("pytest", "1 failed", exit_code=1).shell("pytest", "ok")
    async with connected(settings) as call:
        listed = {tool.name: tool for tool in (await call.client.list_tools()).tools}
        assert all(listed[tool.name].annotations.read_only_hint for tool in TOOLS)
        sessions = await call("ax_sessions")
        assert len(sessions["rows"]) == 1 and sessions == ax.json("sessions", "list")
        assert await call("ax_costs", by="day", since=9999) == ax.json(
            "costs", "summary", "--by", "day", "--since", 9999
        )
        assert (await call("ax_recall", query="totals"))["rows"] == ax.rows("recall", "totals")
        (failed,) = (await call("ax_calls", status="error"))["rows"]
        assert await call("ax_trace", action_id=failed["action_id"]) == ax.json("trace", failed["action_id"])


@pytest.mark.parametrize(
    ("tool", "arguments", "names"),
    [
        ("ax_report", {}, "failures"),
        ("ax_report", {"view": ["x"]}, "failures"),
        ("ax_report", {"view": "disk", "search": "x"}, "tasks"),
        ("ax_sessions", {"limit": 0}, "limit"),
        ("ax_sessions", {"view": "show"}, "id"),
        ("ax_sessions", {"view": "show", "id": "nope"}, "No session"),
    ],
)
async def test_a_bad_call_is_told_what_is_valid(settings, tool, arguments, names):
    async with connected(settings) as call:
        message = await call(tool, **arguments)
    assert isinstance(message, str) and names in message


async def test_a_reply_hides_the_home_folder(home, settings):
    ClaudeSession(home, cwd=home / "shop").prompt(f"Read {home}/notes")
    async with connected(settings) as call:
        (row,) = (await call("ax_sessions"))["rows"]
    assert (row["cwd"], row["title"]) == ("~/shop", "Read ~/notes")


@pytest.mark.parametrize("rows", [["word " * 40] * 900, ["word " * 90_000]])
def test_a_long_reply_drops_rows_and_says_how_many(home, rows):
    text = reply({"rows": rows, "omitted": 5, "other": list(range(9000))}, home)
    data = json.loads(text)
    assert MOST_CHARACTERS * 0.9 < len(text) < MOST_CHARACTERS
    assert data["rows"] and len(data["rows"]) + data["omitted"] == len(rows) + 5
    assert len(data["other"]) + data["other_omitted"] == 9000

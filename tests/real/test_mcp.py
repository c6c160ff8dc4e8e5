import json

import pytest

from ax_tui.demo.claude import ClaudeSession
from tests.real.test_hooks import agent

CALLS = {
    "claude": [
        {
            "tools": [
                {"name": "ToolSearch", "input": {"query": "select:mcp__ax__ax_insights,mcp__ax__ax_report"}}
            ]
        },
        {"tools": [{"name": "mcp__ax__ax_report", "input": {"view": "failures", "min_count": 1}}]},
    ],
    "codex": [
        {
            "tools": [
                {
                    "name": "exec",
                    "input": "text(await tools.mcp__ax__ax_report({view: 'failures', min_count: 1}));",
                }
            ]
        }
    ],
}


@pytest.mark.parametrize("harness", CALLS)
def test_the_agent_calls_ax_and_gets_rows(home, play, harness):
    ClaudeSession(home).prompt("Ship it").shell("deploy", "error: the quokka region is unknown", exit_code=1)
    add = [harness, "mcp", "add", "ax", "--env", "AX_HOME=/home/dev", "--", "ax", "mcp"]
    ask = agent(harness, "What fails?")
    if harness == "codex":  # or it sends its first request without waiting for the server
        ask += ["--config", "mcp_servers.ax.required=true"]
    played = play([add, ask], {"What fails": [*CALLS[harness], {"text": "Deploys."}]})
    sent = [json.dumps(request) for request in played.requests]
    assert "quokka" not in sent[0] and any("the quokka region is unknown" in request for request in sent)
    if harness == "claude":  # the meaning of every view reaches the model uncut
        assert any("verification-gaps: Sessions that" in request for request in sent)

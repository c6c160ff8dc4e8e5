import json

import pytest

from tests.ax_tui.drafts import RULE, proposed
from tests.real.conftest import HOME_INSIDE

SKILL = {"body": "Step one.", "measure": "Failures", "success_test": "Fewer", "stop_test": "More"}
PATCH = f"*** Begin Patch\n*** Add File: {HOME_INSIDE}/stray\n+x\n*** End Patch"
REPLIES = {
    "claude": [{"tools": [{"name": "StructuredOutput", "input": SKILL}]}],
    # Codex always offers its patch tool, which the read-only sandbox must turn down.
    "codex": [
        {"tools": [{"name": "exec", "input": f"text(await tools.apply_patch({json.dumps(PATCH)}));"}]},
        {"text": json.dumps(SKILL)},
    ],
}
MCP = '\n[mcp_servers.tickets]\ncommand = "python3"\nargs = ["/opt/kit/tickets_mcp.py"]\n'


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_with_agent(settings, play, home, provider):
    proposal = proposed(settings, form="skill", payload={"name": "tests"})
    played = play(
        [
            {"run": ["tee", "-a", f"{HOME_INSIDE}/.codex/config.toml"], "stdin": MCP},
            ["ax", "improve", "accept", proposal.id, "--with-agent", "--json"],
            ["ax", "history", "stats", "--json"],
            ["ax", "sessions", "list", "--json"],
        ],
        script={"Make this draft skill concrete": REPLIES[provider]},
        files={".config/ax/config.toml": f'[model]\nprovider = "{provider}"\n'},
    )
    done, stats, sessions = map(json.loads, played.outputs[1:])
    assert done["warning"] is None
    assert (home / ".claude/skills/tests/SKILL.md").read_text().endswith("Step one.\n")
    assert (home / ".claude/skills/tests/PLAN.md").exists()
    assert min(stats["tokens"].values()) > 0
    assert sessions["rows"] == []
    assert not (home / "stray").exists()
    sent = json.dumps([logged["request"] for logged in played.requests])
    for tool in ('"Bash"', '"Write"', "exec_command(args", '"exec_command"', "mcp__tickets", "spawn_agent"):
        assert tool not in sent


@pytest.mark.parametrize("ask", [["claude", "-p"], ["codex", "exec"]], ids=["claude", "codex"])
def test_an_applied_rule_reaches_the_model_and_hides_no_other_guidance(settings, play, ask):
    proposal = proposed(settings, project="acme", project_root=f"{HOME_INSIDE}/src/acme", harnesses=ask[:1])
    played = play(
        [["ax", "improve", "accept", proposal.id, "--apply", "--yes"], [*ask, "Say hello"]],
        script={"Say hello": [{"text": "Hello."}]},
        files={"src/acme/AGENTS.md": "Prefer small commits.\n"},
    )
    sent = json.dumps(played.requests)
    assert RULE in sent
    assert "Prefer small commits." in sent

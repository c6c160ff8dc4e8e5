import json

import pytest

from tests.ax_tui.retro_cases import NO_MAKE, SECRET, troubled
from tests.real.conftest import HOME_INSIDE

RETRO = {"tried": "Fix the total", "worked": None, "failed": "gmake is missing", "next": "Use make."}
REPLIES = {
    "claude": [{"tools": [{"name": "StructuredOutput", "input": RETRO}]}],
    "codex": [{"text": json.dumps(RETRO)}],
}


@pytest.mark.parametrize("provider", ["claude", "codex"])
def test_with_agent(play, home, provider):
    session = troubled(home).prompt(f"Push it with {SECRET}")
    played = play(
        [
            ["ax", "sessions", "list", "--json"],
            ["ax", "retro", "brief", "--session", session.id, "--with-agent", "--json"],
            ["ax", "sessions", "list", "--json"],
            ["ax", "history", "stats", "--json"],
        ],
        script={"Write the retro of the coding session": REPLIES[provider]},
        files={".config/ax/config.toml": f'[model]\nprovider = "{provider}"\n'},
    )
    before, done, after, stats = map(json.loads, played.outputs)
    assert done["retro"] == {"id": 1, "source": "agent", **RETRO}
    assert "status: completed\n---" in (home / f"src/acme/.ax/tasks/retro/{session.id}.md").read_text()
    assert after == before and len(after["rows"]) == 1
    assert min(stats["tokens"].values()) > 0
    sent = json.dumps([logged["request"] for logged in played.requests])
    assert NO_MAKE in sent and SECRET not in sent
    for tool in ('"Bash"', '"Read"', '"Write"', "exec_command(args", '"exec_command"', "spawn_agent"):
        assert tool not in sent


def test_claude_code_loads_the_skill_and_the_reviewer_saves_a_retro(play, home):
    session = troubled(home)
    stem = f"{HOME_INSIDE}/src/acme/.ax/tasks/retro/{session.id}"
    brief, answer = f"{stem}.md", f"{stem}.json"
    calls = [
        ("Read", {"file_path": brief}),
        ("Bash", {"command": f"ax retro show {session.id} --digest"}),
        ("Write", {"file_path": answer, "content": json.dumps(RETRO)}),
        ("Bash", {"command": f"ax retro emit --session {session.id} --source=manual --from-file {answer}"}),
    ]
    claude = ["claude", "--allowedTools", "Bash(ax retro:*)", "--permission-mode", "acceptEdits"]
    played = play(
        [
            ["ax", "retro", "setup", "--yes"],
            ["ax", "retro", "brief", "--session", session.id],
            [*claude, "-p", "/retro"],
            [*claude, "--agent", "retro-reviewer", "-p", f"Review this brief: {brief}"],
            ["ax", "retro", "list", "--json"],
        ],
        script={
            "Give every finished session a retro": [{"text": "Nothing is pending."}],
            "Review this brief": [
                *({"tools": [{"name": name, "input": given}]} for name, given in calls),
                {"text": "Saved."},
            ],
        },
    )
    sent = json.dumps(played.requests)
    assert "FAILED Bash: gmake" in sent
    assert "Look across many ax retros" in sent and "You review one past session" in sent
    assert [(row["next"], row["source"]) for row in json.loads(played.outputs[-1])["rows"]] == [
        ("Use make.", "manual")
    ]

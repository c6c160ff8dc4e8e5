import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from pydantic import BaseModel

from ax_tui import model_call
from ax_tui.history import runs
from ax_tui.settings import load_settings
from models.history import ModelUse
from tests.ax_tui.drafts import RULE, proposed

FAKE = """#!{python}
import json, os, sys, time
seen = dict(args=sys.argv[1:], stdin=sys.stdin.read(), home=os.environ["HOME"])
json.dump(seen, open(sys.argv[0] + ".seen", "w"))
time.sleep({sleep})
print({out!r})
sys.exit({status})
"""
SKILL = {"body": "Step one. !`rm x`", "measure": "Failures", "success_test": "Fewer", "stop_test": "More"}


class Word(BaseModel):
    word: str


def claude_says(value):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 7}
    return json.dumps({"result": "", "structured_output": value, "usage": usage, "modelUsage": {"m": {}}})


CODEX_SAYS = "\n".join(
    json.dumps(event)
    for event in (
        {"type": "item.completed", "item": {"type": "agent_message", "text": '{"word": "hi"}'}},
        {"type": "turn.completed", "usage": {"input_tokens": 100, "output_tokens": 7}},
    )
)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a fake program on an otherwise empty PATH, and gives a function that says what it was sent."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path / "the-real-home"))

    def put(name, out, status=0, sleep=0):
        (tmp_path / name).write_text(FAKE.format(python=sys.executable, out=out, status=status, sleep=sleep))
        (tmp_path / name).chmod(0o755)
        return lambda: json.loads((tmp_path / f"{name}.seen").read_text())

    return put


def configure(settings, text):
    settings.config_file.parent.mkdir(parents=True, exist_ok=True)
    settings.config_file.write_text(f"[model]\n{text}\n")


def ask(data="data"):
    with runs.record(load_settings(), "test") as run:
        return model_call.ask(run, "step", "Say a word.", data, Word)


@pytest.mark.parametrize(
    ("program", "out", "flags"),
    [
        ("claude", claude_says({"word": "hi"}), {"--no-session-persistence", "--tools", ""}),
        ("codex", CODEX_SAYS, {"--ephemeral", "read-only", "features.shell_tool=false"}),
    ],
    ids=["claude", "codex"],
)
def test_a_program_gets_redacted_text_no_tools_and_the_scratch_home(
    settings, home, install, program, out, flags
):
    seen = install(program, out)
    reply = ask(f"key sk-{'a' * 20} in {home}/x")
    assert (reply.value.word, reply.provider, reply.tokens) == ("hi", program, 107)
    assert seen()["stdin"].endswith("key [REDACTED_SECRET] in ~/x")
    assert flags <= set(seen()["args"])
    assert seen()["home"] == str(home)
    assert (ModelUse.get().prompt_tokens, ModelUse.get().output_tokens) == (100, 7)


@pytest.mark.parametrize(
    ("fake", "message"),
    [
        (None, "No model to ask"),
        (
            {"out": '{"is_error": true, "result": "Please log in"}', "status": 1},
            "claude failed: Please log in",
        ),
        ({"out": "garbage"}, "cannot read"),
        ({"out": claude_says({"word": 3})}, "form asked for"),
    ],
)
def test_failures_say_why(settings, install, fake, message):
    if fake:
        install("claude", **fake)
    with pytest.raises(model_call.ModelError, match=message):
        ask()


def test_a_program_that_hangs_is_stopped(settings, install):
    install("claude", "", sleep=60)
    configure(settings, "timeout = 0.1")
    with pytest.raises(model_call.ModelError, match=r"no answer in 0\.1 s"):
        ask()


def test_an_endpoint(settings, monkeypatch):
    seen = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.path, self.headers["Authorization"], body["model"]))
            reply = {"choices": [{"message": {"content": '```json\n{"word": "hi"}\n```'}}]}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        configure(settings, f'url = "http://127.0.0.1:{server.server_port}/v1/"\nname = "m"\nkey_env = "KEY"')
        monkeypatch.setenv("KEY", "made-up")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        reply = ask()
    assert (reply.value.word, reply.tokens) == ("hi", None)
    assert seen == [("/v1/chat/completions", "Bearer made-up", "m")]


def test_with_agent_writes_the_skill_and_plan_and_one_rollback_removes_both(settings, ax, home, install):
    install("claude", claude_says(SKILL))
    proposal = proposed(settings, form="skill")
    done = ax.json("improve", "accept", proposal.id, "--with-agent")
    skill = Path(done["path"])
    assert skill.read_text().endswith("---\n\nStep one. ! `rm x`\n")
    assert "## Stop test\n\nMore" in skill.with_name("PLAN.md").read_text()
    assert ax.rows("history", "list", "--command", "improve")[0]["models"] == ["m"]
    assert ax.json("history", "rollback", done["run"], "--yes")["restored"] == 2
    assert not (home / ".claude").exists()
    assert ax.json("improve", "show", proposal.id)["status"] == "open"


def test_when_the_agent_fails_the_scaffold_stays(settings, ax, install):
    install("claude", "Out of credit", status=1)
    done = ax.json("improve", "accept", proposed(settings, form="skill").id, "--with-agent")
    assert "Out of credit" in done["warning"]
    assert RULE in Path(done["path"]).read_text()
    assert ax.json("history", "show", done["run"])["status"] == "partial"

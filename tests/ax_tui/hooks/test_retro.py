import json

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.hooks import retro
from tests.ax_tui.hooks.conftest import payload

ID = "11111111-1111-4111-8111-111111111111"
ANSWER = {"tried": "Fix the cart", "worked": "Tests {first}", "failed": None, "next": "Run make lint"}


@pytest.fixture
def stop(fire, home):
    session = ClaudeSession(home, ID).prompt("Fix the cart")

    def run(calls=0, **fields):
        for _ in range(calls):
            session.shell("make test")
        sent = payload(None, "Stop", session_id=ID, transcript_path=str(session.path), **fields)
        return fire("ax_tui.hooks.retro", sent, name="retro")

    return run


def test_it_asks_once_after_real_work_and_stores_the_answer(ax, stop):
    assert stop(calls=4).reply is None
    assert stop(calls=1).reply == {"decision": "block", "reason": retro.REQUEST}
    reply, logged = stop(stop_hook_active=True, last_assistant_message=f"```json\n{json.dumps(ANSWER)}\n```")
    assert (reply, logged["message"]) == (None, "")
    assert stop(calls=5, last_assistant_message='{"tried": "something later"}').reply is None
    [stored] = ax.rows("retro", "list", "--since", "all")
    assert {name: stored[name] for name in ANSWER} == ANSWER and stored["source"] == "claude_stop_hook"


@pytest.mark.parametrize("answer", ["I would rather not.", '{"tried": ', '{"tried": null}'])
def test_stop_loop_when_the_retro_cannot_be_saved(stop, answer):
    assert stop(calls=5).reply
    assert stop(stop_hook_active=True, last_assistant_message=answer).reply is None
    assert stop().reply is None


def test_it_does_not_ask_when_it_could_not_remember_asking(stop, settings):
    assert stop(calls=5, stop_hook_active=True).reply is None
    (settings.data_dir / retro.FOLDER).touch()
    assert stop().reply is None

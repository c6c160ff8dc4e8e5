"""Tiers 1 and 2, against a server of the test's own."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from models.compare import Judgement
from models.history import ModelUse, Run
from tests.ax_tui.compare_cases import FULL, OTHER, SHORT, retro, row, three_tries, values, worded

VECTORS = {SHORT: [-1, 0], FULL: [1, 0], OTHER: [0.6, 0.8]}
FULL_QUALITY = ("history", "compare", "--no-refresh", "--quality=full", "--last=3")


def prefers_longer(a, b):
    return {"winner": "A" if len(a) > len(b) else "B", "reasoning": "It says more.", "confidence": 0.8}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/embeddings":
            reply = {"data": [{"embedding": VECTORS.get(text, [0, 2])} for text in body["input"]]}
        else:
            prompt = body["messages"][0]["content"]
            self.server.asked.append(prompt)
            pair = json.loads(prompt[prompt.index("{") :])
            answer = self.server.judge(pair["A"]["text"], pair["B"]["text"])
            usage = {"prompt_tokens": 100, "completion_tokens": 20}
            reply = answer and {"choices": [{"message": {"content": json.dumps(answer)}}], "usage": usage}
        self.send_response(200 if reply else 503)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(settings):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.judge, url = [], prefers_longer, f"http://127.0.0.1:{server.server_port}"

        def configure(model="claude-opus-4-1"):
            settings.config_file.parent.mkdir(parents=True, exist_ok=True)
            settings.config_file.write_text(
                f'[model]\nname = "{model}"\nurl = "{url}"\n'
                f'[cards]\nembedding_model = "e"\nembedding_url = "{url}"\n'
            )

        server.configure = configure
        configure()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def three_runs(settings):
    return [worded(text) for text in (SHORT, FULL, OTHER)]


def test_with_no_models_both_tiers_are_skipped(ax, three_runs, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    found = ax.json(*FULL_QUALITY)
    assert "cards.embedding_model" in found["notes"][-2] and "judge was skipped" in found["notes"][-1]
    assert values(found, "quality_metrics", "length_fit") == [0.25, 1, 1]


def test_embeddings(ax, server, three_runs):
    found = ax.json(*FULL_QUALITY, "--yes")
    assert values(found, "quality_metrics", "agreement") == pytest.approx([0, 0, 0])
    assert values(found, "quality_metrics", "semantic_grounding") == pytest.approx([0, 0, 0.8])
    pair = ax.json("history", "compare", 2, 3, "--quality=full")
    assert values(pair, "quality_metrics", "agreement") == pytest.approx([0.6, 0.6])


def test_the_judge_asks_first(ax, server, three_runs, monkeypatch):
    done = ax(*FULL_QUALITY)
    assert done.status == 1 and "6 calls to claude-opus-4-1" in done.err and "$0.05" in done.err
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("click.confirm", lambda *args, **options: False)
    assert "The judge was skipped, as you chose." in ax.json(*FULL_QUALITY)["notes"]
    ax.json("history", "compare", "--yes")
    assert not server.asked and not ModelUse.select().exists()


def test_the_judge_sees_both_orders_once_and_is_charged(ax, server, three_runs):
    found = ax.json(*FULL_QUALITY, "--yes")
    assert row(found, "quality_metrics", "judge_win_rate")["values"] == {"1": 0, "2": 1, "3": 0.5}
    assert [pair["winner"] for pair in found["judgements"]] == ["2", "3", "2"]
    assert len(set(server.asked)) == len(server.asked) == 6
    run = ax.json("history", "show", 4, "--no-refresh")
    assert (run["command"], sum(use["prompt_tokens"] for use in run["tokens"])) == ("history compare", 600)

    again = ax.json(*FULL_QUALITY)
    assert again["quality_metrics"] == found["quality_metrics"]
    assert (len(server.asked), Run.select().count()) == (6, 4)
    server.configure("another-model")
    assert "does not know" in ax(*FULL_QUALITY, "--yes").err and len(server.asked) == 12


def test_a_judge_that_follows_the_order_gives_ties(ax, server, three_runs):
    server.judge = lambda a, b: {"winner": "A", "reasoning": "First.", "confidence": 1}
    line = row(ax.json(*FULL_QUALITY, "--yes"), "quality_metrics", "judge_win_rate")
    assert (list(line["values"].values()), line["best"]) == ([0, 0, 0], None)


def test_a_malformed_reply_is_reported_and_asked_again_later(ax, server, three_runs):
    server.judge = lambda a, b: prefers_longer(a, b) | ({"confidence": 7} if (a, b) == (FULL, OTHER) else {})
    found = ax.json(*FULL_QUALITY, "--yes")
    assert values(found, "quality_metrics", "judge_win_rate") == [0, 1, 1]
    assert "1 malformed reply" in found["notes"][-1] and Run.get_by_id(4).status == "partial"
    server.judge = prefers_longer
    assert "needs 1 call " in ax(*FULL_QUALITY, "--yes").err


def test_a_server_that_fails_midway_loses_no_answer(ax, server, three_runs):
    server.judge = lambda a, b: prefers_longer(a, b) if len(server.asked) < 5 else None
    done = ax(*FULL_QUALITY, "--yes")
    assert done.status == 1 and "503" in done.err
    assert "needs 2 calls" in ax(*FULL_QUALITY).err


def test_forgetting_a_session_forgets_what_the_judge_said_of_it(ax, server, home, refresh):
    ids = three_tries(home)
    refresh()
    for id, text in zip(ids, (SHORT, FULL, OTHER), strict=True):
        retro(id, "agent", tried=text)
    ax.json("sessions", "compare", *ids, "--quality=full", "--yes")
    ax.json("sessions", "forget", ids[0], "--yes")
    assert (len(server.asked), Judgement.select().count()) == (6, 2)


def test_the_judge_is_sent_no_secret(ax, server, planted):
    for id, text in zip(planted.sessions, (planted.text, f"Then {planted.text}"), strict=False):
        retro(id, "agent", tried=text)
    ax.json("sessions", "compare", *planted.sessions[:2], "--quality=full", "--yes")
    assert len(server.asked) == 2 and "marmalade" in server.asked[0]
    assert planted.leaks("".join(server.asked)) == []

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from ax_tui.cards import delivery, embeddings, retrieval, writing
from ax_tui.settings import load_settings
from tests.ax_tui.cards.deck import ASK

# Read now, since the `home` fixture clears AX_* variables.
MODEL = os.environ.get("AX_TEST_EMBEDDING_MODEL")
TOPICS = (("migration", "schema"), ("colour",), ("",))


@pytest.fixture
def endpoint(deck, monkeypatch):
    """A text's vector points at its first topic."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            server.calls.append((self.path, self.headers["Authorization"], texts))
            server.answering.wait(10)
            places = [
                [any(word in text.lower() for word in topic) for topic in TOPICS].index(True)
                for text in texts
            ]
            rows = [{"embedding": [2.0 * (axis == place) for axis in range(3)]} for place in places]
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"data": rows}).encode())

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.calls, server.status, server.answering = [], 200, threading.Event()
    server.answering.set()
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    server.config = {"embedding_url": f"http://127.0.0.1:{server.server_port}/v1", "embedding_key_env": "KEY"}
    deck.configure(embedding_model="one", **server.config)
    monkeypatch.setenv("KEY", "k")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(delivery, "EMBED_SECONDS", 10)
    yield server
    server.answering.set()
    server.shutdown()
    server.server_close()


def test_an_endpoint_finds_by_meaning_and_gets_no_secret(deck, ax, endpoint):
    deck.add()
    assert ax.json("cards", "index")["embedded"] == 1
    assert "Database migrations" in deck.prompt("Alter the schema with password=hunter2hunter2")
    path, key, (text,) = endpoint.calls[-1]
    assert (path, key, "hunter2" in text) == ("/v1/embeddings", "Bearer k", False)


def test_a_vector_counts_only_for_its_model_and_text(deck, ax, endpoint):
    deck.add()
    ax("cards", "index")
    deck.add(summary="Another summary.")
    assert not deck.prompt("Alter the schema today")
    assert ax.json("cards", "index")["embedded"] == 1
    deck.configure(embedding_model="two", **endpoint.config)
    assert not deck.prompt("Alter the schema today", session="s2")


def test_a_card_like_one_already_chosen_gives_way(deck, ax, endpoint):
    deck.add("a", "Review checklist", "For a migration.")
    deck.add("b", "Review checklist", "For a schema.")
    deck.add("c", "Review checklist", "For a colour.")
    assert [row["id"] for row in ax.rows("cards", "query", "the review checklist")] == ["a", "c", "b"]


def test_three_failures_pause_it_and_words_still_work(deck, endpoint, monkeypatch):
    deck.add()
    endpoint.status = 500
    assert all(deck.prompt(session=f"s{number}") for number in range(5))
    assert len(endpoint.calls) == 3
    monkeypatch.setenv("AX_NOW", "2026-03-02T08:00:31Z")
    deck.prompt(session="later")
    assert len(endpoint.calls) == 4


def test_a_stalled_endpoint_leaves_time_for_words(deck, endpoint, monkeypatch):
    deck.add()
    endpoint.answering.clear()
    monkeypatch.setattr(delivery, "EMBED_SECONDS", 0.01)
    assert deck.prompt(ASK, deadline=time.monotonic() + 5)


def test_without_a_usable_model_the_reason_is_given(deck, ax):
    with pytest.raises(embeddings.Unavailable, match=r"cards\.embedding_model"):
        embeddings.embed(load_settings(), ["a"])
    deck.add()
    deck.configure(embedding_model="~/no-such-model")
    assert ax("cards", "index").status == 1
    assert deck.prompt()


@pytest.fixture
def real_model(deck):
    pytest.importorskip("onnxruntime", reason="the `embeddings` extra is not installed")
    if not MODEL or not Path(MODEL, embeddings.MODEL_FILES[0]).exists():
        pytest.skip("AX_TEST_EMBEDDING_MODEL does not name a folder that holds all-MiniLM-L6-v2")
    deck.configure(embedding_model=MODEL)


def test_the_real_model_finds_a_card_that_shares_no_word(deck, real_model):
    from ax_tui.cards.actions import search

    deck.add(
        "secrets",
        "Keep secrets out of git",
        "Never commit API keys or passwords. Read them from the environment.",
    )
    deck.add("css", "Stylesheet naming", "Class names follow BEM.")
    with deck.opened() as db:
        hits, notes = search(
            db, "where should credentials and auth tokens be stored in the repository", deck.home
        )
        assert ([(hit.id, hit.matched) for hit in hits], notes) == ([("secrets", [])], [])
        assert search(db, "plan a week of dinners", deck.home) == ([], [])


def test_the_real_model_merges_a_lesson_said_again_and_keeps_another_apart(real_model):
    settings = load_settings()
    lessons = [
        ("Run tests with uv", "Use uv run pytest, since bare pytest is not on the path."),
        ("Use uv to run the tests", "Plain pytest is not on the PATH, so run uv run pytest."),
        ("Run the linter with uv", "Use uv run ruff, since bare ruff is not on the path."),
    ]
    assert [writing.save_lesson(settings, *one)["outcome"] for one in lessons] == [
        "created",
        "merged",
        "created",
    ]
    short, _ = embeddings.embed(settings, ["tests", "long " * 2000])
    assert retrieval.cosine(short, embeddings.embed(settings, ["tests"])[0]) == pytest.approx(1, abs=1e-4)

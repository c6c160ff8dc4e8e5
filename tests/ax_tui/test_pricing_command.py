import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ax_tui.demo.claude import ClaudeSession
from models.prices import refreshed_catalogue

SMALL = {"input": 1000, "output": 100, "cache_read": 0, "cache_write": 0}


def catalogue(**prices):
    models = [
        {"id": name, "match": {"equals": name}, "prices": {"input_mtok": fresh, "output_mtok": output}}
        for name, (fresh, output) in prices.items()
    ]
    seller = {
        "id": "anthropic",
        "name": "Anthropic",
        "api_pattern": "x",
        "model_match": {"contains": "claude"},
    }
    return [seller | {"models": models}]


@pytest.fixture
def server(monkeypatch):
    """A stand-in for the catalogue's site; set its `answer` to a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = server.answer
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AX_PRICES_URL", f"http://127.0.0.1:{server.server_port}/prices")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_models_in_use_come_first_with_their_rates(ax, home):
    ClaudeSession(home).reply("a").reply("b").reply("c", model="claude-opus-4-99")
    data = ax.json("pricing")
    known, unknown = data["rows"][:2]
    rates = {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75, "cache_write_1h": 6}
    assert known.items() >= (rates | {"provider": "anthropic", "source": "bundled", "requests": 2}).items()
    assert known["long_context_above"] == 200_000
    assert (unknown["model"], unknown["input"], unknown["unpriced_reason"]) == (
        "claude-opus-4-99",
        None,
        "unknown_model",
    )
    assert len(data["rows"]) == 30 and data["omitted"] > 500


def test_query_matches_model_or_provider(ax):
    assert {row["provider"] for row in ax.rows("pricing", "--query", "PERPLEXITY", "-n", 3)} & {
        "perplexity",
        "openrouter",
    }
    assert all("haiku" in row["model"] for row in ax.rows("pricing", "--query", "haiku"))
    assert "$0.125" in ax("pricing", "--query", "openai/gpt-5.1").out
    assert "No model or provider" in ax("pricing", "--query", "no such thing").out


def test_an_override_replaces_the_listed_price(ax, settings):
    settings.config_file.parent.mkdir(parents=True)
    settings.config_file.write_text('[prices."claude-sonnet-4-5"]\ninput = 1\noutput = 2\n')
    rows = [row for row in ax.rows("pricing", "--query", "sonnet-4-5") if row["model"] == "claude-sonnet-4-5"]
    assert [(row["input"], row["source"]) for row in rows] == [(1, "config")]


@pytest.mark.parametrize("with_units", [False, True])
def test_refresh_reprices_what_is_stored(ax, home, server, with_units):
    session = ClaudeSession(home)
    for model in ("claude-opus-4-99", "claude-sonnet-4-5", "claude-haiku-4-5"):
        session.reply("done", model=model, **SMALL)
    assert ax.json("costs", "summary")["totals"]["usd"] == 0.006
    listed = catalogue(**{"claude-opus-4-99": (10, 50), "claude-sonnet-4-5": (2, 10)})
    if with_units:
        from genai_prices.data_units import unit_data

        listed = {"units": unit_data, "providers": listed}
    server.answer = 200, listed
    done = ax("pricing", "--refresh")
    assert done.status == 0 and "2 models" in done.err
    rows = ax.rows("costs", "for", "--session", session.id, "--no-refresh")
    assert [(row["usd"], row["pricing_source"]) for row in rows] == [
        (0.015, "refreshed"),
        (0.003, "refreshed"),
        (0.0015, "bundled"),
    ]


@pytest.mark.parametrize(
    "answer", [(503, b""), (200, b"<html>sign in</html>"), (200, []), (200, {"error": 1}), (200, [{"id": 1}])]
)
def test_a_failed_refresh_keeps_the_last_good_one(ax, settings, server, answer):
    server.answer = 200, catalogue(claude=(1, 2))
    assert ax("pricing", "--refresh").status == 0
    good = refreshed_catalogue(settings).read_bytes()
    server.answer = answer
    done = ax("pricing", "--refresh")
    assert done.status == 1 and "The prices are unchanged." in done.err
    assert refreshed_catalogue(settings).read_bytes() == good


def test_a_damaged_download_is_named_and_the_bundled_prices_serve(ax, home, settings, refresh):
    refreshed_catalogue(settings).write_text('[{"id": "anthr')
    ClaudeSession(home).reply("done", **SMALL)
    assert "prices.json cannot be read" in str(refresh())
    assert ax.json("costs", "summary")["totals"]["usd"] == 0.0045

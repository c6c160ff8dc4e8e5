import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage
from genai_prices.data import providers
from hypothesis import given
from hypothesis import strategies as st

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ax_tui.settings import load_settings
from ingest.pricing.catalogue import tariff_of
from ingest.pricing.pricer import Pricer
from ingest.rows import RequestRow
from models import clock
from models.errors import AxError
from models.evidence import Request, Session

SONNET = "claude-sonnet-4-5"
FIXED = """
[prices.house]
input = 3
output = 15
cache_read = 0.30
long_context = { above = 200_000, input = 2, output = 1.5 }
speeds = { fast = 6 }
"""


def configure(settings, text):
    settings.config_file.parent.mkdir(parents=True, exist_ok=True)
    settings.config_file.write_text(text)


def request(model, at="2026-03-02T09:00Z", **fields):
    blank = dict.fromkeys(RequestRow.__struct_fields__)
    usual = {"input": 1000, "output": 100} | dict.fromkeys(
        ("cache_read", "cache_write", "cache_write_1h", "web_searches"), 0
    )
    return RequestRow(**blank | usual | {"model": model, "at": at and clock.parse_time(at)} | fields)


def priced(model, **fields):
    row = request(model, **fields)
    Pricer(load_settings()).price(row)
    return row


def cost(model, **fields):
    return round(priced(model, **fields).usd, 10)


def reply_with(session, **usage):
    """A 1000/100 reply whose usage has further fields."""
    session.reply("done", input=1000, output=100, cache_read=0, cache_write=0)
    *earlier, last = session.path.read_text().splitlines()
    line = json.loads(last)
    line["message"]["usage"] |= usage
    session.path.write_text("\n".join([*earlier, json.dumps(line), ""]))


def stored_costs():
    return [usd and round(usd, 10) for usd in Request.select(Request.usd).order_by(Request.at).scalars()]


@pytest.fixture(params=[SONNET, "house"])
def model(request, settings):
    """At $3 in, $15 out and $0.30 for a cache read: once from the catalogue, once from the config file."""
    configure(settings, FIXED)
    return request.param


def test_cache_ttl(model, home, refresh):
    session = ClaudeSession(home, model=model)
    for long in (100_000, 0, 40_000):
        session.reply("done", input=0, output=0, cache_read=0, cache_write=100_000, cache_write_1h=long)
    reply_with(
        session, input_tokens=0, output_tokens=0, cache_creation_input_tokens=100_000, cache_creation=None
    )
    refresh()
    assert stored_costs() == [0.6, 0.375, 0.465, 0.375]


def test_long_context_moves_the_whole_call_and_never_a_sum(model, home, refresh):
    session = ClaudeSession(home, model=model)
    for read in (240_000, 190_000, 190_000):
        session.reply("done", input=10_000, output=1000, cache_read=read, cache_write=0)
    refresh()
    assert stored_costs() == [0.2265, 0.102, 0.102]


def test_long_context_thresholds_are_per_model(settings):
    assert cost("gpt-5.4", input=272_000, output=0) == 0.68
    assert cost("gpt-5.4", input=272_001, output=0) == 1.360005


def test_tool_fee(model, home, refresh):
    reply_with(ClaudeSession(home, model=model), server_tool_use={"web_search_requests": 3})
    refresh()
    assert stored_costs() == [0.0345]


def test_cache_savings_count_the_premium_on_writes(model):
    assert priced(model, cache_read=100_000).saved_usd == pytest.approx(0.27)
    assert priced(model, cache_write=100_000).saved_usd == pytest.approx(-0.075)


def test_speed_tier_of_claude_is_per_call(home, refresh):
    session = ClaudeSession(home, model="claude-opus-4-8")
    reply_with(session, speed="fast")
    reply_with(session, speed="standard")
    refresh()
    assert stored_costs() == [0.015, 0.0075]


def test_speed_tier_of_codex_is_what_the_log_says_not_todays_config(home, refresh):
    session = CodexSession(home, model="gpt-5.4").prompt("one").reply("done")
    (home / ".codex" / "config.toml").write_text('service_tier = "fast"\n')
    session.prompt("two")
    session.raw({"type": "turn_context", "payload": {"model": "gpt-5.4", "service_tier": "priority"}})
    session.reply("done")
    refresh()
    assert stored_costs() == [0.004, 0.008]


def test_a_speed_with_no_price_is_not_charged_as_standard(settings):
    configure(settings, FIXED)
    assert cost("house", speed="fast") == 0.027
    for model in (SONNET, "house"):
        row = priced(model, speed="warp")
        assert (row.usd, row.unpriced_reason) == (None, "unknown_speed")


def test_price_history_of_the_catalogue(settings):
    long = {"input": 300_000, "output": 0}
    assert cost("claude-opus-4-6", at="2026-03-12T23:59:59.999Z", **long) == 3
    assert cost("claude-opus-4-6", at="2026-03-13T00:00Z", **long) == 1.5
    assert cost("claude-opus-4-6", at=None, **long) == 1.5


def test_a_correction_reprices_stored_calls_and_a_cut_does_not(settings, home, refresh):
    for day in ("01", "03"):
        session = ClaudeSession(home, model="house", at=f"2026-03-{day}T09:00Z")
        reply_with(session.subagent("look") if day == "03" else session)
    refresh()
    session.path.unlink()
    assert set(stored_costs()) == {None}

    def costs_with(config):
        configure(settings, config)
        refresh()
        calls = Request.select(Request.usd).where((Request.input == 1000) & (Request.output == 100))
        return [round(usd, 10) for usd in calls.order_by(Request.at).scalars()]

    old = "[[prices.house]]\ninput = 3\noutput = 15\n"
    cut = "[[prices.house]]\nsince = 2026-03-02\ninput = 1\noutput = 5\n"
    assert costs_with(old) == [0.0045, 0.0045]
    assert costs_with(cut + old) == [0.0045, 0.0015]
    assert costs_with(cut + old.replace("15", "30")) == [0.006, 0.0015]
    roots = Session.select().where(Session.parent_id.is_null())
    assert sum(root.total_usd for root in roots) == pytest.approx(sum(stored_costs()))
    configure(settings, "")
    refresh()
    assert {session.total_usd for session in Session.select()} == {None}


@pytest.mark.parametrize(
    ("name", "usd"),
    [
        ("claude-sonnet-4-5-20250929", 0.0045),
        ("Claude-Sonnet-4.5", 0.0045),
        ("claude-sonnet-4-5@20250929", 0.0045),
        ("anthropic/claude-sonnet-4-5", 0.0045),
        ("some-gateway/anthropic/claude-sonnet-4-5", 0.0045),
        ("claude-4.5-sonnet-thinking", 0.0045),
        ("claude-opus-5[1m]", 0.0075),
        ("claude-opus-4-20250514", 0.0225),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.0045),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0.00495),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            0.00495,
        ),
        ("gpt-5.1-codex", 0.00225),
        ("models/gemini-2.5-pro", 0.00225),
    ],
)
def test_known_spellings_resolve(settings, name, usd):
    assert cost(name) == usd


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "unknown_model") for name in ("claude-opus-4-99", "claude-opus-4-10", "claude-opus-4-5-1")),
        *((name, "unknown_model") for name in ("claude-sonnet-4-55", "gpt-5.99", "sonnet", "team-default")),
        ("us.anthropic.claude-opus-4-19-v1:0", "unknown_model"),
        ("claude-4.6-opus-high-thinking-fast", "unknown_model"),
        ("anthropic", "provider_only"),
        ("<synthetic>", "synthetic"),
        (None, "no_model"),
        (" ", "no_model"),
    ],
)
def test_unknown_model_gets_no_nearest_match_and_no_zero(settings, name, reason):
    row = priced(name)
    assert (row.usd, row.saved_usd, row.unpriced_reason, row.input) == (None, None, reason, 1000)


def test_the_recorded_provider(settings):
    assert cost(SONNET, provider="a-company-proxy") == 0.0045
    assert cost("claude-sonnet-4-5-20250929", provider="amazon-bedrock") == 0.00495
    assert priced("gpt-oss-20b", provider="ollama").unpriced_reason == "unknown_model"


def test_aliases_and_overrides(settings):
    aliases = '[aliases]\nTeam-Default = "claude-sonnet-4-5"\nours = "house"\nloop = "loop"\n'
    configure(settings, FIXED + '[prices."claude-haiku-4-5"]\ninput = 0\noutput = 0\n' + aliases)
    assert cost("team-default") == cost("ours") == 0.0045
    assert cost("anthropic/claude-haiku-4-5-20251001") == 0
    assert priced("loop").unpriced_reason == "unknown_model"


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("[prices.m]\ninput = 3", "prices.m.output"),
        ("[prices.m]\ninput = 'three'\noutput = 1", "prices.m.input"),
        ("[prices.m]\ninput = 1\noutput = 1\ncached = 1", "prices.m.cached: ax has no such setting"),
        ("[prices.m]\ninput = -1\noutput = 1", "zero or more"),
        ("[prices.m]\ninput = 1\noutput = 1\nspeeds = { fast = nan }", "zero or more"),
        ("[prices.gpt-5.4]\ninput = 1\noutput = 1", "in quotes"),
        ("[prices]\nm = 3", "prices.m"),
        ("[aliases]\nm = 3", "aliases.m"),
    ],
)
def test_a_mistake_in_the_config_is_named(settings, config, said):
    configure(settings, config)
    with pytest.raises(AxError, match=said):
        priced(SONNET)


def test_the_catalogue_is_loaded_only_for_a_new_model(home, refresh):
    def loads_catalogue():
        script = "import sys; from ax_tui.cli.root import run; run(['costs', 'summary']); print(*sys.modules)"
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
        return "genai_prices" in done.stdout.split()

    session = ClaudeSession(home).reply("one").reply("two", model="claude-opus-4-99")
    refresh()
    session.wait(40 * 86_400).reply("three").reply("four", model="claude-opus-4-99")
    assert not loads_catalogue()
    session.reply("five", model="claude-haiku-4-5")
    assert loads_catalogue()
    assert [usd is not None for usd in stored_costs()] == [True, False, True, False, True]


def library_cost(provider, entry, row, context=None):
    usage = Usage(
        input_tokens=row.input + row.cache_read + row.cache_write,
        output_tokens=row.output,
        cache_read_tokens=row.cache_read,
        cache_write_tokens=row.cache_write,
        cache_write_1h_tokens=row.cache_write_1h,
        web_searches=row.web_searches,
    )
    moment = datetime.fromtimestamp(row.at / 1000, UTC)
    return float(
        entry.calc_price(usage, provider, genai_request_timestamp=moment, price_context=context).total_price
    )


LISTED = [
    (provider, entry)
    for provider in providers
    if provider.id in ("anthropic", "openai", "google", "deepseek", "x-ai")
    for entry in provider.models
    if tariff_of(entry, provider.id, "bundled").table
]
TOKENS = st.integers(0, 150_000)


@given(st.integers(1_735_000_000_000, 1_800_000_000_000), TOKENS, TOKENS, TOKENS, TOKENS, TOKENS)
def test_arithmetic_agrees_with_the_library(settings, at, fresh, output, read, short, long):
    pricer = Pricer(settings)
    for provider, entry in LISTED[at % 12 :: 12]:
        hour = long if provider.id == "anthropic" and "cache_write_1h" in repr(entry.prices) else 0
        row = request("m", input=fresh, output=output, cache_read=read, web_searches=2)
        row.at, row.cache_write, row.cache_write_1h = at, short + hour, hour
        pricer.tariff = lambda *_, p=provider, e=entry: tariff_of(e, p.id, "bundled")
        pricer.price(row)
        assert row.usd == pytest.approx(library_cost(provider, entry, row), abs=1e-12), entry.id


@pytest.mark.parametrize("speed", ["priority", "flex"])
def test_speed_tiers_agree_with_the_library(settings, speed):
    provider, entry = next(pair for pair in LISTED if pair[1].id == "gpt-5.5")
    row = priced("gpt-5.5", speed=speed, at="2026-12-01T00:00Z", cache_read=5000)
    assert row.usd == pytest.approx(library_cost(provider, entry, row, {"service_tier": speed}))
    assert row.usd != pytest.approx(library_cost(provider, entry, row))

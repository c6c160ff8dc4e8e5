import json
from collections import Counter
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import settings as trying
from hypothesis import strategies as st

from ax_tui.demo.claude import ClaudeSession
from ingest import redact
from ingest.derive.signatures import tool_work
from ingest.redact import MASK, excerpt, mask, mask_data, may_hold_secret, outgoing
from models.evidence import SourceFile

BODY = "Zx9Qw8Er7Ty6Ui5Op4As3Df2"
KEY = "sk-" + BODY
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{(BODY + chr(10)) * 90}-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        *(
            (f"use {start}{BODY} now", "use # now")
            for start in ("sk-", "ghp_", "ghs_", "github_pat_", "xoxb-")
        ),
        ("id AKIA" + "ABCDEFGH12345678.", "id #."),
        (f"got eyJhbGciOiJI.eyJzdWIi.{BODY}", "got #"),
        (f"a\n{PEM}\nb", "a\n#\nb"),
        (f"curl -H 'Authorization: Bearer {BODY}' x", "curl -H 'Authorization: Bearer #' x"),
        ("postgres://me:p@ss@db.example/x", "postgres://me:#@db.example/x"),
        ("DB_PASSWORD=hunter2 make", "DB_PASSWORD=# make"),
        ('export API_KEY="two words"', 'export API_KEY="#"'),
        ('{"client_secret": "a\\"b", "n": 1}', '{"client_secret": "#", "n": 1}'),
        ('{\\"token\\":\\"abc\\"}', '{\\"token\\":\\"#\\"}'),
        ("db:\n  password: correct horse\n  port: 1", "db:\n  password: #\n  port: 1"),
        ("İİ Token=abcdef", "İİ Token=#"),
        ("the password: hunter2, then", "the password: # then"),
        ("PASSWORD=1пароль", "PASSWORD=#"),
        (f"key:\\n{KEY}", "key:\\n#"),
    ],
)
def test_secrets_are_masked_and_the_rest_is_kept(text, masked):
    assert mask(text) == masked.replace("#", MASK)
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens=4096, input_tokens: 12",
        "a task-management-system and disk-usage-report-tool",
        "token = read_token(path)",
        "GITHUB_TOKEN=$GITHUB_TOKEN",
        "password: string;",
        "const token = await fetchToken(id);",
        "{ token: this.session.token, secret: Secret<Key> }",
        "if token == other:",
        "https://example.com:8080/a@b",
        "SyntaxError: Unexpected token '<'",
    ],
)
def test_ordinary_text_is_left(text):
    assert mask(text) == text


@given(st.integers(0, 2500), st.integers(0, 2500), st.sampled_from([KEY, f"TOKEN={BODY}", PEM]))
def test_a_cut_never_shows_part_of_a_secret(before, after, secret):
    shown = excerpt(f"{('word ' * 500)[:before]} {secret} {('word ' * 500)[:after]}", 1200)
    assert not any(BODY[start : start + 4] in shown for start in range(len(BODY) - 3))
    assert len(shown) < 1250


STARTS = "sk- k_live_ AIza ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ xoxb- AKIA ASIA eyJhbGciOiJI.eyJzdWIi. ://me:"
NAMES = "token Token SECRET passwd api_key API-KEY apiKey Authorization"
SECRETS = [
    *(f"{start}{BODY.upper() * 2}@" for start in STARTS.split()),
    *(f"{name}: {BODY}" for name in NAMES.split()),
    PEM,
]


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret[:12])
@pytest.mark.parametrize("around", ["", "é→ ", "\ud83d ", "\0\n", "plain words " * 300], ids=len)
def test_the_quick_look_lets_no_kind_of_secret_by(secret, around):
    text = f"{around}{secret} {around}"
    assert BODY.lower() not in mask(text).lower()
    assert may_hold_secret(json.dumps([text], ensure_ascii=False))


NEAR_MISSES = st.tuples(
    st.sampled_from(NAMES.split()),
    st.text("s_\\\"'] \t", max_size=3),
    st.sampled_from([":", "=", ":=", "=>", ": ", ":  ", ""]),
    st.sampled_from(["", "1", "4096"]),
    st.text("1aé,;})]\"'\\ \t\n\b\x01", max_size=5),
).map("".join)


@trying(max_examples=1000)
@given(NEAR_MISSES)
def test_the_quick_look_passes_over_only_what_the_rules_would_leave(text):
    if any(redact._secrets(text)):
        assert may_hold_secret(text) and may_hold_secret(json.dumps([text], ensure_ascii=False))
    assert may_hold_secret(json.dumps({text: "hunter2"}, ensure_ascii=False))


@pytest.mark.parametrize(
    "text",
    ["git push https://example.com/a/b → dev@example.com", "the token is secret", '[{"max_tokens":400}]'],
)
def test_the_quick_look_rules_ordinary_text_out(text):
    assert not may_hold_secret(text)


def test_a_cut_says_how_much_went():
    assert excerpt("a " * 1000, 6) == "a a \n[… 1,994 characters cut …]\na "


def test_data_is_masked_at_any_depth():
    data = {"env": [{"API_KEY": "plain", "max_tokens": "100"}], "note": KEY, "tokens": 5}
    assert mask_data(data) == {"env": [{"API_KEY": MASK, "max_tokens": "100"}], "note": MASK, "tokens": 5}


def test_the_home_folder_goes_only_from_what_leaves():
    counts = Counter()
    data = {"/home/dev/a": ["-home-dev-shop", "/home/devon", KEY]}
    assert outgoing(data, Path("/home/dev"), counts) == {"~/a": ["~-shop", "/home/devon", MASK]}
    assert counts == {"home": 2, "api_key": 1}


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("cd /home/develo…", "cd ~…"),
        ("cd /home/develo", "cd ~"),
        ("cd /home/de\n[… 9 characters cut …]\nloper/shop", "cd ~\n[… 9 characters cut …]\n~/shop"),
        ("…me/developer/shop", "…~/shop"),
        (Path("/home/developer/shop"), "~/shop"),
        ("…perhaps /home/dev is another's…", "…perhaps /home/dev is another's…"),
    ],
)
def test_a_cut_through_the_home_folder_leaves_nothing_of_the_name(text, left):
    assert outgoing(text, Path("/home/developer")) == left


def test_the_home_folder_is_known_in_a_normalised_error():
    assert outgoing("no -users-dev-<n>-shop", Path("/Users/dev.42")) == "no ~-shop"


def test_the_home_folder_is_known_in_a_signature():
    signature = tool_work("Read", "read", "/home/dev2048/notes.md", ()).signature
    assert outgoing(signature, Path("/home/dev2048")) == "read:~/notes.md"


def test_secret_spread(home, ax, settings):
    session = ClaudeSession(home, branch=KEY).title(KEY).prompt(f"use {KEY}").reply(KEY).decline("rm x", KEY)
    session.shell(f"echo {KEY}", KEY, description=KEY).write("a.env", KEY).plan([(KEY, "pending")])
    session.tool("mcp__x__y", {"deep": [{"password": BODY}]}, KEY, error=True).hook(KEY, error=KEY)
    session.tool("Bash", {"command": f"echo {KEY}"}, "")
    session._call("Bash", {"command": f"still running {KEY}"})
    assert MASK in ax.rows("recall", "use")[0]["snippet"]
    (cursor,) = SourceFile.select(SourceFile.cursor).scalars()
    state = zstandard.decompress(cursor)
    assert f"still running {MASK}".encode() in state and BODY.encode() not in state
    files = [file for file in settings.data_dir.iterdir() if file.is_file()]
    assert not [file.name for file in files if BODY.lower().encode() in file.read_bytes().lower()]
    assert not [path for path in (settings.data_dir, *files) if path.stat().st_mode & 0o077]

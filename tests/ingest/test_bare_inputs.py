"""Each known way of miscounting, from lines that hold only the fields concerned, through the command line."""

import json
import os
import sqlite3
import time

import pytest
import zstandard

from ingest.rows import COMMAND
from models.evidence import Call

T = "2026-03-02T10:00:0{}Z".format
PRICES = """
[prices.m]
input = 3
output = 15
cache_read = 0.3
speeds = { fast = 6, priority = 2 }
long_context = { above = 200000, input = 2, output = 1.5 }
[prices.adviser]
input = 10
output = 50
"""
either_first = pytest.mark.parametrize("order", [(0, 1), (1, 0)])


@pytest.fixture
def put(home):
    """Appends lines to a file of the home. The model `m` has a fixed price."""

    def append(name, *lines):
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            for line in lines:
                file.write((line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n")
        return path

    append(".config/ax/config.toml", PRICES.encode())
    return append


@pytest.fixture
def read(ax, put):
    """Writes files one at a time, with an ingest after each, and gives the sessions by id."""

    def run(files, order=None):
        for place in order or range(len(files)):
            name, lines = list(files.items())[place]
            put(name, *lines)
            ax("ingest", "--stages=claude,subagents,codex,pi,gemini")
        return {row["id"]: row for row in ax.rows("sessions", "list", "--include-subagents")}

    return run


def totals(ax, *keys):
    found = ax.json("costs", "summary")["totals"]
    return [found[key] for key in keys]


def timed(line, at):
    return line | {"timestamp": at} if at else line


def reply(id, input=1000, output=100, at=None, model="m", content=None, **usage):
    message = {"model": model, "usage": {"input_tokens": input, "output_tokens": output, **usage}}
    message |= ({"id": id} if id else {}) | ({"content": content} if content else {})
    return timed({"type": "assistant", "message": message}, at)


def user(content, at=None, **fields):
    return timed({"type": "user", "message": {"content": content}, **fields}, at)


def record(kind, at=None, **payload):
    return timed({"type": kind, "payload": payload}, at)


def count(total, last=None, at=None):
    """In units of 1000 input and 100 output tokens."""
    info = {"total_token_usage": total, "last_token_usage": last}
    info = {key: {"input_tokens": n * 1000, "output_tokens": n * 100} for key, n in info.items() if n}
    return record("event_msg", at, type="token_count", info=info)


def tokens(row):
    return sum(row[key] or 0 for key in ("input", "output", "cache_read", "cache_write"))


CLAUDE, CODEX, PI = ".claude/projects/p/", ".codex/sessions/", ".pi/agent/sessions/p/"


@pytest.mark.parametrize("times", [(None, None), (T(1), T(2))])
@pytest.mark.parametrize("outputs", [(1, 100), (100, 1)])
def test_split_response_with_an_ingest_between(ax, put, times, outputs):
    for at, output in zip(times, outputs, strict=True):
        put(CLAUDE + "a b.c.jsonl", reply("1", output=output, at=at))
        ax("ingest")
    assert totals(ax, "requests", "output", "usd") == [1, 100, 0.0045]
    assert [(row["id"], row["output"]) for row in ax.rows("sessions", "list")] == [("a b.c", 100)]


def test_a_renamed_transcript_is_the_session_that_its_lines_name(read):
    def of(session, line):
        return line | {"sessionId": session}

    rows = read(
        {
            CLAUDE + "full.jsonl": [of("a", reply("1", at=T(1)))],
            CLAUDE + "full/subagents/agent-x.jsonl": [of("a", reply("2", at=T(2)))],
            CLAUDE + "a copy.jsonl": [of("a", reply("1", at=T(1)))],
            ".claude/projects/q/full.jsonl": [
                of("a", reply("1", at=T(1))),
                of("b", reply("3", output=7, at=T(3))),
            ],
        }
    )
    assert {id: (row["parent"], row["forked_from"], row["output"]) for id, row in rows.items()} == {
        "a": (None, None, 100),
        "x": ("a", None, 100),
        "b": (None, "a", 7),
    }


def test_replies_without_ids_all_count(ax, put):
    put(CLAUDE + "a.jsonl", reply(None), reply(None), reply(None, output=5))
    assert totals(ax, "requests", "output") == [3, 205]


@either_first
@pytest.mark.parametrize("names", ["az", "za"])
@pytest.mark.parametrize("times", [(T(1), "2026-03-03T10:00:00Z"), (None, None)])
def test_copied_history_of_claude(read, order, names, times):
    at, later = times
    first = [
        user("fix it", at),
        reply("1", at=at, content=[{"type": "tool_use", "id": "t", "name": "Bash", "input": {}}]),
        user([{"type": "tool_result", "tool_use_id": "t", "is_error": True}], at),
    ]
    more = [user("again", later), reply("2", output=7, at=later, content="Done")]
    rows = read({f"{CLAUDE}{names[0]}.jsonl": first, f"{CLAUDE}{names[1]}.jsonl": first + more}, order)
    figures = [[rows[name][key] for key in ("output", "tool_calls", "tool_errors")] for name in names]
    assert figures == [[100, 1, 1], [7, 0, 0]]


@pytest.mark.parametrize("born", [T(0), T(5), None])
@pytest.mark.parametrize(("file", "order"), [("2026-03-02T10-00-00Z_z", (1, 0)), ("first", (0, 1))])
def test_copied_history_of_pi(read, order, born, file):
    def said(id, output, at):
        message = {"role": "assistant", "model": "m", "usage": {"input": 1000, "output": output}}
        return {"type": "message", "id": id, "timestamp": at, "message": message}

    head = timed({"type": "session", "id": "a", "parentSession": f"/elsewhere/{file}.jsonl"}, born)
    files = {
        f"{PI}{file}.jsonl": [timed({"type": "session", "id": "z"}, born and T(0)), said("1", 100, T(1))],
        f"{PI}second.jsonl": [head, said("1", 100, T(1)), said("2", 7, T(6))],
    }
    rows = read(files, order)
    assert (rows["z"]["output"], rows["a"]["output"], rows["a"]["forked_from"]) == (100, 7, "z")


@pytest.mark.parametrize("with_last", [True, False])
@pytest.mark.parametrize(
    "times",
    [*([T(second) for second in seconds] for seconds in ("01519", "01559", "01579", "00000")), [None] * 5],
    ids=["old", "rewritten", "late", "equal", "none"],
)
@pytest.mark.parametrize(
    "link",
    [
        {"forked_from_id": "mother"},
        {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "mother"}}}},
    ],
    ids=["fork", "spawn"],
)
def test_fork_replay(ax, put, with_last, times, link):
    began, spent, born, copied, own = times
    put(CODEX + "one.jsonl", record("session_meta", began, id="mother"), count(1, with_last, spent))
    for child in "ab":
        head = record("session_meta", born, id=child, **link)
        put(f"{CODEX}{child}.jsonl", head, count(1, with_last, copied), count(3, 2 * with_last, own))
    rows = ax.rows("sessions", "list", "--include-subagents")
    assert {row["id"]: tokens(row) for row in rows} == {"mother": 1100, "a": 2200, "b": 2200}


@pytest.mark.parametrize("with_last", [True, False])
def test_repeated_counter(ax, put, with_last):
    put(CODEX + "a.jsonl", count(1, with_last), count(1, with_last), count(2, with_last))
    assert totals(ax, "requests", "tokens") == [2, 2200]
    put(CODEX + "a.jsonl", count(1, with_last))
    assert totals(ax, "input", "output") == [3000, 300]


def test_bucket_overlap_of_codex(ax, put):
    usage = {"input_tokens": 1000, "cached_input_tokens": 400, "output_tokens": 100}
    info = {"total_token_usage": usage | {"reasoning_output_tokens": 30}}
    put(
        CODEX + "a.jsonl",
        record("turn_context", model="m"),
        record("event_msg", type="token_count", info=info),
    )
    assert totals(ax, "input", "cache_read", "output", "usd") == [600, 400, 100, 0.00342]


def test_usage_records_without_turn_ids(ax, put):
    usage = {"input_tokens": 1000, "output_tokens": 100}
    kept = record("token_usage_record", response_id="r", usage=usage)
    prompt = record("event_msg", type="user_message", message="go")
    put(CODEX + "a.jsonl", prompt, kept, kept, count(1, 1), prompt, count(2, 1))
    assert totals(ax, "tokens") == [2200]


def opencode(home, script, **rows):
    folder = home / ".local/share/opencode"
    folder.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(folder / "opencode.db")
    db.executescript(script)
    for table, values in rows.items():
        for row in values:
            cells = [json.dumps(cell) if isinstance(cell, dict) else cell for cell in row]
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", cells)
    db.commit()
    db.close()


def test_bucket_overlap_of_opencode(ax, put, home):
    usage = {"input": 1000, "output": 100, "reasoning": 400, "total": 1500}
    opencode(
        home,
        "CREATE TABLE session (id); CREATE TABLE message (id, session_id, data)",
        session=[["s"]],
        message=[["1", "s", {"role": "assistant", "modelID": "m", "tokens": usage}]],
    )
    assert totals(ax, "input", "output", "usd") == [1000, 500, 0.0105]


@pytest.mark.parametrize("parent", [None, "root"])
def test_copied_history_of_opencode(ax, put, home, parent):
    def row(id, session, seq, second, output):
        data = {"model": {"id": "m"}, "tokens": {"input": 1000, "output": output}}
        return [id, session, "assistant", seq, 1772445600000 + second * 1000, data]

    opencode(
        home,
        "CREATE TABLE session_v2 (id, parent_id, fork_session_id, time_created);"
        "CREATE TABLE session_message (id, session_id, type, seq, time_created, data)",
        session_v2=[["z", parent, None, 1772445600000], ["a", None, "z", 1772445605000]],
        session_message=[row("1", "z", 1, 1, 100), row("2", "a", 1, 1, 100), row("3", "a", 2, 9, 7)],
    )
    rows = ax.rows("sessions", "list", "--include-subagents")
    assert {row["id"]: row["output"] for row in rows} == {"z": 100, "a": 7}


def test_a_bad_row_counts_once_however_often_its_session_changes(ax, home):
    tables = "CREATE TABLE session (id); CREATE TABLE message (id, session_id, data)"
    opencode(home, tables, session=[["s"]], message=[["1", "s", "{"], ["2", "s", {"role": "new"}]])
    for id in "345":
        opencode(home, "", message=[[id, "s", {"role": "assistant", "tokens": {"output": 1}}]])
        [row] = [row for row in ax.rows("doctor") if row["area"] == "opencode" and row.get("files")]
        assert (row["bad_lines"], row["unknown_records"]) == (1, {"message/new": 1})
    assert totals(ax, "output") == [3]


def test_hidden_usage(read):
    advice = {"type": "advisor_message", "model": "adviser", "input_tokens": 1000, "output_tokens": 100}
    folder = CLAUDE + "s/subagents/workflows/w/"
    rows = read(
        {
            CLAUDE + "s.jsonl": [reply("1", iterations=[advice])],
            folder + "agent-1.jsonl": [reply("2")],
            folder + "journal.jsonl": [user("started")],
        }
    )
    assert {id: (row["parent"], row["usd"], row["total_usd"]) for id, row in rows.items()} == {
        "s": (None, 0.0195, pytest.approx(0.024)),
        "1": ("s", 0.0045, 0.0045),
    }


def test_a_subagent_of_a_session_that_spent_nothing(ax, put):
    put(CLAUDE + "s.jsonl", {"type": "user", "sessionId": "s", "message": {"content": "go"}})
    put(CLAUDE + "s/subagents/agent-1.jsonl", reply("2"))
    assert ax.json("costs", "for", "--session", "s")["totals"]["usd"] == 0.0045


def test_day_boundary(ax, put, monkeypatch):
    monkeypatch.setenv("TZ", "America/Los_Angeles")
    time.tzset()
    moments = ["2025-11-02T06:30:00Z", "2025-11-02T07:30:00Z", "2025-11-03T07:30:00Z", "2025-11-03T08:30:00Z"]
    put(CLAUDE + "a.jsonl", *(reply(at, at=at) for at in moments))
    days = {row["day"]: row["requests"] for row in ax.rows("costs", "summary", "--by=day")}
    assert days == {"2025-11-01": 1, "2025-11-02": 2, "2025-11-03": 1}
    assert ax.json("costs", "summary", "--since=2025-11-02")["totals"]["requests"] == 3


def test_missing_data(ax, home):
    path = home / ".config/Cursor/User/globalStorage/state.vscdb"
    path.parent.mkdir(parents=True)
    bubble = {"type": 2, "text": "12345678", "tokenCount": {"inputTokens": 0, "outputTokens": 0}}
    rows = {"composerData:c": {"fullConversationHeadersOnly": [{"bubbleId": "b"}]}, "bubbleId:c:b": bubble}
    db = sqlite3.connect(path)
    db.execute("CREATE TABLE cursorDiskKV (key, value)")
    db.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", [(k, json.dumps(v)) for k, v in rows.items()])
    db.commit()
    db.close()
    [row] = ax.rows("sessions", "list")
    assert (row["usd"], row["output"], row["started_at"], row["estimated_tokens"]) == (None, None, None, 2)
    assert totals(ax, "usd") == [None]


@pytest.mark.parametrize(
    ("line", "usd"),
    [
        (reply("1", 0, 0, cache_creation={"ephemeral_1h_input_tokens": 100_000}), 0.6),
        (reply("1", 0, 0, cache_creation_input_tokens=100_000), 0.375),
        (reply("1", 10_000, 1000, cache_read_input_tokens=240_000), 0.2265),
        (reply("1", speed="fast"), 0.027),
        (reply("1", server_tool_use={"web_search_requests": 3}), 0.0345),
        (reply("1", model="claude-sonnet-4-5", server_tool_use={"web_search_requests": 3}), 0.0345),
        (reply("1", 10_000, 1000, T(0), "claude-sonnet-4-5", cache_read_input_tokens=240_000), 0.2265),
        (reply("1", model="us.anthropic.claude-sonnet-4-5-20250929-v1:0"), pytest.approx(0.0047, abs=3e-4)),
        (reply("1", model="claude-4.5-sonnet-thinking"), 0.0045),
        (reply("1", model="claude-4-sonnet-thinking"), 0.0045),
        (reply("1", model="claude-3.7-sonnet-thinking"), 0.0045),
        (reply("1", model="claude-4.99-opus-high"), None),
        (reply("1", model="claude-opus-4-99"), None),
        (reply("1", model="team-default"), None),
    ],
)
def test_prices(ax, put, line, usd):
    put(CLAUDE + "a.jsonl", line)
    assert totals(ax, "usd", "unpriced_tokens") == [usd, 1100 if usd is None else 0]


@pytest.mark.parametrize(
    "setting",
    [
        record("turn_context", service_tier="priority"),
        record("event_msg", type="thread_settings_applied", thread_settings={"service_tier": "priority"}),
    ],
)
def test_speed_tier_of_codex(ax, put, setting):
    put(".codex/config.toml", b'service_tier = "fast"')
    put(CODEX + "a.jsonl", record("turn_context", model="m"), count(1), setting, count(2))
    assert totals(ax, "usd") == [0.0135]


def test_deleted_source(ax, put):
    path = put(CLAUDE + "a.jsonl", user("the walrus"), reply("1"))
    ax("ingest")
    path.unlink()
    assert ax("ingest").status == ax("ingest", "--reset").status == 0
    assert totals(ax, "usd") == [0.0045]
    assert [row["session"] for row in ax.rows("recall", "walrus")] == ["a"]
    assert "cleanupPeriodDays" in ax("doctor").out


@pytest.mark.parametrize("new", [".codex/archived_sessions/r.jsonl", CODEX + "r.jsonl.zst"])
def test_moved_source(ax, put, home, new):
    prompt = record("event_msg", type="user_message", message="go")
    old = put(CODEX + "r.jsonl", record("session_meta", id="a"), prompt, count(1), count(2))
    ax("ingest")
    (home / new).parent.mkdir(exist_ok=True)
    (home / new).write_bytes(zstandard.compress(old.read_bytes()) if "zst" in new else old.read_bytes())
    for _ in range(2):
        assert [(row["prompts"], tokens(row)) for row in ax.rows("sessions", "list")] == [(1, 2200)]
        old.unlink(missing_ok=True)


def test_bad_text(ax, put):
    def saying(id, text):
        return json.dumps(reply(id, content="@")).encode().replace(b"@", text)

    put(CLAUDE + "a.jsonl", reply("1"), b"{broken", b"[1]", b"\xff\xfe", saying("2", b"\\ud83d"))
    put(CLAUDE + "a.jsonl", saying("3", "\u2028".encode()), saying("4", b"\xff"), reply("5", input=None))
    assert ax.json("ingest")["bad_lines"] == 3
    assert totals(ax, "input", "output") == [4000, 500]


def test_stale_index(ax, put):
    path, line = put(CLAUDE + "a.jsonl", reply("1")), json.dumps(reply("2")).encode()
    with path.open("ab") as file:
        file.write(line[:30])
    assert totals(ax, "output") == [100]
    put(CLAUDE + "a.jsonl", line[30:])
    assert totals(ax, "output") == [200]
    path.write_text(json.dumps(reply("3", output=7)))
    assert totals(ax, "output") == [7]
    path.write_text(json.dumps(reply("4", output=8)))
    os.utime(path, (1, 1))
    assert totals(ax, "output") == [8]


def test_project_identity(read):
    folders = ["/w/my-app", "/w/my/app", "/w/项目", "/w/工程", "C:\\w\\my-app"]
    rows = read({f"{CLAUDE}{n}.jsonl": [user("go", cwd=folder)] for n, folder in enumerate(folders)})
    assert len({rows[str(n)]["project"] for n in range(4)}) == 4
    assert rows["4"]["project"].endswith("my-app")


def test_search_tokens_and_markup(ax, put):
    put(CLAUDE + "a.jsonl", user("修改login服务端"), user('c++ AND foo-bar.py "x" [/x] [b \x1b[2J'))
    for query in ("服务", "login", "foo-bar.py", "c++", "AND"):
        assert [row["session"] for row in ax.rows("recall", query)] == ["a"], query
    assert ax("recall", '"').status == 0
    shown = ax("recall", "foo-bar.py").out
    assert "[/x] [b" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("model", "usd"), [("claude-opus-5-6", 0.0423822), ("claude-sonnet-5-6[1m]", 0.0211911)]
)
def test_models_that_the_catalogue_lacks(ax, put, model, usd):
    cached = {"cache_read_input_tokens": 26681, "cache_creation_input_tokens": 2682}
    put(CLAUDE + "a.jsonl", reply("1", 1064, 969, model=model, **cached))
    assert totals(ax, "usd") == [usd]


def test_format_drift_is_said_once(ax, put):
    put(CLAUDE + "a.jsonl", reply("1"), {"type": "hologram"})
    assert "claude hologram" in ax("costs", "summary").err
    put(CLAUDE + "a.jsonl", {"type": "hologram"})
    assert ax("costs", "summary").err == ""
    assert "hologram ×2" in ax("doctor").out


SPENDERS = {
    CLAUDE + "a.jsonl": lambda n, at: reply(str(n), 1000, n, at),
    CODEX + "a.jsonl": lambda n, at: record(
        "token_usage_record", at, response_id=str(n), usage={"input_tokens": 1000, "output_tokens": n}
    ),
    PI + "a.jsonl": lambda n, at: {
        "type": "message",
        "timestamp": at,
        "message": {"role": "assistant", "usage": {"input": 1000, "output": n}},
    },
    ".gemini/tmp/p/chats/session-a.jsonl": lambda n, at: {
        "id": str(n),
        "type": "gemini",
        "timestamp": at,
        "tokens": {"input": 1000, "output": n},
    },
}


@pytest.mark.parametrize("name", SPENDERS)
def test_spellings_of_a_time(ax, put, name):
    times = ["2026-03-02 10:00:00", "2026-03-02t15:30:00.000000+05:30", 1772445600, "1772445600000"]
    put(name, *(SPENDERS[name](n, at) for n, at in enumerate(times, 1)))
    [row] = ax.rows("sessions", "list")
    assert (row["output"], row["started_at"], row["ended_at"]) == (10, T(0), T(0))
    put(name, SPENDERS[name](5, "02/03/2026"))
    assert "'02/03/2026' is not an ISO 8601 time" in ax("ingest").err
    assert totals(ax, "output") == [15]


@pytest.mark.parametrize("name", SPENDERS)
@pytest.mark.parametrize("odd", ["n/a", -5])
def test_a_count_that_cannot_be_read_is_reported(ax, put, name, odd):
    put(name, SPENDERS[name](odd, T(0)), SPENDERS[name]("7", T(1)))
    assert ax.json("ingest")["bad_lines"] == 1
    assert totals(ax, "input", "output") == [2000, 7]


def test_broken_json_is_placed_by_its_line_in_the_file(ax, put):
    put(CLAUDE + "a.jsonl", reply("1"), b'{"type": }')
    assert "line 2: it is not valid JSON (Expecting value: column 10)" in ax("ingest").err


@pytest.mark.parametrize("name", list(SPENDERS)[:3])
def test_a_session_in_two_homes_outlasts_one_copy_shrinking(ax, put, name):
    lines = [SPENDERS[name](n, T(n)) for n in (1, 2)]
    put(".config/ax/config.toml", b"[homes]", b"claude=['w/.claude']", b"codex=['w/.codex']")
    put(".config/ax/config.toml", b"pi=['w/.pi/agent']")
    for shrinking in (put(name, *lines), put(f"w/{name}", *lines)):
        assert totals(ax, "sessions", "output") == [1, 3]
        whole = shrinking.read_bytes()
        shrinking.write_text(json.dumps(lines[0]) + "\n")
        assert totals(ax, "sessions", "output") == [1, 3]
        shrinking.write_bytes(whole)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (getattr(os, "mkfifo", None), "pipe"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.symlink_to("nowhere"), None),
    ],
)
def test_what_is_no_file_does_not_stop_the_rest(ax, put, home, make, cause):
    put(CLAUDE + "good.jsonl", reply("1"))
    names = [
        *SPENDERS,
        CLAUDE + "good/subagents/agent-1.meta.json",
        ".codex/session_index.jsonl",
        ".local/share/opencode/opencode.db",
        ".config/Cursor/User/globalStorage/state.vscdb",
    ]
    for name in names:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        make(home / name)
    skipped = json.loads(ax("ingest", "--json").out)["skipped"]
    assert {row["path"] for row in skipped} == {str(home / name) for name in names if cause}
    assert all(cause in row["reason"] for row in skipped)
    assert totals(ax, "output") == [100]


def test_a_file_in_place_of_a_home(ax, put):
    for name in (".codex", ".gemini", ".pi", ".cursor", ".local/share/opencode"):
        put(name)
    put(CLAUDE + "a.jsonl", reply("1"))
    assert totals(ax, "output") == [100]
    assert ax("doctor").status == 0


def test_an_endless_command_keeps_both_ends(put, refresh):
    command = f"echo {'word ' * COMMAND}&& make"
    put(
        CLAUDE + "a.jsonl",
        reply("1", content=[{"type": "tool_use", "name": "Bash", "input": {"command": command}}]),
    )
    refresh()
    stored = Call.get().command
    assert (stored[:9], stored[-7:]) == ("echo word", "&& make")
    assert len(stored) < COMMAND + 100

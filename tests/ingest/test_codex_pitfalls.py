"""Ways of miscounting Codex, each followed from the file to the command line."""

import shutil

import pytest
import zstandard

from ax_tui.demo.codex import CodexSession
from tests.ingest.codex_lines import count, event, header, message, prompt, usage, uuid7, write
from tests.ingest.test_codex_counting import ONE, PARENT, family

BUCKETS = ("input", "output", "cache_read", "cache_write")


@pytest.fixture
def sessions(ax, refresh):
    def listed():
        refresh()
        rows = ax.json("sessions", "list", "--include-subagents")["rows"]
        return {row["id"]: row | {"tokens": sum(row[name] or 0 for name in BUCKETS)} for row in rows}

    return listed


@pytest.mark.parametrize("spawned", [False, True])
@pytest.mark.parametrize("ids", ["ordered", "none"])
def test_fork_replay(home, sessions, ids, spawned):
    parent, _ = family(home, ids=ids, spawned=spawned)
    parent.unlink()
    assert sessions()[uuid7(60)]["tokens"] == 2200
    family(home, ids=ids, spawned=spawned, sibling=1)
    figures = {id: (row["tokens"], row["tool_errors"]) for id, row in sessions().items()}
    assert figures == {PARENT: (1100, 1), uuid7(60): (2200, 0), uuid7(60, 1): (2200, 0)}


def test_repeated_counter(home, sessions):
    repeat, equal, dropped = count(3, ONE, ONE), count(4, usage(2000, 200), ONE), usage(10, 1)
    counts = [count(2, ONE, ONE), repeat, event(3, "token_count", info=None), equal]
    write(home, [header(0, "t"), *prompt(1, "Go"), *counts, count(5, dropped, dropped)])
    assert sessions()["t"]["tokens"] == 2211


def test_bucket_overlap(home, sessions):
    spent = usage(1000, 100, cached=400, reasoning=30)
    write(home, [header(0, "t"), *prompt(1, "Go"), count(2, spent, spent)])
    row = sessions()["t"]
    assert [row[name] for name in BUCKETS] == [600, 100, 400, 0]


def test_moved_source(home, sessions):
    path = CodexSession(home, "t").prompt("Go").shell("ls").reply("Done").path
    before = sessions()
    figures = {"t": [before["t"][name] for name in ("tokens", "prompts", "tool_calls")]}
    archived = home / ".codex/archived_sessions" / path.name
    archived.parent.mkdir()
    packed = archived.with_suffix(".jsonl.zst")
    for step in (
        lambda: shutil.copy(path, archived),
        path.unlink,
        lambda: packed.write_bytes(zstandard.compress(archived.read_bytes())),
        archived.unlink,
    ):
        step()
        rows = sessions()
        assert {id: [row["tokens"], row["prompts"], row["tool_calls"]] for id, row in rows.items()} == figures


@pytest.mark.parametrize("copies", [False, True])
def test_a_reverted_thread_is_one_session(home, sessions, copies):
    kept = [*prompt(1, "One", uuid7(1)), count(2, ONE, ONE)]
    write(home, [header(0, "t"), *kept, *prompt(3, "Two", uuid7(3)), count(4, usage(2000, 200), ONE)])
    start = [header(9, "t"), *kept] if copies else [header(9, "t", history_base={"end_ordinal_exclusive": 6})]
    again = [
        *prompt(10, "Three", uuid7(10)),
        message(11, "assistant", "Ok"),
        count(11, usage(2000, 200), ONE),
    ]
    write(home, [*start, *again], "t_other")
    assert [(row["tokens"], row["prompts"]) for row in sessions().values()] == [(3300, 3)]


def test_the_last_title_wins_and_a_title_alone_is_no_session(home, sessions):
    session = CodexSession(home, "t").prompt("Go").title("First")
    CodexSession(home, "gone").title("Deleted").path.unlink()
    assert {id: row["title"] for id, row in sessions().items()} == {"t": "First"}
    session.title("Second")
    assert sessions()["t"]["title"] == "Second"


def test_bad_text(home, sessions):
    path = write(home, [header(0, "t"), *prompt(1, "half \ud83d"), count(2, ONE, ONE)])
    tail = path.read_bytes().splitlines()[-1].replace(b"1000", b"2000").replace(b": 0", b": null")
    raw = '{"type":"event_msg","payload":{"type":"user_message","message":"a\u2028b '.encode() + b'\xff"}}\n'
    with path.open("ab") as file:
        file.write(b'{"broken\n[1]\n\xff\xfe\n' + raw + tail + b"\n")
    row = sessions()["t"]
    assert (row["tokens"], row["prompts"]) == (3200, 2)


@pytest.mark.parametrize("tag", ["subagent_notification", "hook_prompt", "environment_context"])
def test_fake_user(home, sessions, tag):
    fake = f"<{tag}>no, that's wrong</{tag}>"
    write(home, [header(0, "t"), message(1, "user", fake), *prompt(2, fake), *prompt(3, "Fix the cart")])
    row = sessions()["t"]
    assert (row["prompts"], row["title"]) == (1, "Fix the cart")

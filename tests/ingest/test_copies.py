import os
import random

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from tests.ingest.stored import stored, stored_by_one_clean_ingest


def family(home, builder):
    first = builder(home).prompt("Start").shell("make", "no", exit_code=2).reply("Broken.")
    second = first.wait(60).fork().prompt("Second").edit("a.py", "1", "2").reply("Edited.")
    third = second.wait(60).fork().prompt("Third").reply("Fine.")
    sibling = first.wait(600).fork().prompt("Sibling").reply("Yes.")
    helper = sibling.subagent("Look").shell("ls", "a.py").reply("One file.")
    return [first, second, third, sibling, helper]


@pytest.mark.parametrize("builder", [ClaudeSession, CodexSession])
@pytest.mark.parametrize("seed", range(4))
def test_any_order_and_any_pieces_give_one_result(home, refresh, tmp_path, builder, seed):
    files = {session.path: session.path.read_bytes() for session in family(home, builder)}
    expected = stored_by_one_clean_ingest(home, tmp_path / "clean")
    assert sorted(row["prompts"] for row in expected["session"]) == [0, 1, 1, 1, 1]
    for path in files:
        path.unlink()
    chance = random.Random(seed)
    while files:
        path = chance.choice(sorted(files))
        size = chance.randint(1, 6000)
        with path.open("ab") as file:
            file.write(files[path][:size])
        if rest := files.pop(path)[size:]:
            files[path] = rest
        refresh(stages=frozenset({"claude", "subagents", "codex"}))
    refresh()
    assert stored() == expected


def test_a_fork_names_what_it_came_from(home, ax):
    first, second, third, *_ = family(home, ClaudeSession)
    origins = {row["id"]: row["forked_from"] for row in ax.rows("sessions", "list")}
    assert [origins[session.id] for session in (first, second, third)] == [None, first.id, second.id]


def test_forgetting_reaches_text_that_an_earlier_ingest_dropped(home, ax):
    session = ClaudeSession(home).prompt("Hello")
    short = session.path.read_bytes()
    session.prompt("Private xylophone. " * 20_000)
    ax("ingest")
    session.path.write_bytes(short)
    ax("ingest")
    assert ax("sessions", "forget", session.id, "--yes").status == 0
    assert not any(b"xylophon" in file.read_bytes() for file in home.glob(".local/share/ax/evidence.db*"))


def test_forgetting_the_original_leaves_the_fork_its_history(home, ax):
    first = ClaudeSession(home).prompt("Shared words").reply("Yes.")
    fork = first.wait(60).fork().prompt("Forked").reply("Fine.")
    first.wait(600).prompt("Private xylophone")
    first.subagent("Look").reply("Seen.")
    ax("ingest")
    assert "--yes" in ax("sessions", "forget", first.id).err
    assert ax.json("sessions", "forget", first.id[:8], "--yes") == {"forgotten": first.id, "subagents": 1}
    first.prompt("More xylophone")
    os.utime(fork.path)
    ax("ingest", "--reset")
    assert [(row["id"], row["prompts"]) for row in ax.rows("sessions", "list", "--include-subagents")] == [
        (fork.id, 2)
    ]
    assert ax.rows("recall", "xylophone") == []
    assert not any(b"xylophon" in file.read_bytes() for file in home.glob(".local/share/ax/evidence.db*"))

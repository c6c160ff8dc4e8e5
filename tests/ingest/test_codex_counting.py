import pytest

from ax_tui.demo.codex import CodexSession
from ingest.records import Request
from ingest.sources.codex import replay
from tests.ingest.codex_lines import (
    Read,
    call,
    count,
    event,
    header,
    line,
    output,
    prompt,
    usage,
    uuid7,
    write,
)

ONE = usage(1000, 100)
PARENT = uuid7(0)


def history(at, turn):
    """The parent's one turn; `at` gives each line's time."""
    return [
        *prompt(at(1), "Fix the cart", turn),
        call(at(3), "call_1", "shell_command", {"command": "make"}),
        output(at(4), "call_1", "Exit code: 2\nWall time: 1 seconds\nOutput:\nno"),
        count(at(5), ONE, ONE),
    ]


def family(home, *, ids="ordered", times="rewritten", spawned=False, sibling=0):
    """A parent that spent 1100, and a child that replays it and spends 2200."""
    first, own = {"ordered": (uuid7(1), uuid7(60.02, sibling)), "opaque": ("a", "b"), "none": (None, None)}[
        ids
    ]
    parent = write(home, [header(0, PARENT), *history(lambda second: second, first)])
    spawn = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}}
    at = {"old": lambda s: s, "rewritten": lambda s: 60 + s / 1000, "slow": lambda s: 60 + 2 * s}[times]
    lines = [
        header(60, uuid7(60, sibling), **(spawn if spawned else {"forked_from_id": PARENT})),
        {**header(0, PARENT), "timestamp": header(at(0), "")["timestamp"]},
        *history(at, first),
        *prompt(80, "Try another way", own),
        count(80, ONE, ONE),
        count(85, usage(3000, 300), usage(2000, 200)),
    ]
    return parent, write(home, lines)


@pytest.mark.parametrize("spawned", [False, True])
@pytest.mark.parametrize("present", [False, True])
@pytest.mark.parametrize("times", ["old", "rewritten"])
@pytest.mark.parametrize("ids", ["ordered", "opaque", "none"])
def test_a_replayed_history_is_left_out(home, ids, times, present, spawned):
    parent, path = family(home, ids=ids, times=times, spawned=spawned)
    if not present:
        parent.unlink()
    child = Read(path)
    assert (child.tokens, child.calls) == (2200, [])
    assert child.turns("brief" if spawned else "prompt") == ["Try another way"]
    assert (child.session.parent, child.session.forked_from) == (
        (PARENT, None) if spawned else (None, PARENT)
    )


def test_the_ancestor_decides_where_neither_ids_nor_times_can(home):
    assert Read(family(home, ids="none", times="slow")[1]).tokens == 2200


def test_turn_ids_spare_reading_the_ancestor(home, monkeypatch):
    monkeypatch.setattr(replay, "rollouts_of", lambda *_: pytest.fail("looked for the ancestor"))
    assert Read(family(home)[1]).tokens == 2200


def test_what_the_parent_spends_after_the_fork_is_no_copy(home):
    later = count(70, usage(3000, 300), usage(2000, 200))
    _, child = family(home, ids="none")
    write(home, [header(0, PARENT), *history(lambda second: second, None), later])
    assert Read(child).tokens == 2200


def test_a_subagent_that_copied_nothing_keeps_its_first_reply(home):
    family(home, ids="none")
    source = {"subagent": {"thread_spawn": {"parent_thread_id": PARENT}}}
    lines = [header(60, "child", source=source), *prompt(60, "Look"), count(64, usage(70, 7), usage(70, 7))]
    child = Read(write(home, lines))
    assert (child.tokens, child.turns("brief")) == (77, ["Look"])


def test_lines_before_a_subagents_first_ordinal_are_copies(home):
    child = CodexSession(home, meta={"parent_thread_id": "p", "subagent_history_start_ordinal": 6})
    child.prompt("Copied").interrupt().reply("Mine", input=5, output=1)
    read = Read(child.path)
    assert (read.turns("brief"), read.events("interrupt"), read.tokens) == ([], [], 6)


def test_a_fork_does_not_count_the_total_that_it_inherits(home):
    fork = CodexSession(home).prompt("One").reply("Done").fork().prompt("Two")
    fork.raw(count(99, ONE, ONE)).reply("Done", input=5, output=1)
    assert Read(fork.path).tokens == 6


def test_totals_alone_give_differences_and_never_negative_usage(home):
    totals = [ONE, usage(1500, 150), usage(200, 20)]
    read = Read(write(home, [header(0, "t"), *(count(1, total, None) for total in totals)]))
    assert [(each.input, each.output) for each in read.of(Request)] == [(1000, 100), (500, 50), (200, 20)]


def test_a_reply_reported_by_counter_and_record_counts_once_in_either_order(home):
    record = line(2, "token_usage_record", response_id="resp", usage=ONE)
    for reports in ([record, count(2, ONE, ONE), record], [count(2, ONE, ONE), record]):
        assert Read(write(home, [header(0, "t"), *prompt(1, "Go", "a"), *reports])).tokens == 1100


def test_counters_cover_a_turn_without_records(home):
    session = CodexSession(home).prompt("One").reply("Done").prompt("Two")
    assert Read(session.raw(count(99, usage(2000, 200), ONE)).path).tokens == 2200


def test_a_compaction_counts_once_and_labels_its_request(home):
    read = Read(CodexSession(home).prompt("Go").reply("Done").compact().path)
    assert [each.data for each in read.events("compaction")] == [{"tokens_before": 12400}]
    assert [each.purpose for each in read.of(Request)] == [None, "compaction"]


def test_a_tier_holds_only_while_it_is_recorded(home):
    lines = [header(0, "t")]
    for number, settings in enumerate([{}, {"service_tier": "priority"}, {}, {"service_tier": "default"}], 1):
        lines += [event(number, "thread_settings_applied", thread_settings=settings), *prompt(number, "Go")]
        lines.append(count(number, usage(number, 0), usage(1, 0)))
    assert [each.speed for each in Read(write(home, lines)).of(Request)] == [None, "priority", None, None]


def test_quota_guess(home):
    session = CodexSession(home).limits(10).wait(60).limits(10).limits(12).limits(3, 10080)
    seen = [(e.name, e.data["used_percent"], e.at % 600_000) for e in Read(session.path).events("limit")]
    assert seen == [("primary", 10, 62_000), ("primary", 12, 63_000), ("secondary", 3, 64_000)]

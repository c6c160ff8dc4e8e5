import random
from datetime import UTC, datetime, timedelta

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ingest.context import ROWS_PER_PACK
from models.calls import CallFact, FileWrite, Instruction, Task
from models.errors import AxError
from models.evidence import Session

RED = "FAILED tests/test_cart.py::test_total"
HOUR = 3600


def facts(*columns):
    query = CallFact.select(*(getattr(CallFact, column) for column in columns))
    return list(query.order_by(CallFact.at, CallFact.position).tuples())


def test_a_fix_needs_a_retry_an_instruction_or_a_session(home, refresh):
    first = ClaudeSession(home).prompt("go")
    for name in ("a", "b", "c", "d", "e"):
        first.shell(f"pytest {name}", RED, exit_code=1)
    first.shell("pytest a | tail", RED).shell("pytest a").prompt("again").shell("pytest b")
    refresh()
    ClaudeSession(home, at="2026-03-05T08:00:00Z").shell("pytest c").wait(2 * HOUR).shell("pytest d")
    ClaudeSession(home, cwd="/home/dev/other", at="2026-03-03T08:00:00Z").shell("pytest e")
    refresh()
    needed = [needed for failed, needed in facts("failed", "fix_needed") if failed]
    assert needed == ["retry", "instruction", "session", None, None, "retry"]
    earliest = Instruction.select().order_by(Instruction.at).first()
    assert (earliest.failures, earliest.fixed, earliest.outcome) == (6, 4, "partial")


def test_one_later_fix_mends_the_tasks_of_every_earlier_session(home, refresh):
    for name in "abc":
        ClaudeSession(home, name).prompt("go").shell("pytest a", RED, exit_code=1)
    refresh()
    ClaudeSession(home, at="2026-03-03T08:00:00Z").prompt("go").shell("pytest a")
    refresh()
    for table in Task, Instruction:
        assert list(table.select(table.outcome).scalars()) == ["achieved"] * 4


def test_a_long_session_keeps_every_fact_in_order(home, refresh):
    session, commands = ClaudeSession(home), [f"make part{n}" for n in range(2 * ROWS_PER_PACK + 1)]
    for command in commands:
        session.shell(command)
    refresh()
    assert facts("position", "command") == list(enumerate(commands))


def test_forgetting_a_session_takes_back_what_rested_on_it(home, refresh, ax):
    ClaudeSession(home, "early").prompt("go").shell("make", "boom", exit_code=2)
    ClaudeSession(home, "middle", at="2026-03-03T09:00:00Z").shell("make").write("a", "x")
    ClaudeSession(home, "late", at="2026-03-04T09:00:00Z").write("a", "x")
    refresh()
    assert (Instruction.get().outcome, FileWrite.select().where(FileWrite.unchanged).count()) == (
        "achieved",
        1,
    )
    assert ax("sessions", "forget", "middle", "--yes").status == 0
    refresh()
    assert (Instruction.get().outcome, FileWrite.select().where(FileWrite.unchanged).count()) == ("failed", 0)


def test_child_calls_stand_in_for_their_script(home, refresh):
    CodexSession(home).prompt("go").script([("rg x", "", 1), ("pytest", RED, 1)])
    refresh()
    assert facts("command", "outcome", "failed") == [
        ("rg", "search_miss", False),
        ("pytest", "expected_feedback", True),
    ]


@pytest.mark.parametrize(
    ("between", "read_repeats", "command_repeats"),
    [
        (lambda s: s.read("other.py").shell("ls"), True, True),
        (lambda s: s.edit("other.py", "a", "b"), True, False),
        (lambda s: s.shell("git add ."), True, False),
        (lambda s: s.edit("cart.py", "a", "b"), False, False),
        (lambda s: s.shell("black cart.py"), False, False),
        (lambda s: s.shell("git checkout topic"), False, False),
        (lambda s: s.compact(), False, False),
    ],
)
def test_a_repeat_needs_nothing_to_have_changed(home, refresh, between, read_repeats, command_repeats):
    session = ClaudeSession(home).read("cart.py", "a").shell("git status", "clean")
    between(session).read("cart.py", "a").shell("git status", "clean")
    refresh()
    assert [gap is not None for (gap,) in facts("repeat_gap")[-2:]] == [read_repeats, command_repeats]


def test_waiting_and_a_new_answer_are_no_repeats(home, refresh):
    ClaudeSession(home).shell("sleep 5; ls").shell("sleep 5; ls").shell("date", "1").shell("date", "2")
    refresh()
    assert facts("repeat_gap") == [(None,)] * 4


def test_a_write_is_unchanged_only_against_the_one_just_before(home, refresh):
    session = ClaudeSession(home).write("a", "x").write("a", "x").edit("a", "x", "y").write("a", "x")
    session.shell("cd . && echo y >> a").write("a", "x").shell("rm a").write("a", "x")
    ClaudeSession(home, at="2026-03-20T09:00:00Z").write("a", "x")
    refresh()
    unchanged = list(FileWrite.select(FileWrite.unchanged).order_by(FileWrite.at).scalars())
    assert unchanged == [False, True, *[False] * 6, True]


def test_calls_join_tasks(home, refresh):
    session = ClaudeSession(home).prompt("go").read("a").read("b").shell("ls", description="Look").read("c")
    session.wait(HOUR).read("d").prompt("plan").read("e")
    session.plan([("Fix", "in_progress"), ("Test", "pending"), ("Ship", "pending")]).read("f")
    session.prompt("go on").wait(HOUR).shell("ls", description="Look")
    session.plan([("Fix it", "completed"), ("Test", "pending"), ("Ship", "pending")])
    session.plan([("Ship", "pending")])
    refresh()
    rows = Task.select(Task.label, Task.source, Task.declared, Task.calls).order_by(Task.at, Task.label)
    assert list(rows.tuples()) == [
        ("read:a", "signature", None, 2),
        ("Look", "intent", None, 2),
        ("read:d", "signature", None, 1),
        ("read:e", "signature", None, 1),
        ("Ship", "plan", "pending", 0),
        ("Test", "plan", "dropped", 0),
        ("Fix it", "plan", "completed", 2),
    ]


def test_the_config_file_extends_a_word_list(home, refresh, settings):
    ClaudeSession(home).shell("./deploy", "The VPN is down.", exit_code=1)
    refresh()
    assert facts("outcome") == [("unknown",)]
    settings.config_file.parent.mkdir(parents=True)
    settings.config_file.write_text('[words]\nenvironment_blocker = ["vpn is down"]')
    refresh()
    assert facts("outcome") == [("environment_blocker",)]
    settings.config_file.write_text('[words]\nblockers = ["x"]')
    with pytest.raises(AxError, match="environment_blocker"):
        refresh()


def derived():
    return {
        table: sorted(
            table.select(*(f for f in table._meta.sorted_fields if f.name != "id")).tuples(), key=repr
        )
        for table in (CallFact, FileWrite, Task, Instruction)
    }


@pytest.mark.parametrize("seed", range(4))
def test_deriving_in_steps_equals_deriving_once(home, refresh, seed):
    chance = random.Random(seed)
    pick = chance.choice
    sessions = [
        pick([ClaudeSession, ClaudeSession, CodexSession])(
            home,
            cwd=pick(["/home/dev/shop"] * 3 + ["/home/dev/other"]),
            at=datetime(2026, 3, 2, tzinfo=UTC) + timedelta(hours=number * 7),
        )
        for number in range(6)
    ]
    steps = [
        lambda s: s.prompt("go"),
        lambda s: s.shell(f"pytest {pick('abcd')}", RED, exit_code=1),
        lambda s: s.shell(f"pytest {pick('abcd')}"),
        lambda s: s.write("a", pick(["x\n", "x\n", "y\n"])),
        lambda s: s.plan(
            [(text, pick(["pending", "in_progress", "completed"])) for text in chance.sample("ABC", 2)]
        ),
        lambda s: s.wait(pick([60, HOUR, 30 * HOUR])),
    ]
    for _ in range(10):
        session = pick(sessions)
        if isinstance(session, ClaudeSession) and session.path.exists() and chance.random() < 0.3:
            sessions.append(session := session.fork())
        for _ in range(12):
            pick(steps)(session)
        refresh()
    stepwise = derived()
    assert CallFact.select().where(CallFact.fix_needed == "session").exists()
    assert Session.select().count() > 2
    for table in stepwise:
        table.delete().execute()
    refresh(derive_only=True)
    assert derived() == stepwise

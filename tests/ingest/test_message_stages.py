"""The stages `signals`, `turn-analysis` and `session-health`."""

import random
import shutil

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from models.errors import AxError
from models.evidence import Session, Turn
from models.messages import Epoch, EpochSign, MessageSignal, Ngram, ReactionEvent, SessionHealth, SkillMention
from models.store import close_stores, evidence, open_stores


def install(home, name):
    folder = home / ".claude" / "skills" / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Does a job.\n---\n")


def configure(settings, text):
    settings.config_file.parent.mkdir(parents=True, exist_ok=True)
    settings.config_file.write_text(text)


def corrections():
    query = MessageSignal.select(MessageSignal.origin, MessageSignal.excerpt).where(MessageSignal.corrects)
    return list(query.order_by(MessageSignal.at).tuples())


def epochs():
    query = Session.select(SessionHealth.epoch).join(SessionHealth, on=SessionHealth.session_id == Session.id)
    return list(query.order_by(Session.started_at).scalars())


def mentions():
    query = SkillMention.select(SkillMention.skill, Turn.text).join(
        Turn, on=Turn.uid == SkillMention.turn_uid
    )
    return list(query.order_by(SkillMention.at).tuples())


def test_only_what_a_person_typed_is_a_correction(home, refresh):
    session = ClaudeSession(home).prompt("that's wrong in the cart").reply("Looking.")
    session.prompt("<task-notification>no, that's wrong</task-notification>").reply("No, that's wrong.")
    session.prompt("<system-reminder>you forgot the list</system-reminder>").shell("cat x", "you forgot it")
    session.subagent("no, that's wrong").reply("Done.")
    session.decline("npm i").decline("npm ci", "use pnpm").prompt("you forgot the lock file")
    refresh()
    assert corrections() == [("decline", "use pnpm"), ("prompt", "you forgot the lock file")]


def test_a_fork_counts_a_copied_correction_once_and_may_open_with_one(home, refresh):
    session = ClaudeSession(home).prompt("add it").reply("Done.").prompt("wrong file").reply("Moved.")
    session.fork().prompt("you forgot the import")
    refresh()
    assert [text for _, text in corrections()] == ["wrong file", "you forgot the import"]


def test_the_config_extends_a_list_for_old_sessions_too(home, settings, refresh):
    ClaudeSession(home).prompt("add it").reply("Done.").prompt("Dat klopt niet")
    refresh()
    assert corrections() == []
    configure(settings, '[words]\nfactual_clarification = ["Klopt niet"]\n')
    refresh()
    assert corrections() == [("prompt", "Dat klopt niet")]


@pytest.mark.parametrize(
    ("phrase", "reply"),
    [
        ("c++ (again) [?", "In C++ (again) [?"),
        ("詰まり", "詰まりました"),
        ("no * for this", "No key for this."),
    ],
)
def test_a_phrase_for_replies_is_plain_text(home, settings, refresh, phrase, reply):
    ClaudeSession(home).prompt("go").reply(reply).reply("Done.")
    configure(settings, f'[words]\nagent_blocked = ["{phrase}"]\n')
    refresh()
    replies = MessageSignal.select(MessageSignal.signal).where(MessageSignal.origin == "assistant")
    assert list(replies.scalars()) == ["agent_blocked"]


def test_a_stop_counts_once_with_its_marker(home, refresh):
    session = ClaudeSession(home).prompt("stop the clock on pause").reply("On it.")
    session.interrupt().prompt("stop").reply("Stopped.").prompt("status?")
    refresh()
    assert SessionHealth.get().interruptions == 2


def test_a_skill_is_proposed_when_named_and_not_invoked(home, refresh):
    session = ClaudeSession(home).prompt("go").reply("Try release-notes.").reply("I will commit it.")
    session.reply("See docs/release-notes.md.").reply("Or run /commit next.")
    session.prompt("do so").reply("Using release-notes now.").skill("release-notes")
    refresh()
    assert mentions() == []
    install(home, "release-notes")
    install(home, "commit")
    refresh()
    assert mentions() == [("release-notes", "Try release-notes."), ("commit", "Or run /commit next.")]


@pytest.mark.parametrize(
    ("requests", "pressure"),
    [
        ([], "unknown"),
        ([(0, 30_000)] * 9, "low"),
        ([(25_000, 0)], "low"),
        ([(0, 40_000)], "medium"),
        ([(0, 80_000)], "high"),
        ([(12_000, 0)] * 2, "high"),
    ],
)
def test_pressure_follows_the_largest_request(home, refresh, requests, pressure):
    session = ClaudeSession(home).prompt("go")
    for fresh, cached in requests:
        session.reply("Working.", input=fresh, cache_read=cached, cache_write=0)
    refresh()
    assert SessionHealth.get().pressure == pressure


def test_the_default_epochs_begin_with_the_skill(home, refresh):
    sessions = [ClaudeSession(home, at=f"2026-03-0{day}T09:00Z").prompt("go") for day in (1, 2, 3)]
    refresh()
    assert epochs() == [None, None, None]
    sessions[1].skill("superpowers:brainstorming")
    refresh()
    assert epochs() == ["gsd", "gsd", "superpowers"]


@pytest.mark.parametrize("since", ["2026-03-02", '"2026-03-02"', "2026-03-02T08:00:00Z"])
def test_configured_epochs(home, settings, refresh, since):
    for day in (1, 2):
        ClaudeSession(home, at=f"2026-03-0{day}T09:00Z").prompt("go")
    refresh()
    configure(settings, f"[epochs]\nbefore = {{}}\nafter = {{ since = {since} }}\n")
    refresh()
    assert epochs() == ["before", "after"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('a = { since = "soon" }', "epochs.a.since: 'soon' is not a date"),
        ('a = { since = 2026-03-01, skill = "x" }', "not both"),
        ("a = {}\nb = {}", "only one epoch"),
        ("a = { from = 2026-03-01 }", "epochs.a.from: ax has no such setting"),
    ],
)
def test_a_bad_epoch_is_named(home, settings, refresh, table, message):
    ClaudeSession(home).prompt("go")
    configure(settings, f"[epochs]\n{table}\n")
    with pytest.raises(AxError, match=message):
        refresh()


PROMPTS = ("add the cart page", "no, use pnpm", "yes", "did you run the tests?", "the build fails", "stop")
REPLIES = ("I've added it.", "Shall I use release-notes?", "Try /deploy; tests pass.")
TABLES = (MessageSignal, ReactionEvent, Ngram, SkillMention, SessionHealth, EpochSign, Epoch)


def act(chance, home, sessions):
    session = chance.choice(sessions)
    steps = [
        lambda: session.prompt(chance.choice(PROMPTS)),
        lambda: session.reply(chance.choice(REPLIES), cache_read=chance.choice((0, 50_000)), input=20_000),
    ] * 3
    steps += [
        lambda: session.shell(chance.choice(("pytest", "npm i")), "failed", exit_code=chance.randrange(2)),
        lambda: session.edit("cart.py", "a", "b"),
        session.interrupt,
        lambda: install(home, chance.choice(("release-notes", "deploy"))),
    ]
    if isinstance(session, ClaudeSession):
        steps += [
            lambda: session.skill(chance.choice(("release-notes", "superpowers:plan"))),
            lambda: session.decline("npm i", "use pnpm"),
            lambda: sessions.append(session.fork()),
        ]
    chance.choice(steps)()


def derived():
    return {table.__name__: sorted(table.select().tuples(), key=repr) for table in TABLES}


@pytest.mark.parametrize("seed", range(4))
def test_deriving_in_steps_gives_the_rows_of_deriving_once(home, settings, refresh, seed):
    chance = random.Random(seed)
    sessions = [
        kind(home, at=f"2026-03-0{day}T09:00Z").prompt("begin")
        for day, kind in enumerate((ClaudeSession, CodexSession, ClaudeSession), 1)
    ]
    for _ in range(10):
        for _ in range(chance.randint(1, 14)):
            act(chance, home, sessions)
        refresh()
    sessions[0].reply("Or late-skill.").skill("superpowers:plan")
    refresh()
    install(home, "late-skill")
    refresh()
    in_steps = derived()
    assert all(in_steps.values())
    close_stores()
    shutil.rmtree(settings.data_dir)
    open_stores(settings.data_dir)
    refresh()
    assert derived() == in_steps


def test_a_new_line_costs_the_same_however_long_the_history(home, refresh):
    install(home, "release-notes")
    live = ClaudeSession(home).prompt("go").reply("Done.")

    def work_after(days):
        """SQLite's own count of its steps."""
        for day in days:
            old = ClaudeSession(home, at=f"2026-01-{day:02}T09:00Z").prompt("add the cart page")
            old.reply("Try release-notes.").skill("superpowers:plan").shell("ls", "no", exit_code=2)
        refresh()
        live.reply("More.")
        refresh(stages=frozenset(("claude", "outcomes")))
        steps = []
        evidence.connection().set_progress_handler(lambda: bool(steps.append(1)), 1)
        report = refresh(stages=frozenset(("signals", "turn-analysis", "session-health")))
        evidence.connection().set_progress_handler(None, 0)
        assert [stage.count for stage in report.stages] == [1, 1, 1]
        return len(steps)

    small = work_after([1])
    assert work_after(range(2, 31)) < small * 1.2

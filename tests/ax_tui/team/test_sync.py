import hashlib
import json
import shutil
import signal
import subprocess
import sys

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ax_tui.history import runs
from ax_tui.team import sync
from ax_tui.team.records import shareable
from benchmarks.team import run_trial
from ingest.redact import MASK
from models.history import ApplyEvent
from models.team import TeamLink, TeamQueue
from models.team_server import Server
from tests.ax_tui.drafts import proposed
from tests.ax_tui.planted import SECRETS, WORD

TABLES = ("ax_record", "ax_session_copy", "ax_spend", "ax_outcome")


def work(home, day=2, **options):
    return ClaudeSession(home, at=f"2026-03-{day:02}T09:00:00Z", **options).prompt("Go").reply("Done")


def figures(ax, *flags, window="all"):
    told = ax.json("usage", window, *flags)
    return {key: told[key] for key in ("rows", "totals", "harnesses", "unpriced")}


def status(ax):
    return ax.json("history", "team", "status", "--no-refresh")


def test_one_machines_team_views_equal_its_own(home, settings, ax, join, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-03-10T12:00:00Z")
    first = work(home).wait(7200).reply("Later", model="unheard-of")
    first.subagent("Look").reply("Seen")
    first.fork().prompt("Again").reply("Done")
    work(home, 9, cwd="/home/dev/Blog")
    CodexSession(home, at="2026-03-08T09:00:00Z").prompt("Go").reply("Done")
    (home / "shop").mkdir()
    ax("ingest")
    ax.json("improve", "accept", proposed(settings, home / "shop").id, "--apply", "--yes")
    ax.json("improve", "reject", proposed(settings, trigger="other").id)
    with runs.record(settings, "retro brief") as run:
        run.charge("write", "anthropic", "claude-haiku-4-5", 900, 70)
    join("--backfill")

    assert figures(ax)["totals"]["sessions"] == 4
    for flags in ([], ["--source", "codex"], ["--project", "blog"], ["--project", "/home/dev/Blog"]):
        assert figures(ax, "--team", *flags) == figures(ax, *flags)
    assert figures(ax, "--team", window="3d") == figures(ax, window="3d") != figures(ax)
    assert ax.json("history", "stats", "--team") == ax.json("history", "stats")
    for asked in (["list"], ["list", "--command", "improve"], ["list", "--status", "failed"], ["events"]):
        own, team = ax.json("history", *asked, "-n", 4), ax.json("history", *asked, "-n", 4, "--team")
        assert all(row.pop("who") == f"{row['user']}@{row['host']}" for row in team["rows"])
        for row in (*own["rows"], *team["rows"]):
            row.pop("text", None)  # PostgreSQL puts the details in an order of its own
        assert team == json.loads(json.dumps(own).replace(str(home), "~"))
    assert len(ax.rows("history", "events", "--team", "--type", "proposal")) == 2
    for view in ("list", "events"):
        assert ax.rows("history", view, "--team", "--since", "2001-01-01")
        assert ax.rows("history", view, "--team", "--since", "2101-01-01") == []


def test_machines_add_up_and_a_copied_session_counts_once_in_its_longest_form(ax, join, machine):
    one = machine("one")
    shared = work(one)
    shutil.copytree(one, one.with_name("two"))
    shared.reply("More")
    work(one, 3)
    join("--backfill")
    work(machine("two"), 4)
    join("--backfill")
    told = ax.json("usage", "all", "--team")
    assert (told["totals"]["sessions"], told["totals"]["requests"], told["machines"]) == (3, 4, 2)
    assert len(ax.rows("history", "list", "--team", "--command", "history team enable")) == 2


def test_a_copy_of_a_joined_home_neither_doubles_nor_shortens_its_sessions(ax, join, machine, sql):
    one = machine("one")
    shared = work(one)
    join("--backfill")
    shutil.copytree(one, one.with_name("two"))
    shared.reply("More")
    expected = figures(ax, "--team")
    machine("two")
    join("--backfill")
    assert figures(ax, "--team") == expected != figures(ax)
    ax.json("sessions", "forget", shared.id, "--yes")
    assert figures(ax, "--team")["rows"] == sql("SELECT * FROM ax_session_copy") == []


def test_a_changed_repriced_or_forgotten_session_is_corrected(home, settings, ax, join, sql):
    kept, dropped = work(home), work(home, 3)
    dropped.subagent("Look").reply("Seen")
    ax.json("retro", "emit", "--session", dropped.id)
    join("--backfill")
    retros = "SELECT count(*) FROM ax_record WHERE data->>'kind' = 'retro' AND kind = 'alternative'"
    assert sql(retros) == [(1,)]
    kept.reply("More")
    before = figures(ax, "--team")
    assert before == figures(ax) and before["totals"]["requests"] == 5
    settings.config_file.parent.mkdir(parents=True, exist_ok=True)
    settings.config_file.write_text('[prices]\n"claude-sonnet-4-5" = { input = 50, output = 90 }\n')
    assert figures(ax, "--team") == figures(ax) != before
    ax("history", "team", "disable")
    ax.json("sessions", "forget", dropped.id, "--yes")
    join()
    assert figures(ax, "--team") == figures(ax)
    assert sql("SELECT count(DISTINCT session_id) FROM ax_spend") == [(1,)]
    assert (sql("SELECT count(*) FROM ax_session_copy"), sql(retros)) == ([(1,)], [(0,)])


def test_only_backfill_shares_what_came_before_or_while_it_was_off(home, ax, join, monkeypatch):
    def today(day):
        monkeypatch.setenv("AX_NOW", f"2026-03-{day:02}T12:00:00Z")

    work(home, 2)
    today(2)
    ax("ingest")
    assert "Earlier history stays here" in join().err
    work(home, 3)
    today(3)
    assert figures(ax, "--team")["totals"]["sessions"] == 1
    assert "stays there" in ax("history", "team", "disable").out
    assert "is off" in ax("usage", "--team").err
    work(home, 4)
    today(4)
    ax("ingest")
    join()
    assert figures(ax, "--team")["totals"]["sessions"] == 1
    assert ax.rows("history", "list", "--team", "--command", "ingest") == []
    join("--backfill")
    assert figures(ax, "--team")["totals"]["sessions"] == 3
    assert len(ax.rows("history", "list", "--team", "--command", "ingest")) == 2


def test_a_run_that_was_sent_while_running_is_sent_again(settings, ax, join, sql):
    join()
    told = "SELECT data->>'status' FROM ax_record WHERE kind = 'run' AND data->>'command' = 'slow'"
    with runs.record(settings, "slow"):
        sync.sync(settings)
        assert sql(told) == [("running",)]
    sync.sync(settings)
    assert sql(told) == [("ok",)]


def test_stopping_between_the_commit_there_and_the_mark_here_makes_no_duplicate(
    home, settings, ax, join, sql, monkeypatch
):
    join("--backfill")
    for day in range(2, 7):
        work(home, day)
    monkeypatch.setattr(sync, "BATCH", 2)
    commit, stops = Server.transaction, iter([True, False] * 50)

    def commit_and_stop(self, work):
        commit(self, work)
        if next(stops):
            raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(Server, "transaction", commit_and_stop)
        tries = next(count for count in range(1, 50) if ax("history", "team", "sync").status == 0)
    assert tries > 3
    assert sql("SELECT count(*), sum(requests) FROM ax_spend") == [(5, 5)]
    assert ax.json("history", "stats", "--team") == ax.json("history", "stats")


def test_an_outage_fails_no_command_is_retried_ever_more_slowly_and_loses_nothing(
    home, ax, join, server, monkeypatch
):
    join("--backfill")
    server.kill()
    work(home)
    done = ax("usage", "all")
    assert (done.status, done.err) == (0, "")
    assert status(ax)["failing"] and status(ax)["waiting"]
    assert "refused" in ax("history", "team", "status").out
    assert TeamLink.get().failures == 1  # the second refresh did not try
    later = sync._now() + sync.FIRST_RETRY
    monkeypatch.setattr(sync, "_now", lambda: later)
    ax("usage")
    assert (TeamLink.get().failures, TeamLink.get().next_at) == (2, later + 2 * sync.FIRST_RETRY)
    for asked in (["history", "team", "sync"], ["usage", "--team"], ["improve", "verdict", "--team"]):
        done = ax(*asked)
        assert (done.status, done.out, done.err.count("\n")) == (1, "", 1)
    assert len(ax.rows("history", "events", "--type", "team.sync_failed")) == 1

    server.start()
    assert "Not yet sent from this machine" in ax("usage", "all", "--team").out
    assert ax.json("history", "team", "sync")["waiting"] == 0
    assert not status(ax)["failing"]
    assert figures(ax, "--team") == figures(ax)


@pytest.mark.parametrize("step", ["connect", "transaction"])
def test_a_server_that_freezes_is_given_up_on(home, ax, join, server, monkeypatch, step):
    join("--backfill")
    work(home)
    real = getattr(Server, step)

    def frozen(self, *args):
        self.patience = 0.2
        server.signal(signal.SIGSTOP)
        return real(self, *args)

    with monkeypatch.context() as patched:
        patched.setattr(Server, step, frozen)
        try:
            assert ax("usage", "all").status == 0
        finally:
            server.signal(signal.SIGCONT)
    assert "gave no answer within 0.2 s" in status(ax)["last_error"]
    assert ax.json("history", "team", "sync")["waiting"] == 0
    assert figures(ax, "--team") == figures(ax)


def test_machines_sync_through_a_killed_server_to_the_sum_of_their_totals(server, url, tmp_path):
    trial = run_trial(server, url, tmp_path / "machines", 2, 2000)
    assert trial.equal and trial.team["sessions"] == 4000
    assert all("Nothing is lost" in said and said.count("\n") == 1 for said in trial.failures)


def test_a_newer_or_replaced_store_is_refused_and_rows_keep_queueing(home, ax, join, url, sql):
    join("--backfill")
    sql("UPDATE ax_store SET format = 2")
    work(home)
    for asked in (["history", "team", "sync"], ["usage", "--team"], ["history", "team", "enable", url, "-y"]):
        assert "newer ax (format 2; this one knows 1)" in ax(*asked).err
    assert status(ax)["waiting"] and sql("SELECT count(*) FROM ax_spend") == [(0,)]
    sql("UPDATE ax_store SET format = 1")
    assert ax.json("history", "team", "sync")["sent"]
    sql(f"DROP TABLE ax_store, {', '.join(TABLES)} CASCADE")
    assert "no longer at" in ax("history", "team", "sync").err
    join("--backfill")
    assert figures(ax, "--team") == figures(ax)


def test_nothing_is_made_without_agreement(ax, url, sql):
    done = ax("history", "team", "enable", url)
    assert done.status == 1 and "may quote a prompt" in done.err and "--yes" in done.err
    assert sql("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema") == [(0,)]
    assert not status(ax)["enabled"]


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "given",
    [
        "enable postgresql://ax:hunter2@{at}/db",
        "enable POSTGRES://ax:hun/ter#2@hunter2@{at}/db",
        "enable postgresql://ax%3Ahunter2@{at}/db",
        "enable postgresql://ax@{at}/db?pass%77ord=hunter2",
        "enable postgresql://ax@{at}/db?sslpassword=hunter2",
        "enable postgresql://ax@{at}/db?pw=hunter2",
        "enable postgresql://127.0.0.1:hunter2/db",
        "enable postgresql+psycopg://ax:hunter2@{at}/db",
        "enable ax:hunter2@{at}/db",
        "enable dbname=db password=hunter2",
        "enable mysql://hunter2@{at}/db",
        "postgresql://ax:hunter2@{at}/db",
        "sync --url=postgresql://ax:hunter2@{at}/db",
    ],
)
def test_a_password_is_refused_and_never_repeated(home, settings, ax, server, given):
    done = ax("history", "team", *given.format(at=f"127.0.0.1:{server.port}").split(), "--yes")
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert "hunter2" not in done.out + done.err and b"hunter2" not in everything_in(home)


def test_the_password_in_use_is_stored_nowhere(home, join, server, sql):
    done = join("--backfill")
    assert server.password not in done.out + done.err + str(sql("SELECT * FROM ax_record"))
    assert server.password.encode() not in everything_in(home)


def test_a_wrong_database_or_password_is_named_and_changes_nothing(ax, join, server, url, monkeypatch):
    def refusal(url):
        done = ax("history", "team", "enable", url, "--yes")
        assert done.status == 1
        return done.err.splitlines()[-1]

    join()
    assert 'database "missing" does not exist' in refusal(server.url("missing"))
    assert "UTF8" in refusal(server.new_database("ENCODING 'LATIN1' TEMPLATE template0"))
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    assert "Set PGPASSWORD" in refusal(url) and "hunter2" not in refusal(url)
    assert status(ax)["url"] == url


def test_without_the_extra_one_message_says_how_to_get_it(home, ax, join, url, monkeypatch):
    join("--backfill")
    work(home)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert ax("usage").status == 0
    for asked in (["history", "team", "enable", url], ["history", "team", "sync"], ["usage", "--team"]):
        done = ax(*asked)
        assert (done.status, done.err.count("\n")) == (1, 1) and "ax-tui[team]" in done.err


def test_while_it_is_off_nothing_is_queued_or_even_imported(home, settings, refresh):
    work(home)
    refresh()
    assert not TeamQueue.select().exists()
    script = "import sys; from ax_tui.cli.root import run; run(['usage']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "ax_tui.refresh" in loaded and "ax_tui.team" not in loaded and "models.team" not in loaded


def test_no_team_row_holds_a_secret_the_home_folder_or_a_files_text(planted, settings, ax, join, sql):
    text = f"{WORD} {planted.home}/notes {' '.join(SECRETS)}"
    (planted.repository.path / "CLAUDE.md").write_text("Only-in-the-file\n")
    for proposal in ax.rows("improve", "list")[:2]:
        ax("improve", "accept", proposal["id"], "--apply", "--yes")
    own = proposed(settings, planted.repository.path, title=text, wordings=[text], trigger=text)
    ax.json("improve", "accept", own.id, "--apply", "--yes")
    ax.json("improve", "reject", proposed(settings, title=text).id, "--reason", text)
    ax.json("retro", "emit", "--session", planted.sessions[0])
    with runs.record(settings, text, scope={"project": text}, flags={text: [text]}) as run:
        run.charge(text, text, text, 1, 1)
        run.results, run.error, run.steps = {text: text}, text, {text: 1}
    join("--backfill")

    rows = {table: str(sql(f"SELECT * FROM {table}")) for table in TABLES}
    assert planted.leaks(str(rows)) == []
    assert all(MASK in rows[table] for table in TABLES[:3]) and f"{WORD} ~/notes" in rows["ax_record"]
    event = ApplyEvent.get(ApplyEvent.proposal_id == own.id)
    assert "Only-in-the-file" in event.file_before and "Only-in-the-file" not in str(rows)
    assert hashlib.sha256(event.new.encode()).hexdigest() in rows["ax_record"]
    kinds = {kind for (kind,) in sql("SELECT kind FROM ax_record")}
    assert kinds == {"run", "app_event", "apply_event", "alternative", "decision", "proposal", "experiment"}


def test_what_postgres_cannot_hold_does_not_block_the_queue(home, settings, ax, join):
    odd = {"a\0": ["\0\0", "\\\0", "\\u0000", "\ud83d", float("nan")]}
    assert shareable(odd, home) == {"a�": ["��", "\\�", "\\u0000", "�", None]}
    join("--backfill")
    work(home, model="m\0del", cwd="/home/dev/%s'\"")
    with runs.record(settings, "odd") as run:
        run.summary, run.results = "100%\0", {"a\0": "\ud83d"}
    assert ax.json("history", "team", "sync")["waiting"] == 0
    assert ax.rows("history", "list", "--team", "--command", "odd")[0]["summary"] == "100%�"


def test_the_doctor_tells_of_a_failing_sync(home, ax, join, server):
    def checks():
        return [row["status"] for row in ax.rows("doctor") if row["area"] == "team"]

    assert checks() == []
    join("--backfill")
    assert checks() == ["ok"]
    server.kill()
    work(home)
    assert checks() == ["warning"]
    assert ax.json("history", "team", "disable") == {"enabled": False, "was_enabled": True}
    assert checks() == []

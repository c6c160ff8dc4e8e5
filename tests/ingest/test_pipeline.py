import json
import os
import shutil
from contextlib import closing

import pytest

from ax_tui.demo.claude import ClaudeSession
from ax_tui.demo.codex import CodexSession
from ax_tui.demo.repository import GitRepository
from ingest import transcripts
from ingest.context import revision
from ingest.lock import ingest_lock
from ingest.originals import whole_output
from ingest.pool import Pool
from ingest.sources import jsonl
from models.evidence import Call, Session, SourceFile
from models.store import evidence
from tests.ingest.stored import stored, stored_by_one_clean_ingest


def work(home, **where):
    session = ClaudeSession(home, **where).prompt("Fix the rounding of totals")
    return session.shell("pytest", "1 failed", exit_code=1).edit("cart.py", "a", "b").reply("Fixed.")


def test_a_second_ingest_reads_and_changes_nothing(home, refresh):
    work(home)
    assert refresh().files == 1
    before, first = stored(), revision()
    again = refresh()
    assert (again.files, again.bytes, again.changed) == (0, 0, False)
    assert (stored(), revision()) == (before, first)


def test_an_appended_line_costs_that_line(home, refresh):
    session = work(home)
    refresh()
    size = session.path.stat().st_size
    session.prompt("And the tax")
    assert refresh().bytes == session.path.stat().st_size - size
    assert Session.get().prompts == 2


def test_deleted_source(home, ax):
    session = work(home)
    before = ax.json("sessions", "list"), ax.json("costs", "summary"), ax.json("recall", "rounding")
    assert len(before[2]["rows"]) == 1
    session.path.unlink()
    assert ax("ingest").status == ax("ingest", "--reset").status == 0
    assert (ax.json("sessions", "list"), ax.json("costs", "summary"), ax.json("recall", "rounding")) == before
    assert "deletes transcripts after 30 days" in ax("doctor").out


def test_derive_only_refuses_a_stage_that_it_would_leave_out(ax):
    refused = ax("ingest", "--derive-only", "--stages", "claude,tasks")
    assert refused.status == 2 and "'claude'" in refused.err
    assert ax("ingest", "--derive-only", "--stages", "tasks").status == 0


def test_reset_gives_the_same_rows(home, refresh):
    work(home).fork().prompt("Another way").reply("Done.")
    CodexSession(home).prompt("Add a flag").shell("ls", "a").reply("Added.")
    refresh()
    before = stored()
    assert refresh(reset=True).files == 3
    assert stored() == before


def test_stale_index_half_a_line_then_a_shorter_file(home, refresh, tmp_path):
    path = work(home).path
    whole = path.read_bytes()
    path.write_bytes(whole[:-40])
    assert refresh().bad_lines == 0
    path.write_bytes(whole)
    refresh()
    assert stored() == stored_by_one_clean_ingest(home, tmp_path / "a")
    path.write_bytes(b"".join(whole.splitlines(keepends=True)[:2]))
    refresh()
    assert Session.get().tool_calls == 1
    assert stored() == stored_by_one_clean_ingest(home, tmp_path / "b")


def test_stale_index_two_ingests_at_once(home, ax, settings):
    work(home)
    with ingest_lock(settings.data_dir) as had:
        assert had
        once, listed = ax("--once"), ax("sessions", "list")
        assert (once.status, listed.status, ax("ingest").status) == (0, 0, 1)
        assert "Another ax" in once.err and "Another ax" in listed.err
        assert "Last 7 days" in once.out
    assert len(ax.rows("sessions", "list")) == 1


def test_huge_file_is_read_in_pieces_and_an_overlong_line_is_reported(home, refresh, monkeypatch):
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 2000)
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 1 << 20)
    session = work(home).raw({"type": "user", "image": "A" * (2 << 20)}).reply("Later.", output=777)
    report = refresh()
    assert (report.files, report.bad_lines) == (1, 1)
    assert "longer than 1 MB" in report.bad_files[str(session.path)]
    assert Session.get().output == 3 * 100 + 777


@pytest.mark.parametrize("brisk_seconds", [1000, -1000], ids=["a commit each", "committed together"])
def test_the_pool_gives_the_same_rows(home, refresh, tmp_path, monkeypatch, brisk_seconds):
    for day in range(1, 7):
        work(home, at=f"2026-03-0{day}T09:00:00Z").fork().prompt("Again")
    expected = stored_by_one_clean_ingest(home, tmp_path / "clean")
    for name in ("WORTH_A_POOL", "FIRST_TASK_BYTES", "TASK_BYTES"):
        monkeypatch.setattr(transcripts, name, 1)
    monkeypatch.setattr(transcripts, "BRISK_SECONDS", brisk_seconds)
    refresh()
    assert stored() == expected


def test_checkpoints_wait_only_while_the_pool_runs_low(settings):
    usual = evidence.pragma("wal_autocheckpoint")
    with closing(Pool(settings.data_dir)) as pool:
        limits = [evidence.pragma("wal_autocheckpoint") for _ in pool.map(abs, range(1, 50), worth_it=True)]
    assert limits[0] == usual < limits[-1]
    assert evidence.pragma("wal_autocheckpoint") == usual


def test_pieces_of_a_file_and_of_its_fork_may_share_a_transaction(home, refresh, tmp_path, monkeypatch):
    work(home).fork().prompt("Again").shell("ls", "a").fork().prompt("Once more")
    expected = stored_by_one_clean_ingest(home, tmp_path / "clean")
    monkeypatch.setattr(transcripts, "BRISK_SECONDS", -1000)
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 1)
    refresh()
    assert stored() == expected


def test_a_bad_source_is_named_and_the_rest_are_read(home, ax):
    good = work(home)
    bad = good.path.with_name("bad.jsonl")
    bad.write_text(good.path.read_text(), encoding="utf-16")
    done = ax("ingest", "--json")
    assert (done.status, json.loads(done.out)["status"]) == (1, "partial")
    assert f"{bad}: it is UTF-16" in done.err
    assert len(ax.rows("sessions", "list")) == 1
    assert ax("doctor").status == 1


def test_watcher_load_a_failing_source_backs_off(home, refresh, monkeypatch):
    work(home).path.write_text("{}\n", encoding="utf-16")

    def tried_at(time):
        monkeypatch.setenv("AX_NOW", f"2026-03-02T10:00:{time}Z")
        return bool(refresh(retry=False).skipped)

    assert [tried_at(time) for time in ("00", "04", "05", "14", "15")] == [True, False, True, False, True]
    assert refresh().skipped  # when asked outright
    assert SourceFile.get().failures == 4


def test_since_selects_files_by_their_time(home, ax):
    old, new = work(home, id="old"), work(home, id="new", at="2026-03-03T09:00:00Z")
    os.utime(old.path, (1e9, 1e9))
    assert ax.json("ingest", "--since", "7d")["files"] == 1
    assert [row["id"] for row in ax.rows("sessions", "list", "--no-refresh")] == [new.id]


def test_stages_runs_exactly_those_named(home, ax):
    work(home).subagent("Look around").reply("Seen.")
    CodexSession(home).prompt("Add a flag")
    report = ax.json("ingest", "--stages", "codex,subagents")
    assert [stage["name"] for stage in report["stages"]] == ["subagents", "codex"]
    assert {row["source"] for row in ax.rows("sessions", "list", "--no-refresh")} == {
        "codex",
        "claude-subagent",
    }
    refused = ax("ingest", "--stages", "nope")
    assert refused.status == 2 and "claude, subagents" in refused.err


def test_dry_run_writes_nothing(home, ax):
    size = work(home).path.stat().st_size
    assert ax.rows("ingest", "--dry-run") == [{"stage": "claude", "files": 1, "bytes": size}]
    assert not (home / ".local").exists()


def test_progress_as_json_lines(home, ax):
    size = work(home).path.stat().st_size
    lines = [json.loads(line) for line in ax("ingest", "--progress", "json").err.splitlines()]
    assert {"stage": "transcripts", "done": 0, "total": size} in lines


def test_ingest_here(home, ax, monkeypatch):
    assert "repository" in ax("ingest", "here").err
    GitRepository(home / "shop").commit("Start", {"a.py": "1"})
    inside = work(home, cwd=home / "shop" / "src")
    work(home, cwd=home / "shop-two")
    monkeypatch.chdir(home / "shop")
    assert ax("ingest", "here").status == 0
    assert [row["id"] for row in ax.rows("sessions", "list", "--no-refresh")] == [inside.id]
    assert len(ax.rows("sessions", "list")) == 2


def test_other_homes(home, ax, settings):
    from ax_tui.resume import resume_command

    work(home, id="personal")
    work(home / "office", id="work", at="2026-03-03T09:00:00Z")
    settings.config_file.parent.mkdir(parents=True)
    settings.config_file.write_text('[homes]\nclaude = ["~/office/.claude"]\n')
    assert [row["id"] for row in ax.rows("sessions", "list")] == ["work", "personal"]
    assert resume_command(settings, Session.get(Session.native_id == "work")) == (
        f"cd /home/dev/shop && CLAUDE_CONFIG_DIR={home}/office/.claude claude --resume work"
    )


def test_a_folder_variable_replaces_the_usual_folder(home, ax, monkeypatch):
    work(home, id="usual")
    work(home / "copy", id="copied", at="2026-03-03T09:00:00Z")
    monkeypatch.setenv("AX_TRANSCRIPTS_DIR", str(home / "copy/.claude/projects"))
    assert [row["id"] for row in ax.rows("sessions", "list")] == ["copied"]


def test_ax_home_shuts_out_the_harnesses_variables(home, ax, tmp_path, monkeypatch):
    work(tmp_path / "outside")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "outside/.claude"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg"))
    assert ax.rows("sessions", "list") == []
    assert not (tmp_path / "xdg").exists()


def test_the_whole_output_comes_from_the_transcript(home, refresh):
    output = "\n".join(f"line {number}" for number in range(2000))
    session = ClaudeSession(home).shell("cat log", output)
    refresh()
    call = Call.get()
    assert "characters cut" in call.output and call.reply_bytes == len(output)
    assert whole_output(call) == output
    shutil.rmtree(session.path.parent)
    assert whole_output(call) is None


@pytest.mark.parametrize("count", [-5, 10**30])
def test_an_impossible_count_is_unknown(home, refresh, count):
    ClaudeSession(home).prompt("Go").reply("One", output=count).reply("Two", output=7)
    refresh()
    assert Session.get().output == 7


def test_a_stage_that_fails_or_is_left_out_is_made_up_for(home, refresh, ax, tmp_path, monkeypatch):
    work(home).prompt("No, that's wrong")
    expected = stored_by_one_clean_ingest(home, tmp_path / "clean")
    refresh(stages=frozenset({"claude", "tasks", "session-health"}))
    with monkeypatch.context() as patch:
        patch.setattr("ingest.derive.outcomes.run", lambda context: 1 / 0)
        done = ax("ingest")
    assert done.status == 1 and "The outcomes stage failed" in done.err
    refresh()
    assert stored() == expected
    refresh(derive_only=True)
    assert stored() == expected

"""Some indexes help only while a query is spelled to fit them, and a slip shows nowhere but in the time."""

import apsw
import pytest

from ax_tui.demo.claude import ClaudeSession
from models.evidence import Session
from models.samples import window
from models.store import evidence


@pytest.mark.parametrize("index", ["source_file_stamp", "session_cwd", "call_commit", "call_fact_failed"])
def test_a_refresh_uses_the_index_that_was_made_for_it(home, refresh, index):
    ClaudeSession(home).prompt("Commit it").shell("git commit -m x", "[main 1a2b3c4] x")
    refresh()
    ClaudeSession(home).prompt("Push it")
    asked = []
    connection = evidence.connection()
    connection.exec_trace = lambda cursor, sql, values: asked.append((sql, values)) or True
    refresh()
    connection.exec_trace = None
    plans = [
        step
        for sql, values in asked
        if sql.startswith("SELECT")
        for *_, step in connection.execute(f"EXPLAIN QUERY PLAN {sql}", values)
    ]
    assert any(f"INDEX {index}" in step for step in plans)


def test_following_many_failures_compiles_one_statement(home, refresh):
    session = ClaudeSession(home).prompt("Build it")
    for number in range(5):
        session.shell(f"make part{number}", "make: *** boom", exit_code=2)
    refresh()
    sample = window(Session.get().project)
    failures, asked = sample.failures, []
    # SQLite asks the authorizer only when it compiles.
    evidence.connection().authorizer = lambda *about: asked.append(about) or apsw.SQLITE_OK
    assert len(list(sample.following(failures[0], 3))) == 3
    asked.clear()
    assert [len(list(sample.following(failure, 3))) for failure in failures[1:]] == [3, 2, 1, 0]
    assert not asked

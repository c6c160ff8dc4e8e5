"""Some indexes help only while a query is spelled to fit them, and a slip shows nowhere but in the time."""

import pytest

from ax_tui.demo.claude import ClaudeSession
from models.store import evidence


@pytest.mark.parametrize("index", ["source_file_stamp", "session_cwd", "call_commit"])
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

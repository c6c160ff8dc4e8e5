CREATE TABLE call_fact (
    id INTEGER PRIMARY KEY, call_id INTEGER NOT NULL,
    uid TEXT NOT NULL, session_id INTEGER NOT NULL, seq INTEGER NOT NULL,
    position INTEGER NOT NULL, at INTEGER, tool TEXT NOT NULL, action TEXT NOT NULL, status TEXT NOT NULL,
    failed INTEGER NOT NULL, hidden INTEGER NOT NULL, refused_by TEXT, outcome TEXT, exit_code INTEGER,
    signature TEXT NOT NULL, command TEXT, intent TEXT, verifies INTEGER NOT NULL, cause TEXT, error_line TEXT,
    kind TEXT NOT NULL, via TEXT, channel TEXT, host TEXT, environment TEXT,
    duration_ms INTEGER, reply_bytes INTEGER, input_hash TEXT NOT NULL, goal_id TEXT, task_id TEXT,
    repeat_gap INTEGER, fix_uid TEXT, fix_needed TEXT, fix_session_id INTEGER
);
CREATE INDEX call_fact_session ON call_fact (session_id, position);
CREATE INDEX call_fact_failed ON call_fact (at) WHERE failed;
CREATE INDEX call_fact_at ON call_fact (at);
CREATE INDEX call_fact_fix ON call_fact (fix_session_id) WHERE fix_session_id IS NOT NULL;

CREATE TABLE file_write (
    id INTEGER PRIMARY KEY, call_id INTEGER NOT NULL, session_id INTEGER NOT NULL, position INTEGER NOT NULL,
    at INTEGER, tool TEXT NOT NULL, path TEXT NOT NULL, deleted INTEGER NOT NULL, size INTEGER, hash TEXT,
    unchanged INTEGER NOT NULL, after_session_id INTEGER
);
CREATE INDEX file_write_session ON file_write (session_id);
CREATE INDEX file_write_path ON file_write (path, at, session_id, position);
CREATE INDEX file_write_after ON file_write (after_session_id) WHERE after_session_id IS NOT NULL;

CREATE TABLE task (
    uid TEXT NOT NULL, session_id INTEGER NOT NULL, seq INTEGER NOT NULL, at INTEGER, label TEXT NOT NULL,
    source TEXT NOT NULL, declared TEXT, goal_id TEXT, first_uid TEXT, calls INTEGER NOT NULL,
    ok INTEGER NOT NULL, failures INTEGER NOT NULL, fixed INTEGER NOT NULL, duration_ms INTEGER,
    outcome TEXT, overstated INTEGER NOT NULL, note TEXT,
    PRIMARY KEY (session_id, uid)
) WITHOUT ROWID;

CREATE TABLE instruction (
    uid TEXT NOT NULL, session_id INTEGER NOT NULL, seq INTEGER NOT NULL, at INTEGER, kind TEXT NOT NULL,
    calls INTEGER NOT NULL, ok INTEGER NOT NULL, remote_calls INTEGER NOT NULL, file_changes INTEGER NOT NULL,
    failures INTEGER NOT NULL, fixed INTEGER NOT NULL, outcome TEXT, last INTEGER NOT NULL,
    PRIMARY KEY (session_id, uid)
) WITHOUT ROWID;

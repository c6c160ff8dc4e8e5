CREATE TABLE source_file (
    id INTEGER PRIMARY KEY, harness TEXT NOT NULL, path TEXT NOT NULL UNIQUE, home TEXT NOT NULL,
    size INTEGER NOT NULL, mtime_ns INTEGER NOT NULL, version INTEGER NOT NULL,
    bad_lines INTEGER NOT NULL, problems TEXT NOT NULL, unknown TEXT NOT NULL,
    error TEXT, failures INTEGER NOT NULL, retry_at INTEGER, cursor BLOB
);

CREATE TABLE session (
    id INTEGER PRIMARY KEY, harness TEXT NOT NULL, source TEXT NOT NULL, native_id TEXT NOT NULL,
    parent_id INTEGER, root_id INTEGER NOT NULL, forked_from_id INTEGER, parent TEXT, forked_from TEXT,
    started_at INTEGER, ended_at INTEGER, closed INTEGER NOT NULL DEFAULT 0,
    project TEXT, project_root TEXT, repository_id INTEGER, checkout_id INTEGER,
    cwd TEXT, branch TEXT, remote TEXT, model TEXT, version TEXT, agent TEXT, spawned_by TEXT,
    prompts INTEGER NOT NULL DEFAULT 0, turns INTEGER NOT NULL DEFAULT 0,
    tool_calls INTEGER NOT NULL DEFAULT 0, tool_errors INTEGER NOT NULL DEFAULT 0,
    compactions INTEGER NOT NULL DEFAULT 0, requests INTEGER NOT NULL DEFAULT 0,
    subagents INTEGER NOT NULL DEFAULT 0,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, estimated_tokens INTEGER,
    unpriced_tokens INTEGER NOT NULL DEFAULT 0, usd REAL, total_usd REAL,
    revision INTEGER NOT NULL, file_id INTEGER, title TEXT, first_prompt TEXT
);
CREATE INDEX session_native_id ON session (native_id);
CREATE INDEX session_parent ON session (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX session_root ON session (root_id);
CREATE INDEX session_started ON session (started_at);
CREATE INDEX session_project ON session (project, started_at);
-- Covers the orders, the scope and the name search of the Sessions screen.
CREATE INDEX session_list ON session (
    ended_at DESC, id, root_id, started_at, harness, source, project, title,
    prompts, tool_calls, tool_errors, total_usd
) WHERE id = root_id;
CREATE INDEX session_revision ON session (revision);

CREATE TABLE session_source (
    session_id INTEGER NOT NULL, file_id INTEGER NOT NULL, facts TEXT NOT NULL,
    PRIMARY KEY (session_id, file_id)
) WITHOUT ROWID;
CREATE INDEX session_source_file ON session_source (file_id);

CREATE TABLE forgotten (id INTEGER PRIMARY KEY);

CREATE TABLE turn (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, session_id INTEGER NOT NULL, file_id INTEGER NOT NULL,
    seq INTEGER NOT NULL, at INTEGER, kind TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX turn_session ON turn (session_id, seq, kind, at);
CREATE VIRTUAL TABLE turn_index USING fts5(text, content='', tokenize='porter unicode61 remove_diacritics 2');

CREATE TABLE call (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, session_id INTEGER NOT NULL, file_id INTEGER NOT NULL,
    seq INTEGER NOT NULL, at INTEGER, tool TEXT NOT NULL, action TEXT NOT NULL, status TEXT NOT NULL,
    refused_by TEXT, exit_code INTEGER, duration_ms INTEGER, reply_bytes INTEGER,
    unsandboxed INTEGER NOT NULL, native_id TEXT, parent_uid TEXT, request_uid TEXT, child_id INTEGER,
    commit_sha TEXT, input_hash TEXT NOT NULL, cwd TEXT, target TEXT, description TEXT, feedback TEXT,
    command TEXT, input TEXT NOT NULL, output TEXT, diff TEXT
);
CREATE INDEX call_session ON call (session_id, seq);

CREATE TABLE request (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, session_id INTEGER NOT NULL, file_id INTEGER NOT NULL,
    seq INTEGER NOT NULL, at INTEGER, model TEXT, provider TEXT, speed TEXT, purpose TEXT, branch TEXT,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER,
    cache_write_1h INTEGER NOT NULL, reasoning INTEGER NOT NULL, web_searches INTEGER NOT NULL,
    estimated_tokens INTEGER, usd REAL, saved_usd REAL, unpriced_reason TEXT
);
CREATE INDEX request_session ON request (session_id, seq);
CREATE INDEX request_at ON request (at);

CREATE TABLE event (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, session_id INTEGER NOT NULL, file_id INTEGER NOT NULL,
    seq INTEGER NOT NULL, at INTEGER, kind TEXT NOT NULL, name TEXT, status TEXT, text TEXT, data TEXT NOT NULL
);
CREATE INDEX event_session ON event (session_id, seq);
CREATE INDEX event_kind ON event (kind, at);

CREATE TABLE file_use (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, session_id INTEGER NOT NULL, file_id INTEGER NOT NULL,
    seq INTEGER NOT NULL, at INTEGER, call_uid TEXT NOT NULL, path TEXT NOT NULL, relation TEXT NOT NULL,
    added INTEGER, removed INTEGER, size INTEGER, hash TEXT
);
CREATE INDEX file_use_session ON file_use (session_id, seq);

CREATE TABLE claim (
    uid TEXT NOT NULL, session_id INTEGER NOT NULL, owner_id INTEGER NOT NULL, kind TEXT NOT NULL,
    file_id INTEGER NOT NULL, seq INTEGER NOT NULL, at INTEGER, child_id INTEGER,
    PRIMARY KEY (uid, session_id)
) WITHOUT ROWID;
CREATE INDEX claim_session ON claim (session_id, owner_id);
CREATE INDEX claim_owner ON claim (owner_id, session_id);

CREATE TABLE mark (name TEXT PRIMARY KEY, version TEXT NOT NULL, revision INTEGER NOT NULL) WITHOUT ROWID;

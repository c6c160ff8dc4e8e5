CREATE TABLE run (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL, host TEXT NOT NULL, at INTEGER NOT NULL,
    command TEXT NOT NULL, scope TEXT NOT NULL, settings TEXT NOT NULL, status TEXT NOT NULL,
    ended_at INTEGER, duration_ms INTEGER, steps TEXT NOT NULL, summary TEXT NOT NULL, results TEXT NOT NULL,
    error TEXT, parent_id INTEGER
);
CREATE INDEX run_status ON run (status);

CREATE TABLE model_use (
    id INTEGER PRIMARY KEY, run_id INTEGER NOT NULL, step TEXT NOT NULL, provider TEXT NOT NULL, model TEXT,
    prompt_tokens INTEGER, output_tokens INTEGER
);
CREATE INDEX model_use_run ON model_use (run_id);

CREATE TABLE app_event (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL, host TEXT NOT NULL, at INTEGER NOT NULL,
    type TEXT NOT NULL, status TEXT NOT NULL, run_id INTEGER, details TEXT NOT NULL
);

CREATE TABLE apply_event (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL, host TEXT NOT NULL, at INTEGER NOT NULL,
    run_id INTEGER NOT NULL, path TEXT NOT NULL, unit TEXT NOT NULL, "key" TEXT NOT NULL,
    mode INTEGER, root TEXT, made_folders TEXT NOT NULL, origin TEXT NOT NULL, state TEXT NOT NULL, error TEXT,
    proposal_id TEXT, alternative_id INTEGER, undoes_id INTEGER,
    prior_state TEXT NOT NULL, prior TEXT, new TEXT, file_before TEXT, file_after TEXT
);
CREATE INDEX apply_event_run ON apply_event (run_id);
CREATE INDEX apply_event_path ON apply_event (path);
CREATE INDEX apply_event_state ON apply_event (state);

CREATE TABLE alternative (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL, host TEXT NOT NULL, at INTEGER NOT NULL,
    kind TEXT NOT NULL, item TEXT NOT NULL, run_id INTEGER, rank INTEGER NOT NULL, origin TEXT NOT NULL,
    confidence TEXT, model TEXT, tokens INTEGER, text TEXT NOT NULL, data TEXT NOT NULL, decision TEXT NOT NULL,
    UNIQUE (kind, item, rank)
);
CREATE INDEX alternative_run ON alternative (run_id);

CREATE TABLE decision (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL, host TEXT NOT NULL, at INTEGER NOT NULL,
    run_id INTEGER, kind TEXT NOT NULL, item TEXT NOT NULL, choice TEXT NOT NULL, alternative_id INTEGER,
    reason TEXT
);
CREATE INDEX decision_item ON decision (kind, item);
CREATE INDEX decision_run ON decision (run_id);

CREATE TABLE proposal (
    id TEXT PRIMARY KEY, signature TEXT NOT NULL, form TEXT NOT NULL, project TEXT, project_root TEXT,
    harnesses TEXT NOT NULL, "trigger" TEXT, matcher TEXT NOT NULL, title TEXT NOT NULL,
    hypothesis TEXT NOT NULL, confidence TEXT NOT NULL, frequency INTEGER NOT NULL, sessions INTEGER NOT NULL,
    examined INTEGER NOT NULL, latest_at INTEGER NOT NULL, evidence TEXT NOT NULL, waste TEXT NOT NULL,
    payload TEXT NOT NULL, safety TEXT NOT NULL, target TEXT, beside TEXT, baseline TEXT NOT NULL,
    status TEXT NOT NULL, reason TEXT, wording_id INTEGER, run_id INTEGER, created_at INTEGER NOT NULL
);

CREATE TABLE experiment (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL, host TEXT NOT NULL, at INTEGER NOT NULL,
    proposal_id TEXT NOT NULL REFERENCES proposal (id) ON DELETE CASCADE, alternative_id INTEGER,
    run_id INTEGER, status TEXT NOT NULL, target TEXT, brief TEXT, noted TEXT NOT NULL, landed_at INTEGER,
    ended_at INTEGER, "before" TEXT, verdict TEXT, locked_at INTEGER
);
CREATE INDEX experiment_proposal ON experiment (proposal_id);
CREATE UNIQUE INDEX experiment_live ON experiment (proposal_id) WHERE status IN ('task_emitted', 'scaffolded');

CREATE TABLE checkpoint (
    id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL, host TEXT NOT NULL, at INTEGER NOT NULL,
    experiment_id INTEGER NOT NULL REFERENCES experiment (id) ON DELETE CASCADE, run_id INTEGER,
    sessions INTEGER NOT NULL, hits INTEGER NOT NULL, opportunities INTEGER NOT NULL, uptake REAL,
    p_value REAL, suggested TEXT, reason TEXT NOT NULL, details TEXT NOT NULL,
    UNIQUE (experiment_id, sessions)
);

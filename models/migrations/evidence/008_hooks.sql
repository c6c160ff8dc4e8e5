CREATE TABLE hook_fire (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, session_id INTEGER, at INTEGER NOT NULL,
    harness TEXT NOT NULL, name TEXT NOT NULL, event TEXT, verdict TEXT NOT NULL, duration_ms REAL NOT NULL,
    call TEXT, tool TEXT, subject TEXT, message TEXT
);
CREATE INDEX hook_fire_session ON hook_fire (session_id, at);
CREATE INDEX hook_fire_at ON hook_fire (at);

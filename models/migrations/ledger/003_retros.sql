CREATE TABLE retro (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id INTEGER NOT NULL UNIQUE, tried TEXT NOT NULL, worked TEXT,
    failed TEXT, next TEXT, source TEXT NOT NULL, alternative_id INTEGER, run_id INTEGER,
    created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL
);

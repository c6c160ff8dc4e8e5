-- Derived from the files. `file` holds the bad ones too.
CREATE TABLE file (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, hash TEXT NOT NULL, problem TEXT) WITHOUT ROWID;
CREATE TABLE card (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, short_id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL, stated TEXT NOT NULL, key TEXT, baseline INTEGER NOT NULL, type TEXT NOT NULL,
    observations INTEGER NOT NULL, observed_at INTEGER NOT NULL, supersedes TEXT NOT NULL,
    provenance TEXT NOT NULL, path TEXT NOT NULL UNIQUE, scopes TEXT NOT NULL, gist_hash TEXT NOT NULL,
    title TEXT NOT NULL, summary TEXT NOT NULL, aliases TEXT NOT NULL, body TEXT NOT NULL
);
CREATE TABLE scope (card INTEGER, scope TEXT, rank INTEGER NOT NULL, PRIMARY KEY (card, scope)) WITHOUT ROWID;
CREATE TABLE pin (card INTEGER, kind TEXT, value TEXT, PRIMARY KEY (card, kind, value)) WITHOUT ROWID;
CREATE VIRTUAL TABLE card_index USING fts5(title, summary, body, aliases, tokenize = 'porter unicode61');
CREATE TABLE vector (gist_hash TEXT, model TEXT, floats BLOB NOT NULL, PRIMARY KEY (model, gist_hash));

-- The rest names a card by its id, and outlives the index.
CREATE TABLE state (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE session (
    id TEXT PRIMARY KEY, at INTEGER NOT NULL, last_terms TEXT NOT NULL DEFAULT '',
    ended INTEGER NOT NULL DEFAULT 0, read_revision INTEGER
) WITHOUT ROWID;
CREATE TABLE sent (
    session TEXT, card TEXT, level INTEGER NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (session, card)
) WITHOUT ROWID;
CREATE TABLE injection (
    session TEXT NOT NULL, at INTEGER NOT NULL, event TEXT NOT NULL, card TEXT NOT NULL, level INTEGER NOT NULL,
    tokens INTEGER NOT NULL, cwd TEXT NOT NULL, harness TEXT NOT NULL, prompt_hash TEXT
);
CREATE INDEX injection_session ON injection (session);
CREATE TABLE skip (at INTEGER NOT NULL, reason TEXT NOT NULL);
CREATE TABLE claim (session TEXT, what TEXT, at INTEGER NOT NULL, PRIMARY KEY (session, what)) WITHOUT ROWID;
CREATE TABLE feedback (
    card TEXT PRIMARY KEY, expanded REAL NOT NULL, referenced REAL NOT NULL, downvoted REAL NOT NULL,
    at INTEGER NOT NULL, expanded_at INTEGER
) WITHOUT ROWID;
-- The review of a hand-written card. It holds while the file still says `stated`.
CREATE TABLE review (card TEXT PRIMARY KEY, stated TEXT NOT NULL, status TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE observation (source TEXT, session INTEGER, card TEXT NOT NULL, PRIMARY KEY (source, session)) WITHOUT ROWID

CREATE TABLE guidance_source (
    path TEXT PRIMARY KEY, scope TEXT NOT NULL, provider TEXT NOT NULL, strength TEXT NOT NULL,
    repository_id INTEGER, hash TEXT NOT NULL, stamp TEXT NOT NULL, removed_at INTEGER
) WITHOUT ROWID;

CREATE TABLE guidance_revision (
    path TEXT NOT NULL, hash TEXT NOT NULL, commit_sha TEXT, at INTEGER NOT NULL, files INTEGER NOT NULL,
    size INTEGER NOT NULL, PRIMARY KEY (path, hash)
) WITHOUT ROWID;

CREATE TABLE stack (
    repository_id INTEGER NOT NULL, name TEXT NOT NULL, basis TEXT NOT NULL, manifest TEXT, calls INTEGER,
    PRIMARY KEY (repository_id, name, basis)
) WITHOUT ROWID;

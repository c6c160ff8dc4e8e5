CREATE TABLE repository (
    id INTEGER PRIMARY KEY, identity TEXT NOT NULL, name TEXT NOT NULL, remote TEXT, root TEXT NOT NULL,
    first_commit TEXT, default_branch TEXT, read_since INTEGER
);

CREATE TABLE checkout (
    id INTEGER PRIMARY KEY, repository_id INTEGER NOT NULL, path TEXT NOT NULL UNIQUE, git_dir TEXT NOT NULL,
    worktree TEXT, branch TEXT, head TEXT, dirty INTEGER, missing INTEGER NOT NULL DEFAULT 0,
    problem TEXT, seen_at INTEGER, stamp TEXT
);

CREATE TABLE git_commit (
    id INTEGER PRIMARY KEY, repository_id INTEGER NOT NULL, sha TEXT NOT NULL, parent TEXT,
    at INTEGER NOT NULL, committed_at INTEGER NOT NULL, author TEXT NOT NULL, subject TEXT NOT NULL,
    message TEXT NOT NULL, checkout_id INTEGER, local INTEGER NOT NULL DEFAULT 1,
    reachable INTEGER NOT NULL DEFAULT 1, UNIQUE (sha, repository_id)
);
CREATE INDEX git_commit_repository ON git_commit (repository_id, at);
CREATE VIRTUAL TABLE commit_index USING fts5(text, content='', tokenize='porter unicode61 remove_diacritics 2');

CREATE TABLE touched (
    commit_id INTEGER NOT NULL, path TEXT NOT NULL, added INTEGER, deleted INTEGER,
    PRIMARY KEY (commit_id, path)
) WITHOUT ROWID;

CREATE TABLE commit_sighting (
    session_id INTEGER NOT NULL, sha TEXT NOT NULL, branch TEXT, at INTEGER, looked_up INTEGER NOT NULL,
    PRIMARY KEY (session_id, sha)
) WITHOUT ROWID;

CREATE TABLE produced (
    session_id INTEGER NOT NULL, commit_id INTEGER NOT NULL, basis TEXT NOT NULL, checkout_id INTEGER,
    PRIMARY KEY (session_id, commit_id)
) WITHOUT ROWID;
CREATE INDEX produced_commit ON produced (commit_id);

CREATE TABLE commit_class (commit_id INTEGER PRIMARY KEY, kind TEXT NOT NULL, confidence TEXT NOT NULL);

CREATE TABLE later_fixed_by (
    feature_id INTEGER NOT NULL, fix_id INTEGER NOT NULL, files TEXT NOT NULL, confidence TEXT NOT NULL,
    PRIMARY KEY (feature_id, fix_id)
) WITHOUT ROWID;

CREATE TABLE skill_candidate (
    repository_id INTEGER NOT NULL, area TEXT NOT NULL, name TEXT NOT NULL, "trigger" TEXT NOT NULL,
    gap TEXT NOT NULL, behaviour TEXT NOT NULL, impact TEXT NOT NULL, confidence TEXT NOT NULL,
    fixes INTEGER NOT NULL, evidence TEXT NOT NULL, files TEXT NOT NULL, commands TEXT NOT NULL,
    last_at INTEGER NOT NULL, PRIMARY KEY (repository_id, area)
) WITHOUT ROWID;

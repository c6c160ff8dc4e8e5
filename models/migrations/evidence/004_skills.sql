CREATE TABLE skill_file (
    path TEXT PRIMARY KEY, name TEXT NOT NULL, scope TEXT NOT NULL, project_root TEXT,
    description TEXT NOT NULL, roles TEXT NOT NULL, stamp TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE skill (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, scope TEXT NOT NULL, path TEXT NOT NULL,
    project_root TEXT, description TEXT NOT NULL, roles TEXT NOT NULL, removed_at INTEGER
);
CREATE VIRTUAL TABLE skill_index USING fts5(text, content='', tokenize='porter unicode61 remove_diacritics 2');

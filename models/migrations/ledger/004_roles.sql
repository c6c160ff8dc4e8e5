CREATE TABLE skill_role (
    skill TEXT NOT NULL, role TEXT NOT NULL, source TEXT NOT NULL, confidence REAL NOT NULL, rationale TEXT,
    PRIMARY KEY (skill, role, source)
) WITHOUT ROWID;

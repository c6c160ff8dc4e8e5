CREATE TABLE judgement (
    item TEXT NOT NULL, first_hash TEXT NOT NULL, second_hash TEXT NOT NULL, judge TEXT NOT NULL,
    winner TEXT NOT NULL, confidence REAL NOT NULL, reasoning TEXT NOT NULL, run_id INTEGER NOT NULL,
    PRIMARY KEY (item, first_hash, second_hash, judge)
);

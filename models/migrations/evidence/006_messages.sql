CREATE TABLE message_signal (
    session_id INTEGER NOT NULL, uid TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER, origin TEXT NOT NULL,
    act TEXT NOT NULL, polarity TEXT, signal TEXT, confidence REAL, corrects INTEGER NOT NULL,
    halts INTEGER NOT NULL, reacts_to TEXT, excerpt TEXT NOT NULL,
    PRIMARY KEY (session_id, uid)
) WITHOUT ROWID;
CREATE INDEX message_signal_corrects ON message_signal (at) WHERE corrects;
CREATE INDEX message_signal_signal ON message_signal (signal, at);

CREATE TABLE reaction_event (
    session_id INTEGER NOT NULL, uid TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER, type TEXT NOT NULL,
    target TEXT NOT NULL, polarity TEXT NOT NULL, durability TEXT NOT NULL, confidence REAL NOT NULL,
    direction TEXT, reply_uid TEXT, failure_uid TEXT,
    PRIMARY KEY (session_id, uid)
) WITHOUT ROWID;

CREATE TABLE skill_mention (
    session_id INTEGER NOT NULL, turn_uid TEXT NOT NULL, skill TEXT NOT NULL, at INTEGER,
    PRIMARY KEY (session_id, turn_uid, skill)
) WITHOUT ROWID;

CREATE TABLE sought_skill (name TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE ngram (
    text TEXT NOT NULL, session_id INTEGER NOT NULL, count INTEGER NOT NULL, corrections INTEGER NOT NULL,
    after_failure INTEGER NOT NULL, before_edit INTEGER NOT NULL, about_checks INTEGER NOT NULL,
    first_at INTEGER, last_at INTEGER,
    PRIMARY KEY (text, session_id)
) WITHOUT ROWID;
CREATE INDEX ngram_session ON ngram (session_id);

CREATE TABLE session_health (
    session_id INTEGER PRIMARY KEY, epoch TEXT, calls INTEGER NOT NULL, failures INTEGER NOT NULL,
    corrections INTEGER NOT NULL, interruptions INTEGER NOT NULL, dispatches INTEGER NOT NULL,
    plan_snapshots INTEGER NOT NULL, prompt_tokens INTEGER, tokens INTEGER, largest_prompt INTEGER,
    read_ratio REAL, write_ratio REAL, cache_misses INTEGER NOT NULL, paused_misses INTEGER NOT NULL,
    missed_tokens INTEGER NOT NULL, pressure TEXT NOT NULL, edits INTEGER NOT NULL,
    verifications INTEGER NOT NULL, unverified_edits INTEGER NOT NULL, last_edit_seq INTEGER,
    last_edit_at INTEGER, last_verification_at INTEGER
);

CREATE TABLE epoch_sign (
    session_id INTEGER NOT NULL, epoch TEXT NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY (session_id, epoch)
) WITHOUT ROWID;
CREATE INDEX epoch_sign_first ON epoch_sign (epoch, at);

CREATE TABLE epoch (name TEXT PRIMARY KEY, starts_at INTEGER NOT NULL) WITHOUT ROWID;

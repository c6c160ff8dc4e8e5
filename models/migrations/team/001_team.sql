-- PostgreSQL. Times are milliseconds since 1970. A machine writes only rows that carry its own id.
CREATE TABLE ax_store (id text PRIMARY KEY, format integer NOT NULL);

CREATE TABLE ax_record (
    kind text NOT NULL, uid text NOT NULL, machine text NOT NULL, "user" text NOT NULL, host text NOT NULL,
    at bigint NOT NULL, data jsonb NOT NULL, PRIMARY KEY (kind, uid)
);
CREATE INDEX ax_record_at ON ax_record (kind, at);

CREATE TABLE ax_session_copy (
    session_id bigint NOT NULL, machine text NOT NULL, "user" text NOT NULL, host text NOT NULL,
    root_id bigint NOT NULL, parent_id bigint, harness text NOT NULL, source text NOT NULL, project text,
    ended_at bigint NOT NULL, requests integer NOT NULL, PRIMARY KEY (session_id, machine)
);

-- Of a session that several machines hold, the copy that goes furthest counts. Where two go as far,
-- the shorter comes from a machine that knows which of its history a fork only repeats.
CREATE VIEW ax_session AS
    SELECT DISTINCT ON (session_id) * FROM ax_session_copy ORDER BY session_id, ended_at DESC, requests, machine;

CREATE TABLE ax_spend (
    session_id bigint NOT NULL, machine text NOT NULL, at bigint, model text, purpose text, reason text,
    requests integer NOT NULL, input bigint, output bigint, cache_read bigint, cache_write bigint,
    estimated_tokens bigint, usd double precision, saved_usd double precision
);
CREATE INDEX ax_spend_session ON ax_spend (session_id, machine);
CREATE INDEX ax_spend_at ON ax_spend (at);

CREATE TABLE ax_outcome (
    arrival bigint GENERATED ALWAYS AS IDENTITY, experiment text NOT NULL, session_id bigint NOT NULL,
    machine text NOT NULL, opportunity boolean NOT NULL, hit boolean NOT NULL, other boolean NOT NULL,
    used boolean, PRIMARY KEY (experiment, session_id)
);

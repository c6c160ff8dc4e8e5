CREATE TABLE subtotal (
    id INTEGER PRIMARY KEY, session_id INTEGER NOT NULL, model TEXT, branch TEXT, purpose TEXT,
    unpriced_reason TEXT, requests INTEGER NOT NULL,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER, estimated_tokens INTEGER,
    usd REAL, saved_usd REAL
);
CREATE INDEX subtotal_session ON subtotal (session_id);

INSERT INTO subtotal
SELECT NULL, session_id, model, branch, purpose, unpriced_reason, count(*),
    sum(input), sum(output), sum(cache_read), sum(cache_write), sum(estimated_tokens), sum(usd), sum(saved_usd)
FROM request GROUP BY session_id, model, branch, purpose, unpriced_reason;

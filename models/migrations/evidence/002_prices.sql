CREATE TABLE known_price (
    model TEXT NOT NULL, provider TEXT NOT NULL, speed TEXT NOT NULL, edition TEXT NOT NULL, tariff BLOB NOT NULL,
    PRIMARY KEY (model, provider, speed)
) WITHOUT ROWID;

-- Holds all that a cost report reads, in the order in which it groups, so that nothing has to be sorted.
CREATE INDEX request_spend ON request (
    session_id, model, branch, purpose, unpriced_reason, at / 900000,
    at, input, output, cache_read, cache_write, estimated_tokens, usd, saved_usd
);

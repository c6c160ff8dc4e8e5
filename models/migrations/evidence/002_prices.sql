CREATE TABLE known_price (
    model TEXT NOT NULL, provider TEXT NOT NULL, speed TEXT NOT NULL, edition TEXT NOT NULL, tariff BLOB NOT NULL,
    PRIMARY KEY (model, provider, speed)
) WITHOUT ROWID;

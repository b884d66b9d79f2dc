-- Format 2 adds the desk: a server's sessions and conversations. They are no evidence, so they may change and go.
CREATE TABLE IF NOT EXISTS desk (
    key TEXT PRIMARY KEY,
    drawer TEXT NOT NULL,
    changed BIGINT NOT NULL,
    expires BIGINT NOT NULL,
    words TEXT NOT NULL,
    value TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS desk_drawers ON desk (drawer, changed);
CREATE INDEX IF NOT EXISTS desk_ends ON desk (expires);

-- root is '' for the live host, and otherwise the real path of an image.
CREATE TABLE assess_runs (
    id          TEXT PRIMARY KEY,
    root        TEXT NOT NULL,
    finished_at INTEGER NOT NULL,
    report      BLOB NOT NULL,
    facts       BLOB NOT NULL
);
CREATE INDEX assess_runs_by_root ON assess_runs (root);

CREATE TABLE assess_baselines (
    root     TEXT PRIMARY KEY,
    baseline BLOB NOT NULL
);

CREATE TABLE assess_seen (
    root        TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    first_seen  INTEGER NOT NULL,
    last_seen   INTEGER NOT NULL,
    PRIMARY KEY (root, fingerprint)
) WITHOUT ROWID;

CREATE TABLE assess_suppressions (
    fingerprint TEXT PRIMARY KEY,
    reason      TEXT NOT NULL,
    expires_at  INTEGER NOT NULL
);

-- Summaries that have not reached their sink yet.
CREATE TABLE alerts (
    id   INTEGER PRIMARY KEY,
    sink TEXT NOT NULL,
    body BLOB NOT NULL
);

-- Persistence that is switched off, with what undoes it.
CREATE TABLE disabled (
    fingerprint TEXT NOT NULL,
    root        TEXT NOT NULL,
    change      BLOB NOT NULL,
    entry       TEXT NOT NULL,
    PRIMARY KEY (fingerprint, root)
);

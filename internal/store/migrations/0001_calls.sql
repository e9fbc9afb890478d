-- entry is the exact text that hash covers; the other columns are views of it.
-- AUTOINCREMENT remembers the highest id, so a cut-off end shows as a gap.
CREATE TABLE audit (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    entry     TEXT NOT NULL,
    hash      TEXT NOT NULL,
    tool      TEXT GENERATED ALWAYS AS (entry ->> 'tool') VIRTUAL,
    case_name TEXT GENERATED ALWAYS AS (entry ->> 'case') VIRTUAL
);
CREATE INDEX audit_by_case ON audit (case_name) WHERE case_name IS NOT NULL;

CREATE TABLE results (
    audit_id   INTEGER PRIMARY KEY,
    handle     TEXT NOT NULL UNIQUE,
    tool       TEXT NOT NULL,
    owner      TEXT NOT NULL,
    case_name  TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    size       INTEGER NOT NULL,
    body       BLOB NOT NULL
);
CREATE INDEX results_prunable ON results (audit_id, created_at, size) WHERE case_name = '';

CREATE TABLE pages (
    audit_id INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
    number   INTEGER NOT NULL,
    body     BLOB NOT NULL,
    PRIMARY KEY (audit_id, number)
);

CREATE TABLE refs (
    ref      TEXT NOT NULL,
    kind     TEXT NOT NULL,
    location BLOB NOT NULL,
    name     BLOB NOT NULL,
    seen_at  INTEGER NOT NULL,
    PRIMARY KEY (ref, kind, location)
) WITHOUT ROWID;

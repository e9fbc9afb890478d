-- A call whose outcome comes later: one still at work, or one that waits for a person.
CREATE TABLE jobs (
    id           TEXT PRIMARY KEY,
    tool         TEXT NOT NULL,
    owner        TEXT NOT NULL,
    caller       TEXT NOT NULL,
    case_name    TEXT NOT NULL,
    state        TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    audit_id     INTEGER NOT NULL DEFAULT 0, -- the entry that announced it
    progress     TEXT NOT NULL DEFAULT '',
    cancel_asked INTEGER NOT NULL DEFAULT 0,
    result_id    INTEGER NOT NULL DEFAULT 0, -- the entry that holds its result
    error        TEXT NOT NULL DEFAULT '',
    hint         TEXT NOT NULL DEFAULT '',

    -- For an approval only. arguments is emptied once it is decided.
    arguments    TEXT NOT NULL DEFAULT '',
    identity     TEXT NOT NULL DEFAULT '',
    expires_at   INTEGER NOT NULL DEFAULT 0,
    approver     TEXT NOT NULL DEFAULT ''
);
CREATE INDEX jobs_open ON jobs (state) WHERE state IN ('pending', 'running');

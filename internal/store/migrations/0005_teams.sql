-- Times in these tables are Unix milliseconds.
CREATE TABLE pipelines (
    id        INTEGER PRIMARY KEY,
    workspace TEXT NOT NULL,
    name      TEXT NOT NULL,
    UNIQUE (workspace, name)
);

CREATE TABLE tasks (
    pipeline    INTEGER NOT NULL REFERENCES pipelines,
    id          TEXT NOT NULL,
    title       TEXT NOT NULL,
    role        TEXT NOT NULL,
    state       TEXT NOT NULL,
    agent       TEXT NOT NULL DEFAULT '',
    attempt     INTEGER NOT NULL DEFAULT 0,
    orphaned    INTEGER NOT NULL DEFAULT 0,
    lease_until INTEGER NOT NULL DEFAULT 0,
    result      TEXT NOT NULL DEFAULT '',
    UNIQUE (pipeline, id)
);
CREATE INDEX tasks_by_state ON tasks (pipeline, state);

CREATE TABLE task_needs (
    pipeline INTEGER NOT NULL REFERENCES pipelines,
    task     TEXT NOT NULL,
    needs    TEXT NOT NULL,
    PRIMARY KEY (pipeline, task, needs)
) WITHOUT ROWID;
CREATE INDEX task_needs_by_need ON task_needs (pipeline, needs);

-- An entry with no key is a finding, which nothing overwrites.
CREATE TABLE pipeline_notes (
    pipeline INTEGER NOT NULL REFERENCES pipelines,
    key      TEXT,
    value    TEXT NOT NULL,
    agent    TEXT NOT NULL,
    at       INTEGER NOT NULL,
    UNIQUE (pipeline, key)
);

CREATE TABLE messages (
    id        INTEGER PRIMARY KEY,
    pipeline  INTEGER NOT NULL REFERENCES pipelines,
    thread    TEXT NOT NULL,
    hop       INTEGER NOT NULL,
    sender    TEXT NOT NULL,
    recipient TEXT NOT NULL,
    mailbox   TEXT NOT NULL,
    act       TEXT NOT NULL,
    content   TEXT NOT NULL,
    at        INTEGER NOT NULL,
    processed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX messages_by_mailbox ON messages (pipeline, mailbox, processed);
CREATE INDEX messages_by_thread ON messages (pipeline, thread);

CREATE TABLE committers (
    workspace  TEXT PRIMARY KEY,
    token_hash BLOB NOT NULL,
    holder     TEXT NOT NULL,
    expires_at INTEGER NOT NULL
);

-- Applied patches, newest last. entry is the vault's copy of the old content, or '' for a new file.
CREATE TABLE patches (
    id     INTEGER PRIMARY KEY,
    path   TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    entry  TEXT NOT NULL
);
CREATE INDEX patches_by_path ON patches (path);

-- The roots of the trees that were frozen. The kernel says whether they still are.
CREATE TABLE frozen (
    pid       INTEGER NOT NULL,
    identity  TEXT NOT NULL,
    caller    TEXT NOT NULL,
    frozen_at INTEGER NOT NULL,
    PRIMARY KEY (pid, identity)
);

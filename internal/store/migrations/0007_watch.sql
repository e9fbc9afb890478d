-- The files of drop folders that have been dealt with, each as it was then.
CREATE TABLE watched (
    path    BLOB PRIMARY KEY,
    version TEXT NOT NULL
) WITHOUT ROWID;

// Package store opens the one SQLite database in the state directory and keeps its
// schema current.
//
// A server and any number of CLI calls share it. A released migration never changes:
// add the next numbered file to migrations/.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
	_ "modernc.org/sqlite" // the driver

	"glovebox/internal/hint"
)

// FileName is the database's name in the state directory.
const FileName = "glovebox.db"

//go:embed migrations/*.sql
var migrations embed.FS

// Open returns the database in dir, which it creates if need be. A database from a
// newer version is refused untouched.
func Open(ctx context.Context, dir string) (*sql.DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, hint.Errorf("choose a directory that you can write with --state-dir or GLOVEBOX_STATE_DIR",
			"create the state directory: %w", err)
	}
	db, err := open(ctx, dir)
	if err != nil && hint.From(err) == "" {
		err = hint.Errorf("check that it is yours to write and the disk has room; if it is damaged, move it aside (the vault does not need it)",
			"open the database %s: %w", filepath.Join(dir, FileName), err)
	}
	return db, err
}

func open(ctx context.Context, dir string) (*sql.DB, error) {
	// SQLite's switch to WAL does not wait for a rival, so first starts take turns.
	lock, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return nil, err
	}

	// Made here because SQLite would make it readable to all. An existing file is not
	// opened: closing it would drop the locks that this process holds on it.
	path := filepath.Join(dir, FileName)
	if err := unix.Mknod(path, unix.S_IFREG|0o600, 0); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	dsn := url.URL{Scheme: "file", Path: path, OmitHost: true,
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)&_pragma=trusted_schema(0)"}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	// One connection queues this process's writers in Go instead of in SQLite's
	// sleep-and-retry loop. So no query may start while another's rows are open.
	db.SetMaxOpenConns(1)
	if err := migrate(ctx, db, migrations); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func migrate(ctx context.Context, db *sql.DB, files fs.FS) error {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return err
	}
	var have int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&have); err != nil {
		return err
	}
	if have > len(names) {
		return hint.Errorf("upgrade Glovebox, or use another --state-dir; the database was not changed",
			"the database has format %d, from a newer Glovebox; this one reads up to %d", have, len(names))
	}
	if _, err := db.ExecContext(ctx, "PRAGMA journal_mode=WAL"); err != nil || have == len(names) {
		return err
	}
	return Tx(ctx, db, func(tx *sql.Tx) error {
		for i := have; i < len(names); i++ {
			script, err := fs.ReadFile(files, names[i])
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s;\nPRAGMA user_version = %d", script, i+1)); err != nil {
				return fmt.Errorf("apply %s: %w", names[i], err)
			}
		}
		return nil
	})
}

// Tx runs do in a write transaction, which is committed if do returns nil.
func Tx(ctx context.Context, db *sql.DB, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit, and do's error matters more
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Rows runs a query and returns what scan makes of each row.
func Rows[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var v T
		if err := scan(rows, &v); err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, rows.Err()
}

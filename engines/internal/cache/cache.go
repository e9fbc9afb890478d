// Package cache keeps SQLite files that can always be made again from what they describe.
package cache

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
	_ "modernc.org/sqlite" // the driver

	"glovebox/engines/internal/advice"
)

// Path returns the file in dir for what key names.
func Path(dir, key string) string {
	return filepath.Join(dir, fmt.Sprintf("%.12x.db", sha256.Sum256([]byte(key))))
}

// Lock waits until no other goroutine or process holds path, and makes its folder. A
// process that is killed lets go.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	const next = "check that this user may write there, and that the disk has room"
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, advice.Errorf(next, "%w", err)
	}
	f, err := os.OpenFile(path+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, advice.Errorf(next, "%w", err)
	}
	for {
		err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return func() { f.Close() }, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) || ctx.Err() != nil {
			f.Close()
			return nil, errors.Join(ctx.Err(), err)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// Open opens a database with one connection. Options are the query of a SQLite URI.
func Open(path, options string) (*sql.DB, error) {
	dsn := url.URL{Scheme: "file", Path: path, OmitHost: true, RawQuery: "_pragma=trusted_schema(0)&" + options}
	db, err := sql.Open("sqlite", dsn.String())
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// Remove removes a database and its journal, if they are there.
func Remove(path string) error {
	return errors.Join(os.RemoveAll(path+"-journal"), os.RemoveAll(path))
}

// Rows runs a query, and calls read on each row.
func Rows(ctx context.Context, db *sql.DB, read func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

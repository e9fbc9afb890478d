// Package index keeps the chunks of a tree in SQLite, and finds them by BM25.
//
// It holds words and signatures, and no source. It is a cache: whoever meets an error
// removes it and starts again.
package index

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"glovebox/engines/internal/cache"
)

// layout changes with the tables, and with how files are cut into chunks and words.
const layout = 1

const tables = `
CREATE TABLE files (path TEXT PRIMARY KEY, stamp TEXT, sum TEXT, reason TEXT) WITHOUT ROWID;
CREATE TABLE chunks (id INTEGER PRIMARY KEY, path TEXT, key TEXT, symbol TEXT, kind TEXT, start INTEGER, end INTEGER, local INTEGER, signature TEXT);
CREATE INDEX by_path ON chunks (path);
CREATE INDEX by_key ON chunks (key);
CREATE VIRTUAL TABLE terms USING fts5(name, place, summary, doc, body, content='', contentless_delete=1, tokenize='porter ascii');
INSERT INTO terms (terms, rank) VALUES ('hashsize', 8388608);`

// weights are those of the columns of terms.
const weights = "8, 3, 5, 1.5, 1"

// Index is open for one caller, who holds its lock.
type Index struct{ db *sql.DB }

// Open opens the index at path, or makes an empty one.
func Open(ctx context.Context, path string) (*Index, error) {
	db, err := cache.Open(path, "_pragma=synchronous(normal)")
	if err != nil {
		return nil, err
	}
	var have int
	switch err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&have); {
	case err == nil && have == 0:
		_, err = db.ExecContext(ctx, fmt.Sprintf("BEGIN; %s PRAGMA user_version = %d; COMMIT", tables, layout))
	case err == nil && have != layout:
		err = errors.New("another release made the index")
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Index{db}, nil
}

// Close releases the index.
func (x *Index) Close() error { return x.db.Close() }

// Hit is a chunk that matches.
type Hit struct {
	Path, Symbol, Kind, Signature string
	Start, End                    int
	Local                         bool
	Relevance                     float64 // by BM25; 0 if it was found only by its name
}

// Query is what to find. Its words are letters and digits only.
type Query struct {
	Words []string // a chunk needs any one
	Keys  []string // of names; such a definition is found however common its words are
	Under string   // a folder or a file; "." for all
	Most  int      // of each of the two
}

// inScope is a condition on a path, with ?1 as a folder or a file. After "/" comes "0".
const inScope = "(?1 = '.' OR path = ?1 OR path > ?1 || '/' AND path < ?1 || '0')"

// Find returns the most relevant chunks, and the definitions that have the names.
func (x *Index) Find(ctx context.Context, q Query) (hits []Hit, err error) {
	const columns = "id, path, symbol, kind, signature, start, end, local"
	best := "SELECT rowid, -bm25(terms, " + weights + ") AS relevance FROM terms WHERE terms MATCH ?2"
	if q.Under != "." {
		best += " AND +rowid IN (SELECT id FROM chunks WHERE " + inScope + ")"
	}
	keys, _ := json.Marshal(q.Keys) // strings do not fail
	seen := map[int64]bool{}
	err = cache.Rows(ctx, x.db, func(row *sql.Rows) error {
		var h Hit
		var id int64
		err := row.Scan(&id, &h.Path, &h.Symbol, &h.Kind, &h.Signature, &h.Start, &h.End, &h.Local, &h.Relevance)
		if !seen[id] {
			hits, seen[id] = append(hits, h), true
		}
		return err
	}, "SELECT "+columns+", relevance FROM ("+best+" ORDER BY relevance DESC LIMIT ?4) AS best JOIN chunks ON id = best.rowid"+
		" UNION ALL SELECT * FROM (SELECT "+columns+", 0 FROM chunks WHERE key IN (SELECT value FROM json_each(?3)) AND "+inScope+" LIMIT ?4)",
		q.Under, `"`+strings.Join(q.Words, `" OR "`)+`"`, string(keys), q.Most)
	return hits, err
}

package index

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"glovebox/engines/internal/cache"
	"glovebox/engines/internal/sources"
)

// Tree is the files that the index is to hold under one folder.
type Tree struct {
	Under string
	Files []sources.File
	// Read returns a file's text, "" for what is none, or an error that is the reason to skip it.
	Read func(sources.File) (string, error)
	// Progress is told how many of the files that changed are done.
	Progress func(done, total int)
}

// Refresh brings the index up to date with a tree, in one transaction, and returns the
// files that could not be read.
func (x *Index) Refresh(ctx context.Context, t Tree) (skipped []sources.Skipped, err error) {
	known := map[string]file{}
	err = cache.Rows(ctx, x.db, func(row *sql.Rows) error {
		var f file
		err := row.Scan(&f.path, &f.stamp, &f.sum, &f.reason)
		known[f.path] = f
		return err
	}, "SELECT path, stamp, sum, reason FROM files WHERE "+inScope, t.Under)
	if err != nil {
		return nil, err
	}
	var changes []*change
	for _, f := range t.Files {
		// A file that could not be read is tried again, since its folder may be what has changed.
		if old := known[f.Path]; old.stamp != stampOf(f) || old.reason != "" {
			changes = append(changes, &change{found: f, old: old})
		}
		delete(known, f.Path)
	}
	if len(changes)+len(known) == 0 {
		return nil, nil
	}
	w, err := x.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer w.tx.Rollback() //nolint:errcheck // it fails after a commit
	for path := range known {
		w.remove(ctx, path)
	}
	if err := w.apply(ctx, t, changes); err != nil {
		return nil, err
	}
	for _, c := range slices.DeleteFunc(changes, func(c *change) bool { return c.reason == "" }) {
		skipped = append(skipped, sources.Skipped{Path: c.path, Reason: c.reason})
	}
	return skipped, w.tx.Commit()
}

// apply cuts files up on every core, while this goroutine stores them.
func (w *writer) apply(ctx context.Context, t Tree, changes []*change) error {
	ready := make(chan *change, 2*runtime.GOMAXPROCS(0))
	cutting, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		var workers errgroup.Group
		workers.SetLimit(runtime.GOMAXPROCS(0))
		for i := 0; i < len(changes) && cutting.Err() == nil; i++ {
			workers.Go(func() error {
				changes[i].prepare(cutting, t.Read)
				ready <- changes[i]
				return nil
			})
		}
		_ = workers.Wait() // none fails
		close(ready)
	}()
	done := 0
	for c := range ready {
		if w.store(ctx, c); w.err != nil {
			stop()
		}
		done++
		t.Progress(done, len(changes))
	}
	return errors.Join(w.err, ctx.Err())
}

// writer keeps its first error, and does nothing after it.
type writer struct {
	tx           *sql.Tx
	chunk, terms *sql.Stmt
	err          error
}

func (x *Index) begin(ctx context.Context) (w *writer, err error) {
	w = new(writer)
	if w.tx, err = x.db.BeginTx(ctx, nil); err != nil {
		return nil, err
	}
	if w.chunk, w.err = w.tx.PrepareContext(ctx, "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"); w.err == nil {
		w.terms, w.err = w.tx.PrepareContext(ctx, "INSERT INTO terms (rowid, name, place, summary, doc, body) VALUES (last_insert_rowid(), ?, ?, ?, ?, ?)")
	}
	return w, nil
}

func (w *writer) store(ctx context.Context, c *change) {
	if c.old.path != "" && c.sum != c.old.sum {
		w.remove(ctx, c.path)
	}
	if c.file != c.old {
		w.exec(ctx, "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", c.path, c.stamp, c.sum, c.reason)
	}
	for _, r := range c.rows {
		// With no context: watching one costs a goroutine for each statement.
		if w.err == nil {
			_, w.err = w.chunk.Exec(c.path, r.key, r.Symbol, r.Kind, r.Start, r.End, r.Local, r.Signature)
		}
		if w.err == nil {
			_, w.err = w.terms.Exec(r.name, r.place, r.summary, r.Doc, r.Body)
		}
	}
	c.rows = nil
}

func (w *writer) remove(ctx context.Context, path string) {
	w.exec(ctx, "DELETE FROM terms WHERE rowid IN (SELECT id FROM chunks WHERE path = ?)", path)
	w.exec(ctx, "DELETE FROM chunks WHERE path = ?", path)
	w.exec(ctx, "DELETE FROM files WHERE path = ?", path)
}

func (w *writer) exec(ctx context.Context, statement string, args ...any) {
	if w.err == nil {
		_, w.err = w.tx.ExecContext(ctx, statement, args...)
	}
}

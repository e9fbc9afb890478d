// Package search finds the functions, classes and passages of a tree that answer a query.
//
// Start at [Tree.Search]. Each search first brings a cache on disk up to date, so what it
// returns is true of the files as they are.
package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/cache"
	"glovebox/engines/internal/sources"
	"glovebox/engines/internal/syntax"
	"glovebox/engines/search/internal/index"
)

// Mode says how much of each result is shown.
type Mode string

// The modes.
const (
	Full     Mode = "full"
	Skeleton Mode = "skeleton" // signatures
	Compact  Mode = "compact"  // one line
)

// MaxQuery bounds a query, in bytes.
const MaxQuery = 2000

// Tree is a project to search. Its paths have slashes, and start at the top of FS.
type Tree struct {
	FS       fs.FS
	ID       string // tells its index from other trees', as its real path does
	CacheDir string

	ExcludeDirs []string
	// These may be nil. Hidden names what the caller may not see, and Secret is asked of
	// each text that is not source code. Progress is told of files that are being indexed.
	Hidden   func(path string) bool
	Secret   func(path string, content io.ReaderAt) bool
	Progress func(done, total int)
}

// Query is one search.
type Query struct {
	Text  string // plain words and names; nothing in it is an operator
	Under string // a folder or a file; "" is everything
	Mode  Mode   // [Full] if empty
	Most  int    // 5 if 0
}

// Report is what a search found, the best first.
type Report struct {
	Results []Result  `json:"results"`
	Files   int       `json:"files_searched"`
	Skipped []Skipped `json:"skipped"`
}

// Result is a definition, or a window of other lines.
type Result struct {
	Path      string  `json:"path"`
	Symbol    string  `json:"symbol" help:"Such as Class.method; empty for text."`
	Kind      string  `json:"kind" enum:"function,method,class,text"`
	StartLine int     `json:"start_line"`
	EndLine   int     `json:"end_line"`
	Score     float64 `json:"score" help:"Orders the results of one query."`
	Text      string  `json:"text"`
	Truncated bool    `json:"truncated,omitempty" help:"The text stops before end_line."`
}

// Skipped is a file that was not searched.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Search answers a query. Any number may run at once, in any number of processes.
func (t Tree) Search(ctx context.Context, q Query) (Report, error) {
	if strings.TrimSpace(q.Text) == "" || len(q.Text) > MaxQuery {
		return Report{}, advice.Errorf("give a name, or a few words on what the code does", "a query has 1 to %d bytes, and this one has %d", MaxQuery, len(strings.TrimSpace(q.Text)))
	}
	q.Under, q.Most = path.Clean(q.Under), cmp.Or(q.Most, 5)
	indexPath := cache.Path(t.CacheDir, t.ID)
	unlock, err := cache.Lock(ctx, indexPath)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	files, skipped, err := sources.Walk(ctx, t.FS, sources.Options{
		Under: q.Under, ExcludeDirs: t.ExcludeDirs, Hidden: t.Hidden, Want: func(string) bool { return true }, MaxSize: 1 << 62})
	if err != nil {
		return Report{}, err
	}
	wanted := parse(q.Text)
	hits, unread, err := t.find(ctx, indexPath, files, wanted, q)
	if err != nil && ctx.Err() == nil && cache.Remove(indexPath) == nil {
		hits, unread, err = t.find(ctx, indexPath, files, wanted, q)
	}
	if err != nil {
		return Report{}, advice.Errorf("check that the disk of "+t.CacheDir+" has room", "index the files: %w", err)
	}
	r := Report{Files: len(files) - len(unread), Results: wanted.rank(hits, q.Most)}
	for _, s := range append(skipped, unread...) {
		r.Skipped = append(r.Skipped, Skipped(s))
	}
	t.fillText(r.Results, wanted, q.Mode)
	return r, nil
}

func (t Tree) find(ctx context.Context, indexPath string, files []sources.File, wanted query, q Query) ([]index.Hit, []sources.Skipped, error) {
	const candidates = 150
	x, err := index.Open(ctx, indexPath)
	if err != nil {
		return nil, nil, err
	}
	defer x.Close()
	if t.Progress == nil {
		t.Progress = func(int, int) {}
	}
	unread, err := x.Refresh(ctx, index.Tree{Under: q.Under, Files: files, Read: t.read, Progress: t.Progress})
	if err != nil || len(wanted.words) == 0 {
		return nil, unread, err
	}
	hits, err := x.Find(ctx, index.Query{Words: wanted.terms, Keys: wanted.keys, Under: q.Under, Most: candidates + q.Most})
	return hits, unread, err
}

// read returns "" for what people do not search: programs, pictures, bundles and keys.
func (t Tree) read(file sources.File) (string, error) {
	f, err := t.FS.Open(file.Path)
	if err != nil {
		return "", fmt.Errorf("unreadable: %w", cmp.Or(errors.Unwrap(err), err))
	}
	defer f.Close()
	head := make([]byte, min(file.Size, 8<<10))
	n, _ := io.ReadFull(f, head) // a file that has shrunk is judged by what there is
	switch {
	case sources.Unfit(file.Path, sources.Decode(head[:n])) != "":
		return "", nil
	case syntax.Detect(file.Path) == "" && t.Secret != nil && t.Secret(file.Path, bytes.NewReader(head[:n])):
		return "", nil
	case file.Size > sources.MaxSize:
		return "", fmt.Errorf("too large: %d KiB, and the limit is %d", file.Size>>10, sources.MaxSize>>10)
	}
	rest, err := io.ReadAll(io.LimitReader(f, sources.MaxSize))
	text := sources.Decode(append(head[:n], rest...))
	if sources.Unfit(file.Path, text) != "" {
		return "", nil
	}
	return text, err
}

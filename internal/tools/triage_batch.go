package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"glovebox/engines/triage"
	"glovebox/engines/triage/report"
	"glovebox/internal/call"
	"glovebox/internal/refs"
)

// TriageBatch is the result for a folder, or for several paths.
type TriageBatch struct {
	Totals  TriageTotals    `json:"totals"`
	Files   []TriageSummary `json:"files" help:"For a folder: its files, the most suspicious first. Triage a ref for the whole report."`
	Skipped []TriageSkip    `json:"skipped"`
}

// TriageTotals counts a batch's files.
type TriageTotals struct {
	Files      int   `json:"files"`
	Bytes      int64 `json:"bytes"`
	Suspicious int   `json:"suspicious"`
	Notable    int   `json:"notable"`
	Incomplete int   `json:"incomplete"`
	Duplicates int   `json:"duplicates"`
}

// TriageSummary is one file of a batch.
type TriageSummary struct {
	Path        string            `json:"path"`
	Ref         string            `json:"ref"`
	Size        int64             `json:"size"`
	Format      string            `json:"format"`
	Status      call.Status       `json:"status"`
	Assessment  report.Assessment `json:"assessment"`
	DuplicateOf string            `json:"duplicate_of,omitempty"`
}

// TriageSkip is an entry that was not triaged. Triage emits these too.
type TriageSkip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// mostBatchWarnings bounds a batch's warnings. Its lists still name every file.
const mostBatchWarnings = 50

type triageBatch struct {
	*triager
	total int

	mu       sync.Mutex
	out      TriageBatch
	seen     []refs.Sighting
	done     int
	warnings int
	waiting  []examined // for YARA, which takes them all at once
}

// examined is a file whose report is not yet in the result.
type examined struct {
	target      triageTarget
	realPath    string
	tree        *report.Tree
	duplicateOf string
}

func (t *triager) batch(ctx context.Context, paths []string) (*TriageBatch, error) {
	b := &triageBatch{triager: t}
	walk := &triageWalk{Call: t.Call, skip: b.skip}
	defer walk.close()
	for _, path := range paths {
		if err := walk.add(ctx, path); err != nil && (len(paths) == 1 || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			b.skip(path, err.Error(), true)
		}
	}
	if _, err := triage.Check(ctx); err != nil { // or every file would be skipped for this one cause
		return nil, err
	}
	b.total = len(walk.targets)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, alike := range groupAlike(ctx, walk.targets) {
		group.Go(func() error { return b.examineAlike(ctx, alike) })
	}
	if err := cmp.Or(group.Wait(), b.finishWaiting(ctx)); err != nil {
		return nil, err
	}
	if b.warnings > mostBatchWarnings {
		b.Incomplete("limit", "%d more warnings are left out; files and skipped name every file that was not seen whole", b.warnings-mostBatchWarnings)
	}
	slices.SortFunc(b.out.Files, func(x, y TriageSummary) int {
		return cmp.Or(y.Assessment.Score-x.Assessment.Score, cmp.Compare(x.Path, y.Path))
	})
	slices.SortFunc(b.out.Skipped, func(x, y TriageSkip) int { return cmp.Compare(x.Path, y.Path) })
	return &b.out, b.Refs.Record(ctx, b.seen...)
}

// examineAlike triages files that may be identical, each distinct one once.
func (b *triageBatch) examineAlike(ctx context.Context, alike []triageTarget) error {
	known := map[string]*report.Tree{}
	for _, target := range alike {
		e, err := b.examineOne(ctx, target, known)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			b.skip(target.shown, err.Error(), true)
		}
		b.mu.Lock()
		b.done++
		b.Progress(call.Progress{Done: int64(b.done), Total: int64(b.total), Message: target.shown})
		if err == nil && b.closer.yara != nil {
			b.waiting = append(b.waiting, e)
		} else if err == nil {
			b.finish(e)
		}
		b.mu.Unlock()
	}
	return nil
}

func (b *triageBatch) examineOne(ctx context.Context, target triageTarget, known map[string]*report.Tree) (e examined, err error) {
	s, err := target.open(ctx)
	if err != nil {
		return e, err
	}
	defer s.Close()
	e = examined{target: target, realPath: s.Path}
	if len(known) > 0 {
		sum := sha256.New()
		if _, err := io.Copy(sum, io.NewSectionReader(s, 0, triage.MaxSize)); err != nil {
			return e, err
		}
		// An extension can make a script of a text, and rules depend on which it is.
		first := known[refs.Of(fmt.Sprintf("%x", sum.Sum(nil)))]
		if first != nil && (first.Format != "text" || filepath.Ext(first.Path) == filepath.Ext(s.Shown)) {
			e.tree, e.duplicateOf = first, first.Path
			return e, nil
		}
	}
	if e.tree, err = b.examine(ctx, s); err == nil {
		known[e.tree.Ref] = e.tree
	}
	return e, err
}

func (b *triageBatch) finishWaiting(ctx context.Context) error {
	distinct := slices.DeleteFunc(slices.Clone(b.waiting), func(e examined) bool { return e.duplicateOf != "" })
	trees := make([]*report.Tree, len(distinct))
	for i, e := range distinct {
		trees[i] = e.tree
	}
	err := b.closer.runYARA(ctx, trees, func(i int) (*call.Sample, func(), error) {
		s, err := distinct[i].target.open(ctx)
		return s, func() { s.Close() }, err
	})
	if err != nil {
		return err
	}
	for _, e := range b.waiting {
		b.finish(e)
	}
	return nil
}

func (b *triageBatch) finish(e examined) {
	tree := *e.tree
	tree.Path = e.target.shown
	item := newTriageItem(&tree)
	item.DuplicateOf = e.duplicateOf
	b.Emit(item)
	b.seen = append(b.seen, sightings(&tree, e.realPath)...)
	b.out.Files = append(b.out.Files, TriageSummary{tree.Path, tree.Ref, tree.Size, tree.Format, item.Status, tree.Assessment, e.duplicateOf})

	totals := &b.out.Totals
	totals.Files, totals.Bytes = totals.Files+1, totals.Bytes+tree.Size
	if e.duplicateOf != "" {
		totals.Duplicates++
	}
	switch tree.Assessment.Level {
	case report.Suspicious:
		totals.Suspicious++
	case report.Notable:
		totals.Notable++
	}
	if item.Status == call.Incomplete {
		totals.Incomplete++
		b.warn(item.Warnings[0].Code, item.Warnings[0].Message)
	}
}

// skip lists an entry. unseen is whether it may hold something that was not seen.
func (b *triageBatch) skip(path, reason string, unseen bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.out.Skipped = append(b.out.Skipped, TriageSkip{path, reason})
	if unseen {
		b.Emit(&TriageSkip{path, reason})
		b.warn("skipped", fmt.Sprintf("%s was skipped: %s", path, reason))
	}
}

func (b *triageBatch) warn(code, message string) {
	if b.warnings++; b.warnings <= mostBatchWarnings {
		b.Incomplete(code, "%s", message)
	}
}

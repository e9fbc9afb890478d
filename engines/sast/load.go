package sast

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"glovebox/engines/internal/sources"
	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/lexical"
	"glovebox/engines/sast/internal/lower"
)

// unit is all that is kept of a file. It depends on nothing but the file's path and content.
type unit struct {
	unitKey
	language   syntax.Language // "" for a .properties file
	source     string
	code       *ir.File // nil for a language that has no data flow
	facts      lexical.Facts
	properties map[string]string
	errorLine  int // of its first syntax error, or 0
}

type unitKey struct {
	path string
	sum  [sha256.Size]byte
}

// maxCached bounds the source that a Scanner remembers. Its lowered form is about ten times as large.
const maxCached = 24 << 20

// project is the files of one scan.
type project struct {
	units      []*unit // in the order of their paths
	neighbours []*unit // not scanned themselves, but called into
	skipped    []Skipped
}

func (s *Scanner) load(ctx context.Context, fsys fs.FS, o Options) (*project, error) {
	paths, unlisted, err := list(ctx, fsys, o)
	if err != nil {
		return nil, err
	}
	units, failed, err := s.read(ctx, fsys, paths, o)
	if err != nil {
		return nil, err
	}
	p := &project{units: units, skipped: append(unlisted, failed...)}
	if o.Neighbours && fsys != nil && path.Clean(o.Under) != "." {
		p.neighbours, err = s.neighbours(ctx, fsys, units, o)
	}
	return p, err
}

// read lowers files on all cores.
func (s *Scanner) read(ctx context.Context, fsys fs.FS, paths []string, o Options) (_ []*unit, skipped []Skipped, _ error) {
	units, errs := make([]*unit, len(paths)), make([]error, len(paths))
	var group errgroup.Group
	var done atomic.Int64
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range paths {
		group.Go(func() error {
			data, replaced := o.Overlay[name]
			if !replaced {
				data, errs[i] = sources.Read(fsys, name)
			}
			if errs[i] == nil && ctx.Err() == nil {
				units[i], errs[i] = s.unit(ctx, name, data)
			}
			if o.OnProgress != nil {
				o.OnProgress(int(done.Add(1)), len(paths))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for i, err := range errs {
		if err != nil {
			skipped = append(skipped, Skipped{paths[i], err.Error()})
		}
	}
	return slices.DeleteFunc(units, func(u *unit) bool { return u == nil }), skipped, nil
}

func list(ctx context.Context, fsys fs.FS, o Options) (paths []string, skipped []Skipped, err error) {
	present := map[string]bool{}
	if fsys != nil {
		files, missed, err := sources.Walk(ctx, fsys, sources.Options{Under: o.Under, ExcludeDirs: o.ExcludeDirs, Hidden: o.Hidden, Want: wanted})
		if err != nil {
			return nil, nil, err
		}
		for _, f := range files {
			present[f.Path] = true
		}
		for _, m := range missed {
			if _, replaced := o.Overlay[m.Path]; !replaced {
				skipped = append(skipped, Skipped(m))
			}
		}
	}
	for name, content := range o.Overlay {
		if delete(present, name); content != nil && wanted(name) {
			present[name] = true
		}
	}
	return slices.Sorted(maps.Keys(present)), skipped, nil
}

// unit returns a file from the cache, or else lowers it. Its error is the reason for a skip.
func (s *Scanner) unit(ctx context.Context, name string, data []byte) (*unit, error) {
	key := unitKey{name, sha256.Sum256(data)}
	s.mu.Lock()
	u := s.units[key]
	s.mu.Unlock()
	if u != nil {
		return u, nil
	}
	u, err := newUnit(ctx, key, data)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := s.units[key]; first != nil { // another scan was quicker
		return first, nil
	}
	if s.size += len(u.source); s.units == nil || s.size > maxCached {
		s.units, s.size = map[unitKey]*unit{}, len(u.source)
	}
	s.units[key] = u
	return u, nil
}

func newUnit(ctx context.Context, key unitKey, data []byte) (u *unit, err error) {
	defer func() {
		if fault := recover(); fault != nil { // a fault of ours costs one file, and says so
			u, err = nil, fmt.Errorf("the scanner failed on it: %v", fault)
		}
	}()
	if len(data) > sources.MaxSize {
		return nil, fmt.Errorf("too large: %d KiB, and the limit is %d", len(data)>>10, sources.MaxSize>>10)
	}
	u = &unit{unitKey: key, language: syntax.Detect(key.path), source: sources.Decode(data)}
	if u.language == "" {
		u.properties = parseProperties(u.source)
		return u, nil
	}
	if reason := sources.Unfit(u.path, u.source); reason != "" {
		return nil, errors.New(reason)
	}
	tree, err := syntax.Parse(ctx, u.language, u.source)
	if err != nil {
		return nil, err
	}
	if bad := tree.Errors(); len(bad) > 0 && !slices.Contains([]syntax.Language{syntax.PlainC, syntax.CPP}, u.language) { // macros confuse those
		u.errorLine, tree = bad[0].Line(), repaired(ctx, tree)
	}
	u.code, u.facts = lower.File(u.path, tree), lexical.Read(tree)
	return u, nil
}

func parseProperties(text string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if cut := strings.IndexAny(line, "=: \t"); cut > 0 && line[0] != '#' && line[0] != '!' {
			settings[line[:cut]] = strings.TrimLeft(line[cut:], "=: \t")
		}
	}
	return settings
}

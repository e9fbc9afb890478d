package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/object"

	"glovebox/engines/internal/project"
	"glovebox/engines/internal/sources"
)

// Dirty reports whether the working tree, open as top, has a changed, staged or untracked
// file. It reads no configuration, so it applies no filter and no user's own ignore file, and
// it does not look at modes or into submodules.
func (r *Repo) Dirty(ctx context.Context, top *os.Root) (bool, error) {
	staged, err := r.storage.Index()
	if err != nil {
		return false, r.damaged(err)
	}
	for _, e := range staged.Entries {
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if changed, err := differs(top, e, staged); changed || err != nil {
			return changed, err
		}
	}
	if changed, err := r.staged(staged); changed || err != nil {
		return changed, err
	}
	return r.untracked(ctx, top, staged)
}

func differs(top *os.Root, e *index.Entry, in *index.Index) (bool, error) {
	if e.Stage != 0 || e.IntentToAdd { // a stage is a side of a conflict
		return true, nil
	}
	if e.SkipWorktree || e.Mode == filemode.Submodule {
		return false, nil
	}
	info, err := top.Lstat(e.Name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return false, err
	case err != nil, e.Size != 0 && uint32(info.Size()) != e.Size: // git keeps the size 0 for one that it is unsure of
		return true, nil
	case info.ModTime().Equal(e.ModifiedAt) && e.ModifiedAt.Before(in.ModTime) && uint32(info.Size()) == e.Size:
		return false, nil
	case e.Mode == filemode.Symlink:
		target, _ := top.Readlink(e.Name) // what is no link any more differs
		return plumbing.ComputeHash(plumbing.BlobObject, []byte(target)) != e.Hash, nil
	case !info.Mode().IsRegular():
		return true, nil
	}
	content, err := sources.Read(top.FS(), e.Name)
	return err == nil && plumbing.ComputeHash(plumbing.BlobObject, content) != e.Hash &&
		plumbing.ComputeHash(plumbing.BlobObject, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))) != e.Hash, err
}

// staged compares the index with HEAD.
func (r *Repo) staged(in *index.Index) (bool, error) {
	tree, err := r.headTree()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return len(in.Entries) > 0, nil
	case err != nil:
		return false, err
	case in.Cache != nil && len(in.Cache.Entries) > 0 && in.Cache.Entries[0].Path == "" && in.Cache.Entries[0].Hash == tree.Hash:
		return false, nil // git remembers which tree the index would make
	}
	committed := object.NewTreeWalker(tree, true, nil)
	defer committed.Close()
	for rest := in.Entries; ; { // both are in the order of their paths
		name, entry, err := committed.Next()
		switch {
		case errors.Is(err, io.EOF):
			return len(rest) > 0, nil
		case err != nil:
			return false, r.damaged(err)
		case entry.Mode == filemode.Dir:
		case len(rest) == 0 || rest[0].Name != name || rest[0].Hash != entry.Hash || rest[0].Mode != entry.Mode:
			return true, nil
		default:
			rest = rest[1:]
		}
	}
}

// untracked stops at the first file that git neither tracks nor ignores.
func (r *Repo) untracked(ctx context.Context, top *os.Root, in *index.Index) (found bool, err error) {
	files, folders := make(map[string]bool, len(in.Entries)), map[string]bool{".": true}
	for _, e := range in.Entries {
		files[e.Name] = true
		for dir := path.Dir(e.Name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	var patterns []gitignore.Pattern
	for line := range strings.Lines(project.Head(r.roots[len(r.roots)-1].FS(), "info/exclude")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, nil))
		}
	}
	excluded := gitignore.NewMatcher(patterns)
	// The walk asks this of whatever .gitignore lets through, and enters only what is not hidden.
	hidden := func(name string) bool {
		if found || files[name] || name == ".git" || folders[name] {
			return found || !folders[name]
		}
		info, err := top.Lstat(name)
		if err != nil || excluded.Match(strings.Split(name, "/"), info.IsDir()) {
			return true
		}
		found = !info.IsDir()
		return found
	}
	_, _, err = sources.Walk(ctx, top.FS(), sources.Options{Want: func(name string) bool { return !files[name] }, Hidden: hidden})
	return found, err
}

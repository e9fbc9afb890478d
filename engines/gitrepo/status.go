package gitrepo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/object"

	"glovebox/engines/internal/project"
	"glovebox/engines/internal/sources"
)

// Change is a path, from the top, that is not as HEAD has it. A rename is two.
type Change struct {
	Path     string `json:"path"`
	Staged   string `json:"staged,omitempty" enum:"added,modified,deleted"`
	Unstaged string `json:"unstaged,omitempty" enum:"added,modified,deleted,conflict,untracked"`
}

// Untracked is the state of a file that git neither tracks nor ignores.
const Untracked = "untracked"

// Status lists the changed, staged and untracked files of the working tree, open as top. It
// reads no configuration, so it applies no filter and no user's own ignore file, and it does
// not look at the working files' modes or into submodules.
func (r *Repo) Status(ctx context.Context, top *os.Root) ([]Change, error) {
	byPath := map[string]Change{}
	err := r.compare(ctx, top, func(c Change) bool {
		known := byPath[c.Path]
		byPath[c.Path] = Change{c.Path, cmp.Or(known.Staged, c.Staged), cmp.Or(known.Unstaged, c.Unstaged)}
		return true
	})
	return slices.SortedFunc(maps.Values(byPath), func(a, b Change) int { return cmp.Compare(a.Path, b.Path) }), err
}

// Dirty reports whether [Repo.Status] would list anything, and stops at the first change.
func (r *Repo) Dirty(ctx context.Context, top *os.Root) (dirty bool, err error) {
	err = r.compare(ctx, top, func(Change) bool {
		dirty = true
		return false
	})
	return dirty, err
}

// comparison tells of changes until it is asked to stop. The cheapest part comes first.
type comparison struct {
	*Repo
	top     *os.Root
	index   *index.Index
	tell    func(Change) bool
	stopped bool
}

func (r *Repo) compare(ctx context.Context, top *os.Root, tell func(Change) bool) (err error) {
	c := &comparison{Repo: r, top: top, tell: tell}
	if c.index, err = r.storage.Index(); err != nil {
		return r.damaged(err)
	}
	for _, part := range []func(context.Context) error{c.unstaged, c.staged, c.untracked} {
		if err := part(ctx); err != nil || c.stopped {
			return err
		}
	}
	return nil
}

func (c *comparison) found(change Change) { c.stopped = c.stopped || !c.tell(change) }

func (c *comparison) unstaged(ctx context.Context) error {
	for _, e := range c.index.Entries {
		state, err := c.stateOf(e)
		if err = cmp.Or(err, ctx.Err()); err != nil || c.stopped {
			return err
		}
		if state != "" {
			c.found(Change{Path: e.Name, Unstaged: state})
		}
	}
	return nil
}

func (c *comparison) stateOf(e *index.Entry) (string, error) {
	switch {
	case e.Stage != 0: // a side of a conflict
		return "conflict", nil
	case e.IntentToAdd:
		return "added", nil
	case e.SkipWorktree || e.Mode == filemode.Submodule:
		return "", nil
	}
	info, err := c.top.Lstat(e.Name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "", err
	case err != nil, info.IsDir():
		return "deleted", nil
	case e.Size != 0 && uint32(info.Size()) != e.Size: // git keeps the size 0 for one that it is unsure of
		return "modified", nil
	case info.ModTime().Equal(e.ModifiedAt) && e.ModifiedAt.Before(c.index.ModTime) && uint32(info.Size()) == e.Size:
		return "", nil
	}
	content, err := working(c.top, e.Name)
	if err != nil || plumbing.ComputeHash(plumbing.BlobObject, content) == e.Hash || plumbing.ComputeHash(plumbing.BlobObject, withLF(content)) == e.Hash {
		return "", err
	}
	return "modified", nil
}

func withLF(content []byte) []byte { return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")) }

// working returns what git would store of a working file: of a symlink, its target.
func working(top *os.Root, name string) ([]byte, error) {
	if target, err := top.Readlink(name); err == nil {
		return []byte(target), nil
	}
	f, err := files{top}.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxBlob))
}

// staged compares the index with HEAD.
func (c *comparison) staged(ctx context.Context) error {
	tree, err := c.headTree()
	switch cached := c.index.Cache; {
	case errors.Is(err, fs.ErrNotExist):
		tree = &object.Tree{}
	case err != nil:
		return err
	case cached != nil && len(cached.Entries) > 0 && cached.Entries[0].Path == "" && cached.Entries[0].Hash == tree.Hash:
		return nil // git remembers which tree the index would make
	}
	rest := map[string]*index.Entry{}
	for _, e := range c.index.Entries {
		rest[e.Name] = e
	}
	committed := object.NewTreeWalker(tree, true, nil)
	defer committed.Close()
	for name, entry, err := committed.Next(); !errors.Is(err, io.EOF) && !c.stopped; name, entry, err = committed.Next() {
		switch e := rest[name]; {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(ctx.Err(), c.damaged(cmp.Or(err, ctx.Err())))
		case entry.Mode == filemode.Dir:
			continue
		case e == nil:
			c.found(Change{Path: name, Staged: "deleted"})
		case e.Stage == 0 && (e.Hash != entry.Hash || e.Mode != entry.Mode):
			c.found(Change{Path: name, Staged: "modified"})
		}
		delete(rest, name)
	}
	for name, e := range rest {
		if e.Stage == 0 && !e.IntentToAdd {
			c.found(Change{Path: name, Staged: "added"})
		}
	}
	return nil
}

func (c *comparison) untracked(ctx context.Context) error {
	tracked, folders := make(map[string]bool, len(c.index.Entries)), map[string]bool{".": true}
	for _, e := range c.index.Entries {
		tracked[e.Name] = true
		for dir := path.Dir(e.Name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	var patterns []gitignore.Pattern
	for line := range strings.Lines(project.Head(c.roots[len(c.roots)-1].FS(), "info/exclude")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, nil))
		}
	}
	excluded := gitignore.NewMatcher(patterns)
	// The walk asks this of whatever .gitignore lets through, and enters only what is not hidden.
	hidden := func(name string) bool {
		if c.stopped || tracked[name] || name == ".git" || folders[name] {
			return c.stopped || !folders[name]
		}
		info, err := c.top.Lstat(name)
		if err != nil || excluded.Match(strings.Split(name, "/"), info.IsDir()) {
			return true
		}
		if !info.IsDir() {
			c.found(Change{Path: name, Unstaged: Untracked})
		}
		return !info.IsDir()
	}
	_, _, err := sources.Walk(ctx, c.top.FS(), sources.Options{Want: func(name string) bool { return !tracked[name] }, Hidden: hidden})
	return err
}

package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/containment/vault"
	"glovebox/internal/hint"
)

// Entry is one name in an open folder: what a tool needs to create, replace or move a
// file with no second walk of the path. The name itself is not resolved, so the user
// of an Entry must not follow a symlink there.
type Entry struct {
	Dir  *os.Root
	Name string
	Path string // real and absolute, for showing
}

// Close releases the folder.
func (e *Entry) Close() error { return e.Dir.Close() }

// protectedNames are kept from every tool that writes, at any depth: git runs what
// its folder says, a vault holds the only copy of a file, and the project's file sets
// the gates that an agent must pass.
var protectedNames = []string{".git", ".quarantine", ".glovebox.toml", ".cookiecyber.toml", "cookiecyber.json"}

// Writable opens the folder of a path that an agent may change without approval: one
// inside the workspace, in no evidence root and not protected.
func (w *Workspace) Writable(path string) (*Entry, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	rel, ok := w.home.rel(path)
	if !ok {
		return nil, w.outsideError(path)
	}
	rel = filepath.Clean(rel)
	dir, real, err := w.openDir(w.home.root, filepath.Dir(rel), path)
	if err != nil {
		return nil, err
	}
	e := &Entry{Dir: dir, Name: filepath.Base(rel), Path: filepath.Join(real, filepath.Base(rel))}
	if err := w.CheckWrite(e.Path); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// CheckWrite refuses a real path that no agent may change, even with approval.
func (w *Workspace) CheckWrite(real string) error {
	below := real
	if rel, ok := w.home.rel(real); ok {
		below = rel
	}
	named := slices.ContainsFunc(strings.Split(below, "/"), func(name string) bool {
		return slices.Contains(protectedNames, strings.ToLower(name))
	})
	if named || w.Models != nil && slices.ContainsFunc(w.Models(), func(model string) bool { return Under(realPath(w.Abs(model)), real) }) {
		return protectedError(real)
	}
	if err := w.CheckOwn(real); err != nil {
		return err
	}
	for _, e := range w.evidence {
		root := realPath(e.given)
		carvedOut := Under(root, w.home.real) && Under(w.home.real, real) // the workspace lies in this root
		if Under(root, real) && !carvedOut {
			return readOnlyError(real, root)
		}
	}
	return nil
}

// CheckOwn refuses a real path that is Glovebox's own or lies in a vault. Not even the
// operator's commands change those.
func (w *Workspace) CheckOwn(real string) error {
	if _, err := os.Lstat(filepath.Join(filepath.Dir(real), vault.Marker)); err == nil || w.IsProtected(real) {
		return protectedError(real)
	}
	return nil
}

// EntryAnywhere opens the folder of any path, as the operator may.
func EntryAnywhere(path string) (*Entry, error) {
	if err := CheckPath(path); err != nil {
		return nil, err
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	dir, err := os.OpenRoot(parent + ".")
	if err != nil {
		return nil, explain(err, path)
	}
	real, err := DirPath(dir)
	if err != nil {
		dir.Close()
		return nil, err
	}
	return &Entry{Dir: dir, Name: name, Path: filepath.Join(real, name)}, nil
}

func readOnlyError(path, root string) error {
	return hint.Wrap(fmt.Errorf("%q is %w: it lies in the evidence root %s", path, ErrProtected, root),
		"evidence roots are read-only; collect a copy instead")
}

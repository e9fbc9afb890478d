// Package workspace confines an agent's paths to the workspace and the evidence roots.
//
// Every access goes through an [os.Root], so neither "..", a symlink nor a swap
// between check and use leads out. Nothing here hands back a bare path to open later.
package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/internal/hint"
)

// MaxPath is the longest path accepted, in bytes.
const MaxPath = 4096

// ErrOutside marks a path that an agent may not use.
var ErrOutside = errors.New("outside the workspace")

// ErrProtected marks a path that is Glovebox's own or git's.
var ErrProtected = errors.New("a protected path")

// Workspace is the folder that an agent works in, with the folders it may also read.
type Workspace struct {
	home      *area
	evidence  []*area
	protected []string

	// Models, if set, lists the scanner's model files, which are read and never written.
	Models func() []string
}

// area is one open root. Paths may reach it by the name it was given or its real one.
type area struct {
	root        *os.Root
	given, real string
}

// Options say what lies around a workspace. All paths are absolute.
type Options struct {
	Evidence  []string // read-only roots; one that does not exist yet is tried at each use
	Protected []string // neither read nor written by an agent
}

// Open opens dir as a workspace.
func Open(dir string, o Options) (*Workspace, error) {
	home, err := openArea(dir)
	if err != nil {
		return nil, hint.Errorf("pass an existing directory to --workspace", "open the workspace: %w", err)
	}
	w := &Workspace{home: home}
	for _, path := range o.Protected {
		w.protected = append(w.protected, realPath(path))
	}
	for _, path := range o.Evidence {
		w.evidence = append(w.evidence, &area{given: filepath.Clean(path)})
	}
	return w, nil
}

func openArea(dir string) (*area, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(given)
	if err != nil {
		return nil, err
	}
	return &area{root: root, given: given, real: realPath(given)}, nil
}

// Close releases the workspace.
func (w *Workspace) Close() error { return w.home.root.Close() }

// Dir is the workspace's absolute path, with symlinks resolved.
func (w *Workspace) Dir() string { return w.home.real }

// OpenFile opens a regular file for an agent to read. A relative path starts at the
// workspace.
func (w *Workspace) OpenFile(path string) (*os.File, error) {
	return within(w, path, func(root *os.Root, rel string) (*os.File, error) {
		f, err := openRegular(root, rel, path)
		if err != nil {
			return nil, err
		}
		if w.IsProtected(PathOf(f)) {
			f.Close()
			return nil, protectedError(path)
		}
		return f, nil
	})
}

// OpenDir opens a folder for an agent to read. Whoever walks it leaves out what
// [Workspace.IsProtected] names.
func (w *Workspace) OpenDir(path string) (*os.Root, error) {
	return within(w, path, func(root *os.Root, rel string) (*os.Root, error) {
		dir, _, err := w.openDir(root, rel, path)
		return dir, err
	})
}

func (w *Workspace) openDir(root *os.Root, rel, path string) (dir *os.Root, real string, err error) {
	// The trailing dot makes the kernel refuse a FIFO instead of waiting on it.
	if dir, err = root.OpenRoot(rel + "/."); err != nil {
		return nil, "", explain(err, path)
	}
	if real, err = DirPath(dir); err == nil && w.IsProtected(real) {
		err = protectedError(path)
	}
	if err != nil {
		dir.Close()
		return nil, "", err
	}
	return dir, real, nil
}

// within calls open with the root that holds path, and path's name inside it.
func within[T any](w *Workspace, path string, open func(root *os.Root, rel string) (T, error)) (T, error) {
	var none T
	if err := CheckPath(path); err != nil {
		return none, err
	}
	if rel, ok := w.home.rel(path); ok {
		return open(w.home.root, rel)
	}
	for _, e := range w.evidence {
		// Opened at each use, because evidence is mounted and unmounted while a server runs.
		a := area{given: e.given, real: realPath(e.given)}
		if rel, ok := a.rel(w.Abs(path)); ok {
			root, err := os.OpenRoot(a.given)
			if err != nil {
				return none, explain(err, path)
			}
			defer root.Close()
			return open(root, rel)
		}
	}
	return none, w.outsideError(path)
}

// Abs returns path as an absolute one, for showing and for comparing.
func (w *Workspace) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(w.home.real, path)
}

// rel returns path's name inside a, judging by its text alone.
func (a *area) rel(path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return path, filepath.IsLocal(path)
	}
	for _, base := range []string{a.real, a.given} {
		if rel, err := filepath.Rel(base, path); err == nil && filepath.IsLocal(rel) {
			return rel, true
		}
	}
	return "", false
}

// IsProtected reports whether the real path is one of Glovebox's own. The inbox lies
// in the state directory, so a protected folder does not count around the workspace.
func (w *Workspace) IsProtected(real string) bool {
	inInbox := func(p string) bool { return w.home.real == filepath.Join(p, "inbox") && Under(w.home.real, real) }
	return slices.ContainsFunc(w.protected, func(p string) bool { return Under(p, real) && !inInbox(p) })
}

// CheckPath refuses a path that no file can have.
func CheckPath(path string) error {
	switch {
	case path == "":
		return hint.Wrap(errors.New("the path is empty"), "name a file")
	case len(path) > MaxPath:
		return hint.Errorf("use a shorter path", "the path has %d bytes; the limit is %d", len(path), MaxPath)
	case strings.ContainsRune(path, 0):
		return hint.Errorf("remove it", "the path %q holds a NUL byte", path)
	}
	return nil
}

// Under reports whether path is dir or lies inside it. Both are clean and absolute.
func Under(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func (w *Workspace) outsideError(path string) error {
	return hint.Wrap(fmt.Errorf("%q is %w", path, ErrOutside),
		fmt.Sprintf("put the file in %s, or have the operator add its folder to evidence_roots", w.home.real))
}

func protectedError(path string) error {
	return hint.Wrap(fmt.Errorf("%q is %w", path, ErrProtected),
		"Glovebox's state, vaults and configuration, and git's own files, are not for tools to touch; use another path")
}

// realPath resolves the symlinks in as much of the absolute path as exists.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/containment/vault"
)

// CheckBrowse refuses a real path that the plain file tools may not read: one outside the
// workspace, in a vault, in git's folder, which can hold credentials, or of Glovebox's own.
func (w *Workspace) CheckBrowse(real string) error {
	rel, inside := w.home.rel(real)
	if !inside {
		return w.outsideError(real)
	}
	closed := func(name string) bool {
		return strings.EqualFold(name, ".git") || strings.EqualFold(name, ".quarantine")
	}
	if _, err := os.Lstat(filepath.Join(real, vault.Marker)); err == nil || slices.ContainsFunc(strings.Split(rel, "/"), closed) {
		return protectedError(real)
	}
	return w.CheckOwn(real)
}

// BrowseFile is [Workspace.OpenFile] within [Workspace.CheckBrowse].
func (w *Workspace) BrowseFile(path string) (*os.File, error) {
	f, err := w.OpenFile(path)
	if err != nil {
		return nil, err
	}
	if err := w.CheckBrowse(PathOf(f)); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// BrowseDir is [Workspace.OpenDir] within [Workspace.CheckBrowse]. It gives the real path too.
func (w *Workspace) BrowseDir(path string) (dir *os.Root, real string, err error) {
	if dir, err = w.OpenDir(path); err != nil {
		return nil, "", err
	}
	if real, err = DirPath(dir); err == nil {
		err = w.CheckBrowse(real)
	}
	if err != nil {
		dir.Close()
		return nil, "", err
	}
	return dir, real, nil
}

// Describe returns what a name itself is and, for a symlink, where it points.
func (w *Workspace) Describe(path string) (info fs.FileInfo, link string, err error) {
	if err := CheckPath(path); err != nil {
		return nil, "", err
	}
	rel, inside := w.home.rel(path)
	if !inside {
		return nil, "", w.outsideError(path)
	}
	rel = filepath.Clean(rel)
	dir, real, err := w.BrowseDir(filepath.Dir(rel))
	if err != nil {
		return nil, "", err
	}
	defer dir.Close()
	name := filepath.Base(rel)
	if info, err = dir.Lstat(name); err != nil {
		return nil, "", explain(err, path)
	}
	if link, _ = dir.Readlink(name); link != "" { // what lies behind it is not looked at
		return info, link, nil
	}
	return info, "", w.CheckBrowse(filepath.Join(real, name))
}

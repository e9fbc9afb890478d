package tools

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"glovebox/internal/call"
	"glovebox/internal/workspace"
)

// codeTree is a folder or file that a caller named, within the project around it. So the
// project's .gitignore files hold for it, and it can refer to its neighbours.
type codeTree struct {
	*os.Root
	real  string // of the root
	under string // what was named, relative to the root
	c     *call.Call
}

// openCodeTree opens name, or the workspace for "".
func openCodeTree(c *call.Call, name string) (*codeTree, error) {
	real, top, err := locateCode(c, cmp.Or(name, c.Workspace.Dir()))
	if err != nil {
		return nil, err
	}
	if workspace.Under(c.Workspace.Dir(), real) {
		top = c.Workspace.Dir()
	}
	t := &codeTree{real: top, c: c}
	if t.under, err = filepath.Rel(top, real); err != nil {
		return nil, err
	}
	t.Root, err = c.OpenDir(top)
	return t, err
}

// locateCode returns the real path of a file or folder that the caller may read, and the
// folder that bounds the work on it.
func locateCode(c *call.Call, name string) (real, dir string, err error) {
	f, err := c.OpenFile(name)
	if err == nil {
		defer f.Close()
		if real = workspace.PathOf(f); c.Caller.Operator { // whose file may include any other
			return real, "/", nil
		}
		return real, filepath.Dir(real), nil
	}
	if !errors.Is(err, workspace.ErrIsDir) {
		return "", "", err
	}
	root, err := c.OpenDir(name)
	if err != nil {
		return "", "", err
	}
	defer root.Close()
	real, err = workspace.DirPath(root)
	return real, real, err
}

// hidden keeps Glovebox's own files out, for the operator too: they are no part of a project.
func (t *codeTree) hidden(name string) bool {
	return t.c.Workspace.IsProtected(filepath.Join(t.real, name))
}

// shown returns a path in the tree as a result gives it: relative to the workspace, or absolute.
func (t *codeTree) shown(name string) string {
	if t.real == t.c.Workspace.Dir() {
		return name
	}
	return filepath.Join(t.real, name)
}

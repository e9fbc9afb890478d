package tools

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/workspace"
)

// place is a name that a containment tool wants to change.
type place struct {
	*workspace.Entry        // nil if this process may not look there
	unseen           error  // why not
	path             string // absolute; real unless unseen
	inside           bool   // within what an agent may change without approval
}

// locate opens the folder of path. Outside the workspace a folder that cannot be read is
// no error yet, because whoever approves may be able to read it.
func locate(c *call.Call, path string) (place, error) {
	if !c.Caller.Operator && !c.Approving() {
		e, err := c.Workspace.Writable(path)
		if err == nil {
			return place{Entry: e, path: e.Path, inside: true}, nil
		}
		if !errors.Is(err, workspace.ErrOutside) {
			return place{}, err
		}
	}
	if err := workspace.CheckPath(path); err != nil {
		return place{}, err
	}
	p := place{path: c.Abs(path)}
	switch e, err := workspace.EntryAnywhere(p.path); {
	case err == nil:
		p.Entry, p.path = e, e.Path
	case errors.Is(err, fs.ErrPermission):
		p.unseen = err
	default:
		return place{}, err
	}
	check := c.Workspace.CheckWrite
	if c.Caller.Operator { // who may need to move a planted git hook
		check = c.Workspace.CheckOwn
	}
	if err := check(p.path); err != nil {
		p.close()
		return place{}, err
	}
	return p, nil
}

func (p place) close() {
	if p.Entry != nil {
		p.Close()
	}
}

// openFolder opens the place as a folder, making it if need be.
func (p place) openFolder() (*os.Root, error) {
	if p.unseen != nil {
		return nil, p.unseen
	}
	if err := p.Dir.Mkdir(p.Name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, hint.Errorf("name a folder that this user can write", "create %q: %w", p.path, err)
	}
	root, err := p.Dir.OpenRoot(p.Name + "/.")
	if err != nil {
		return nil, hint.Errorf("name a folder, not a file or a symlink", "open %q: %w", p.path, err)
	}
	if real, err := workspace.DirPath(root); err != nil || real != p.path {
		root.Close()
		return nil, hint.Errorf("name the folder itself", "%q is a symlink", p.path)
	}
	return root, nil
}

// containmentRule is what an agent's request gets: leave, if it is free, and otherwise the
// operator's rule.
func containmentRule(c *call.Call, free bool) policy.Rule {
	if free {
		return policy.Allow
	}
	return policy.Rule(c.Config.Containment.Mode)
}

// observed is a file as a plan shows it and an approval binds it.
type observed struct {
	text     string
	identity jobs.Identity
}

// observe hashes f only if a person is to see the plan. f is nil if it could not be read.
func observe(c *call.Call, rule policy.Rule, path string, f *os.File) (observed, error) {
	o := observed{text: fmt.Sprintf("%q", path), identity: jobs.Identity{"path": filepath.Clean(path)}}
	if f == nil {
		o.text += " (which this server cannot read)"
		return o, nil
	}
	if !c.Approving() && (c.Caller.Operator || rule != policy.Approve) {
		return o, nil
	}
	sum := sha256.New()
	size, err := io.Copy(sum, io.NewSectionReader(f, 0, 1<<62))
	if err != nil {
		return o, fmt.Errorf("read %q: %w", path, err)
	}
	o.identity["sha256"] = hex.EncodeToString(sum.Sum(nil))
	if refs.HoldsCredentials(path, f) { // the hash of a short secret gives it away
		o.text += " (which holds credentials)"
	} else {
		o.text += fmt.Sprintf(" (%d bytes, SHA-256 %s)", size, o.identity["sha256"])
	}
	return o, nil
}

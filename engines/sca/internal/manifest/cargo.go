package manifest

import (
	"errors"

	"glovebox/engines/sca/internal/doc"
)

// errNoLock is for a well-formed file that lacks what every lock file has, as an emptied one does.
var errNoLock = errors.New("it is not a lock file of a known version; have its package manager write it again")

func cargoLock(f *file) error {
	return f.packageTables(func(p *doc.Node) bool { return p.Get("source") == nil })
}

// packageTables reads a TOML file with a [[package]] for each, as Cargo's and Python's lock files are.
func (f *file) packageTables(local func(*doc.Node) bool) error {
	root, err := doc.TOML(f.text)
	if err == nil && root.Get("package") == nil && root.Get("version") == nil && root.Get("metadata") == nil {
		return errNoLock
	}
	for _, p := range root.All("package") {
		if name := p.Get("name"); name != nil {
			f.add(Dependency{Name: name.Text(), Version: p.Text("version"), Line: name.Line, local: local(p)})
		}
	}
	return err
}

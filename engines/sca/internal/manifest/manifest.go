// Package manifest finds what a project depends on. It runs no package manager, and so knows
// only what the files say. Start at [Read].
package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/sources"
	"glovebox/engines/sca/internal/ecosystem"
)

// MaxSize bounds one manifest, in bytes.
const MaxSize = 64 << 20

// Dependency is one package, where a file names it.
type Dependency struct {
	Ecosystem, Name string
	Version         string // "" if it is not pinned
	Constraint      string // what the file says instead
	Doubt           string // why the version may not be the one in use
	Path            string
	Line            int

	scope  string // the folder of the project that it belongs to
	locked bool
	local  bool // it is the project's own, and no registry's
}

// Result is what a tree depends on.
type Result struct {
	Dependencies []Dependency
	Files        []string
	Skipped      []sources.Skipped
}

// format is a kind of file.
type format struct {
	ecosystem string
	lock      bool // it lists every package that gets installed
	read      func(*file) error
}

// formatOf goes by a file's name, in any letter case.
func formatOf(name string) (format, bool) {
	base := strings.ToLower(path.Base(name))
	switch {
	case base == "pyproject.toml":
		return format{ecosystem.PyPI, false, pyproject}, true
	case base == "poetry.lock", base == "uv.lock", base == "pdm.lock":
		return format{ecosystem.PyPI, true, pythonLock}, true
	case base == "pipfile.lock":
		return format{ecosystem.PyPI, true, pipfileLock}, true
	case isRequirements(strings.ToLower(name)):
		return format{ecosystem.PyPI, false, requirements}, true
	case base == "package.json":
		return format{ecosystem.NPM, false, packageJSON}, true
	case base == "package-lock.json", base == "npm-shrinkwrap.json":
		return format{ecosystem.NPM, true, packageLock}, true
	case base == "yarn.lock":
		return format{ecosystem.NPM, true, yarnLock}, true
	case base == "pnpm-lock.yaml":
		return format{ecosystem.NPM, true, pnpmLock}, true
	case base == "go.mod":
		return format{ecosystem.Go, false, goMod}, true
	case base == "cargo.lock":
		return format{ecosystem.Crates, true, cargoLock}, true
	case base == "pom.xml":
		return format{ecosystem.Maven, false, pom}, true
	case strings.HasSuffix(base, "gradle.lockfile"):
		return format{ecosystem.Maven, true, gradleLock}, true
	}
	return format{}, false
}

// Read gathers the dependencies of the folder or file that o.Under names.
func Read(ctx context.Context, fsys fs.FS, o sources.Options) (Result, error) {
	r := &reader{fsys: fsys, hidden: o.Hidden, poms: map[string]*project{}}
	named := path.Clean(o.Under)
	o.MaxSize = 1 << 62 // a program may have any size, and a manifest has its own limit
	o.Want = func(name string) bool {
		_, known := formatOf(name)
		return known || name == named || unreadKind(name) != nil || mayBeProgram(name)
	}
	found, skipped, err := sources.Walk(ctx, fsys, o)
	if err != nil {
		return Result{}, err
	}
	r.Skipped = skipped
	var names, unread []string
	for _, f := range found {
		names = append(names, f.Path)
	}
	if !slices.Contains(names, named) {
		names = r.withIgnoredLocks(names)
	}
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		if unreadKind(name) != nil {
			unread = append(unread, name)
		} else if err := r.any(name, name == named); err != nil {
			r.skip(name, err.Error())
		}
	}
	r.noteUnread(unread)
	r.settle()
	return r.Result, nil
}

type reader struct {
	Result
	fsys   fs.FS
	hidden func(string) bool
	poms   map[string]*project
}

func (r *reader) skip(name, reason string) {
	r.Skipped = append(r.Skipped, sources.Skipped{Path: name, Reason: fmt.Sprintf("%.300s", reason)})
}

// withIgnoredLocks adds the lock files beside manifests, which .gitignore often names.
func (r *reader) withIgnoredLocks(names []string) []string {
	locks := map[string][]string{
		"package.json":   {"package-lock.json", "yarn.lock", "pnpm-lock.yaml"},
		"pyproject.toml": {"poetry.lock", "uv.lock"}, "Pipfile": {"Pipfile.lock"}, "Cargo.toml": {"Cargo.lock"},
	}
	all := slices.Clone(names)
	for _, name := range names {
		for _, lock := range locks[path.Base(name)] {
			lock = path.Join(path.Dir(name), lock)
			if _, err := fs.Stat(r.fsys, lock); err == nil {
				all = append(all, lock)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// any reads a file of any kind. One that the caller named has to be of some kind.
func (r *reader) any(name string, named bool) error {
	kind, known := formatOf(name)
	if !known && named && slices.Contains([]string{".txt", ".in"}, path.Ext(name)) {
		kind, known = formatOf("requirements.txt")
	}
	if !known {
		err := r.program(name)
		if errors.Is(err, errNoProgram) && !named {
			return nil
		}
		return err
	}
	f, err := r.open(name, kind, path.Dir(name))
	if err == nil {
		err = kind.read(f)
	}
	if err == nil {
		r.Files = append(r.Files, name)
	}
	return err
}

// file is a manifest being read.
type file struct {
	*reader
	format
	path, scope string
	text        string
}

func (r *reader) open(name string, kind format, scope string) (*file, error) {
	if !fs.ValidPath(name) || r.hidden != nil && r.hidden(name) {
		return nil, errors.New("it lies outside the project")
	}
	switch info, err := fs.Stat(r.fsys, name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > MaxSize:
		return nil, fmt.Errorf("too large: %d MiB, and the limit is %d", info.Size()>>20, MaxSize>>20)
	}
	f, err := r.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize))
	return &file{reader: r, format: kind, path: name, scope: scope, text: sources.Decode(data)}, err
}

func (f *file) add(d Dependency) {
	if d.Name != "" {
		d.Ecosystem, d.Path, d.scope, d.locked = f.ecosystem, f.path, f.scope, f.lock
		f.Dependencies = append(f.Dependencies, d)
	}
}

// notUnderstood notes a line, and lets the rest of the file be read.
func (f *file) notUnderstood(line int) {
	if n := len(f.Skipped); n == 0 || f.Skipped[n-1].Path != f.path {
		f.skip(f.path, fmt.Sprintf("line %d is not understood; the lines that are were read", line))
	}
}

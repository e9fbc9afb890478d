package manifest

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"glovebox/engines/sca/internal/doc"
)

// npmDependency reads what a name is bound to: a version, a range, an alias, a folder or an address.
func npmDependency(name, spec string, line int) Dependency {
	if target, aliased := strings.CutPrefix(spec, "npm:"); aliased {
		name, spec = splitName(target)
	}
	d := Dependency{Name: name, Line: line}
	d.local = slices.ContainsFunc([]string{"file:", "link:", "workspace:", "portal:", "./", "../", "/"},
		func(prefix string) bool { return strings.HasPrefix(spec, prefix) })
	bare := strings.TrimLeft(strings.TrimSpace(spec), "=v ")
	if release, _, _ := strings.Cut(bare, "+"); semver.Canonical("v"+bare) == "v"+release {
		d.Version = bare
	} else if !strings.Contains(spec, "://") { // an address may hold a token
		d.Constraint = spec
	}
	return d
}

// splitName splits name@spec, where a scoped name starts with an @ of its own.
func splitName(descriptor string) (name, spec string) {
	if at := strings.Index(descriptor[min(len(descriptor), 1):], "@"); at >= 0 {
		return descriptor[:at+1], descriptor[at+2:]
	}
	return descriptor, ""
}

func packageJSON(f *file) error {
	root, err := doc.JSON(f.text)
	// Peers are left out: whoever uses this package chooses them.
	for _, entry := range slices.Concat(root.All("dependencies"), root.All("devDependencies"), root.All("optionalDependencies")) {
		f.add(npmDependency(entry.Key, entry.Text(), entry.Line))
	}
	return err
}

func packageLock(f *file) error {
	root, err := doc.JSON(f.text)
	switch {
	case err != nil:
		return err
	case cmp.Or(root.Get("packages"), root.Get("dependencies"), root.Get("lockfileVersion")) == nil:
		return errNoLock
	case root.Get("packages") == nil:
		f.lockedTree(root)
	}
	const folder = "node_modules/"
	for _, p := range root.All("packages") {
		if at := strings.LastIndex(p.Key, folder); at >= 0 { // any other is the project or one of its workspaces
			d := npmDependency(cmp.Or(p.Text("name"), p.Key[at+len(folder):]), p.Text("version"), p.Line)
			d.local = d.local || p.Text("link") == "true"
			f.add(d)
		}
	}
	return nil
}

// lockedTree reads version 1 of the format.
func (f *file) lockedTree(parent *doc.Node) {
	for _, p := range parent.All("dependencies") {
		f.add(npmDependency(p.Key, p.Text("version"), p.Line))
		f.lockedTree(p)
	}
}

// yarnLock reads classic's own format and berry's YAML, which differ only in colons and quotes.
func yarnLock(f *file) error {
	var entry Dependency
	number := 0
	for line := range strings.Lines(f.text) {
		number++
		text := strings.TrimSpace(line)
		switch indent := len(line) - len(strings.TrimLeft(line, " \t")); {
		case text == "" || text[0] == '#':
		case indent == 0 && !strings.HasSuffix(text, ":"):
			f.notUnderstood(number)
		case indent == 0:
			f.add(entry)
			first, _, _ := strings.Cut(strings.TrimSuffix(text, ":"), ",")
			name, spec := splitName(strings.Trim(first, `"`))
			if !strings.Contains(spec, "@") { // berry writes npm: before a plain range too
				spec = strings.TrimPrefix(spec, "npm:")
			}
			if entry = npmDependency(name, spec, number); name == "__metadata" {
				entry = Dependency{}
			}
		case indent <= 2:
			if field, value, _ := strings.Cut(text, " "); strings.Trim(field, `":`) == "version" {
				entry.Version = strings.Trim(value, `"' `)
			}
		}
	}
	f.add(entry)
	return nil
}

func pnpmLock(f *file) error {
	documents, err := doc.YAML(f.text)
	if err == nil && len(documents.All()) == 0 {
		return errNoLock
	}
	for _, root := range documents.All() {
		version := root.Text("lockfileVersion")
		if version == "" {
			return errNoLock
		}
		for _, p := range root.All("packages") {
			name, spec := pnpmKey(p.Key, version)
			d := npmDependency(cmp.Or(p.Text("name"), name), cmp.Or(p.Text("version"), spec), p.Line)
			d.local = d.local || p.Text("resolution", "type") == "directory"
			f.add(d)
		}
	}
	return err
}

// pnpmKey splits /name/1.0.0_peers before version 6 of the format, and name@1.0.0(peers) since.
func pnpmKey(key, format string) (name, spec string) {
	key, _, _ = strings.Cut(strings.TrimPrefix(key, "/"), "(")
	if slash := strings.LastIndex(key, "/"); slash >= 0 && semver.Compare(semver.MajorMinor("v"+format), "v6") < 0 {
		spec, _, _ = strings.Cut(key[slash+1:], "_")
		return key[:slash], spec
	}
	return splitName(key)
}

package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	projects "glovebox/engines/internal/project"
	"glovebox/engines/internal/sources"
	"glovebox/engines/sca/internal/ecosystem"
)

// settle leaves each package once in each file, and lets a pin answer for what the same
// project leaves open elsewhere. A lock file answers for the folders below it too.
func (r *reader) settle() {
	type pin struct{ ecosystem, name, version, place string }
	pinOf := func(d Dependency, version, place string) pin {
		return pin{d.Ecosystem, ecosystem.Key(d.Ecosystem, d.Name), version, place}
	}
	pinned, locked, done := map[pin]bool{}, map[pin]bool{}, map[pin]bool{}
	for _, d := range r.Dependencies {
		if d.Version != "" && d.Ecosystem != ecosystem.Go || d.local { // each Go program is a project of its own
			pinned[pinOf(d, "", d.scope)] = true
		}
		if d.locked {
			locked[pinOf(d, "", d.scope)], locked[pinOf(d, d.Version, d.scope)] = true, true
		}
	}
	for _, d := range r.Dependencies {
		inLock := func(dir string) bool { return locked[pinOf(d, d.Version, dir)] }
		if !d.locked && (d.Version == "" && pinned[pinOf(d, "", d.scope)] || slices.ContainsFunc(projects.Upward(d.scope), inLock)) {
			done[pinOf(d, d.Version, d.Path)] = true
		}
	}
	r.Dependencies = slices.DeleteFunc(r.Dependencies, func(d Dependency) bool {
		here := pinOf(d, d.Version, d.Path)
		repeated := done[here]
		done[here] = repeated || !d.local
		return repeated || d.local
	})
	slices.SortStableFunc(r.Dependencies, func(a, b Dependency) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	slices.SortFunc(r.Skipped, func(a, b sources.Skipped) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason))
	})
	r.Skipped = slices.Compact(r.Skipped)
}

// unread is a kind of file that names dependencies in a way that is not read.
type unread struct {
	coveredBy string // the ecosystem whose other files speak for it
	reason    string
}

func unreadKind(name string) *unread {
	switch base := strings.ToLower(path.Base(name)); base {
	case "cargo.toml":
		return &unread{ecosystem.Crates, "it has no Cargo.lock; run `cargo generate-lockfile`"}
	case "build.gradle", "build.gradle.kts":
		return &unread{ecosystem.Maven, "it has no gradle.lockfile; turn dependency locking on, and run `gradle dependencies --write-locks`"}
	case "pipfile":
		return &unread{ecosystem.PyPI, "it has no Pipfile.lock; run `pipenv lock`"}
	case "setup.py":
		return &unread{ecosystem.PyPI, "it is a program, and is not run; save `pip freeze` as requirements.txt"}
	case "gemfile.lock", "composer.lock", "packages.lock.json", "packages.config", "pubspec.lock", "mix.lock", "conan.lock", "package.resolved", "bun.lock", "bun.lockb":
		return &unread{reason: "this kind of file is not audited"}
	}
	return nil
}

// noteUnread keeps a project from looking clean only because its manifest is of another kind.
func (r *reader) noteUnread(names []string) {
	type place struct{ ecosystem, dir string }
	covered := map[place]bool{}
	for _, name := range r.Files {
		if kind, known := formatOf(name); known {
			covered[place{kind.ecosystem, path.Dir(name)}] = true
		}
	}
	for _, name := range names {
		kind := unreadKind(name)
		if !slices.ContainsFunc(projects.Upward(path.Dir(name)), func(dir string) bool { return covered[place{kind.coveredBy, dir}] }) {
			r.skip(name, kind.reason)
		}
	}
}

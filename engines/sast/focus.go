package sast

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/sources"

	"glovebox/engines/internal/syntax"
)

// related returns the paths of the files in focus and of all that use them, however
// indirectly. It goes by names alone, and so errs towards too many.
func related(units []*unit, focus []string) map[string]bool {
	users, byPath := map[string][]*unit{}, map[string]*unit{}
	for _, u := range units {
		byPath[u.path] = u
		for _, name := range u.uses() {
			users[name] = append(users[name], u)
		}
	}
	found := map[string]bool{}
	var add func(*unit)
	add = func(u *unit) {
		if found[u.path] {
			return
		}
		found[u.path] = true
		for _, name := range u.provides() {
			next := users[name]
			delete(users, name)
			for _, user := range next {
				add(user)
			}
		}
	}
	for _, name := range focus {
		if name = path.Clean(name); byPath[name] != nil {
			add(byPath[name])
		} else { // removed or skipped
			add(unread(name))
		}
	}
	return found
}

// neighbours loads the files outside of units that those may use, and what these use in turn.
// In a tree too large to be one project it looks only at the first files.
func (s *Scanner) neighbours(ctx context.Context, fsys fs.FS, units []*unit, o Options) ([]*unit, error) {
	const mostSeen, mostLoaded = 20_000, 500
	walk, stop := context.WithCancel(ctx)
	defer stop()
	seen := 0
	files, _, _ := sources.Walk(walk, fsys, sources.Options{ExcludeDirs: o.ExcludeDirs, Hidden: o.Hidden, Want: func(name string) bool {
		if seen++; seen == mostSeen {
			stop()
		}
		return wanted(name)
	}})
	offers, loaded := map[string][]string{}, map[string]bool{}
	for _, f := range files {
		for _, name := range unread(f.Path).provides() {
			offers[name] = append(offers[name], f.Path)
		}
	}
	for _, u := range units {
		loaded[u.path] = true
	}
	var all []*unit
	for o.OnProgress = nil; len(units) > 0 && len(all) < mostLoaded; all = append(all, units...) {
		var next []string
		for _, u := range units {
			for _, name := range u.uses() {
				for _, offered := range offers[name] {
					if !loaded[offered] {
						loaded[offered], next = true, append(next, offered)
					}
				}
			}
		}
		slices.Sort(next)
		var err error
		if units, _, err = s.read(ctx, fsys, next[:min(len(next), mostLoaded)], o); err != nil {
			return nil, err
		}
	}
	return all, ctx.Err()
}

// unread is a file of which only the path is known.
func unread(name string) *unit {
	return &unit{unitKey: unitKey{path: name}, language: syntax.Detect(name)}
}

// provides lists the names by which other files may reach this one.
func (u *unit) provides() []string {
	dir, stem := path.Dir(u.path), strings.TrimSuffix(path.Base(u.path), path.Ext(u.path))
	switch {
	case u.language == "":
		return []string{"Properties", "ResourceBundle", "Value", "Environment"}
	case u.language == syntax.Go && u.code != nil:
		return []string{path.Base(dir), dir + "/", u.code.Package}
	case u.language == syntax.Go || stem == "__init__" || stem == "index":
		return []string{path.Base(dir), dir + "/", "."}
	}
	names := []string{stem}
	if u.code != nil && u.language == syntax.Java {
		for _, c := range u.code.Classes {
			names = append(names, c.Name)
			for _, base := range c.Bases { // a caller may know only the interface
				names = append(names, "class "+base.Name)
			}
		}
	}
	return names
}

// uses lists the names by which this file may reach others.
func (u *unit) uses() []string {
	if u.code == nil {
		return nil
	}
	var names []string
	for name := range u.facts.Capitalised {
		if names = append(names, name); !u.extends(name) {
			names = append(names, "class "+name)
		}
	}
	switch u.language {
	case syntax.Java:
		return names
	case syntax.Go:
		names = append(names, path.Dir(u.path)+"/")
	}
	for _, imported := range u.code.Imports {
		if strings.Trim(imported, "./") == "" {
			names = append(names, ".")
		}
		last := path.Base(imported)
		names = append(append(names, last, strings.TrimSuffix(last, path.Ext(last))), strings.Split(last, ".")...)
	}
	return names
}

// extends reports whether a class of the file has a base by this name. Siblings do not use
// each other.
func (u *unit) extends(name string) bool {
	for _, c := range u.code.Classes {
		for _, base := range c.Bases {
			if base.Name == name {
				return true
			}
		}
	}
	return false
}
